"""`serve` and `ui`: the commands that keep running until they are stopped."""

import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from cemcast.cli.console import progress_bars, say
from cemcast.cli.options import DEFAULT_WORKSPACE, WorkspaceDir
from cemcast.errors import InputError

app = typer.Typer()


def _port(help: str) -> Any:
    return typer.Option(min=1, max=65535, metavar="NUMBER", help=help)


MlflowPort = Annotated[int | None, _port("MLflow's port. By default 5000, or else a free one.")]
AppPort = Annotated[int | None, _port("The app's port. By default 8000, or else a free one.")]
PrefectPort = Annotated[int | None, _port("Prefect's port. By default 4200, or else a free one.")]


@app.command()
def ui(workspace: WorkspaceDir = DEFAULT_WORKSPACE, port: MlflowPort = None) -> None:
    """Show the runs and models of a plant or a study in the MLflow UI."""
    from cemcast.deployments.servers.mlflow_server import mlflow_server
    from cemcast.registry.tracking import has_store

    if address := _shared_mlflow(workspace):
        say(f"MLflow: {address}")
        return
    if not has_store(workspace):
        raise InputError(
            f"{workspace} holds no runs yet. Make one with `cemcast run`, or name a plant's or a "
            "study's folder with --workspace."
        )
    with until_stopped(), mlflow_server(workspace, port) as address:
        say(f"MLflow: {address}\nPress Ctrl-C to stop.")
        wait_forever()


@app.command()
def serve(
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    port: PrefectPort = None,
    mlflow_port: MlflowPort = None,
    app_port: AppPort = None,
) -> None:
    """Run the flows on their schedules, retrain when drift is found, and serve the app."""
    from cemcast.deployments.servers.mlflow_server import mlflow_server
    from cemcast.deployments.servers.prefect_client import served_prefect
    from cemcast.workspace.folder import open_workspace

    plant = open_workspace(workspace)
    with until_stopped(), ExitStack() as running:
        with progress_bars():
            prefect = running.enter_context(served_prefect(plant, port))
            from cemcast.deployments.plan import plan_for
            from cemcast.deployments.runner import deploy, keep_running

            plan = plan_for(workspace)
            mlflow = _shared_mlflow(workspace) or running.enter_context(
                mlflow_server(workspace, mlflow_port)
            )
            from cemcast.web.access.policy import Policy
            from cemcast.web.app import create_app
            from cemcast.web.server import app_server

            site = create_app(
                [workspace], Policy(), links={"MLflow": mlflow, "Prefect": prefect.link}
            )
            runner = deploy(plan, is_own_server=prefect.is_own)
        say(f"App: {running.enter_context(app_server(site, app_port))}")
        say(f"Prefect: {prefect.link}\nMLflow: {mlflow}\nReport: {plant.report}")
        say(f'Nightly run at "{plan.nightly}", weekly retrain at "{plan.weekly}", {plan.timezone}.')
        say("Press Ctrl-C to stop.")
        keep_running(runner)


def _shared_mlflow(folder: Path) -> str | None:
    from cemcast.registry.shared import shared_address
    from cemcast.workspace.folder import open_workspace, settings_if_any

    is_shared = settings_if_any(folder).mlflow.url_env
    return shared_address(open_workspace(folder)) if is_shared else None


def wait_forever() -> None:
    while True:
        time.sleep(3600)


@contextmanager
def until_stopped() -> Iterator[None]:
    """Take Ctrl-C, or a service manager's SIGTERM, as the normal end."""
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
    say("Stopped.")
