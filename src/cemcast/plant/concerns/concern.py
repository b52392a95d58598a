"""A concern, and the verdict that a plant's concerns give."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

NEWS_DAYS = 7  # long enough to outlast a weekend or a few days off


class Level(StrEnum):
    ACT = "act"
    WATCH = "watch"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the most urgent."""
        return list(Level).index(self)


class Verdict(StrEnum):
    ACT = "act"
    NOT_ASSESSED = "not assessed"
    WATCH = "watch"
    CLEAR = "clear"

    @property
    def rank(self) -> int:
        """0 for the worst."""
        return list(Verdict).index(self)


class Topic(StrEnum):
    """A concern's kind. Within a level they are listed in this order: causes, weak, then strong."""

    FAILURE = "failure"
    LAB = "lab"
    NOT_ASSESSED = "not_assessed"
    OUTSIDE = "outside"
    RESULT = "result"
    REQUIREMENT = "requirement"
    CHARACTERISTIC = "characteristic"
    WEAK = "weak"
    CHANGE = "change"
    STRONG = "strong"
    MODEL = "model"
    APPROVAL = "approval"
    DAMAGE = "damage"
    QUESTION = "question"
    SUSPECT = "suspect"
    CORRECTION = "correction"
    OVERDUE = "overdue"
    SETTINGS = "settings"


@dataclass(frozen=True)
class Extent:
    """How bad a concern is, by which a later night can tell that it has worsened.

    `severity` rises by one with each step that is worth telling again. Each of the `cases` is news
    by itself. `newest` is the day of the newest sample or step, which is news after a week's gap.
    """

    severity: float = 0.0
    cases: tuple[str, ...] = ()
    newest: date | None = None

    def exceeds(self, told: Extent) -> bool:
        pause = (self.newest - told.newest).days if self.newest and told.newest else 0
        return (
            self.severity >= told.severity + 1
            or not set(self.cases) <= set(told.cases)
            or pause > NEWS_DAYS
        )


@dataclass(frozen=True)
class Concern:
    """One thing that needs attention. A rule finds it, and the record adds the last four fields.

    It stays the same concern while its `key` does. `product` is empty for the whole plant. `title`
    says it in a few words, and `section` is where the page says more.
    """

    level: Level
    kind: Topic
    title: str
    text: str
    product: str = ""
    mill: str = ""
    cause: str = ""
    section: str = ""
    extent: Extent = Extent()
    sample: tuple[str, date] | None = None  # the number and day of the one that the text names
    since: date | None = None  # a rule gives it if it knows an earlier day than today
    id: str = ""
    occasion: str = ""  # changes each time that it opens, comes back or worsens
    has_worsened: bool = False
    acknowledged_by: str = ""

    @property
    def key(self) -> tuple[Topic, str, str]:
        return self.kind, self.product, self.cause

    @property
    def line(self) -> str:
        """The concern as a command or a notification tells it."""
        state = ", acknowledged" if self.acknowledged_by else ", worse" if self.has_worsened else ""
        about = f"{self.product}: " if self.product else ""
        return f"{self.level.title()}{state} [{self.id}] {about}{self.text}"


@dataclass(frozen=True)
class Assessment:
    """A plant's concerns on a day, the most urgent first."""

    plant: str
    day: date
    concerns: tuple[Concern, ...]

    @property
    def verdict(self) -> Verdict:
        """An acknowledged concern still counts, since the cement is no better for it."""
        if self.at(Level.ACT):
            return Verdict.ACT
        if any(concern.kind is Topic.NOT_ASSESSED for concern in self.concerns):
            return Verdict.NOT_ASSESSED
        return Verdict.WATCH if self.at(Level.WATCH) else Verdict.CLEAR

    def at(self, *levels: Level) -> list[Concern]:
        return [concern for concern in self.concerns if concern.level in levels]
