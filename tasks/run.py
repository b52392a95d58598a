"""What surrounds a flow's steps: the lock before them, and word of how they went after."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from pathlib import Path

from prefect import get_run_logger

from cemcast.tasks.deployed import deployed_run
from cemcast.tasks.logbook import FAILURE_LOG, Logbook
from cemcast.tasks.notifications import early_failure_told, notify, start_listening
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
    with early_failure_told(plant, flow), locked_workspace(plant, as_of) as workspace:
        start_listening(workspace)
        with logbook.attempt("The run"):
            yield workspace, logbook
        if tell and not logbook.skipped:
            with logbook.attempt("Notifying"):
                send_notifications(workspace, flow, logbook)
            _log(workspace, flow, logbook)
        logbook.close()


def _log(workspace: Workspace, flow: str, logbook: Logbook) -> None:
    if logbook.tracebacks:
        with suppress(OSError):
            write_atomically(workspace.root / FAILURE_LOG, "\n".join(logbook.tracebacks))
    lines = [f"{e.product or 'The feed'}, {e.event}: {e.detail}" for e in logbook.events]
    lines += [*logbook.notes, *logbook.problems]
    for line in lines:
        get_run_logger().info("%s", line)
    if deployed_run():  # no command is waiting to tell of it
        outcome = "failed" if logbook.problems else "finished"
        head = f"{datetime.now():%Y-%m-%d %H:%M} {workspace.name}: the {flow} flow {outcome}."
        print(head, *lines, sep="\n  ", file=sys.stderr)
