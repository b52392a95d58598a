"""One question put to one series of a product, and its answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from cemcast.drift.episodes import Check
from cemcast.drift.statistics import FUNCTIONS, Statistic


@dataclass(frozen=True)
class Move:
    """What a series did: from the level `before` to the level `after`, beginning on `since`."""

    since: date
    before: float
    after: float
    gradual: bool = False  # it has no one day, so `since` says little
    alarming: bool = True  # if not, it can keep an episode open but not open one


@dataclass(frozen=True, eq=False)
class Signal:
    """A series split in two for a statistic, with the score at which it has drifted.

    `measure` takes the direction of the score and gives the move, or None if that is too small
    or too long past to matter to anyone. `age` is the days from sampling to test.
    """

    check: Check
    column: str
    statistic: Statistic
    reference: np.ndarray
    current: np.ndarray
    threshold: float
    measure: Callable[[int], Move | None]
    age: int = 0
    mill: str | None = None


@dataclass(frozen=True)
class Outcome:
    score: float
    drifted: bool


Judge = Callable[[Sequence[Signal]], list[Outcome]]


def judge_directly(signals: Sequence[Signal]) -> list[Outcome]:
    """Call each signal's statistic."""
    scores = [FUNCTIONS[s.statistic](s.reference, s.current) for s in signals]
    return [Outcome(x, abs(x) >= s.threshold) for s, x in zip(signals, scores, strict=True)]


@dataclass(frozen=True)
class Detection:
    """A signal that has drifted, or that leans far enough to keep an episode open."""

    signal: Signal
    outcome: Outcome
    direction: int
    move: Move

    @property
    def gradual(self) -> bool:
        return self.move.gradual


def detect(signals: Sequence[Signal], judge: Judge) -> list[Detection]:
    """The signals that drifted or are over half way there, the clearest first."""
    detections = []
    for signal, outcome in zip(signals, judge(signals), strict=True):
        direction = 1 if outcome.score > 0 else -1
        if abs(outcome.score) >= signal.threshold / 2 and (move := signal.measure(direction)):
            detections.append(Detection(signal, outcome, direction, move))
    return sorted(detections, key=lambda f: -abs(f.outcome.score) / f.signal.threshold)
