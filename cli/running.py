"""`run`, `retrain` and `fleet`: the flows, started by hand or by the computer's scheduler."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, nullcontext
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.files import set_up_workspace
from cemcast.cli.options import DEFAULT_WORKSPACE, AsOf, Encoding, WorkspaceDir
from cemcast.errors import InputError

if TYPE_CHECKING:
    from cemcast.reports.outputs import Output
    from cemcast.tasks.result import RunResult
    from cemcast.workspace.folder import Workspace

app = typer.Typer()

CLUSTER_SECONDS = 30


@app.command()
def run(
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="Read this file, folder or glob, not the source."),
    ] = None,
    encoding: Encoding = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_of: AsOf = None,
) -> None:
    """Pull, check for changes, forecast, retrain if due, and report."""
    from cemcast.deployments.servers.prefect_client import local_prefect
    from cemcast.tasks.failures import showing_failure
    from cemcast.tasks.notifications import notifying_of_failure
    from cemcast.tasks.repeats import Occasion
    from cemcast.workspace.folder import locked_workspace
    from cemcast.workspace.pull import collect
    from cemcast.workspace.setup import is_set_up

    with notifying_of_failure(workspace, "nightly"):
        if file and not is_set_up(workspace, file):
            set_up_workspace(file, workspace, as_of, encoding)
        elif encoding:
            _require_encoding(workspace, encoding)
        with progress_bars(), locked_workspace(workspace, as_of) as plant, ExitStack() as server:
            is_routine = file is None or _is_a_source(plant, file)
            with showing_failure(plant, "nightly") if is_routine else nullcontext():
                pull = collect(plant, file)  # refuses a bad file before Prefect starts
                occasion = Occasion.of(plant, pull)
                if not (result := occasion.as_repeat()):
                    server.enter_context(local_prefect(plant.root))
            if not result:
                from cemcast.flows.nightly import nightly_after_reading

                result = _result_of(lambda: nightly_after_reading(plant, pull))
                occasion.note(result)
    _tell(plant.root, result)
    _exit_if_failed([result])


@app.command()
def retrain(workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_of: AsOf = None) -> None:
    """Train a new model now, and use it if it forecasts better."""
    from cemcast.deployments.servers.prefect_client import local_prefect
    from cemcast.workspace.folder import locked_workspace

    with progress_bars(), locked_workspace(workspace, as_of) as plant, local_prefect(plant.root):
        from cemcast.flows.retrain import retrain

        run_and_tell(plant, lambda: retrain(plant.root, plant.day))


@app.command()
def fleet(
    workspaces: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="The plants' folders.")
    ],
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder for fleet.html; the present one by default."),
    ] = None,
    as_of: AsOf = None,
) -> None:
    """Do `run` for many plants, and write one page for all. One plant's failure stops no other."""
    from tempfile import TemporaryDirectory

    from cemcast.deployments.servers.prefect_client import local_prefect
    from cemcast.reports.outputs import Output
    from cemcast.reports.plant.fleet import FILE_NAME
    from cemcast.settings import FILE_NAME as SETTINGS

    output = Output("fleet", out or Path(), [], workspaces[0])
    if out:
        output.check_folder([FILE_NAME])
    # A pattern such as plants/* may take in the page of the last run.
    own = (output.path / FILE_NAME).resolve(), output.path.resolve()
    plants = [p for p in workspaces if p.resolve() not in own or (p / SETTINGS).exists()]
    if dask:
        _require_cluster(dask)
    with (
        TemporaryDirectory(prefix="cemcast-", ignore_cleanup_errors=True) as scratch,
        progress_bars(),
        local_prefect(Path(scratch)),
    ):
        from cemcast.flows.fleet import FleetFailed, fleet

        if dask:
            from prefect_dask import DaskTaskRunner

            fleet = fleet.with_options(task_runner=DaskTaskRunner(address=dask))
        try:
            results = fleet(plants or workspaces, as_of)
        except FleetFailed as failure:
            results = failure.results
    for root, result in results.items():
        say(f"{root}:")
        _tell(root, result, indent="  ")
    _tell_of_fleet(results, output, as_of or date.today())
    _exit_if_failed(results.values())


