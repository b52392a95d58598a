"""What surrounds a flow's steps: the lock before them, and the report and the news after."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from prefect import Flow, State, get_run_logger
from prefect.client.schemas.objects import FlowRun

from cemcast.night.failure import Failure
from cemcast.night.sequence import Night
from cemcast.plant.stored import StoredPlant
from cemcast.plant.upkeep import put_right
from cemcast.plant.view import PlantView
from cemcast.reports.plant.morning import publish_page
from cemcast.reports.plant.summary import run_summary
from cemcast.tasks.attempts import Attempts
from cemcast.tasks.deployed import deployed_run
from cemcast.tasks.notifications import notify, notify_of_failure, start_listening
from cemcast.tasks.outcome import FAILURE_LOG, Outcome, RunFailed
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import Workspace, locked_workspace
from cemcast.workspace.inventory import Damage, take_inventory
from cemcast.workspace.ledger import Changes


@dataclass(frozen=True)
class Work:
    """How far a flow's steps came: what the pull stored, and the night that followed."""

    changes: Changes | None = None
    plant: StoredPlant | None = None
    night: Night | None = None


# A flow's own steps. They give None if there was nothing to do, and so nothing to report.
Steps = Callable[[Workspace, Damage, Attempts], Work | None]


def run_locked(flow: str, root: Path, as_of: date | None, steps: Steps) -> Outcome:
    """Take a flow's steps as the plant's only writer. Then report, notify, and fail if any did."""
    with ExitStack() as lock:
        try:
            workspace = lock.enter_context(locked_workspace(root, as_of))
            damage = put_right(workspace)
            start_listening(workspace)
            attempt = Attempts()
            work = steps(workspace, damage, attempt)
        except Exception as error:
            notify_of_failure(root, flow, Outcome.of_error(error))
            _log(root, flow, Outcome.of_error(error))
            raise
        if work is None:
            return Outcome(("Nothing to do: a run has caught up since this one was due.",))
        outcome = _report(workspace, flow, work, damage, attempt)
        _log(root, flow, outcome)
    if outcome.failures:
        raise RunFailed(outcome)
    return outcome


def tell_of_crash(flow: Flow, flow_run: FlowRun, state: State) -> None:
    """Prefect's runner calls this for a deployed run whose process has died."""
    if flow_run.deployment_id:
        text = "The run was stopped from outside. The next one finishes its work."
        root, outcome = Path(flow_run.parameters["plant"]), Outcome(failures=(Failure(text),))
        notify_of_failure(root, flow.name, outcome)
        _print(root, flow.name, outcome)


def _report(
    workspace: Workspace, flow: str, work: Work, damage: Damage, attempt: Attempts
) -> Outcome:
    view = (
        PlantView(work.plant, work.night, attempt.problems, damage.notices) if work.plant else None
    )
    page = attempt("Writing the report", publish_page, view) if view else None
    undelivered = attempt("Notifying", notify, workspace, flow, attempt.problems, view)
    attempt.fail("Notifying", undelivered or [])
    if view:  # otherwise the damage has not been told yet, and the next run must find it again
        attempt("Listing the files", take_inventory, workspace.root)
    events = work.night.events if work.night else []
    return Outcome(tuple(run_summary(work.changes, view, page)), tuple(events), attempt.failures)


def _log(root: Path, flow: str, outcome: Outcome) -> None:
    if outcome.tracebacks:
        with suppress(OSError):
            write_atomically(root / FAILURE_LOG, "\n".join(outcome.tracebacks))
    for line in outcome.lines:
        get_run_logger().info("%s", line)
    if deployed_run():  # no command is waiting to print it
        _print(root, flow, outcome)


def _print(root: Path, flow: str, outcome: Outcome) -> None:
    ending = "failed" if outcome.failures else "finished"
    head = f"{datetime.now():%Y-%m-%d %H:%M} {root.name}: the {flow} flow {ending}."
    print(head, *outcome.lines, sep="\n  ", flush=True)
