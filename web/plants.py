"""The plants that an app serves, each with a view that is kept for as long as it is true."""

import os
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import count
from pathlib import Path
from threading import Lock, RLock
from time import monotonic, time
from typing import TYPE_CHECKING, Any

from cemcast.errors import InputError
from cemcast.plant.carrying import after_entries
from cemcast.plant.concerns.assessing import assess
from cemcast.plant.concerns.concern import Assessment
from cemcast.plant.stored import StoredPlant
from cemcast.plant.view import PlantView
from cemcast.registry.versions import Registry
from cemcast.reports.plant.morning import publish_page
from cemcast.settings import FILE_NAME
from cemcast.web.runs import Runs, is_locked
from cemcast.workspace.files import full_path
from cemcast.workspace.folder import (
    LOCK_NAME,
    BusyError,
    Workspace,
    locked_workspace,
    open_for_entry,
    open_workspace,
)
from cemcast.workspace.kept.journal import FILE_NAME as JOURNAL
from cemcast.workspace.store import load_store

if TYPE_CHECKING:
    from cemcast.forecast.forecaster import Forecaster

LOCK_WAIT = timedelta(seconds=5)
SHARED_MLFLOW_SECONDS = 60  # how long an alias that was moved by hand there may go unseen
# All that a view reads lies directly in one of these, but for the concerns and the advice given.
_STORED_IN = ("", "records", "forecasts", "alerts", "mlflow")
_SAYS_NOTHING = re.compile(r"^\.|^report\.html$|\.lock$|-shm$")


@dataclass(frozen=True)
class Look:
    """A plant as it stands."""

    view: PlantView
    assessment: Assessment
    registry: Registry
    _made: dict[object, Any] = field(default_factory=dict)
    _making: RLock = field(default_factory=RLock)

    def once[T](self, make: Callable[..., T], *given: Hashable) -> T:
        """`make(look, *given)`, worked out once for as long as the plant stands so."""
        with self._making:
            if (make, given) not in self._made:
                self._made[make, given] = make(self, *given)
            return self._made[make, given]


@dataclass(frozen=True)
class _Kept:
    """A look and the marks of its files, with the journal, concerns and advice under `said`."""

    look: Look
    basis: object
    said: object
    checked_at: float


class Plant:
    """A folder that is a workspace, or is to become one. `slug` names it in addresses."""

    def __init__(self, slug: str, root: Path, as_of: date | None = None) -> None:
        self.slug, self.root, self.as_of = slug, root, as_of
        self.runs = Runs(root, as_of)
        self._looking = Lock()
        self._kept: _Kept | None = None
        self._models: dict[object, Forecaster] = {}

    @property
    def is_set_up(self) -> bool:
        return (self.root / FILE_NAME).is_file()

    @property
    def is_being_written(self) -> bool:
        run = self.runs.latest()
        return bool(run and run.is_running) or is_locked(self.root / LOCK_NAME)

    @property
    def name(self) -> str:
        with suppress(InputError):
            return self.workspace().name
        return self.root.name

    def workspace(self) -> Workspace:
        """To read from."""
        return open_workspace(self.root, self.as_of)

    def workspace_for_entry(self) -> Workspace:
        """To add to the journal, which needs no lock."""
        return open_for_entry(self.root, self.as_of)

    @contextmanager
    def writing(self, wait: timedelta = LOCK_WAIT) -> Iterator[Workspace]:
        """Be the workspace's only writer. A person is not kept waiting for a run to end."""
        with ExitStack() as lock:
            try:
                workspace = lock.enter_context(locked_workspace(self.root, self.as_of, wait))
            except BusyError:
                raise BusyError(
                    "A run is under way, so nothing was changed. Try again when it has ended."
                ) from None
            yield workspace

    def look(self) -> Look:
        """The view is made anew once the day, or any file that it follows from, has changed."""
        asked_at = monotonic()
        with self._looking:  # so that twenty readers wait for one view, and don't each make theirs
            if self._kept is None or self._kept.checked_at <= asked_at:
                self._kept = self._checked(self._kept)
            return self._kept.look

    def update_page(self) -> None:
        """Show a change on the emailed page too. A run that is under way does that itself."""
        with suppress(InputError, OSError):
            if self.is_being_written or not self.workspace().state.last_run:
                return
            self.look()  # the slow part, which needs no lock
            with self.writing(timedelta()):
                publish_page(self.look().view)

    def _checked(self, kept: _Kept | None) -> _Kept:
        """The files are marked before they are read, so that a later write can't pass for seen."""
        now, stored, said = (
            monotonic(),
            self._marks(_STORED_IN),
            self._marks(["concerns", "advice"]),
        )
        said |= {JOURNAL: stored.pop(str(self.root / JOURNAL), ())}
        workspace = self.workspace()
        period = workspace.settings.mlflow.url_env and time() // SHARED_MLFLOW_SECONDS
        basis = stored, workspace.day, period
        if kept and kept.basis == basis:
            if kept.said == said:
                return replace(kept, checked_at=now)
            if view := after_entries(kept.look.view):
                return _Kept(Look(view, assess(view), kept.look.registry), basis, said, now)
        registry = _KeepingRegistry(workspace, self._models)
        view = PlantView(StoredPlant.of(workspace, load_store(workspace), registry))
        return _Kept(Look(view, assess(view), registry), basis, said, now)

    def _marks(self, folders: Sequence[str]) -> dict[str, tuple[int, ...]]:
        marks: dict[str, tuple[int, ...]] = {}
        for folder in folders:
            with suppress(FileNotFoundError), os.scandir(self.root / folder) as entries:
                for entry in entries:
                    if entry.is_file() and not _SAYS_NOTHING.search(entry.name):
                        facts = entry.stat()
                        marks[entry.path] = facts.st_ino, facts.st_mtime_ns, facts.st_size
        return marks


class _KeepingRegistry(Registry):
    """A version never changes, so a model that one view has loaded serves the next ones too."""

    def __init__(self, workspace: Workspace, kept: dict[object, Forecaster]) -> None:
        super().__init__(workspace)
        self._earlier, self._kept = dict(kept), kept
        kept.clear()  # of those that this view does not ask for

    def load(self, product: str, version: int) -> Forecaster:
        run = self.tracking.client.get_model_version(self.name(product), str(version)).run_id
        key = run, product, tuple(self._present.items())
        if key not in self._kept:
            self._kept[key] = self._earlier.get(key) or super().load(product, version)
        return self._kept[key]


def plants_in(roots: Sequence[Path], as_of: date | None = None) -> dict[str, Plant]:
    """The plants by slug, which is each folder's name, numbered where two have the same."""
    plants: dict[str, Plant] = {}
    for root in dict.fromkeys(map(full_path, roots)):
        name = re.sub(r"\W+", "-", root.name).strip("-").lower() or "plant"
        slugs = (name if number == 1 else f"{name}-{number}" for number in count(1))
        slug = next(slug for slug in slugs if slug not in plants)
        plants[slug] = Plant(slug, root, as_of)
    return plants
