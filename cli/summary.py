"""What a command tells of its work, in the lab's words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from cemcast.forecast.promotion.due import obstacle
from cemcast.forecast.risk import likely_to_miss
from cemcast.wording import count

if TYPE_CHECKING:
    from cemcast.plant.view import ProductView
    from cemcast.tasks.logbook import Logbook
    from cemcast.workspace.ledger import Changes

MOST_FINDINGS = 200


def run_lines(logbook: "Logbook") -> Iterator[str]:
    """What was stored, what was decided, and where each product stands."""
    if logbook.changes:
        yield _stored(logbook.changes)
    yield from (event.line for event in logbook.events)
    yield from logbook.notes
    for product in logbook.view.products if logbook.view else ():
        if product.readiness.state == "active" or logbook.changes:
            yield f"{product.name}: {_standing(product)}."
    view = logbook.view
    if view and {product.readiness.state for product in view.products} == {"dormant"}:
        last = view.records["sampled_at"].max().date()
        yield f"To try an old export, run it in a new --workspace with --as-of {last}."


def finding_lines(findings: pd.DataFrame) -> Iterator[str]:
    """The latest findings, one to a line."""
    if len(findings) > MOST_FINDINGS:
        yield f"Flagged {len(findings):,} cells and rows. The latest {MOST_FINDINGS}:"
    for row in findings.tail(MOST_FINDINGS).itertuples():
        day = "" if pd.isna(row.sampled_at) else f" of {row.sampled_at:%Y-%m-%d}"
        sample = row.sample_id and f"sample {row.sample_id}{day}"
        where = [row.place, sample, f"{row.column} {row.value}".strip()]
        yield f"Flagged: {', '.join(filter(None, where))}: {row.problem}"


def _stored(changes: "Changes") -> str:
    counts = {
        "new sample": changes.samples,
        "further result": changes.results,
        "correction": changes.corrections,
    }
    news = [count(number, noun) for noun, number in counts.items() if number]
    return f"Stored {', '.join(news)}." if news else "No new records."


def _standing(product: "ProductView") -> str:
    plant, samples = product.plant, count(product.readiness.samples, "sample")
    if product.readiness.state != "active":
        return (
            f"{samples}; {obstacle(product.records, product.history, plant.as_of, plant.settings)}"
        )
    if product.history.champion is None:
        return f"{samples}; no model yet"
    version, curing = product.history.champion, len(product.forecasts)
    told = f"{samples}; version {version} forecast the {curing} still curing"
    risky = len(likely_to_miss(product.forecasts))
    return f"{told}, of which {risky} will probably miss the action band" if risky else told
