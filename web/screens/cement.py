"""A cement over any period, from one mill or all, with what steers it."""

from datetime import date, timedelta

from fastapi import Response

from cemcast.advice.result import Advice, Lever
from cemcast.conformity.period import Period
from cemcast.errors import InputError
from cemcast.plant.inquiries.period import USUAL_DAYS, ProductPeriod
from cemcast.plant.product import ProductView
from cemcast.records.columns import strength_ages
from cemcast.records.labels import label
from cemcast.reports.advice import mill_line
from cemcast.reports.page import Block
from cemcast.reports.periodic.books import EARLIEST, LATEST
from cemcast.reports.plant import specification
from cemcast.reports.plant.charts.strength import strength_chart
from cemcast.reports.plant.steering import steering_blocks
from cemcast.web.forms import Form
from cemcast.web.queries import once_for, page_of, product_of, query_of, sample_url
from cemcast.web.visits import Visit, Visiting, plant_router
from cemcast.wording import mill_name

router = plant_router()

_SPANS = {"4 weeks": 28, "16 weeks": USUAL_DAYS, "12 months": 365}


@router.get("/cement")
def cement(visit: Visiting) -> Response:
    product, query, refusal = product_of(visit), query_of(visit), None
    try:
        asked = _asked(product, query)
    except InputError as error:
        asked, refusal = ProductPeriod.latest(product), str(error)
    spans = {name: ProductPeriod.latest(product, days).period for name, days in _SPANS.items()}
    spans["All"] = Period(product.records["sampled_at"].min().date(), product.last_sampled)
    tested = strength_ages(asked.samples.filter(like="strength_").dropna(axis=1, how="all"))
    return visit.page(
        "cement.html",
        title=product.name,
        product=product,
        asked=asked,
        refusal=refusal,
        spans=spans,
        mills={mill: mill_name(mill) for mill in sorted(product.records["mill"].unique()) if mill},
        chart=strength_chart(product, asked),
        ages={c: age for c, age in tested.items() if age != visit.view.settings.target_age},
        page=page_of(visit, asked.samples[::-1]),
        requirements=once_for(visit, product, specification.requirements),
        basis=specification.basis(product),
        steering=once_for(visit, product, _steering),
        mill_line=mill_line,
        trial_url=_trial_url,
        sample_url=sample_url,
        mill_name=mill_name,
    )


def _steering(product: ProductView) -> list[Block]:
    return list(steering_blocks(product))


def _trial_url(visit: Visit, advice: Advice, lever: Lever) -> str:
    """The journal's form, filled in with any trial that is planned, on the first running mill."""
    given: dict[str, object] = {"text": f"Trial of {label(lever.column)}", "input": lever.column}
    points = [(m.mill, p.now) for m in advice.mills for p in m.set_points if p.lever == lever]
    if lever.plan and points:
        (mill, now), until = points[0], advice.day + timedelta(days=lever.plan.days - 1)
        given |= {"mill": mill, "value": f"{now + lever.plan.move:g}", "until": until}
    return visit.url("journal", kind="trial", product=advice.product, **given)


def _asked(product: ProductView, query: Form) -> ProductPeriod:
    first, last = _day(query, "from", "From"), _day(query, "to", "To")
    if last is None:
        last = max(product.last_sampled, first or product.last_sampled)
    first = first or last - timedelta(days=USUAL_DAYS - 1)
    if first > last:
        raise InputError(f"From: {first} is after {last}. Give the earlier day first.")
    return ProductPeriod(product, Period(first, last), query.text("mill") or None)


def _day(query: Form, name: str, label: str) -> date | None:
    if (day := query.day(name, label)) and not EARLIEST < day < LATEST:
        raise InputError(f"{label}: no plant has records of {day}. Check the year.")
    return day
