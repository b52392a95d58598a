"""Ranges for scores over time. Neighbours' errors are alike, so whole runs of days are drawn."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from cemcast.learning.estimate import TAIL, Estimate, Z

DRAWS = 1000
RUN = 28  # days: an error in the level lasts until the next results show it
FEWEST_RUNS = 4  # a short history gets shorter runs


def bootstrap(
    score: Callable[..., np.ndarray], columns: ArrayLike, days: ArrayLike, seed: int = 0
) -> Estimate:
    """A score of the columns' means, with its range by a circular block bootstrap.

    `columns` is (columns, rows), `days` has each row's day number, and `score` takes one mean for
    each column. A few runs understate the doubt, so the range is widened as Student's t would.
    """
    distinct, day = np.unique(days, return_inverse=True)
    given = np.asarray(columns, dtype=float)
    value, count = float(score(*given.mean(axis=1))), len(distinct)
    if count < FEWEST_RUNS:
        return Estimate(value, np.nan, np.nan)
    in_a_run = np.searchsorted(distinct, distinct + RUN) - np.arange(count)
    runs = max(FEWEST_RUNS, round(count / np.median(in_a_run)))
    daily = np.array([np.bincount(day), *(np.bincount(day, column) for column in given)])
    totals = np.c_[np.zeros(len(daily)), np.tile(daily, 2).cumsum(axis=1)]
    starts = np.random.default_rng(seed).integers(count, size=(DRAWS, runs))
    rows, *sums = (totals[:, starts + round(count / runs)] - totals[:, starts]).sum(axis=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = np.quantile(score(*(total / rows for total in sums)), [TAIL, 1 - TAIL])
    widening = stdtrit(runs - 1, 1 - TAIL) / Z * np.sqrt(runs / (runs - 1))
    return Estimate(value, *map(float, value + widening * (ends - value)))


def gain(
    ours: ArrayLike, theirs: ArrayLike, days: ArrayLike, seed: int = 0, power: int = 2
) -> Estimate:
    """From two series of errors, the share by which our RMSE is below theirs; power 1 gives MAE."""
    if not np.any(theirs):
        return Estimate(np.nan, np.nan, np.nan)
    sizes = np.abs(np.array([ours, theirs], dtype=float)) ** power
    return bootstrap(lambda our, their: 1 - (our / their) ** (1 / power), sizes, days, seed)
