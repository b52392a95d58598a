"""What a flow does only as a deployment: it hands drift to the trigger, and skips late runs."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from prefect import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.events import emit_event
from prefect.exceptions import ObjectNotFound

from cemcast.workspace.folder import Workspace

DRIFT_EVENT = "cemcast.drift.detected"


def plant_resource(name: str) -> str:
    """What a drift event is about. `name` is the plant's, as its deployments' names end with it."""
    return f"cemcast.plant.{name}"


def deployed_run() -> FlowRun | None:
    """The present flow run, if a deployment started it."""
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    return run if run and run.deployment_id else None


def is_caught_up(workspace: Workspace) -> bool:
    """Whether this run is late, and one that began after it was due has done its work."""
    run, began = _plain_run(), workspace.state.last_night_began
    due = run.expected_start_time if run else None
    return bool(due and began and due < began <= datetime.now(UTC))


def note_caught_up(workspace: Workspace, began: datetime) -> None:
    """Note that this run has done the work of every run that was due when it began."""
    if _plain_run():
        workspace.update(last_night_began=began)


def trigger_retrain(workspace: Workspace, products: Sequence[str]) -> bool:
    """Emit the drift event, if a deployment of this plant listens for it.

    An alert is new on one night only, so if the event is lost, the next night retrains by itself.
    """
    run = deployed_run()
    name = _listening_plant(workspace, run) if run else None
    if run is None or name is None:
        return False
    payload = {"products": list(products), "as_of": run.parameters.get("as_of")}
    resource = {
        "prefect.resource.id": plant_resource(name),
        "prefect.resource.name": f"{', '.join(products)} at {workspace.name}",
    }
    emit_event(DRIFT_EVENT, resource, payload=payload)
    return True


def _plain_run() -> FlowRun | None:
    run = deployed_run()
    return run if run and not any(map(run.parameters.get, ("as_of", "file"))) else None


def _listening_plant(workspace: Workspace, run: FlowRun) -> str | None:
    if run.deployment_id is None:
        return None
    with get_client(sync_client=True) as client:
        try:
            name = client.read_deployment(run.deployment_id).name.removeprefix("nightly-")
            listener = client.read_deployment_by_name(f"retrain/drift-{name}")
        except ObjectNotFound:
            return None
        triggers = client.read_resource_related_automations(f"prefect.deployment.{listener.id}")
    is_ours = Path(listener.parameters.get("plant", "")) == workspace.root
    return name if is_ours and not listener.paused and any(t.enabled for t in triggers) else None
