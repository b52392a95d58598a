"""Sudden changes, which a level tuned on quiet months follows too slowly.

Each possible step, by kind and starting day, is weighed by how well it accounts for the results
so far. While the plant is steady the weights stay near zero and so does the correction.
"""

from collections.abc import Sequence

import numpy as np

EVERY = 4  # days between possible starts
CHANCE = 1 / 6000  # of a step of one kind on one day
SIZE = 3.0  # MPa, as a standard deviation


def shapes(
    sampled: np.ndarray, age: np.ndarray, ages: Sequence[int], starts: np.ndarray
) -> np.ndarray:
    """How far each result (down) is moved by each possible step of 1 MPa (across)."""
    days = np.array(ages)[age]
    since = sampled[:, None] >= starts
    kinds = [
        since,  # the cement, at every age
        since * (days == ages[-1])[:, None],  # its late gain
        since * (1 - np.log(days) / max(np.log(ages[-1]), 1))[:, None],  # its early speed
        (sampled + days)[:, None] >= starts,  # the press, on every test from that day
    ]
    return np.hstack(kinds, dtype=float)


def expected_sizes(white: np.ndarray, news: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Each step's size times its probability, for each day (down), if there is at most one.

    `white` and `news` are the shapes and the results in units of the level's own surprise, and
    `seen` says which of the results each day knew.
    """
    precision = seen @ white**2 + SIZE**-2
    size = (seen * news) @ white / precision
    odds = size**2 * precision / 2 - np.log(precision * SIZE**2) / 2 + np.log(CHANCE * EVERY)
    total = np.logaddexp.reduce(odds, axis=1, keepdims=True, initial=0)  # 0: no step at all
    return size * np.exp(odds - total)
