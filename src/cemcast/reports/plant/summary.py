"""What a command tells of its work, in the lab's words."""

from collections.abc import Iterator
from pathlib import Path

from cemcast.forecast.promotion.due import obstacle
from cemcast.forecast.risk import likely_to_miss
from cemcast.plant.view import PlantView, ProductView
from cemcast.wording import count
from cemcast.workspace.history.changes import Changes


def run_summary(
    changes: Changes | None, view: PlantView | None, page: Path | None
) -> Iterator[str]:
    """What was stored, what was decided, and where each product stands."""
    if changes:
        yield from filter(None, [view and view.stored.store.saved.remade])
        yield from stored_lines(changes)
    if view and view.night:
        yield from (*view.stored.store.join_lines, *view.questions) if changes else ()
        yield from view.notices
        yield from (event.line for event in view.night.events)
        yield from view.night.notes
        for product in view.products:
            if product.readiness.state == "active" or changes:
                yield f"{product.name}: {_standing(product)}."
        if {product.readiness.state for product in view.products} == {"dormant"}:
            last = view.records["sampled_at"].max().date()
            yield f"To try an old export, run it in a new --workspace with --as-of {last}."
    if page:
        yield f"Report: {page}"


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
    if product.readiness.state != "active":
        records = plant.stored.records_of[product.name]
        return f"{samples}; {obstacle(records, product.history, plant.as_of, plant.settings)}"
    if product.history.champion is None:
        return f"{samples}; no model yet"
    version, curing = product.history.champion, len(product.forecasts)
    standing = f"{samples}; version {version} forecast the {curing} still curing"
    risky = len(likely_to_miss(product.forecasts))
    return f"{standing}, of which {risky} will probably miss the action band" if risky else standing
