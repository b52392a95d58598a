"""A signal is one drift test on one series of a product. A detection is one that shows a change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from cemcast.drift.episodes import Check
from cemcast.drift.series.daily import DailySeries
from cemcast.drift.statistics import Statistic


@dataclass(frozen=True)
class Move:
    """What a series did: from the level `before` to the level `after`, beginning on `since`."""

    since: date
    before: float
    after: float
    gradual: bool = False  # it began on no clear day, so `since` is only a rough guess
    alarming: bool = True  # if not, it can keep an episode open but not open one
    learned: tuple[float, float] | None = None  # the range that a slide has left


@dataclass(frozen=True, eq=False)
class Signal:
    """A series split in two for a statistic, with the score from which it counts as drifted.

    `measure` takes the direction of the score and gives the move, or None if that is too small
    or too long past to matter to anyone. `series` is what moved, in the units of that move, and
    `age` is the days from sampling to test.
    """

    check: Check
    column: str
    statistic: Statistic
    reference: np.ndarray
    current: np.ndarray
    threshold: float
    measure: Callable[[int], Move | None]
    series: DailySeries
    age: int = 0
    mill: str | None = None


@dataclass(frozen=True)
class Outcome:
    """A signal's score, and whether that is past its threshold."""

    score: float
    drifted: bool


ON_THE_WAY = 0.5  # of its threshold: a signal then joins an episode, or keeps one open

Judge = Callable[[Sequence[Signal]], list[Outcome]]


def judge_directly(signals: Sequence[Signal]) -> list[Outcome]:
    """Score each signal by calling its statistic, without Evidently."""
    scores = [signal.statistic(signal.reference, signal.current) for signal in signals]
    return [Outcome(x, abs(x) >= s.threshold) for s, x in zip(signals, scores, strict=True)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Detection(Signal):
    """A signal that has drifted, or that is far enough on the way to keep an episode open."""

    outcome: Outcome
    direction: int  # 1 for a rise and -1 for a fall
    move: Move


def detect(signals: Sequence[Signal], judge: Judge) -> list[Detection]:
    """The signals that have drifted or reached half their threshold, the clearest first."""
    found = []
    for signal, outcome in zip(signals, judge(signals), strict=True):
        direction = 1 if outcome.score > 0 else -1
        if abs(outcome.score) >= ON_THE_WAY * signal.threshold and (
            move := signal.measure(direction)
        ):
            found.append(Detection(**vars(signal), outcome=outcome, direction=direction, move=move))
    return sorted(found, key=lambda each: -abs(each.outcome.score) / each.threshold)
