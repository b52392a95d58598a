"""A run is a `cemcast` command in a process of its own, so the app stays usable meanwhile.

All that is known of the latest one is in the plant's `.app/` folder, and so outlasts a restart.
"""

import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from threading import RLock

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from cemcast.errors import InputError
from cemcast.plant.last_runs import KILLED, NIGHTLY, note_run
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import APP_FOLDER, open_workspace

MOST_LINES = 200
STARTING = timedelta(minutes=1)  # in which a new process takes its lock
# A library's warnings mean nothing to whoever reads the run's page.
_BACKGROUND = sys.executable, "-P", "-Wignore", "-m", "cemcast.cli.background"
_FOR_A_TERMINAL = re.compile(r"^Report: .*|(?<= )\[[a-z-]+-[0-9a-f]{6}\] ", re.MULTILINE)


class Outcome(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    KILLED = "killed"


class Step(BaseModel):
    """Work that is going on. Its `total` is None if its length is unknown."""

    text: str
    done: float = 0
    total: float | None = None


class Run(BaseModel):
    title: str
    who: str
    arguments: list[str]
    began: datetime = Field(default_factory=lambda: datetime.now(UTC))
    outcome: Outcome = Outcome.RUNNING
    has_lock: bool = False
    steps: list[Step] = []

    @property
    def is_running(self) -> bool:
        return self.outcome is Outcome.RUNNING


class RunFiles:
    """What the app and a run's process share. That holds the lock for as long as it lives."""

    def __init__(self, root: Path) -> None:
        self.state, self.log, self.lock = (
            root / APP_FOLDER / f"run.{ending}" for ending in ("json", "log", "lock")
        )

    def read(self) -> Run | None:
        with suppress(OSError, ValueError):
            return Run.model_validate_json(self.state.read_bytes())
        return None

    def write(self, run: Run) -> None:
        write_atomically(self.state, run.model_dump_json())


def is_locked(path: Path) -> bool:
    """Whether a process or a thread holds a lock. Nobody holds one that is not there."""
    with suppress(Timeout), FileLock(path, blocking=False) if path.exists() else nullcontext():
        return False
    return True


class Runs:
    """One plant's runs, of which one goes at a time."""

    def __init__(self, root: Path, as_of: date | None) -> None:
        self._root, self._as_of, self._files = root, as_of, RunFiles(root)
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = RLock()

    def start(self, title: str, who: str, command: Sequence[str]) -> None:
        """Start a command, such as ["approve", "--product=CEM I"], on this plant."""
        place = [f"--workspace={self._root}", *[f"--as-of={self._as_of}"] * bool(self._as_of)]
        with self._lock:
            self.require_idle()
            self._files.write(
                Run(title=title, who=who, arguments=[command[0], *place, *command[1:]])
            )
            with self._files.log.open("wb") as log:
                self._process = subprocess.Popen(
                    [*_BACKGROUND, self._root],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,  # so that it finishes even if the app is stopped
                )

    def require_idle(self) -> None:
        if (run := self.latest()) and run.is_running:
            raise InputError(
                f"{run.who} has started a run that is still under way. Try again when it has ended."
            )

    def latest(self) -> Run | None:
        """A run whose process has gone without a last word was killed."""
        with self._lock:
            run = self._files.read()
            if run and run.is_running and not self._is_alive(run):
                run = self._files.read()  # it may have ended just now
                if run and run.is_running:
                    run = run.model_copy(update={"outcome": Outcome.KILLED, "steps": []})
                    self._note_killed(run)
            return run

    def lines(self) -> list[str]:
        """What the latest run has said, without its page's path and its concerns' ids."""
        with suppress(OSError):
            said = self._files.log.read_text("utf-8", errors="replace")
            lines = _FOR_A_TERMINAL.sub("", said).splitlines()
            return [line for line in lines if line.strip()][-MOST_LINES:]
        return []

    def _note_killed(self, run: Run) -> None:
        """It is a concern until the next good run, unless a later day has had one already."""
        with suppress(InputError, OSError):
            self._files.write(run)
            workspace = open_workspace(self._root, self._as_of)
            if (workspace.state.last_run or date.min) <= run.began.astimezone().date():
                note_run(workspace, NIGHTLY, [KILLED])

    def _is_alive(self, run: Run) -> bool:
        """Another app, or an earlier one, may have started it."""
        is_own = self._process is not None and self._process.poll() is None
        is_starting = not run.has_lock and datetime.now(UTC) - run.began < STARTING
        return is_own or is_starting or is_locked(self._files.lock)
