"""What surrounds a flow's steps: the lock before them, and word of how they went after."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date, datetime
from pathlib import Path

from prefect import Flow, State, get_run_logger
from prefect.client.schemas.objects import FlowRun

from cemcast.tasks.deployed import deployed_run
from cemcast.tasks.logbook import FAILURE_LOG, Logbook
from cemcast.tasks.notifications import notify, notify_of_failure, start_listening
from cemcast.tasks.step import step
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import Workspace, locked_workspace

send_notifications = step(notify)


@contextmanager
def plant_run(
    flow: str, plant: Path, as_of: date | None, tell: bool = True
) -> Iterator[tuple[Workspace, Logbook]]:
    """Lock a plant for a flow. However the steps end, notify, and fail if any of them did."""
    logbook = Logbook()
    with ExitStack() as lock:
        try:
            workspace = lock.enter_context(locked_workspace(plant, as_of))
            start_listening(workspace)
        except Exception as error:
            logbook.note_failure("The run", error)
            notify_of_failure(plant, flow, logbook)
            _log(plant, flow, logbook)
            raise
        with logbook.attempt("The run"):
            yield workspace, logbook
        if tell and not logbook.skipped:
            with logbook.attempt("Notifying"):
                send_notifications(workspace, flow, logbook)
            _log(plant, flow, logbook)
    logbook.close()


def tell_of_crash(flow: Flow, flow_run: FlowRun, state: State) -> None:
    """Prefect's runner calls this for a deployed run whose process has died."""
    if flow_run.deployment_id:
        plant, logbook = Path(flow_run.parameters["plant"]), Logbook()
        logbook.problems.append(
            "The run was stopped from outside, perhaps for lack of memory. The next one finishes "
            "its work."
        )
        notify_of_failure(plant, flow.name, logbook)
        _print(plant, flow.name, logbook)


def _log(plant: Path, flow: str, logbook: Logbook) -> None:
    if logbook.tracebacks:
        with suppress(OSError):
            write_atomically(plant / FAILURE_LOG, "\n".join(logbook.tracebacks))
    for line in _lines(logbook):
        get_run_logger().info("%s", line)
    if deployed_run():  # no command is waiting to tell of it
        _print(plant, flow, logbook)


def _print(plant: Path, flow: str, logbook: Logbook) -> None:
    outcome = "failed" if logbook.problems else "finished"
    head = f"{datetime.now():%Y-%m-%d %H:%M} {plant.name}: the {flow} flow {outcome}."
    print(head, *_lines(logbook), sep="\n  ", flush=True)


def _lines(logbook: Logbook) -> list[str]:
    events = [event.line for event in logbook.events]
    return [*events, *logbook.notes, *logbook.problems]
