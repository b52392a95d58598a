"""What surrounds a flow's steps: the lock before them, and the report and the news after."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from prefect import Flow, State, get_run_logger
from prefect.client.schemas.objects import FlowRun

from cemcast.plant.upkeep import put_right
from cemcast.plant.view import PlantView
from cemcast.reports.plant.morning import publish_page
from cemcast.reports.plant.summary import run_summary
from cemcast.tasks.attempts import Attempts
from cemcast.tasks.deployed import deployed_run
from cemcast.tasks.notifications import notify, notify_of_failure, start_listening
from cemcast.tasks.result import FAILURE_LOG, RunFailed, RunResult
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import Workspace, locked_workspace
from cemcast.workspace.history.changes import Changes
from cemcast.workspace.inventory import Damage, take_inventory


@dataclass(frozen=True)
class Work:
    """How far a flow's steps came: what the pull stored, and the plant after its night."""

    changes: Changes | None = None
    view: PlantView | None = None


# A flow's own steps. They give None if there was nothing to do, and so nothing to report.
Steps = Callable[[Workspace, Damage, Attempts], Work | None]


def run_locked(flow: str, root: Path, as_of: date | None, steps: Steps) -> RunResult:
    """Take a flow's steps as the plant's only writer. Then report, notify, and fail if any did."""
    with ExitStack() as lock:
        try:
            workspace = lock.enter_context(locked_workspace(root, as_of))
            damage = put_right(workspace)
            start_listening(workspace)
            attempt = Attempts()
            work = steps(workspace, damage, attempt)
        except Exception as error:
            notify_of_failure(root, flow, result := RunResult().with_error(error))
            _log(root, flow, result)
            raise
        if work is None:
            return RunResult(("Nothing to do: a run has caught up since this one was due.",))
        result = _report(workspace, flow, work, damage, attempt)
        _log(root, flow, result)
    if result.problems:
        raise RunFailed(result)
    return result


def tell_of_crash(flow: Flow, flow_run: FlowRun, state: State) -> None:
    """Prefect's runner calls this for a deployed run whose process has died."""
    if flow_run.deployment_id:
        text = "The run was stopped from outside. The next one finishes its work."
        root, result = Path(flow_run.parameters["plant"]), RunResult(problems=(text,))
        notify_of_failure(root, flow.name, result)
        _print(root, flow.name, result)


def _report(
    workspace: Workspace, flow: str, work: Work, damage: Damage, attempt: Attempts
) -> RunResult:
    view, page = work.view, None
    if view:
        notices = damage.notices + view.stored.store.saved.notices * bool(work.changes)
        view = replace(view, problems=attempt.failed.problems, notices=notices)
        page = attempt("Writing the report", publish_page, view)
        # Not without a view, which tells of the damage: the next run must then find it again.
        attempt("Listing the files", take_inventory, workspace.root)
    undelivered = attempt("Notifying", notify, workspace, flow, attempt.failed.problems, view)
    attempt.fail("Notifying", undelivered or [])
    summary = tuple(run_summary(work.changes, view, page))
    events = tuple(view.night.events) if view and view.night else ()
    return replace(attempt.failed, summary=summary, events=events)


def _log(root: Path, flow: str, result: RunResult) -> None:
    if result.tracebacks:
        with suppress(OSError):
            write_atomically(root / FAILURE_LOG, "\n".join(result.tracebacks))
    for line in result.lines:
        get_run_logger().info("%s", line)
    if deployed_run():  # no command is waiting to print it
        _print(root, flow, result)


def _print(root: Path, flow: str, result: RunResult) -> None:
    ending = "failed" if result.problems else "finished"
    head = f"{datetime.now():%Y-%m-%d %H:%M} {root.name}: the {flow} flow {ending}."
    print(head, *result.lines, sep="\n  ", flush=True)
