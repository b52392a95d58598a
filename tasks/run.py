"""What surrounds a flow's steps: the lock before them, and the report and the news after."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path

from prefect import Flow, State, get_run_logger
from prefect.client.schemas.objects import FlowRun
from pydantic import TypeAdapter

from cemcast.errors import InputError
from cemcast.plant.changing.upkeep import put_right
from cemcast.plant.concerns.assessing import assess_and_keep
from cemcast.plant.concerns.concern import Assessment
from cemcast.plant.last_runs import KILLED, note_run
from cemcast.plant.steering import keep_advice, require_advice
from cemcast.plant.view import PlantView
from cemcast.reports.plant.morning import publish_page
from cemcast.reports.plant.summary import run_summary
from cemcast.tasks.attempts import Attempts
from cemcast.tasks.deployed import deployed_run
from cemcast.tasks.failures import show_as_stored, showing_failure
from cemcast.tasks.notifications import notify, notify_of_failure, start_listening
from cemcast.tasks.result import FAILURE_LOG, RunFailed, RunResult
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import Workspace, locked_workspace, open_workspace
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
            with showing_failure(workspace, flow):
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
        root, result = Path(flow_run.parameters["plant"]), RunResult(problems=(KILLED,))
        with suppress(InputError):
            note_run(open_workspace(root), flow.name, result.problems)
        notify_of_failure(root, flow.name, result)
        as_of = TypeAdapter(date | None).validate_python(flow_run.parameters.get("as_of"))
        # A run that has the lock by now writes the page itself.
        with suppress(InputError, OSError), locked_workspace(root, as_of, timedelta()) as workspace:
            show_as_stored(workspace)
        _print(root, flow.name, result)


def _report(
    workspace: Workspace, flow: str, work: Work, damage: Damage, attempt: Attempts
) -> RunResult:
    view = work.view
    if view:
        notices = damage.notices + view.stored.store.saved.notices * bool(work.changes)
        view = replace(view, notices=notices)
        attempt("Advising", _advise, view)
    shown = attempt.failed.problems
    view, assessment = _show(workspace, flow, view, attempt)
    if work.view:  # which tells of the damage; without one, the next run must find it again
        attempt("Listing the files", take_inventory, workspace.root)
    given = workspace, flow, attempt.failed.problems, view, assessment
    attempt.fail("Notifying", attempt("Notifying", notify, *given) or [])
    if attempt.failed.problems != shown:  # a new view, which knows of the later failures
        view, assessment = _show(workspace, flow, work.view and view and replace(view), attempt)
    summary = [*run_summary(work.changes, view, assessment)]
    summary += [f"Report: {workspace.report}"] if assessment and workspace.report.exists() else []
    events = tuple(view.night.events) if view and view.night else ()
    return replace(attempt.failed, summary=tuple(summary), events=events, assessment=assessment)


def _advise(view: PlantView) -> None:
    keep_advice(view)
    require_advice(view)


def _show(
    workspace: Workspace, flow: str, view: PlantView | None, attempt: Attempts
) -> tuple[PlantView | None, Assessment | None]:
    """Note what has failed so far, and write the page that says so."""
    note_run(workspace, flow, attempt.failed.problems, view.notices if view else ())
    if view is None:
        return show_as_stored(workspace)
    if assessment := attempt("Assessing the plant", assess_and_keep, view):
        attempt("Writing the report", publish_page, view, assessment)
    return view, assessment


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
