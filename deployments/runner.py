"""Serving a plant's deployments from this process."""

import asyncio
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from uuid import UUID

from prefect import get_client
from prefect.runner import Runner

from cemcast.deployments.plan import DeploymentPlan, deployments_of
from cemcast.deployments.schedule import missed_a_night
from cemcast.workspace.folder import locked_workspace


def deploy(plan: DeploymentPlan, is_own_server: bool) -> Runner:
    """Register the deployments, and queue one run for all the nights that were missed."""
    runner = Runner(plan.name, limit=1)  # a second run would only wait for the workspace's lock
    ids = [UUID(str(runner.add_deployment(each))) for each in deployments_of(plan)]
    with locked_workspace(Path(plan.folder)) as workspace, get_client(sync_client=True) as client:
        if is_own_server:  # whose database comes along in a move, a copy or an upgrade
            former = workspace.state.served_as
            for other in client.read_deployments():
                if former and former in other.name and other.id not in ids:
                    client.delete_deployment(other.id)
            workspace.update(served_as=plan.name)
        if missed_a_night(workspace):
            client.create_flow_run_from_deployment(ids[0], name="catch-up")
    return runner


def keep_running(runner: Runner) -> None:
    """Start the runs as they fall due, until Ctrl-C or SIGTERM. Then pause the schedules."""
    # A run tells how it went on standard output. Its standard error holds only tracebacks.
    with (
        Path(os.devnull).open("w", encoding="utf-8") as nowhere,
        redirect_stdout(sys.stderr),
        redirect_stderr(nowhere),
    ):
        asyncio.run(runner.start())
