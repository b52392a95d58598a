"""A line on the early strengths, and the recent mean.

The first forecasts the early ages beside a model that knows only the target age, and the second is
a rival. A saved model of format 1 may be either of them.
"""

from dataclasses import dataclass

import numpy as np

from cemcast.forecast.models.arrays import ForecastRequests, SampleArrays
from cemcast.forecast.models.backbone import MIN_SPREAD, clip_outliers
from cemcast.forecast.models.model import Contributions, Prediction
from cemcast.learning.decay import HORIZON, decayed_sums
from cemcast.learning.filling import MIN_VALUES, covariance_despite_gaps, regress, rows_by_gaps

HALF_LIFE = 30  # days
PSEUDO_SAMPLES = 3  # at zero, which shrink the level while results are few
MIN_SHARE = 0.25  # of the samples, for an early test to be on the line


@dataclass(frozen=True)
class LineRule:
    """A straight line on a sample's early strengths, plus the mean of its recent errors.

    With no early strength to use, it is the recent mean.
    """

    mean: np.ndarray  # (ages,), NaN for an age that is left out
    covariance: np.ndarray  # (ages, ages)

    def predict(self, requests: ForecastRequests) -> Prediction:
        early, variance = self._line(requests.strengths, requests.age)
        level, line = self._level(requests), np.c_[np.zeros_like(requests.inputs), early]
        mean = self.mean[requests.age] + early.sum(axis=1) + level
        return Prediction(mean, np.sqrt(variance), lambda at: Contributions(level[at], line[at]))

    def _line(self, strengths: np.ndarray, age: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The MPa that each early strength adds (rows, ages), and the variance left (rows,)."""
        early, variance = np.nan_to_num(strengths - self.mean), np.zeros(len(strengths))
        for known, rows in rows_by_gaps(~np.isnan(strengths - self.mean)):
            slopes, left = regress(self.covariance, known)
            early[rows] *= slopes.T[age[rows]]
            variance[rows] = left.diagonal()[age[rows]]
        return early, variance

    def _level(self, requests: ForecastRequests) -> np.ndarray:
        """The decayed mean of the line's recent errors, at each request's stage and on its day."""
        samples, days, level = requests.samples, requests.day, np.zeros(len(requests.day))
        ages, ordinary = np.array(samples.layout.ages), samples.strengths - samples.beyond.mpa
        for stage, age in np.unique(np.c_[requests.stage, requests.age], axis=0):
            known = samples.strengths_known[:, age]
            rows = np.flatnonzero((known >= days.min() - HORIZON) & (known <= days.max()))
            in_time = samples.strengths_known[rows] <= known[rows, None]
            usable = np.where(in_time & (ages <= min(stage, ages[age] - 1)), ordinary[rows], np.nan)
            early, _ = self._line(usable, np.full(len(rows), age))
            missed = ordinary[rows, age] - self.mean[age] - early.sum(axis=1)
            own = (requests.stage == stage) & (requests.age == age)
            total, weight = decayed_sums(days[own], known[rows], missed, HALF_LIFE)
            level[own] = total / (weight + PSEUDO_SAMPLES)
        return level


def fit_rules(training: SampleArrays) -> dict[str, LineRule]:
    """Fit the line, under its stored name, and the recent mean."""
    strengths = training.strengths.copy()
    counts = (~np.isnan(strengths)).sum(axis=0)
    common = counts >= max(MIN_VALUES, MIN_SHARE * len(training))
    common[-1] = True
    mean = np.full(len(counts), np.nan)
    for age in np.flatnonzero(common):
        there = ~np.isnan(strengths[:, age])
        strengths[there, age] = clip_outliers(strengths[there, age])
        mean[age] = strengths[there, age].mean()
    covariance = covariance_despite_gaps(np.where(common, strengths - mean, 0), MIN_SPREAD**2)
    target_only = np.r_[np.full(len(mean) - 1, np.nan), mean[-1]]
    return {
        "spreadsheet": LineRule(mean, covariance),
        "recent_mean": LineRule(target_only, covariance),
    }
