"""A product's verdicts, approvals, rollbacks and losses, and the champion that they leave."""

from dataclasses import dataclass
from datetime import date

from cemcast.events import Event, Kind

WITHDRAWN = "withdrawn"  # the standing of a champion that was taken back
LAPSED = "lapsed"  # and of a winner that was overtaken before anyone approved it


@dataclass(frozen=True)
class Decision:
    """A candidate's verdict, or the approval of, a rollback to or the loss of `version`."""

    day: date
    outcome: Kind
    version: int
    detail: str
    data_hash: str = ""  # of all that a candidate learned from
    alerts: tuple[str, ...] = ()  # the ids of that day's alerts which came before the candidate
    is_recorded: bool = True  # False until the registry has stored it

    @classmethod
    def loss(cls, day: date, version: int, cause: str) -> Decision:
        detail = f"Version {version} can no longer be used, since {cause}."
        return cls(day, Kind.LOST, version, detail, is_recorded=False)

    @classmethod
    def approval(cls, day: date, version: int, cause: str) -> Decision:
        detail = f"Version {version} takes over, since {cause}."
        return cls(day, Kind.APPROVED, version, detail, is_recorded=False)

    def event(self, product: str) -> Event:
        return Event(self.day, product, self.outcome, self.detail)


@dataclass(frozen=True)
class History:
    """One product's decisions, oldest first. The registry stores it; a backtest keeps its own."""

    product: str
    decisions: tuple[Decision, ...] = ()

    def until(self, day: date) -> History:
        """The history as it stood at the end of a day."""
        return History(self.product, tuple(d for d in self.decisions if d.day <= day))

    def add(self, decision: Decision) -> History:
        return History(self.product, (*self.decisions, decision))

    def of_kind(self, *outcomes: Kind) -> list[Decision]:
        return [decision for decision in self.decisions if decision.outcome in outcomes]

    @property
    def candidates(self) -> list[Decision]:
        return self.of_kind(Kind.PROMOTED, Kind.WON, Kind.REFUSED, Kind.WAITING)

    @property
    def awaiting(self) -> Decision | None:
        """The winner that waits for approval.

        It lapses with a later verdict, which rests on more results, and with any change of
        champion, since it has not beaten the new one.
        """
        telling = [decision for decision in self.decisions if decision.outcome is not Kind.WAITING]
        return next((last for last in telling[-1:] if last.outcome is Kind.WON), None)

    @property
    def lapse(self) -> str:
        """What a decision that ends the wait for approval adds to its words."""
        return (
            f" Version {won.version} can no longer be approved." if (won := self.awaiting) else ""
        )

    @property
    def unrecorded(self) -> list[Decision]:
        return [decision for decision in self.decisions if not decision.is_recorded]

    @property
    def champions(self) -> list[int]:
        """The present and earlier champions that a rollback steps down through, oldest first."""
        versions: list[int] = []
        for decision in self._changes:
            versions = [version for version in versions if version < decision.version]
            versions += [] if decision.outcome is Kind.LOST else [decision.version]
        return versions

    @property
    def champion(self) -> int | None:
        """The version in use. After a loss there is none, as an earlier one may be outdated."""
        return self.champions[-1] if self._changes and not self.loss else None

    @property
    def loss(self) -> Decision | None:
        """The loss of the champion, while no other has taken its place."""
        return self._last_change(Kind.LOST)

    @property
    def restarted_on(self) -> date | None:
        """The day of the rollback that restored the champion. Its window opens no earlier."""
        rollback = self._last_change(Kind.ROLLED_BACK)
        return rollback.day if rollback else None

    def standing(self, version: int) -> str | None:
        """A candidate's verdict, as all that has happened since leaves it."""
        verdict = next((d for d in self.candidates if d.version == version), None)
        if verdict is None or verdict.outcome not in (Kind.PROMOTED, Kind.WON):
            return verdict.outcome.value if verdict else None
        if version in self.champions:
            return (Kind.APPROVED if verdict.outcome is Kind.WON else Kind.PROMOTED).value
        if verdict is self.awaiting:
            return Kind.WON.value
        return WITHDRAWN if any(d.version == version for d in self._changes) else LAPSED

    @property
    def _changes(self) -> list[Decision]:
        return self.of_kind(Kind.PROMOTED, Kind.APPROVED, Kind.ROLLED_BACK, Kind.LOST)

    def _last_change(self, outcome: Kind) -> Decision | None:
        return next((last for last in self._changes[-1:] if last.outcome is outcome), None)
