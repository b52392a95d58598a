"""Sudden steps in strength, which a level that was tuned on quiet months follows too slowly.

Each possible step, by kind and starting day, is weighted by its probability given the results so
far. While the plant is steady those stay near zero, and so does the correction.
"""

from collections.abc import Sequence

import numpy as np

EVERY = 4  # days between possible starts
CHANCE = 1 / 6000  # of a step of one kind on one day
SIZE = 3.0  # MPa, as a standard deviation


def shapes(
    sampled: np.ndarray, age: np.ndarray, ages: Sequence[int], starts: np.ndarray
) -> np.ndarray:
    """How far each possible step of 1 MPa moves each result, as (results, kinds × starts)."""
    days = np.array(ages)[age]
    since = sampled[:, None] >= starts
    kinds = [
        since,  # the cement, at every age
        since * (days == ages[-1])[:, None],  # its late gain
        since * (1 - np.log(days) / max(np.log(ages[-1]), 1))[:, None],  # its early speed
        (sampled + days)[:, None] >= starts,  # the press, on every test from that day
    ]
    return np.hstack(kinds, dtype=float)


def expected_sizes(shapes: np.ndarray, residual: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Each step's size times its probability, as (days, steps), if there is at most one step.

    `shapes` (results, steps) and `residual` (results,) are whitened, so that without a step the
    residuals z are independent and standard normal. `seen` (days, results) marks those that each
    day knew. Summing over these, a step of shape h with a normal prior of deviation SIZE has

        precision q = h·h + 1 / SIZE²
        size s      = h·z / q
        log odds    = s² q / 2 − log(q SIZE²) / 2 + log(prior chance), against no step at all
    """
    precision = seen @ shapes**2 + SIZE**-2
    size = (seen * residual) @ shapes / precision
    odds = size**2 * precision / 2 - np.log(precision * SIZE**2) / 2 + np.log(CHANCE * EVERY)
    total = np.logaddexp.reduce(odds, axis=1, keepdims=True, initial=0)  # 0: no step at all
    return size * np.exp(odds - total)
