"""The control periods that could follow a year of results.

A year is its weekly means, and the scatter within the weeks. Part of the means' variance is a
wander that lasts for weeks. How large and how slow it is, the results tell only roughly, so each
period is drawn with figures of its own, as likely as the results make them.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri, softmax

DRAWS = 4000
WEEKS = 52

# Each pair is as likely as the others beforehand: the wander's share, and its memory in weeks.
_SHARES, _MEMORIES = np.array(list(product([0.1, 0.3, 0.5, 0.7, 0.85, 0.95], [1, 2, 4, 8]))).T


@dataclass(frozen=True)
class ControlPeriods:
    """Each draw's figures in MPa. The mean, lowest and highest are from the long-run mean."""

    results: int  # in each period
    mean: np.ndarray
    deviation: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray


def control_periods(results: pd.Series, random: np.random.Generator) -> ControlPeriods:
    """Draw years that are sampled like these results, which are indexed by their days."""
    values = results.to_numpy(float)
    ago = (results.index.max() - results.index).days.to_numpy() // 7
    weeks, week, counts = np.unique(ago, return_inverse=True, return_counts=True)
    means = np.bincount(week, values) / counts
    sampled = np.resize(np.isin(np.arange(weeks[-1] + 1), weeks), WEEKS)
    number = round(counts.mean() * sampled.sum())

    ahead = _weekly_means(weeks, means, random)[sampled]
    freedom = max(len(values) - len(weeks), 1)
    within = np.mean((values - means[week]) ** 2) * random.f(number, freedom, DRAWS)
    mean, deviation = ahead.mean(axis=0), np.sqrt(ahead.var(axis=0, ddof=1) + within)
    below, above = ndtri(random.random((2, DRAWS)) ** (1 / number)) * deviation
    # Real cement has more freak results than a bell curve. What has happened can happen again.
    lowest = np.minimum(mean - below, values.min() - values.mean())
    highest = np.maximum(mean + above, values.max() - values.mean())
    return ControlPeriods(number, mean, deviation, lowest, highest)


def _weekly_means(weeks: np.ndarray, means: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(weeks, draws) of the year ahead, about the long-run mean."""
    chances, squares = _weighed(weeks, means)
    drawn = random.choice(len(chances), DRAWS, p=chances)
    share, kept = _SHARES[drawn], np.exp(-1 / _MEMORIES[drawn])
    wander, passing = random.standard_normal((2, WEEKS, DRAWS), np.float32)
    for week in range(1, WEEKS):
        wander[week] = kept * wander[week - 1] + np.sqrt(1 - kept**2) * wander[week]
    size = np.sqrt(squares[drawn] / random.chisquare(len(means) - 1, DRAWS))
    return size * (np.sqrt(share) * wander + np.sqrt(1 - share) * passing)


def _weighed(weeks: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's chance, whatever the level and the variance are, and its sum of squares."""
    apart, shares = np.abs(weeks[:, None] - weeks), _SHARES[:, None, None]
    correlations = shares * np.exp(-apart / _MEMORIES[:, None, None]) + (1 - shares) * (apart == 0)
    given = np.column_stack([np.ones(len(means)), means - means.mean()])
    (ones, cross), (_, own) = (given.T @ np.linalg.solve(correlations, given)).transpose(1, 2, 0)
    squares = np.maximum(own - cross**2 / ones, 1e-12)
    misfit = np.linalg.slogdet(correlations)[1] + np.log(ones) + (len(means) - 1) * np.log(squares)
    return softmax(-misfit / 2), squares
