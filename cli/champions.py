"""`status` and `rollback`: which model reigns."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir
from cemcast.errors import InputError

if TYPE_CHECKING:
    from cemcast.plant.stored import StoredPlant

app = typer.Typer()

_ALERT = "Alert since {since}: {detail}"


@app.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print it for a program.")] = False,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Show each product's records, champion and open alerts."""
    from cemcast.plant.status import plant_status
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import Registry
    from cemcast.workspace.folder import open_workspace
    from cemcast.workspace.store import load_store

    folder = open_workspace(workspace, as_of)
    registry = Registry(folder)
    state = plant_status(
        PlantView(StoredPlant.of(folder, load_store(folder), registry)), registry.name
    )
    print(json.dumps(state, indent=2, default=str) if as_json else "\n".join(_status_lines(state)))


@app.command()
def rollback(
    product: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if the plant has several.")
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Go back to the previous champion."""
    from cemcast.night.rollback import roll_back

    with _changing_champions(workspace, as_of) as plant:
        names = list(plant.records_of) if product is None else [plant.store.product_called(product)]
        if len(names) != 1:
            raise InputError(f"Say which product with --product: {', '.join(names)}.")
        say(roll_back(plant, names[0]).event(names[0]).line)


@app.command()
def approve(
    product: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if several have one.")
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Let a new model that has won replace the one in use."""
    from cemcast.plant import approval

    with _changing_champions(workspace, as_of) as plant:
        approval.approve(plant, product)


@contextmanager
def _changing_champions(root: Path, as_of: date | None) -> Iterator["StoredPlant"]:
    """Be the plant's writer. Then forecast with the champions that it has, and write its page."""
    from cemcast.night.sequence import directly, run_forecasts
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.upkeep import put_right
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import open_registry
    from cemcast.reports.plant.morning import publish_page
    from cemcast.workspace.folder import locked_workspace
    from cemcast.workspace.store import require_store

    with ExitStack() as lock:
        with progress_bars():
            folder = lock.enter_context(locked_workspace(root, as_of))
        damage = put_right(folder)
        for notice in damage.notices:
            say(notice)
        registry = open_registry(folder, damage.files)
        yield StoredPlant.of(folder, store := require_store(folder), registry)
        plant = StoredPlant.of(folder, store.with_journal_of(folder), registry)
        night = run_forecasts(plant, directly)
        for event in night.events:
            say(event.line)
        say(f"Report: {publish_page(PlantView(plant, night, notices=damage.notices))}")


def _status_lines(state: dict[str, Any]) -> Iterator[str]:
    yield f"As of {state['as_of']}. Last run: {state['last_run'] or 'none'}."
    yield from map(_ALERT.format_map, state["alerts"])
    for product in state["products"]:
        yield "\n{product} ({state})".format_map(product)
        yield from (f"  {line}" for line in _product_lines(product))


def _product_lines(row: dict[str, Any]) -> Iterator[str]:
    yield "Samples: {samples:,}, the last of {last_sample}. Results: {labelled:,}.".format_map(row)
    if row["results_needed"]:
        yield "A first model needs {results_needed} more.".format_map(row)
    if row["champion"]:
        yield "Champion: version {champion} of {versions}, models:/{model}@champion".format_map(row)
    for last in row["decisions"][-1:]:
        yield f"{last['date']}, {last['event'].replace('_', ' ')}: {last['detail']}"
    yield from map(_ALERT.format_map, row["alerts"])
