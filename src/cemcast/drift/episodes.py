"""An alert, from the night on which it is raised to the night on which its cause is over."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum

from cemcast.events import Event, Kind


class Check(StrEnum):
    """What an episode is about. The last three concern the feed, not the cement."""

    INPUT = "input"
    STRENGTH = "strength"
    STOPPED = "stopped"
    UNIT = "unit"
    SILENCE = "silence"

    @property
    def retrains(self) -> bool:
        """Whether a new model could help, which it can't with a fault of the feed."""
        return self in (Check.INPUT, Check.STRENGTH)


class Shown(StrEnum):
    """What a trace's values are."""

    RESULT = "result"
    UNEXPLAINED = "unexplained"  # the strength less what the inputs predict
    ERROR = "error"  # the result less its forecast
    MISSED = "missed"  # the share of results outside their range
    TESTED = "tested"  # the share of samples with a result
    SAMPLES = "samples"  # their number


@dataclass(frozen=True)
class Trace:
    """The daily values behind one claim of an alert, as they were known when it opened.

    `days` count from `since`, the day on which the level went from `before` to `after`. If that
    was `gradual`, the day is a rough guess. `learned` is the range that a slide has left.
    """

    column: str
    shown: Shown
    since: date
    before: float
    after: float
    days: tuple[int, ...]
    values: tuple[float, ...]
    gradual: bool = False
    learned: tuple[float, float] | None = None


@dataclass(frozen=True)
class Episode:
    """One cause of alarm. Only `closed_on` changes once it is open.

    `columns` are those that `detail` names, the clearest first; for a silence, whose `product` is
    "", it holds the source's name. `since` is the sampling date on which the change seems to have
    begun, and `direction` is 1 for a rise of the first column and -1 for a fall; the columns in
    `opposite` went the other way. Ranges that miss on either side have direction 0. `traces` keep
    what `detail` tells of, since the records may later be corrected.
    """

    product: str
    check: Check
    columns: tuple[str, ...]
    direction: int
    since: date
    opened_on: date
    detail: str
    closed_on: date | None = None
    opposite: tuple[str, ...] = ()
    first_product: str = ""  # the product's name when it opened, if that has changed since
    traces: tuple[Trace, ...] = field(default=(), compare=False, repr=False)

    @property
    def id(self) -> str:
        """A name that never changes and is safe in a path, whatever the lab calls things."""
        cause = repr((self.first_product or self.product, list(self.columns), str(self.since)))
        return f"{self.opened_on}-{self.check}-{hashlib.sha256(cause.encode()).hexdigest()[:8]}"

    @property
    def retrains(self) -> bool:
        return Check(self.check).retrains

    def of(self, product: str) -> Episode:
        """The same episode under its product's present name."""
        if product == self.product:
            return self
        return replace(self, product=product, first_product=self.first_product or self.product)

    @property
    def event(self) -> Event:
        return Event(self.opened_on, self.product, Kind.ALERT, self.detail)
