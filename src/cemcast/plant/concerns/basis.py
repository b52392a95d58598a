"""Why a plant can't be assessed: it lacks limits, forecasts or fresh records to judge by."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from cemcast.conformity.samples import counted
from cemcast.drift.episodes import Check
from cemcast.plant.concerns.changes import open_alerts
from cemcast.plant.concerns.concern import Concern, Level, Topic
from cemcast.plant.product import ProductView
from cemcast.plant.view import PlantView
from cemcast.wording import ago, count, day, listing

UNREAD_DAYS = 3  # so that a lab PC may be off over a weekend
STALE_DAYS = 14  # a plant that samples more often has its silence told sooner, as an alert


def fresh_records(plant: PlantView) -> Iterator[Concern]:
    if not plant.products:
        yield _unassessed("No records", "No sample has been read yet.", "records")
        return
    today, newest = plant.as_of, max(product.last_sampled for product in plant.products)
    silent = [e for e in open_alerts(plant) if e.check == Check.SILENCE and e.since >= newest]
    if (today - plant.last_read).days > UNREAD_DAYS:
        text = (
            f"The lab's records were last read on {_dated(plant.last_read, today)}. "
            "`cemcast run` reads them."
        )
        yield _unassessed("The records are not up to date", text, "records")
    elif silent:
        concern = _unassessed("No recent samples", silent[0].detail, "records")
        yield replace(concern, since=silent[0].opened_on, section="drift")
    elif (today - newest).days > STALE_DAYS:
        text = (
            f"The newest sample is of {_dated(newest, today)}. Check that the lab's export is up "
            "to date."
        )
        yield _unassessed("No recent samples", text, "records")


def forecasts(plant: PlantView) -> Iterator[Concern]:
    """A new cement that is still collecting leaves the others assessed."""
    made = _being_made(plant)
    for product in without_forecasts(plant):
        if not product.history.loss:
            text = "There is no model yet, and so no forecast. `cemcast retrain` trains one."
            if product.history.champion:
                text = (
                    "The model in use has not forecast the curing samples. `cemcast run` says why."
                )
            yield _unassessed("No forecasts", text, "model", product.name)
    lacking = [p for p in made if p.forecasts.empty and not p.history.loss]
    new = [product for product in lacking if product.readiness.state == "collecting"]
    if new and len(new) == len(made):
        yield _unassessed("Too few results to forecast", _collecting(new), "results")
    elif new:
        yield Concern(Level.NOTE, Topic.MODEL, "Too few results to forecast", _collecting(new))


def without_forecasts(plant: PlantView) -> list[ProductView]:
    """The products that should have forecasts, and have none."""
    active = (p for p in _being_made(plant) if p.readiness.state == "active")
    return [p for p in active if p.forecasts.empty and not _needs_none(p)]


def _needs_none(product: ProductView) -> bool:
    """Whether it has a model, and no forecasts only because nothing is curing."""
    age = product.plant.settings.target_age
    young = product.records["sampled_at"].dt.date > product.plant.as_of - timedelta(days=age)
    awaited = young & ~product.records.index.isin(product.results(age).index)
    return product.history.champion is not None and not awaited.any()


def _collecting(products: list[ProductView]) -> str:
    names = [f"{p.name} ({p.readiness.labelled} of {p.readiness.needed})" for p in products]
    return f"Too few results so far to forecast {listing(names)}."


def limits(plant: PlantView) -> Iterator[Concern]:
    judged = [p for p in _being_made(plant) if len(p.forecasts) or p.readiness.state == "active"]
    unbanded = [product for product in judged if not product.aims.band]
    if names := [p.name for p in unbanded if not p.requirements.by_age]:
        text = (
            f"There is no action band and no strength limit to judge {listing(names)} by. Set "
            "band or spec in cemcast.toml."
        )
        yield _unassessed("No limits are set", text, "limits")
    if names := [p.name for p in unbanded if p.requirements.by_age]:
        text = f"Only the limits are watched for {listing(names)}: set a band in cemcast.toml."
        yield Concern(Level.NOTE, Topic.SETTINGS, "No action band", text)
    for product in judged:
        kind = product.aims.sample_type
        if kind is not None and counted(product.records, kind, plant.as_of).empty:
            yield _unassessed("No sample of the set type", _types(product), "type", product.name)


def _types(product: ProductView) -> str:
    year = counted(product.records, None, product.plant.as_of).reindex(columns=["sample_type"])
    types = [f'"{kind}"' for kind in year["sample_type"].dropna().unique()]
    known = f"The records have {listing(types)}" if types else "The records give no sample types"
    return (
        f"None of the {count(len(year), 'sample')} of the last 12 months is of the type "
        f'"{product.aims.sample_type}", so there is no characteristic strength. {known}: correct '
        "sample_type in cemcast.toml."
    )


def _being_made(plant: PlantView) -> list[ProductView]:
    """The products with a sample that is curing, or that was until lately."""
    days = plant.settings.target_age + STALE_DAYS
    return [p for p in plant.products if (plant.as_of - p.last_sampled).days <= days]


def _dated(when: date, today: date) -> str:
    return f"{day(when, today)}, {ago(when, today)}"


def _unassessed(title: str, text: str, cause: str, product: str = "") -> Concern:
    return Concern(Level.WATCH, Topic.NOT_ASSESSED, title, text, product, cause=cause)
