"""The real changes in a series' past, which must not pass for its ordinary scatter."""

from itertools import pairwise

import numpy as np

from cemcast.drift.series.gaps import MIN_BASELINE, Scatter, spread

_TRIED, _REAL = 3.0, 5.0  # standard errors between two levels
_LEAST = 2.0  # standard deviations between them


def levelled(series: np.ndarray) -> tuple[np.ndarray, int]:
    """The series as if it had always had its last level, and where that level begins.

    >>> scatter = np.random.default_rng(0).normal(size=100)
    >>> flat, start = levelled(scatter + 8 * (np.arange(100) >= 60))
    >>> round(flat[:60].mean()), start
    (8, 60)
    """
    scatter = Scatter.of(series)
    sums = np.concatenate([[0.0], np.cumsum(series - series[0])]) / np.sqrt(scatter.variance)
    # A run of correlated days says only as much as so many times fewer independent ones.
    repeats = (1 + scatter.correlation) / (1 - scatter.correlation)
    edges = np.array([0, *_splits(sums, 0, len(series), repeats), len(series)])
    while len(edges) > 2:
        jump, score = _jumps(sums, edges[:-2], edges[1:-1], edges[2:], repeats)
        clarity = np.minimum(jump / _LEAST, score / _REAL)
        if clarity.min() >= 1:
            break
        edges = np.delete(edges, clarity.argmin() + 1)
    if len(edges) == 2:
        return series, 0
    means = np.array([series[start:end].mean() for start, end in pairwise(edges)])
    left = series - np.repeat(means, np.diff(edges))
    # A change that took weeks leaves a wave on either side of its day.
    near = (np.abs(np.arange(len(series))[:, None] - edges[1:-1]) <= MIN_BASELINE).any(axis=1)
    left[near & (np.abs(left) > _LEAST * spread(left))] = 0
    return means[-1] + left, int(edges[-2])


def _splits(sums: np.ndarray, start: int, end: int, repeats: float) -> list[int]:
    """Binary segmentation. It is generous, since a change that came back looks faint at first."""
    at = np.arange(start + MIN_BASELINE, end - MIN_BASELINE + 1)
    score = _jumps(sums, np.array(start), at, np.array(end), repeats)[1]
    if score.max(initial=0) < _TRIED:
        return []
    best = int(at[score.argmax()])
    return [*_splits(sums, start, best, repeats), best, *_splits(sums, best, end, repeats)]


def _jumps(
    sums: np.ndarray, start: np.ndarray, at: np.ndarray, end: np.ndarray, repeats: float
) -> tuple[np.ndarray, np.ndarray]:
    """The distance between the means on either side, in standard deviations and errors."""
    before, after = at - start, end - at
    jump = np.abs((sums[end] - sums[at]) / after - (sums[at] - sums[start]) / before)
    return jump, jump / np.sqrt(repeats * (1 / before + 1 / after))
