"""The gap between a window of days and the baseline before it, and what size of gap is usual."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import ndtri, stdtr

from cemcast.records.checks.scatter import median, robust_sd

MIN_BASELINE = 16

_robust_sd = partial(robust_sd, per_median=1.4826)  # the thresholds were simulated with this ratio
_NEAR, _FAR = 3, 16  # lags in days
_FREEDOM = 0.6  # degrees for each independent draw; simulated steady series then score as normal
_MAX_SCORE = 99.0  # for a change in a series that had never moved


@dataclass(frozen=True)
class Scatter:
    """How a steady series varies, taken from its changes, which an earlier step barely touches.

    Two models say how small a usual gap can really be: an autoregression and, for a series that
    wanders, noise around a level that walks at random.
    """

    days: int
    variance: float
    correlation: float
    noise: float
    walk: float  # the variance that the level gains in a day

    @classmethod
    def of(cls, series: np.ndarray, wanders: bool = False) -> Scatter:
        near, far = (_mean_square(series[lag:] - series[:-lag]) / 2 for lag in (_NEAR, _FAR))
        variance = max(min(float(series.var()), 1.2 * far), 1e-12)
        correlation = 1 - float(np.mean(np.diff(series) ** 2)) / 2 / variance
        correlation += 4 / len(series)  # by which a short series understates it
        walk = 2 * max(far - near, 0) / (_FAR - _NEAR)
        noise, walk = (near, walk) if wanders else (0, 0)
        return cls(len(series), variance, min(max(correlation, 0), 0.9), noise, walk)

    def score(self, latest: np.ndarray, history: np.ndarray, window: int, baseline: int) -> float:
        """The latest gaps as one normal deviate, given the same gap's history.

        A calm spell makes the usual gap look too small, so the models set a floor. A short or
        sluggish history gives only a rough idea of it, which Student's distribution allows for.
        """
        independent = 1 / window + 1 / baseline
        variance = max(
            _mean_square(history),
            self._variance_of_mean(window) + self._variance_of_mean(baseline),
            self.noise * independent + self.walk * (window + baseline) / 3,
        )
        size = lasting(latest) / math.sqrt(variance)
        days_per_draw = max(variance / (self.variance * independent), 1)
        freedom = max(_FREEDOM * (self.days - _FAR) / days_per_draw, 3)
        return math.copysign(min(-ndtri(stdtr(freedom, -abs(size))), _MAX_SCORE), size)

    def _variance_of_mean(self, count: int) -> float:
        r, rest = self.correlation, (1 - self.correlation) * count
        return self.variance * ((1 + r) / rest - 2 * r * (1 - r**count) / rest**2)


def means(series: np.ndarray, window: int) -> np.ndarray:
    """The mean of each window."""
    sums = np.concatenate([[0.0], np.cumsum(series)])
    return (sums[window:] - sums[:-window]) / window


def gaps(series: np.ndarray, window: int, baseline: int) -> np.ndarray:
    """The mean of each window less the mean of the baseline before it."""
    sums = np.concatenate([[0.0], np.cumsum(series - series[0])])
    start = np.arange(MIN_BASELINE, len(series) - window + 1)
    first = np.maximum(start - baseline, 0)
    before = (sums[start] - sums[first]) / (start - first)
    return (sums[start + window] - sums[start]) / window - before


def lasting(values: np.ndarray) -> float:
    """The value nearest to zero, or zero if they are not all on one side of it."""
    return max(float(values.min()), 0.0) + min(float(values.max()), 0.0)


def despike(series: np.ndarray) -> np.ndarray:
    """Pull a wild day or two toward their neighbours. A step stays as it is."""
    padded = np.concatenate([series[2:4], series, series[-4:-2]])  # so an end gets no extra votes
    around = median_filter(padded, size=5)[2:-2]
    reach = 2 * _robust_sd(np.diff(series))
    return series.clip(around - reach, around + reach)


def spread(series: np.ndarray) -> float:
    """The standard deviation around the median, which a few wild days don't move."""
    return _robust_sd(series - median(series))


def _mean_square(values: np.ndarray) -> float:
    """The mean square without the few large values of an earlier step, which would blunt a test."""
    ordinary = values[np.abs(values) <= 3 * _robust_sd(values)]
    return float(ordinary @ ordinary) / max(len(ordinary), 1)
