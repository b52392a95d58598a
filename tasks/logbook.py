"""What a run did, and what went wrong without stopping it."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cemcast.errors import InputError
from cemcast.events import Event
from cemcast.records.ledger import Changes

if TYPE_CHECKING:
    from cemcast.reports.plant_view import PlantView


class Logbook:
    """Filled in by the tasks of one run, then told to the user."""

    def __init__(self) -> None:
        self.changes: Changes | None = None
        self.view: PlantView | None = None
        self.events: list[Event] = []
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.tracebacks: list[str] = []

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Note a failure and go on, so that one step or product can't cost the others."""
        try:
            yield
        except RunFailed as failure:
            self.include(failure.logbook)
        except InputError as error:
            self._note(str(error))
        except Exception as error:
            self._note(f"{what} failed: {str(error) or type(error).__name__}")
            self.tracebacks.append(traceback.format_exc())

    def include(self, other: "Logbook") -> None:
        """Take in what a flow within this one did."""
        self.events += other.events
        self.notes += other.notes
        self.tracebacks += other.tracebacks
        for problem in other.problems:
            self._note(problem)

    def close(self) -> "Logbook":
        """End the run, as failed if any step did."""
        if self.problems:
            raise RunFailed(self)
        return self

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
