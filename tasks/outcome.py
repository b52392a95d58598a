"""What a flow gives back: plain values, which can travel from a worker to the command."""

from dataclasses import dataclass

from cemcast.events import Event
from cemcast.night.failure import Failure

FAILURE_LOG = "last-failure.log"


@dataclass(frozen=True)
class Outcome:
    """`summary` says in sentences what the run stored, decided and forecast."""

    summary: tuple[str, ...] = ()
    events: tuple[Event, ...] = ()
    failures: tuple[Failure, ...] = ()

    @property
    def problems(self) -> list[str]:
        return [failure.text for failure in self.failures]

    @property
    def tracebacks(self) -> list[str]:
        return [failure.traceback for failure in self.failures if failure.traceback]

    @property
    def lines(self) -> list[str]:
        """What the command prints and Prefect logs."""
        return [*self.summary, *self.problems]

    @classmethod
    def of_error(cls, error: Exception) -> "Outcome":
        """The outcome of a run that ended with this error."""
        if isinstance(error, RunFailed):
            return error.outcome
        return cls(failures=(Failure.of("The run", error),))


class RunFailed(Exception):
    """A run did all that it could, but not everything."""

    @property
    def outcome(self) -> Outcome:
        return self.args[0]

    def __str__(self) -> str:
        return "\n".join(self.outcome.problems)

    __repr__ = __str__  # which is what Prefect logs
