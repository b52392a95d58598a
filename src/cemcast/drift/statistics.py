"""The drift statistics: plain functions of a reference series and the series that follows it.

A series has one value for each day with a result, oldest first. Plant data is autocorrelated, so
no statistic takes its spread from a formula for independent rows: each is divided by how far the
same quantity has moved over the product's own history.
"""

from collections.abc import Callable
from enum import StrEnum

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import stdtrit

WINDOWS = (8, 16, 32)  # the short one is quick; the long ones see a small step, or an old one
PERSISTENCE = 3  # days running
CURRENT = max(WINDOWS) + PERSISTENCE - 1
NOMINAL_MISSES = 0.1  # of a 90% range

_LONG_BASELINE = 90
_SHORT_BASELINE = 30
_MIN_BASELINE = 16
_MEDIAN_TO_SD = 1.4826
_MAX_SCORE = 99.0  # for a change in a series that had never moved


class Statistic(StrEnum):
    STEP = "step"
    LOCAL_STEP = "local step"
    SLIDE = "slide"
    MISSES = "range misses"
    ABSENCE = "absence"
    RESCALING = "rescaling"


def step(reference: np.ndarray, current: np.ndarray) -> float:
    """How far the latest days lie from the 90 before them, in usual sizes of that gap.

    >>> quiet = np.random.default_rng(0).normal(size=300)
    >>> abs(step(quiet[:-20], quiet[-20:])) < 3 < step(quiet[:-20], quiet[-20:] + 3)
    True
    """
    return _step(reference, current, _LONG_BASELINE)


def local_step(reference: np.ndarray, current: np.ndarray) -> float:
    """`step` against the 30 days before, for a level that wanders, as clinker quality does."""
    return _step(reference, current, _SHORT_BASELINE)


def slide(reference: np.ndarray, current: np.ndarray) -> float:
    """How far the current days lie from the whole reference, however slowly they got there."""
    reference, current = despike(reference), despike(current)
    window = len(current) - PERSISTENCE + 1
    usual = _usual_gap(_gaps(reference, window, _LONG_BASELINE), reference, window, len(reference))
    return _lasting(_means(current, window) - reference.mean(), usual)


def misses(reference: np.ndarray, current: np.ndarray) -> float:
    """How far the share of results outside their range is above one in ten.

    Shares are compared as arcsines of their roots, whose spread does not depend on the share.
    """
    window = len(current) - PERSISTENCE + 1

    def excess(shares: np.ndarray) -> np.ndarray:
        means = _means(shares, window).clip(0, 1)
        return (np.arcsin(np.sqrt(means)) - np.arcsin(np.sqrt(NOMINAL_MISSES))).clip(0)

    usual = 0.5 / np.sqrt(window)
    if len(reference) >= 4 * window:  # misses come in runs
        usual = max(usual, min(float(np.quantile(excess(reference), 0.84)), 1.5 * usual))
    return _lasting(excess(current), usual)


def absence(reference: np.ndarray, current: np.ndarray) -> float:
    """A run of days without a test, over the longest run that the lab's habits explain.

    Both series hold 1 for a sampling day with the test and 0 for one without.
    """
    made = np.flatnonzero(reference)
    longest = np.diff(made).max(initial=1) - 1
    skipped = 1 - len(made) / (len(reference) + 1)
    by_chance = np.log(1e-5) / np.log(skipped)
    return float(len(current) / max(1.5 * longest, by_chance, 7))


def rescaling(reference: np.ndarray, current: np.ndarray) -> float:
    """The powers of ten between the current values and the nearer end of the usual ones."""
    low, high = np.log10(np.quantile(reference, [0.05, 0.95]))
    level = np.log10(np.median(current))
    return float(level - np.clip(level, low, high))


FUNCTIONS: dict[Statistic, Callable[[np.ndarray, np.ndarray], float]] = {
    Statistic.STEP: step,
    Statistic.LOCAL_STEP: local_step,
    Statistic.SLIDE: slide,
    Statistic.MISSES: misses,
    Statistic.ABSENCE: absence,
    Statistic.RESCALING: rescaling,
}


