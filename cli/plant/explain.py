"""`explain`: what drove a sample's forecast, or a period's strength. It changes nothing."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, First, Last, Products, WorkspaceDir
from cemcast.errors import InputError

if TYPE_CHECKING:
    from cemcast.workspace.folder import Workspace

app = typer.Typer()


@app.command()
def explain(
    sample: Annotated[
        str | None, typer.Argument(metavar="[SAMPLE]", help="The sample's number.")
    ] = None,
    first: First = None,
    last: Last = None,
    products: Products = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Show what drove a sample's forecast, or why a period's strength changed.

    A period is compared with as many whole months or days just before it. If --from or --to is
    left out, the period ends or starts with the other's month.
    """
    from cemcast.workspace.folder import open_workspace

    if (sample is None) == (first is None and last is None):
        raise InputError(
            "Give either a sample's number or a period, as in `cemcast explain 7707` or "
            "`cemcast explain --from 2024-03-01 --to 2024-03-31`."
        )
    plant, named = open_workspace(workspace, as_of), products or []
    texts = _period(plant, first, last, named) if sample is None else _sample(plant, sample, named)
    print("\n\n".join(texts))


def _period(
    plant: Workspace, first: date | None, last: date | None, products: list[str]
) -> list[str]:
    from cemcast.causes.period import FEWEST, break_down
    from cemcast.reports.causes import describe_change
    from cemcast.reports.periodic.books import a_month, open_books

    books = open_books(plant, a_month, first, last, products)
    days, age = (books.period.first, min(books.period.last, plant.day)), books.settings.target_age
    given = books.store.records, books.samples, *days, plant.day, books.settings
    found = break_down(*given, earlier=books.period.before.first)
    if not any(own.change for own in found):
        best = max(found, key=lambda own: min(own.before.results, own.now.results))
        raise InputError(
            f"Each period needs {FEWEST} results at {age} days. By {plant.day}, {best.product} has "
            f"{best.now.results} from {best.now.first} to {best.now.last}, and "
            f"{best.before.results} in the days before, from {best.before.first}. Choose other "
            "days with --from and --to."
        )
    return [describe_change(own, age) for own in found]


def _sample(plant: Workspace, sample: str, products: list[str]) -> list[str]:
    from cemcast.plant.inquiries.story import explained_when_awaited
    from cemcast.registry.versions import Registry
    from cemcast.reports.drivers import describe
    from cemcast.workspace.store import require_store

    store = require_store(plant)
    records = store.records
    if products:
        records = records[records["product"].isin([*map(store.product_called, products)])]
    named = records[records["sample_id"].str.casefold() == sample.strip().casefold()]
    if named.empty:
        raise InputError(f'No sample is numbered "{sample}". `cemcast forecast` lists the numbers.')

    # Labs reuse numbers, and then the latest is meant.
    texts = list(map(describe, explained_when_awaited(plant, store, named, Registry)))
    if not texts:
        raise InputError(
            f'Sample "{sample}" has no forecast: its product had no model while it was curing. '
            "`cemcast forecast` lists the samples that have one."
        )
    return texts
