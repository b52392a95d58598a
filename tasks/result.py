"""What a flow gives back: plain values, which can travel from a worker to the command."""

import traceback
from dataclasses import dataclass, replace

from cemcast.errors import InputError, first_line
from cemcast.events import Event
from cemcast.plant.concerns.concern import Assessment

FAILURE_LOG = "last-failure.log"


@dataclass(frozen=True)
class RunResult:
    """`summary` says what a run stored, decided and forecast, and `problems` what failed."""

    summary: tuple[str, ...] = ()
    events: tuple[Event, ...] = ()
    problems: tuple[str, ...] = ()
    tracebacks: tuple[str, ...] = ()  # of the problems that the user's input did not cause
    assessment: Assessment | None = None  # None if the plant could not be looked at

    @property
    def lines(self) -> tuple[str, ...]:
        """What the command prints and Prefect logs."""
        return self.summary + self.problems

    def with_error(self, error: Exception, step: str = "The run") -> RunResult:
        """The result with one more problem, unless it has the same one already."""
        problem, tracebacks = str(error), self.tracebacks
        if not isinstance(error, InputError):
            problem = f"{step} failed: {first_line(error)}"
            tracebacks += ("".join(traceback.format_exception(error)),)
        problems = tuple(dict.fromkeys([*self.problems, problem]))
        return replace(self, problems=problems, tracebacks=tracebacks)


class RunFailed(Exception):
    """A run did all that it could, but not everything."""

    @property
    def result(self) -> RunResult:
        return self.args[0]

    def __str__(self) -> str:
        return "\n".join(self.result.problems)

    __repr__ = __str__  # which is what Prefect logs
