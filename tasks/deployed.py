"""What a flow does only as a deployment: it hands drift to the trigger, and skips late runs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from prefect import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.events import emit_event
from prefect.exceptions import ObjectNotFound

from cemcast.drift.episodes import Episode
from cemcast.tasks.logbook import Logbook
from cemcast.tasks.step import step
from cemcast.workspace.folder import Workspace

DRIFT_EVENT = "cemcast.drift.detected"


def plant_resource(name: str) -> str:
    """What a drift event is about. `name` is that of the plant's nightly deployment."""
    return f"cemcast.plant.{name}"


def drift_deployment(name: str) -> str:
    return f"{name}-drift"


def deployed_run() -> FlowRun | None:
    """The present flow run, if a deployment started it."""
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    return run if run and run.deployment_id else None


def is_caught_up(workspace: Workspace, logbook: Logbook) -> bool:
    """Whether this run is late, and one that began after it was due has done its work."""
    run, began = _plain_run(), workspace.recall("last_night_began")
    if run and began and run.expected_start_time:
        logbook.skipped = (
            run.expected_start_time < datetime.fromisoformat(began) <= datetime.now(UTC)
        )
    if logbook.skipped:
        logbook.notes.append("Nothing to do: a run has caught up since this one was due.")
    return logbook.skipped


@contextmanager
def catching_up(workspace: Workspace) -> Iterator[None]:
    """If the block gets to its end, it stands for every run that was due when it began."""
    began = datetime.now(UTC)
    yield
    if _plain_run():
        workspace.remember("last_night_began", began.isoformat())


@step
def trigger_retrain(
    workspace: Workspace,
    alerts: Sequence[Episode],
    due: Mapping[str, str],
    as_of: date | None,
    logbook: Logbook,
) -> bool:
    """Emit the drift event for tonight's alerts, if a deployment of this plant listens for it.

    An alert is new on one night only, so if the event is lost, the next night retrains by itself.
    """
    drifted = sorted({alert.product for alert in alerts if alert.retrains} & set(due))
    name = _listening_plant(workspace) if drifted else None
    if name is None:
        return False
    emit_event(
        DRIFT_EVENT,
        {"prefect.resource.id": plant_resource(name)},
        payload={"products": drifted, "as_of": as_of and as_of.isoformat()},
    )
    logbook.notes.append("The drift trigger starts a retrain.")
    return True


def _plain_run() -> FlowRun | None:
    run = deployed_run()
    return run if run and not any(map(run.parameters.get, ("as_of", "file"))) else None


def _listening_plant(workspace: Workspace) -> str | None:
    run = deployed_run()
    if run is None or run.deployment_id is None:
        return None
    with get_client(sync_client=True) as client:
        try:
            name = client.read_deployment(run.deployment_id).name
            listener = client.read_deployment_by_name(f"retrain/{drift_deployment(name)}")
        except ObjectNotFound:
            return None
        triggers = client.read_resource_related_automations(f"prefect.deployment.{listener.id}")
    is_ours = Path(listener.parameters.get("plant", "")) == workspace.root
    return name if is_ours and not listener.paused and any(t.enabled for t in triggers) else None
