"""A run that would only repeat the last one, and so needs no flow and no server.

A run that leaves nothing undone notes what it was given and what it left. The next one reads the
sources, and stops there if they have nothing new and the note still holds. Anything in doubt, such
as a lost note, means a whole run.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from cemcast import __version__
from cemcast.plant.last_runs import last_runs
from cemcast.tasks.result import RunResult
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import Workspace
from cemcast.workspace.history.changes import Changes
from cemcast.workspace.kept import journal
from cemcast.workspace.pull import Pull

# All that a run writes, and would write again if it were lost or changed.
_LEFT = (
    *("workspace.json", ".inventory.json", "report.html"),
    *("records", "forecasts", "advice", "alerts", "concerns", "notifications", "mlflow"),
)


@dataclass(frozen=True)
class Occasion:
    """What a run is given. It is taken before the run, since the journal may change meanwhile."""

    workspace: Workspace
    given: str
    brings_news: bool

    @classmethod
    def of(cls, workspace: Workspace, pull: Pull) -> Occasion:
        settings, root = workspace.settings, workspace.root
        days, addresses = (workspace.day, workspace.today), os.getenv(settings.notify.urls_env)
        entries = list(_stamps(root / journal.FILE_NAME))
        given = __version__, root, days, settings.model_dump_json(), addresses, entries
        brings_news = bool(pull.deliveries or pull.problems) or not pull.is_saved
        return cls(workspace, repr((given, sorted(pull.pulled))), brings_news)

    def as_repeat(self) -> RunResult | None:
        """What to tell in place of a run, if that would change nothing."""
        with suppress(Exception):  # a whole run then meets the failure, and tells everyone
            if not self.brings_news and self._note.read_text(encoding="utf-8") == self._digest():
                return _standing(self.workspace)
        return None

    def note(self, result: RunResult) -> None:
        """Note a run, unless it failed or its page has a notice that the next would take off."""
        noted = last_runs(self.workspace)
        if not (result.problems or noted.failures or noted.notices):
            with suppress(OSError):  # it only saves time
                write_atomically(self._note, self._digest())

    @property
    def _note(self) -> Path:
        return self.workspace.root / ".cache" / "last-run"

    def _digest(self) -> str:
        left = [stamp for name in _LEFT for stamp in _stamps(self.workspace.root / name)]
        return sha256(repr((self.given, left)).encode()).hexdigest()


def _standing(workspace: Workspace) -> RunResult | None:
    """The plant as it stands. None if a model was changed by hand, as on a shared server."""
    from cemcast.plant.concerns.assessing import assess
    from cemcast.plant.stored import StoredPlant
    from cemcast.plant.view import PlantView
    from cemcast.registry.versions import Registry
    from cemcast.reports.plant.summary import run_summary
    from cemcast.workspace.store import load_store

    stored = StoredPlant.of(workspace, load_store(workspace), Registry(workspace))
    view = PlantView(stored, recalls=True)
    if any(history.unrecorded for history in view.histories.values()):
        return None
    lines = run_summary(Changes(), view, assessment := assess(view), is_repeat=True)
    return RunResult((*lines, f"Report: {workspace.report}"), assessment=assessment)


def _stamps(place: Path) -> Iterator[tuple[str, int, int]]:
    """The name, size and time of a file, or of each file in a folder."""
    for path in sorted([place, *place.rglob("*")]):
        if path.is_file():
            found = path.stat()
            yield str(path), found.st_size, found.st_mtime_ns
