"""The process behind a run that the app has started: the command, with its progress in a file."""

import sys
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from filelock import FileLock
from rich.progress import Progress

from cemcast import progress
from cemcast.cli.main import main
from cemcast.web.runs import Outcome, Run, RunFiles, Step
from cemcast.workspace.kept.journal import sign_as

PROGRESS_SECONDS = 0.5


def carry_out(files: RunFiles, run: Run) -> None:
    """Run the command, and leave word of how it ended."""
    display, ended = Progress(disable=True), Event()
    reporter = Thread(target=_report, args=(files, run, display, ended))
    sys.argv[1:], outcome = run.arguments, Outcome.FAILED
    reporter.start()
    try:
        with progress.shown_on(display), sign_as(run.who):
            main()
    except SystemExit as ending:
        outcome = Outcome.FAILED if ending.code else Outcome.FINISHED
    finally:
        ended.set()
        reporter.join()
        files.write(run.model_copy(update={"outcome": outcome}))


def _report(files: RunFiles, run: Run, display: Progress, ended: Event) -> None:
    while not ended.wait(PROGRESS_SECONDS):
        steps = [Step(text=t.description, done=t.completed, total=t.total) for t in display.tasks]
        if steps != run.steps:
            with suppress(OSError):  # the run matters more than its progress
                files.write(run := run.model_copy(update={"steps": steps}))


if __name__ == "__main__":
    shared = RunFiles(Path(sys.argv[1]))
    with FileLock(shared.lock):
        if asked := shared.read():
            shared.write(asked := asked.model_copy(update={"has_lock": True}))
            carry_out(shared, asked)
