"""The recent level: what the neighbours' results of all ages say about a sample.

This is a Gaussian process's mean over the last months. With the results in the order in which
they came, the leading corner of one Cholesky factor is the factor for any earlier day, so one
factor serves four weeks of forecasts and none of them can see a later result.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import csr_array

from cemcast.forecast.models import steps
from cemcast.forecast.models.arrays import StrengthResults
from cemcast.forecast.models.covariance import LEVELS, SCATTER, SLOPES, between, closeness

PERIOD = 28  # days that share a factor, counted on the calendar so that any batch agrees
LOOKBACK = 120  # days of samples with a final result that a period starts with


@dataclass(frozen=True)
class LevelRequests:
    """Levels to find: for a day of sampling, as known on a day, as a weighted sum over the ages."""

    sampled: np.ndarray
    day: np.ndarray
    weights: np.ndarray
    ages: Sequence[int]


def first_neighbour(day: float, target_age: int) -> float:
    """The day of the oldest sample that a forecast on this day reads."""
    return day // PERIOD * PERIOD - target_age - LOOKBACK


def recent_level(
    results: StrengthResults, residual: np.ndarray, covariance: np.ndarray, wanted: LevelRequests
) -> tuple[np.ndarray, np.ndarray]:
    """The level in MPa, and the recent change in the slope on each input."""
    level = np.zeros(len(wanted.day))
    slopes = np.zeros((len(wanted.day), results.inputs.shape[1]))
    for period in np.unique(wanted.day // PERIOD):
        rows = np.flatnonzero(wanted.day // PERIOD == period)
        last = wanted.day[rows].max()
        near = (results.day >= first_neighbour(last, wanted.ages[-1])) & (results.known <= last)
        if near.any():
            part = LevelRequests(
                wanted.sampled[rows], wanted.day[rows], wanted.weights[rows], wanted.ages
            )
            level[rows], slopes[rows] = _solve(results[near], residual[near], covariance, part)
    return level, slopes


def _solve(
    results: StrengthResults, residual: np.ndarray, covariance: np.ndarray, wanted: LevelRequests
) -> tuple[np.ndarray, np.ndarray]:
    # A day's results are averaged, so the cost does not grow with the samples a day.
    mean, known, day, age = _daily_means(results)
    inputs = mean @ results.inputs
    sample = csr_array((np.ones(len(residual)), (np.arange(len(residual)), results.rows)))
    shared = mean @ sample
    per_input = covariance[SLOPES] / max(inputs.shape[1], 1)
    kernel = _level_kernel(covariance[LEVELS], day, age)
    kernel += between(covariance[SCATTER], age) * (shared @ shared.T).toarray()
    kernel += between(per_input, age) * (inputs @ inputs.T)
    root = cholesky(kernel, lower=True, overwrite_a=True, check_finite=False)
    first = first_neighbour(wanted.day[0], wanted.ages[-1])
    starts = first + np.arange(0, LOOKBACK + wanted.ages[-1] + PERIOD, steps.EVERY)
    table = np.c_[mean @ residual, steps.shapes(day, age, wanted.ages, starts)]
    white = solve_triangular(root, table, lower=True, check_finite=False)

    pairs, pair = np.unique(np.c_[wanted.day, wanted.sampled], axis=0, return_inverse=True)
    days, on = np.unique(pairs[:, 0], return_inverse=True)
    seen = (known <= days[:, None]).astype(float)
    sizes = steps.expected_sizes(white[:, 1:], white[:, 0], seen)
    news = (white[:, 0] - sizes @ white[:, 1:].T) * seen
    weights = solve_triangular(root, news.T, lower=True, trans="T", check_finite=False).T
    pull = closeness(pairs[:, 1], day) * weights[on]
    level = (pull @ covariance[LEVELS][:, age]).sum(axis=0)
    for position in range(len(wanted.ages)):
        moved = steps.shapes(pairs[:, 1], np.full(len(pairs), position), wanted.ages, starts)
        level[:, position] += (moved * sizes[on]).sum(axis=1)
    slopes = (weights[:, None, :] * per_input[:, age]) @ inputs
    return (
        np.einsum("ia,ia->i", wanted.weights, level[pair]),
        np.einsum("ia,iaj->ij", wanted.weights, slopes[on[pair]]),
    )


def _daily_means(results: StrengthResults) -> tuple[csr_array, np.ndarray, np.ndarray, np.ndarray]:
    """The matrix that averages results of one arrival, sampling day and age, and those three."""
    labels = np.array([results.known, results.day, results.age], dtype=np.intp)
    shifted = labels - labels.min(axis=1, keepdims=True)
    code = np.ravel_multi_index(tuple(shifted), tuple(shifted.max(axis=1) + 1))
    _, first, group, count = np.unique(code, True, True, True)
    known, day, age = labels[:, first]
    return csr_array((1 / count[group], (group, np.arange(len(group))))), known, day, age


def _level_kernel(levels: np.ndarray, day: np.ndarray, age: np.ndarray) -> np.ndarray:
    """Looked up by days apart and the two ages, which is quicker than summing the levels."""
    ages = levels.shape[1]
    by_lag = np.tensordot(closeness(np.arange(np.ptp(day) + 1), np.zeros(1))[..., 0].T, levels, 1)
    return by_lag.take(np.abs(day[:, None] - day) * ages**2 + (age * ages)[:, None] + age)
