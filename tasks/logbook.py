"""What a run did, and what went wrong without stopping it."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cemcast.errors import InputError
from cemcast.events import Event

if TYPE_CHECKING:
    from cemcast.plant.view import PlantView
    from cemcast.workspace.ledger import Changes

FAILURE_LOG = "last-failure.log"


def first_line(error: Exception) -> str:
    """The gist of a library's error, whose text may run to pages."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


class Logbook:
    """Filled in by the tasks of one run, then told to the user."""

    def __init__(self) -> None:
        self.changes: Changes | None = None
        self.view: PlantView | None = None
        self.events: list[Event] = []
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.tracebacks: list[str] = []
        self.skipped = False

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Note a failure and go on, so that one step or product can't cost the others."""
        try:
            yield
        except RunFailed as failure:
            self.include(failure.logbook)
        except Exception as error:
            self.note_failure(what, error)

    def note_failure(self, what: str, error: Exception) -> None:
        if isinstance(error, InputError):
            self._note(str(error))
        else:
            self._note(f"{what} failed: {first_line(error)}")
            self.tracebacks.append("".join(traceback.format_exception(error)))

    def include(self, other: "Logbook") -> None:
        """Take in what a flow within this one did."""
        self.changes, self.view = self.changes or other.changes, self.view or other.view
        self.events += other.events
        self.notes += other.notes
        self.tracebacks += other.tracebacks
        for problem in other.problems:
            self._note(problem)

    def close(self) -> None:
        """End the run, as failed if any step did."""
        if self.problems:
            raise RunFailed(self)

    def _note(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)


class RunFailed(Exception):
    """A run did all that it could, but not everything."""

    @property
    def logbook(self) -> Logbook:
        return self.args[0]

    def __str__(self) -> str:
        return "\n".join(self.logbook.problems)
