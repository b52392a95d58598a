"""`status` and `acknowledge`: the plant's verdict, and a person's word that they have seen it."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir

if TYPE_CHECKING:
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import Registry
    from cemcast.workspace.folder import Workspace

app = typer.Typer()


@app.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print it for a program.")] = False,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Show the verdict, the concerns, and each product's records and model."""
    from cemcast.plant.concerns.assessing import assess
    from cemcast.plant.status import plant_status
    from cemcast.reports.plant.summary import status_lines
    from cemcast.workspace.folder import open_workspace

    view, registry = _view(open_workspace(workspace, as_of))
    state = plant_status(view, assessment := assess(view), registry.name)
    if as_json:
        print(json.dumps(state, indent=2, default=str))
    else:
        print(*status_lines(state, assessment), sep="\n")


@app.command()
def acknowledge(
    id_: Annotated[str, typer.Argument(metavar="ID", help="As the page and `status` give it.")],
    note: Annotated[str, typer.Argument(metavar="[NOTE]", help="What was done about it.")] = "",
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Note that you have seen a concern. It stays visible, and comes back if it worsens."""
    from cemcast.cli.plant.journal import update_page
    from cemcast.plant.concerns import assessing
    from cemcast.workspace.folder import locked_workspace

    with progress_bars(), locked_workspace(workspace, as_of) as folder:
        entry = assessing.acknowledge(_view(folder)[0], id_, note)
    say(f"Entry {entry.number}: {entry.concern} is acknowledged, and comes back if it worsens.")
    update_page(workspace, as_of)


def _view(folder: Workspace) -> tuple[PlantView, Registry]:
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import Registry
    from cemcast.workspace.store import load_store

    registry = Registry(folder)
    return PlantView(StoredPlant.of(folder, load_store(folder), registry), recalls=True), registry
