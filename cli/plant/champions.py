"""`rollback` and `approve`: which model reigns."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir

if TYPE_CHECKING:
    from cemcast.plant.stored import StoredPlant

app = typer.Typer()


@app.command()
def rollback(
    product: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if the plant has several.")
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Go back to the model that was in use before."""
    from cemcast.plant.changing.approval import go_back

    with _changing_champions(workspace, as_of) as plant:
        say(go_back(plant, product).line)


@app.command()
def approve(
    product: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if several have one.")
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Let a new model that has won replace the one in use."""
    from cemcast.plant.changing import approval

    with _changing_champions(workspace, as_of) as plant:
        approval.approve(plant, product)


@contextmanager
def _changing_champions(root: Path, as_of: date | None) -> Iterator[StoredPlant]:
    """Be the plant's writer. Then forecast with the champions that it has, and write its page."""
    from cemcast.night.sequence import directly, run_forecasts
    from cemcast.plant.changing.upkeep import put_right
    from cemcast.plant.stored import StoredPlant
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
