"""A plant's folder: where things are, which format they have, and who may write."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cemcast.errors import InputError
from cemcast.progress import step
from cemcast.settings import FILE_NAME, Settings, load_settings
from cemcast.workspace.files import full_path, require_drive_letter
from cemcast.workspace.state import State, read_state, update_state, written_on

APP_FOLDER = ".app"  # the latest run that the app started, and a first start under way
LOCK_NAME = ".lock"
LOCK_WAIT = timedelta(hours=2)


class BusyError(InputError):
    """Another writer still has the workspace."""


@dataclass(frozen=True)
class Workspace:
    """One plant's folder as of one day. It holds no absolute path, so it can be moved."""

    root: Path
    settings: Settings
    day: date

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def name(self) -> str:
        return self.settings.plant or self.root.name

    @property
    def today(self) -> date:
        """The real date at the plant, whatever day the workspace was opened as of."""
        return self.settings.schedule.today()

    @property
    def state(self) -> State:
        return read_state(self.root)

    def update(self, **changes: Any) -> None:
        """Change fields of the state."""
        update_state(self.root, **changes)

    def require_not_before(self, last_run: date | None) -> None:
        """Refuse to write as of a day that is already history."""
        if last_run and self.day < last_run:
            raise InputError(
                f"{self.root} last ran as of {last_run}, so it can't be changed as of {self.day}. "
                "Give that day or a later one, start a new --workspace, or replay the past with "
                "`cemcast backtest`."
            )


def open_workspace(root: Path, as_of: date | None = None) -> Workspace:
    """Open a workspace to read it. Nothing is written."""
    if not (root / FILE_NAME).is_file():
        raise InputError(
            f"{root} is not a workspace: it has no {FILE_NAME}. Start one with "
            "`cemcast run FILE`, or name yours with --workspace."
        )
    read_state(root)  # refuses a newer format, whose settings may be newer too
    settings = load_settings(root / FILE_NAME)
    if not settings.mlflow.url_env:
        require_drive_letter(root)
    return Workspace(full_path(root), settings, as_of or settings.schedule.today())


@contextmanager
def locked_workspace(
    root: Path, as_of: date | None = None, wait: timedelta = LOCK_WAIT
) -> Iterator[Workspace]:
    """Open a workspace to write to it, after any other writer has finished."""
    with write_lock(open_workspace(root, as_of).root, wait):
        yield open_for_entry(root, as_of)


def open_for_entry(root: Path, as_of: date | None = None) -> Workspace:
    """Open a workspace as of a day that may still be changed. The journal needs no more."""
    workspace = open_workspace(root, as_of)
    _require_writable_day(workspace)
    return workspace


def require_not_future(day: date | None, settings: Settings) -> None:
    """Refuse to write as of a day that has not come, when every sample would look overdue."""
    if day and day > (today := settings.schedule.today()):
        raise InputError(
            f"{day} has not come yet: it is {today} at the plant. Give today or an earlier day, "
            "or none."
        )


def _require_writable_day(workspace: Workspace) -> None:
    """A last run in the future stops nobody, since the next run takes it back."""
    require_not_future(workspace.day, workspace.settings)
    last_run = workspace.state.last_run
    if last_run is None or last_run <= workspace.today:
        workspace.require_not_before(last_run)
    elif (written := written_on(workspace.root)) > date.today() + timedelta(days=1):
        raise InputError(
            f"{workspace.root} was last changed on {written}, but this computer's clock says "
            f"{date.today()}. Set the clock. If it is right now and was wrong then, open and save "
            "workspace.json there, and the next run takes back what was done too early."
        )


@contextmanager
def write_lock(root: Path, wait: timedelta = LOCK_WAIT) -> Iterator[None]:
    """Be a folder's only writer. The system drops the lock of a process that is killed."""
    lock = FileLock(root.resolve() / LOCK_NAME, is_singleton=True)  # so it may be taken again
    try:
        with step("Waiting for another cemcast to finish"):
            lock.acquire(timeout=wait.total_seconds())
    except Timeout:
        raise BusyError(
            f"Another cemcast has been writing to {root} for {wait.seconds // 60} minutes. "
            "Stop it, and run this again."
        ) from None
    try:
        yield
    finally:
        lock.release()


def settings_if_any(root: Path) -> Settings:
    """A workspace's settings, or the defaults where there is no workspace."""
    return open_workspace(root).settings if (root / FILE_NAME).is_file() else Settings()
