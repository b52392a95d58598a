"""What a command tells of its work, in the lab's words."""

from collections.abc import Iterator
from typing import Any

from cemcast.forecast.promotion.due import obstacle
from cemcast.plant.concerns.concern import Assessment, Level, Topic
from cemcast.plant.product import ProductView
from cemcast.plant.view import PlantView
from cemcast.reports.advice import mill_line
from cemcast.reports.plant.verdict import tally
from cemcast.wording import count
from cemcast.workspace.history.changes import Changes


def run_summary(
    changes: Changes | None,
    view: PlantView | None,
    assessment: Assessment | None,
    is_repeat: bool = False,
) -> Iterator[str]:
    """What was stored, what was decided, where each product stands, and the verdict.

    A run that `is_repeat` has had no night, and tells of the plant all the same.
    """
    if changes:
        if view and (remade := view.stored.store.saved.remade):
            yield remade
        yield from stored_lines(changes)
    if view and (view.night or is_repeat):
        yield from _plant_lines(view, changes, assessment)
    if assessment:
        yield verdict_line(assessment)
        pressing = assessment.at(Level.ACT, Level.WATCH)
        # The command ends with the failures, in their own words.
        yield from (f"  {each.line}" for each in pressing if each.kind is not Topic.FAILURE)


def _plant_lines(
    view: PlantView, changes: Changes | None, assessment: Assessment | None
) -> Iterator[str]:
    if changes:
        yield from view.stored.store.join_lines
    if not assessment:  # which would have them among its concerns
        yield from view.notices
    told = " ".join(concern.text for concern in assessment.concerns) if assessment else ""
    events, notes = (view.night.events, view.night.notes) if view.night else ((), ())
    yield from (event.line for event in events if event.detail not in told)
    yield from notes
    for product in view.products:
        if product.readiness.state == "active" or changes:
            yield f"{product.name}: {_standing(product)}."
        if product.aims.levers and not product.idle:
            lines = *map(mill_line, product.advice.mills), *product.advice.needs
            yield from (f"  {line}" for line in lines)
    if {product.readiness.state for product in view.products} == {"dormant"}:
        last = view.records["sampled_at"].max().date()
        yield f"To try an old export, run it in a new --workspace with --as-of {last}."


def verdict_line(assessment: Assessment) -> str:
    return f"Verdict: {assessment.verdict}. {tally(assessment)}"


def status_lines(state: dict[str, Any], assessment: Assessment) -> Iterator[str]:
    """What `status` prints, from what `status --json` does."""
    yield f"As of {state['as_of']}. Last run: {state['last_run'] or 'none'}."
    yield verdict_line(assessment)
    yield from (f"  {concern.line} Open since {concern.since}." for concern in assessment.concerns)
    for product in state["products"]:
        yield "\n{product} ({state})".format_map(product)
        yield from (f"  {line}" for line in _product_lines(product))


def _product_lines(row: dict[str, Any]) -> Iterator[str]:
    yield "Samples: {samples:,}, the last of {last_sample}. Results: {labelled:,}.".format_map(row)
    if row["results_needed"] and row["state"] != "reference":
        yield "A model of its own needs {results_needed} more.".format_map(row)
    if row["champion"]:
        address = "models:/{model}@champion".format_map(row)
        yield f"Model in use: version {row['champion']} of {row['versions']}, {address}"
    for last in row["decisions"][-1:]:
        yield f"{last['date']}, {last['event'].words}: {last['detail']}"


def stored_lines(changes: Changes) -> Iterator[str]:
    """What a pull or an answer stored, and where to see what it changed."""
    counts = {
        "new sample": changes.samples,
        "further result": changes.results,
        "new measurement": changes.measurements,
        "correction": changes.corrections,
        "move": changes.moves,
        "withdrawal": changes.withdrawals,
    }
    news = [count(number, noun) for noun, number in counts.items() if number]
    yield f"Stored {', '.join(news)}." if news else "No new records."
    for old, new in changes.renames:
        yield f"{old} is now called {new}, and keeps its settings and models."
    if changes.corrections or changes.moves or changes.withdrawals:
        yield "`cemcast records --changes` lists what has changed."


def _standing(product: ProductView) -> str:
    plant, samples = product.plant, count(product.readiness.samples, "sample")
    version, curing = product.history.champion, len(product.forecasts)
    if product.is_provisional:
        return f"{samples}; the {curing} still curing have provisional forecasts"
    if product.readiness.state != "active":
        records = plant.stored.records_of[product.name]
        return f"{samples}; {obstacle(records, product.history, plant.as_of, plant.settings)}"
    if version is None:
        return f"{samples}; no model yet"
    return f"{samples}; version {version} forecast the {curing} still curing"
