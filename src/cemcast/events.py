"""What happened to a product. The domain returns these; only tasks send them anywhere."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class Kind(StrEnum):
    ALERT = "alert"
    PROMOTED = "promoted"
    REFUSED = "refused"
    WAITING = "waiting"
    WON = "won"  # it passed the gate, and waits for a person
    APPROVED = "approved"
    ROLLED_BACK = "rolled_back"
    LOST = "lost"  # the champion was deleted, or its files are damaged

    @property
    def words(self) -> str:
        """As the plant says it. What is stored keeps the technical word."""
        return _WORDS[self]


_WORDS = {
    Kind.ALERT: "alert",
    Kind.PROMOTED: "a new model took over",
    Kind.REFUSED: "a new model was no better",
    Kind.WAITING: "a new model waits for results",
    Kind.WON: "a new model waits for approval",
    Kind.APPROVED: "a new model was approved",
    Kind.ROLLED_BACK: "back to an earlier model",
    Kind.LOST: "the model in use was lost",
}


@dataclass(frozen=True)
class Event:
    """One row of `events.csv`. `detail` is in the lab's words; `product` is "" for a source."""

    date: date
    product: str
    event: Kind
    detail: str

    @property
    def line(self) -> str:
        """The event as a command, a log or a notification tells it."""
        return f"{self.product or 'The feed'}, {self.event.words}: {self.detail}"
