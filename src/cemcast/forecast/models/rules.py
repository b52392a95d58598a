"""The simple rules that a model has to beat, and that stand in while history is short."""

from dataclasses import dataclass

import numpy as np

from cemcast.forecast.models.arrays import Asked, Samples
from cemcast.forecast.models.backbone import MIN_SPREAD, without_wild_ones
from cemcast.forecast.models.model import Prediction, Shares
from cemcast.learning.decay import HORIZON, decayed
from cemcast.learning.filling import MIN_VALUES, covariance_despite_gaps, patterns, regress

HALF_LIFE = 30  # days
PSEUDO_SAMPLES = 3  # at zero, which shrink the level while results are few
MIN_SHARE = 0.25  # of the samples, for an early test to be on the line


@dataclass(frozen=True)
class Line:
    """A straight line on a sample's early strengths, plus the recent level of what it misses.

    With no early strength to use, it is the recent mean.
    """

    mean: np.ndarray  # NaN for an age that is left out
    covariance: np.ndarray

    def predict(self, samples: Samples, asked: Asked) -> Prediction:
        own, variance = self._line(asked.strengths)
        mean = self.mean[-1] + own.sum(axis=1) + self._level(samples, asked)
        return Prediction(mean, np.sqrt(variance))

    def shares(self, samples: Samples, asked: Asked) -> Shares:
        own = np.c_[np.zeros_like(asked.inputs), self._line(asked.strengths)[0]]
        return Shares(self._level(samples, asked), own)

    def _line(self, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own, variance = np.nan_to_num(strengths - self.mean), np.zeros(len(strengths))
        for known, rows in patterns(~np.isnan(strengths - self.mean)):
            slopes, left = regress(self.covariance, known)
            own[rows] *= slopes[:, -1]
            variance[rows] = left[-1, -1]
        return own, variance

    def _level(self, samples: Samples, asked: Asked) -> np.ndarray:
        known = samples.actual_known
        rows = np.flatnonzero((known >= asked.day.min() - HORIZON) & (known <= asked.day.max()))
        in_time = samples.strengths_known[rows] <= known[rows, None]
        level = np.zeros(len(asked.rows))
        for stage in np.unique(asked.stage):
            early = in_time & (np.array(samples.layout.ages) <= stage)
            own, _ = self._line(np.where(early, samples.strengths[rows], np.nan))
            missed = samples.actual[rows] - self.mean[-1] - own.sum(axis=1)
            at_stage = asked.stage == stage
            total, weight = decayed(asked.day[at_stage], known[rows], missed, HALF_LIFE)
            level[at_stage] = total / (weight + PSEUDO_SAMPLES)
        return level


def fit_rules(training: Samples) -> dict[str, Line]:
    """The spreadsheet rule and the recent mean."""
    strengths = training.strengths.copy()
    counts = (~np.isnan(strengths)).sum(axis=0)
    common = counts >= max(MIN_VALUES, MIN_SHARE * len(training))
    common[-1] = True
    mean = np.full(len(counts), np.nan)
    for age in np.flatnonzero(common):
        there = ~np.isnan(strengths[:, age])
        strengths[there, age] = without_wild_ones(strengths[there, age])
        mean[age] = strengths[there, age].mean()
    covariance = covariance_despite_gaps(np.where(common, strengths - mean, 0), MIN_SPREAD**2)
    target_only = np.r_[np.full(len(mean) - 1, np.nan), mean[-1]]
    return {"spreadsheet": Line(mean, covariance), "recent_mean": Line(target_only, covariance)}
