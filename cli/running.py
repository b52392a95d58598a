"""`run` and `retrain`: the flows, started by hand or by the computer's scheduler."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.files import set_up_workspace
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, WorkspaceDir

if TYPE_CHECKING:
    from cemcast.tasks.logbook import Logbook
    from cemcast.workspace.folder import Workspace

app = typer.Typer()

FAILURE_LOG = "last-failure.log"


@app.command()
def run(
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="Read this file, folder or glob, not the source."),
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Pull, check for drift, forecast, retrain if due, and report."""
    from cemcast.flows.local import local_prefect
    from cemcast.workspace.folder import locked_workspace
    from cemcast.workspace.pull import collect
    from cemcast.workspace.setup import is_set_up

    is_new = file is not None and not is_set_up(workspace, file)
    if file and is_new:
        set_up_workspace(file, workspace, as_of)
    path = str(Path(file).expanduser().resolve()) if file else None
    with locked_workspace(workspace, as_of) as plant, progress_bars():
        if not is_new:
            collect(plant, path)  # refuses a bad file at once, before Prefect writes anything
        with local_prefect(plant.root):
            from cemcast.flows.nightly import nightly

            run_and_tell(plant, lambda: nightly(plant.root, plant.day, path))


@app.command()
def retrain(workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_of: AsOf = None) -> None:
    """Train a candidate now, and promote it if it forecasts better."""
    from cemcast.flows.local import local_prefect
    from cemcast.workspace.folder import locked_workspace

    with locked_workspace(workspace, as_of) as plant, progress_bars(), local_prefect(plant.root):
        from cemcast.flows.retrain import retrain

        run_and_tell(plant, lambda: retrain(plant.root, plant.day))


def run_and_tell(plant: "Workspace", flow: Callable[[], "Logbook"]) -> None:
    """Tell what a flow did. If part of it failed, end with 2 for bad input and otherwise 1."""
    from cemcast.cli.summary import run_lines
    from cemcast.tasks.logbook import RunFailed
    from cemcast.workspace.files import write_atomically

    try:
        logbook = flow()
    except RunFailed as failure:
        logbook = failure.logbook
    for line in run_lines(logbook):
        say(line)
    if logbook.view:
        say(f"Report: {plant.report}")
    for problem in logbook.problems:
        say(problem)
    if logbook.tracebacks:
        write_atomically(plant.root / FAILURE_LOG, "\n".join(logbook.tracebacks))
        say(f"The details are in {plant.root / FAILURE_LOG}.")
    if logbook.problems:
        raise typer.Exit(1 if logbook.tracebacks else 2)
