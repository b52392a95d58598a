"""One sample: its forecasts over time, what drove them, its values and their history."""

from fastapi import Response
from fastapi.responses import RedirectResponse

from cemcast.errors import InputError
from cemcast.plant.inquiries.story import Story, explained_when_awaited
from cemcast.records.columns import strength_age
from cemcast.records.labels import with_unit
from cemcast.registry.versions import Registry
from cemcast.reports.accuracy import using
from cemcast.reports.plant.charts import sample as parts
from cemcast.web.queries import page_of, query_of, sample_url
from cemcast.web.visits import Visiting, plant_router
from cemcast.wording import mill_name

router = plant_router()


@router.get("/cement/find")
def find(visit: Visiting) -> Response:
    """Labs reuse numbers, so several samples may have one."""
    number = query_of(visit).text("number")
    found = visit.view.stored.store.samples_numbered(number)
    if len(found) == 1:
        return RedirectResponse(sample_url(visit, found.iloc[0]), 303)
    page = page_of(visit, found[::-1])
    return visit.page("find.html", title="Find a sample", page=page, sample_url=sample_url)


@router.get("/cement/sample")
def sample(visit: Visiting) -> Response:
    query, view = query_of(visit), visit.view
    if (day := query.day("day", "day")) is None:
        raise InputError("The address names no sample. Choose one on the screen Cements.")
    story = Story.of(view, query.text("product"), day, query.text("id"))
    explanation, is_asked = story.own(view.explanations), bool(query.text("drivers"))
    is_curing = not explanation.empty
    if is_asked and not is_curing and len(story.record):
        plant = view.stored
        found = explained_when_awaited(plant.workspace, plant.store, story.record, Registry)
        explanation = next((own for own in map(story.own, found) if len(own)), explanation)
    key = dict(story.sample.iloc[0])
    values = (value for value in story.values if value.column != "mill")
    return visit.page(
        "sample.html",
        title=f"Sample {key['sample_id']}",
        story=story,
        key=key,
        values=sorted(values, key=lambda value: -(strength_age(value.column) or 0)),
        outcome=parts.outcome(story),
        drivers=parts.driver_bars(explanation),
        is_curing=is_curing,
        drivers_url=None if is_asked else sample_url(visit, key, drivers=1) + "#drivers",
        using=using,
        with_unit=with_unit,
        mill_name=mill_name,
    )