def _tell_of_fleet(results: dict[Path, RunResult], output: Output, day: date) -> None:
    """The plants have run by now, so a page that can't be written is only remarked on."""
    from cemcast.reports.plant.fleet import FILE_NAME, fleet_lines, render_fleet, standing

    plants = {
        root: standing(root, own.assessment, own.problems, day) for root, own in results.items()
    }
    try:
        output.write_folder({FILE_NAME: render_fleet(plants, output.path)})
        say(f"\nReport: {(output.path / FILE_NAME).resolve()}")
    except InputError as error:
        say(f"\nThe page for all plants was not written. {error}")
    for line in fleet_lines(plants):
        say(line)
    if failed := [root.name for root, result in results.items() if result.problems]:
        say(f"Failed: {', '.join(failed)}.")
    elif all(plant.verdict != "act" for plant in plants.values()):
        say("Every plant has run.")


def run_and_tell(plant: Workspace, flow: Callable[[], RunResult]) -> None:
    """Tell what a flow did, and end the command if part of it failed."""
    result = _result_of(flow)
    _tell(plant.root, result)
    _exit_if_failed([result])


def _is_a_source(plant: Workspace, file: str) -> bool:
    """The refusal of any other file says nothing about the plant, and so changes nothing."""
    from cemcast.records.sources.files import would_list

    paths = (source.path for source in plant.settings.source if source.path)
    return any(would_list(plant.root / Path(path).expanduser(), Path(file)) for path in paths)


def _require_encoding(workspace: Path, encoding: str) -> None:
    """Kept exports are read again later, so their encoding must be in the settings."""
    import codecs

    from cemcast.settings import FILE_NAME
    from cemcast.workspace.folder import open_workspace

    settings = open_workspace(workspace).settings
    wanted = codecs.lookup(settings.with_encoding(encoding).source[0].encoding)
    if not any(codecs.lookup(source.encoding).name == wanted.name for source in settings.source):
        raise InputError(
            f'--encoding is for a first run. Set encoding = "{encoding}" under [[source]] in '
            f"{workspace / FILE_NAME}."
        )


def _result_of(flow: Callable[[], RunResult]) -> RunResult:
    from cemcast.tasks.result import RunFailed

    try:
        return flow()
    except RunFailed as failure:
        return failure.result


def _tell(root: Path, result: RunResult, indent: str = "") -> None:
    from cemcast.tasks.result import FAILURE_LOG

    for line in result.lines:
        say(indent + line)
    if result.tracebacks and (root / FAILURE_LOG).exists():
        say(f"{indent}The details are in {root / FAILURE_LOG}.")


def _exit_if_failed(results: Iterable[RunResult]) -> None:
    """End with 2 if only bad input was at fault, and otherwise with 1."""
    if failed := [result for result in results if result.problems]:
        raise typer.Exit(1 if any(result.tracebacks for result in failed) else 2)


def _require_cluster(address: str) -> None:
    from importlib.util import find_spec

    if find_spec("prefect_dask") is None:
        raise InputError('--dask needs an extra. In cemcast\'s folder, run: pip install ".[dask]"')
    import socket

    from distributed import Client
    from distributed.comm import get_address_host_port

    try:
        # Dask's client would retry a wrong address for long, and then hang while it closes.
        socket.create_connection(get_address_host_port(address), CLUSTER_SECONDS).close()
        with Client(address, timeout=CLUSTER_SECONDS, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=CLUSTER_SECONDS)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler with a worker answers at {address}. Start them, and give the "
            "scheduler's address, such as tcp://127.0.0.1:8786."
        ) from None
