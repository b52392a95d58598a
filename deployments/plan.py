"""A plant's deployments: their names and schedules, for `cemcast serve` and for `prefect.yaml`."""

import hashlib
import os
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType
from tzlocal import get_localzone_name

from cemcast.deployments.schedule import require_schedule
from cemcast.flows.nightly import nightly
from cemcast.flows.retrain import retrain
from cemcast.registry.names import safe_name
from cemcast.tasks.deployed import DRIFT_EVENT, plant_resource
from cemcast.workspace.folder import locked_workspace

# The triggered retrain runs as of the same day as the run that found the drift.
_SAME_DAY = {
    "__prefect_kind": "json",
    "value": {"__prefect_kind": "jinja", "template": "{{ event.payload.as_of | tojson }}"},
}


@dataclass(frozen=True)
class DeploymentPlan:
    """`name` differs between any two workspaces, copies included, so they can share a server."""

    name: str
    folder: str
    nightly: str
    weekly: str
    timezone: str


def plan_for(root: Path) -> DeploymentPlan:
    """Read a workspace's schedules, and refuse one that Prefect can't follow."""
    with locked_workspace(root) as workspace:
        require_schedule(workspace)
        workspace.update(scheduled_since=workspace.state.scheduled_since or workspace.day)
    digest = hashlib.sha256(f"{workspace.state.id} {workspace.root}".encode()).hexdigest()
    name = f"{safe_name(workspace.name)}-{digest[:8]}"
    schedule = workspace.settings.schedule
    zone = schedule.timezone or get_localzone_name() or "UTC"
    return DeploymentPlan(name, str(workspace.root), schedule.nightly, schedule.weekly, zone)


def describe_plant() -> dict[str, str]:
    """The step with which `prefect.yaml` reads the workspace in `CEMCAST_WORKSPACE`."""
    return asdict(plan_for(Path(os.environ.get("CEMCAST_WORKSPACE") or "plant")))


def deployments_of(plan: DeploymentPlan) -> list[RunnerDeployment]:
    """The nightly run, the weekly retrain, and the retrain that drift triggers.

    Their names differ at the start, since Prefect's lists cut long ones off.
    """
    on_drift = DeploymentEventTrigger(
        name=f"drift-{plan.name}",
        expect={DRIFT_EVENT},
        match={"prefect.resource.id": plant_resource(plan.name)},
        parameters={"as_of": _SAME_DAY},
    )
    deploy = partial(RunnerDeployment.from_flow, entrypoint_type=EntrypointType.MODULE_PATH)
    each_night, each_week = (Cron(c, timezone=plan.timezone) for c in (plan.nightly, plan.weekly))
    plant, if_due = {"plant": plan.folder}, {"plant": plan.folder, "only_due": True}
    return [
        deploy(nightly, f"nightly-{plan.name}", schedule=each_night, parameters=plant),
        deploy(retrain, f"weekly-{plan.name}", schedule=each_week, parameters=plant),
        deploy(retrain, f"drift-{plan.name}", triggers=[on_drift], parameters=if_due),
    ]
