"""`status` and `rollback`: which model reigns."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from cemcast.cli.console import say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir
from cemcast.errors import InputError, suggest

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
    from cemcast.night.sequence import directly, run_forecasts
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.upkeep import put_right
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import open_registry
    from cemcast.reports.plant.morning import publish_page
    from cemcast.workspace.folder import locked_workspace
    from cemcast.workspace.store import require_store

    with locked_workspace(workspace, as_of) as folder:
        damage = put_right(folder)
        plant = StoredPlant.of(folder, require_store(folder), open_registry(folder, damage.files))
        name = _named_product(list(plant.records_of), product)
        for line in *damage.notices, roll_back(plant, name).event(name).line:
            say(line)
        view = PlantView(plant, run_forecasts(plant, directly), notices=damage.notices)
        say(f"Report: {publish_page(view)}")


def _named_product(stored: list[str], given: str | None) -> str:
    from cemcast.settings import product_key

    named = [name for name in stored if given is None or product_key(name) == product_key(given)]
    if len(named) == 1:
        return named[0]
    if given is None:
        raise InputError(f"Say which product with --product: {', '.join(stored)}.")
    raise InputError(f'There is no product "{given}". {suggest(given, stored)}')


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