def threshold(chance: float, columns: int, days: int) -> float:
    """The score that steady series pass with about this chance a night, all columns together.

    It is Student's, because a short history gives only a rough idea of a gap's usual size.
    """
    return -float(stdtrit(days / 6, chance / columns / 2))


def spread(series: np.ndarray) -> float:
    """A standard deviation that a few wild days leave alone."""
    return _MEDIAN_TO_SD * _median_size(series - np.sort(series)[len(series) // 2])


def despike(series: np.ndarray) -> np.ndarray:
    """Pull a wild day or two toward their neighbours. A step stays as it is."""
    around = median_filter(series, size=5, mode="mirror")
    reach = 2 * _MEDIAN_TO_SD * _median_size(np.diff(series))
    return series.clip(around - reach, around + reach)


def days_since_change(series: np.ndarray, direction: int) -> int:
    """How many of the latest values lie after the likeliest step in this direction."""
    recent = direction * despike(series)[-2 * CURRENT :]
    total = len(recent)
    after = np.arange(PERSISTENCE, total - _MIN_BASELINE // 2)
    excess = np.cumsum((recent - recent.mean())[::-1])[after - 1]
    return int(after[np.argmax(excess / np.sqrt(after * (total - after)))])


def _step(reference: np.ndarray, current: np.ndarray, baseline: int) -> float:
    series = despike(np.concatenate([reference, current]))
    before = series[: len(reference)]
    scores = []
    for window in WINDOWS:
        gaps = _gaps(series, window, baseline)
        usual = _usual_gap(gaps[: -len(current)], before, window, min(baseline, len(before)))
        scores.append(_lasting(gaps[-PERSISTENCE:], usual))
    return max(scores, key=abs)


def _means(series: np.ndarray, window: int) -> np.ndarray:
    sums = np.concatenate([[0.0], np.cumsum(series)])
    return (sums[window:] - sums[:-window]) / window


def _gaps(series: np.ndarray, window: int, baseline: int) -> np.ndarray:
    """The mean of each window less the mean of the baseline before it."""
    sums = np.concatenate([[0.0], np.cumsum(series - series[0])])
    start = np.arange(_MIN_BASELINE, len(series) - window + 1)
    first = np.maximum(start - baseline, 0)
    return (sums[start + window] - sums[start]) / window - (sums[start] - sums[first]) / (
        start - first
    )


def _usual_gap(gaps: np.ndarray, series: np.ndarray, window: int, baseline: int) -> float:
    """A gap's standard deviation so far.

    A calm spell would make it too small, so it is never taken below what the series' spread and
    day-to-day correlation imply. Medians keep earlier steps from blunting the test.
    """
    seen = _MEDIAN_TO_SD * _median_size(gaps)
    moves, far = np.diff(series), series[_MIN_BASELINE:] - series[:-_MIN_BASELINE]
    variance = min(float(series.var()), _trimmed_square(far) / 2)
    if not variance:
        return seen
    correlation = np.clip(1 - (moves @ moves) / len(moves) / 2 / variance + 4 / len(series), 0, 0.9)
    implied = variance * sum(_variance_of_mean(correlation, n) for n in (window, baseline))
    return max(seen, float(np.sqrt(implied)))


def _variance_of_mean(correlation: float, count: int) -> float:
    """For a first-order autoregressive series of unit variance."""
    rest = 1 - correlation
    return (1 + correlation) / rest / count - 2 * correlation * (1 - correlation**count) / (
        rest * count
    ) ** 2


def _trimmed_square(values: np.ndarray) -> float:
    reach = 3 * _MEDIAN_TO_SD * _median_size(values)
    kept = values[np.abs(values) <= reach]
    return float(kept @ kept) / len(kept)


def _median_size(values: np.ndarray) -> float:
    middle = len(values) // 2
    return float(np.partition(np.abs(values), middle)[middle]) if len(values) else 0.0


def _lasting(gaps: np.ndarray, usual: float) -> float:
    """The smallest of successive gaps in usual sizes, or 0 if they are not all on one side."""
    least = max(float(gaps.min()), 0.0) + min(float(gaps.max()), 0.0)
    return float(np.clip(least / max(usual, 1e-9), -_MAX_SCORE, _MAX_SCORE))
