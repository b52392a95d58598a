"""Sudden steps in strength, which a level that was tuned on quiet months follows too slowly.

Each possible step, by kind and starting day, is weighted by its probability given the results so
far. While the plant is steady those stay near zero, and so does the correction.
"""

from dataclasses import dataclass

import numpy as np

from cemcast.forecast.models.arrays import Rows
from cemcast.forecast.models.level.kernel import Kernel, Points

EVERY = 4  # days between possible starts
CHANCE = 1 / 6000  # of a step of one kind on one day
SIZE = 3.0  # MPa, as a standard deviation
LIKELY = 0.25  # the chance of any step from which ranges allow for one
MATERIAL = 0.5  # MPa²; a smaller doubt is left out, so that a range stands from night to night


@dataclass(frozen=True)
class Steps(Rows):
    """Each possible step as each of some days saw it. All three are (days, steps)."""

    chance: np.ndarray
    size: np.ndarray  # MPa, if it is the one
    variance: np.ndarray  # of that size

    @property
    def expected(self) -> np.ndarray:
        return self.chance * self.size

    @property
    def is_likely(self) -> np.ndarray:
        return self.chance.sum(axis=1) >= LIKELY

    def squared_error(self, moved: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """Each row's expected square of the step's effect less `allowed`, given `moved` per MPa."""
        missed = (moved * self.size - allowed[:, None]) ** 2 + moved**2 * self.variance
        error = (self.chance * missed).sum(axis=1)
        return np.where(error < MATERIAL, 0, error)


def shapes(points: Points, kernel: Kernel, starts: np.ndarray) -> np.ndarray:
    """How far each possible step of 1 MPa moves each point, as (points, kinds × starts).

    Where the level is shared with a sibling, a step may also be in that one alone, or in both.
    """
    ages, shared = kernel.ages, kernel.coupling > 0
    days, own = np.array(ages)[points.age], ~points.of_sibling[:, None]
    since = points.day[:, None] >= starts
    kinds = [
        since * own,  # the cement, at every age
        since * own * (days == ages[-1])[:, None],  # its late gain
        since * own * (1 - np.log(days) / max(np.log(ages[-1]), 1))[:, None],  # its early speed
        (points.day + days)[:, None] >= starts,  # the press, on every test from that day
    ]
    return np.hstack([*kinds, since * ~own, since] if shared else kinds, dtype=float)


def weigh(shapes: np.ndarray, residual: np.ndarray, seen: np.ndarray, every: int = EVERY) -> Steps:
    """Each step's probability and size on each day, if there is at most one step.

    `shapes` (results, steps) and `residual` (results,) are whitened, so that without a step the
    residuals z are independent and standard normal. `seen` (days, results) marks those that each
    day knew. Summing over these, a step of shape h with a normal prior of deviation SIZE has

        precision q = h·h + 1 / SIZE²
        size s      = h·z / q
        log odds    = s² q / 2 − log(q SIZE²) / 2 + log(prior chance), against no step at all
    """
    precision = seen @ shapes**2 + SIZE**-2
    size = (seen * residual) @ shapes / precision
    odds = size**2 * precision / 2 - np.log(precision * SIZE**2) / 2 + np.log(CHANCE * every)
    total = np.logaddexp.reduce(odds, axis=1, keepdims=True, initial=0)  # 0: no step at all
    return Steps(np.exp(odds - total), size, 1 / precision)
