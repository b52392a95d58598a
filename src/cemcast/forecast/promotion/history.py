"""A product's verdicts and rollbacks, and what follows from them."""

from dataclasses import dataclass
from datetime import date

from cemcast.errors import InputError
from cemcast.events import Event, Kind


@dataclass(frozen=True)
class Decision:
    """A candidate's verdict, or a rollback, whose `version` is the champion that it restored."""

    day: date
    outcome: Kind
    version: int
    detail: str
    data_hash: str = ""


@dataclass(frozen=True)
class History:
    """One product's decisions, oldest first. The registry stores it; a backtest keeps its own."""

    product: str
    decisions: tuple[Decision, ...] = ()

    def until(self, day: date) -> "History":
        """The history as it stood at the end of a day."""
        return History(self.product, tuple(d for d in self.decisions if d.day <= day))

    def add(self, decision: Decision) -> "History":
        return History(self.product, (*self.decisions, decision))

    @property
    def candidates(self) -> list[Decision]:
        return [d for d in self.decisions if d.outcome is not Kind.ROLLED_BACK]

    @property
    def champions(self) -> list[int]:
        """The versions that a rollback steps down through; the last one reigns."""
        line: list[int] = []
        for decision in self.decisions:
            if decision.outcome is Kind.PROMOTED:
                line.append(decision.version)
            elif decision.outcome is Kind.ROLLED_BACK:
                line = [version for version in line if version <= decision.version]
        return line

    @property
    def champion(self) -> int | None:
        return next(reversed(self.champions), None)

    @property
    def restarted_on(self) -> date | None:
        """The day of the rollback that restored the champion. Its window opens no earlier."""
        for decision in reversed(self.decisions):
            if decision.outcome is Kind.PROMOTED:
                break
            if decision.outcome is Kind.ROLLED_BACK:
                return decision.day
        return None

    def rollback(self, day: date) -> Decision:
        """The step down to the previous champion. Refused when there is none."""
        if len(self.champions) < 2:
            raise InputError(f"{self.product} has no earlier champion to go back to.")
        *_, previous, current = self.champions
        detail = f"Version {current} was withdrawn, and version {previous} is the champion again."
        return Decision(day, Kind.ROLLED_BACK, previous, detail)

    @property
    def events(self) -> list[Event]:
        return [Event(d.day, self.product, d.outcome, d.detail) for d in self.decisions]
