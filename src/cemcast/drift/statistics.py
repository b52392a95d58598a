"""The drift statistics: plain functions of a reference series and the series that follows it.

A series has one value for each day with a result, oldest first. Plant data is autocorrelated, so
no statistic takes its spread from a formula for independent rows: each is divided by how far the
same quantity has moved over the product's own history.
"""

from collections.abc import Callable
from itertools import accumulate

import numpy as np
from scipy.special import ndtri

from cemcast.drift.series.gaps import MIN_BASELINE, Scatter, despike, gaps, lasting, means
from cemcast.drift.series.levels import levelled

WINDOWS = (8, 16, 32)  # the short one is quick; the long ones see a small step, or an old one
PERSISTENCE = 3  # days running
CURRENT = max(WINDOWS) + PERSISTENCE - 1
NOMINAL_MISSES = 0.1  # of a 90% range

SUSTAINED = 2.75  # the threshold of `shortfall`, set on simulated plants
EXCESSIVE = 2 * SUSTAINED  # and of `surplus`: cement that is too strong costs only money
CEILING = 1.5  # times its threshold, at which a CUSUM is held

_BASELINE = 90


Statistic = Callable[[np.ndarray, np.ndarray], float]  # Evidently's page shows its name


def step(reference: np.ndarray, current: np.ndarray) -> float:
    """How far the latest days lie from the 90 before them, as a normal deviate.

    Earlier changes are taken out first, and no day before the last of them is in the baseline.

    >>> quiet = np.random.default_rng(0).normal(size=300)
    >>> abs(step(quiet[:-20], quiet[-20:])) < 3 < step(quiet[:-20], quiet[-20:] + 3)
    True
    """
    series, count = despike(np.concatenate([reference, current])), len(current)
    past, start = levelled(series[:-count])
    baseline = min(_BASELINE, len(past) - start) if start else _BASELINE
    return _step(np.concatenate([past, series[-count:]]), count, baseline, wanders=False)


def local_step(reference: np.ndarray, current: np.ndarray) -> float:
    """`step` against the 16 days before, for a level that wanders, as clinker quality does."""
    series = despike(np.concatenate([reference, current]))
    return _step(series, len(current), MIN_BASELINE, wanders=True)


def slide(reference: np.ndarray, current: np.ndarray) -> float:
    """How far the current days lie from the whole reference, however slowly they got there."""
    reference, current = despike(reference), despike(current)
    window = len(current) - PERSISTENCE + 1
    latest, history = means(current, window) - reference.mean(), gaps(reference, window, _BASELINE)
    return Scatter.of(reference).score(latest, history, window, len(reference))


def range_misses(reference: np.ndarray, current: np.ndarray) -> float:
    """How far the share of results outside their range is above one in ten.

    Shares are compared as arcsines of their roots, whose spread does not depend on the share.
    """
    window = len(current) - PERSISTENCE + 1

    def excess(shares: np.ndarray) -> np.ndarray:
        share = means(shares, window).clip(0, 1)
        return (np.arcsin(np.sqrt(share)) - np.arcsin(np.sqrt(NOMINAL_MISSES))).clip(0)

    usual = 0.5 / float(np.sqrt(window))
    if len(reference) >= 4 * window:  # misses come in runs
        usual = max(usual, min(float(np.quantile(excess(reference), 0.84)), 1.5 * usual))
    return lasting(excess(current)) / usual


def shortfall(reference: np.ndarray, current: np.ndarray) -> float:
    """A one-sided CUSUM of each day's evidence, where a negative value speaks for a shortfall.

    >>> shortfall(np.array([-2.0, 3.0]), np.array([-1.0, 0.5, -1.5]))
    -2.0
    """
    return -float(cusum(-np.concatenate([reference, current]), CEILING * SUSTAINED)[-1])


def surplus(reference: np.ndarray, current: np.ndarray) -> float:
    """`shortfall` for the other side, where a positive value speaks for it."""
    return float(cusum(np.concatenate([reference, current]), CEILING * EXCESSIVE)[-1])


def cusum(evidence: np.ndarray, most: float) -> np.ndarray:
    """The running sum, held between 0 and `most` so that it soon falls once a run has ended."""
    sums = accumulate(evidence.tolist(), lambda sum_, x: min(max(sum_ + x, 0), most), initial=0.0)
    return np.array(list(sums)[1:])


def absence(reference: np.ndarray, current: np.ndarray) -> float:
    """The days without a test, divided by the longest run that the lab's habits explain.

    Both series hold 1 for a sampling day with the test and 0 for one without.
    """
    made = np.flatnonzero(reference)
    longest = np.diff(made).max(initial=1) - 1
    skipped = 1 - len(made) / (len(reference) + 1)
    by_chance = np.log(1e-5) / np.log(skipped)
    return float(len(current) / max(1.5 * longest, by_chance, 7))


def rescaling(reference: np.ndarray, current: np.ndarray) -> float:
    """By how many powers of ten the current median lies outside the usual 5–95% range."""
    low, high = np.log10(np.quantile(reference, [0.05, 0.95]))
    level = np.log10(np.median(current))
    return float(level - np.clip(level, low, high))


STATISTICS = (step, local_step, slide, shortfall, surplus, range_misses, absence, rescaling)


def threshold(chance: float, columns: int) -> float:
    """The score that steady series pass with about this chance a night, all columns together."""
    return -float(ndtri(chance / columns / 2))


def days_since_change(series: np.ndarray, direction: int) -> int:
    """How many of the latest values lie after the likeliest step in this direction."""
    recent = direction * despike(series)[-2 * CURRENT :]
    total = len(recent)
    after = np.arange(PERSISTENCE, total - MIN_BASELINE // 2)
    excess = np.cumsum((recent - recent.mean())[::-1])[after - 1]
    return int(after[np.argmax(excess / np.sqrt(after * (total - after)))])


def _step(series: np.ndarray, count: int, baseline: int, wanders: bool) -> float:
    """The clearest of the windows' gaps, where the last `count` values are the current ones."""
    scatter, scores = Scatter.of(series[:-count], wanders), []
    for window in WINDOWS:
        moved, days = gaps(series, window, baseline), min(baseline, len(series) - window)
        scores.append(scatter.score(moved[-PERSISTENCE:], moved[:-count], window, days))
    return max(scores, key=abs)
