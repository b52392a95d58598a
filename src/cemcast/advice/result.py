"""One product's advice on a day."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import TYPE_CHECKING

from cemcast.learning.estimate import Estimate

if TYPE_CHECKING:
    from cemcast.advice.estimating.level import Movement


class Basis(StrEnum):
    """What a lever's effect rests on."""

    ASSUMED = "assumed"
    PLANT = "plant's figure"
    TRIAL = "trial"


@dataclass(frozen=True)
class Trial:
    """A logged mill trial of one lever, and the MPa a unit that it shows, once it shows any."""

    number: int  # in the journal
    mill: str | None
    start: date
    end: date
    results: int  # at the target age
    effect: Estimate | None
    remark: str = ""  # why it shows nothing yet


@dataclass(frozen=True)
class TrialPlan:
    """The trial that would halve an effect's doubt: one mill, moved by `move` for `days`."""

    move: float
    days: int
    times: int = 1  # with as long a pause between them


@dataclass(frozen=True)
class Lever:
    """An input that the plant sets, with all that is known of it today."""

    column: str
    range: tuple[float, float]
    step: float  # the largest move in a day
    resolution: float  # the smallest move that is worth asking for
    effect: Estimate  # MPa at the target age for one unit more
    by_age: Mapping[int, float]  # the same at every age that the lab tests
    basis: Basis
    usual: float  # the value at which its effect was worked out
    cost: float | None = None  # of one unit more, per tonne of cement
    co2: float | None = None  # kg, likewise
    kwh: float | None = None  # of grinding, likewise
    trials: tuple[Trial, ...] = ()
    plan: TrialPlan | None = None
    is_refuted: bool = False  # its trials leave in doubt which way it works, so it is not steered


@dataclass(frozen=True)
class SetPoint:
    """Where a lever stands on one mill, and where it should go."""

    lever: Lever
    now: float
    advised: float

    @property
    def move(self) -> float:
        return self.advised - self.now


@dataclass(frozen=True)
class Room:
    """A limit on a mill's moves: their sum by `slopes` may be `left` at most."""

    name: str
    slopes: tuple[float, ...]  # by set point
    left: float  # negative where the cement is past the limit


@dataclass(frozen=True)
class MillAdvice:
    """One running mill's set points. `mill` is blank where the records name none."""

    mill: str
    set_points: tuple[SetPoint, ...]
    standing: Estimate  # a sample of the next cement, if nothing is moved
    expected: Estimate  # the same at the advised set points
    reason: str = ""  # why it is not simply what the target asks for
    rooms: tuple[Room, ...] = ()

    @property
    def is_hold(self) -> bool:
        return not any(point.move for point in self.set_points)


@dataclass(frozen=True)
class Advice:
    """`needs` are sentences on what the plant must give before there is advice, or more of it."""

    product: str
    day: date
    target: float | None
    levers: tuple[Lever, ...] = ()
    mills: tuple[MillAdvice, ...] = ()
    needs: tuple[str, ...] = ()
    movement: Movement | None = field(default=None, compare=False, repr=False)
