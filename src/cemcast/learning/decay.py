"""Sums over what was known on a day, in which the latest counts most."""

import numpy as np

HORIZON = 120  # days; older values are left out, so that a night's cost does not grow


def decayed_sums(
    days: np.ndarray, known: np.ndarray, values: np.ndarray, half_life: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `days`, the weighted sum of the values known by then, and the sum of weights.

    >>> decayed_sums(np.array([10.0]), np.array([0.0, 10.0, 11.0]), np.array([4.0, 1.0, 9.0]), 10)
    (array([3.]), array([1.5]))
    """
    distinct_days, position = np.unique(days, return_inverse=True)
    arrivals, arrival = np.unique(known, return_inverse=True)
    age = distinct_days[:, None] - arrivals
    weights = np.where((age >= 0) & (age <= HORIZON), 0.5 ** (age.clip(0) / half_life), 0)
    sums = weights @ np.bincount(arrival, values, len(arrivals))
    return sums[position], (weights @ np.bincount(arrival, minlength=len(arrivals)))[position]
