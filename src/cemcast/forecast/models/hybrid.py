"""The forecaster's own model: backbone, boosters and recent level.

For a sample with scaled inputs x, the strength at age a is modelled as

    s[a] = m[a] + b[a]·x + g[a](x) + level[a] + d[a]·x + e[a]

m and b are the backbone's means and slopes, and g is the sum of the boosters. `level` and the
change d in the slopes come from the neighbours' recent results. e is the sample's own scatter.

An early strength that is in reveals its e. Regressing the target age's e on the revealed ones gives
slopes c, which are zero at every other age. With w = (0, …, 0, 1) − c, the forecast is

    m[target] + Σ c[a] (s[a] − m[a]) + Σ w[a] (b[a]·x + g[a](x) + level[a] + d[a]·x)

So a stage, or a missing test, only changes c, and any age can be the target.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cemcast.forecast.models.arrays import ForecastRequests, SampleArrays, StrengthResults
from cemcast.forecast.models.backbone import Backbone
from cemcast.forecast.models.level.covariance import SCATTER
from cemcast.forecast.models.level.kernel import Kernel
from cemcast.forecast.models.level.posterior import Level, first_neighbour, recent_level
from cemcast.forecast.models.level.sibling import Sibling
from cemcast.forecast.models.model import Contributions, Prediction
from cemcast.learning.filling import regress, rows_by_gaps
from cemcast.learning.learners import Booster
from cemcast.learning.shap_values import shap_values

# How much of each part of the covariance is still unknown once the neighbours have been read.
_UNRESOLVED = np.array([1.0, 0.6, 0.3, 0.05, 0.5])
_SLOPE_ERROR = 0.15  # in residual standard deviations per standard deviation of the input
_SURPRISE_DEGREES = 12


@dataclass(frozen=True)
class WeightedBooster:
    """A booster and its weight in the blend. It adds to the strength at `age` and at later ages."""

    age: int  # a position in `ColumnLayout.ages`
    weight: float
    booster: Booster

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return self.weight * self.booster.predict(inputs)


@dataclass(frozen=True)
class _Terms:
    """The terms of the forecast's equation, but for the boosters."""

    inputs: np.ndarray  # x: (forecasts, inputs)
    weights: np.ndarray  # w: (forecasts, ages)
    slopes: np.ndarray  # Σ w (b + d): (forecasts, inputs)
    early: np.ndarray  # c (s − m): (forecasts, ages)
    level: np.ndarray  # Σ w level: (forecasts,)
    recent: Level


@dataclass(frozen=True)
class Hybrid:
    """A fitted backbone and its boosters. The level is worked out anew for each forecast."""

    backbone: Backbone
    boosters: tuple[WeightedBooster, ...] = ()
    offsets: np.ndarray | None = None  # how far m may be off by now: a covariance (ages, ages)
    sibling: Sibling | None = None

    def kernel(self, ages: tuple[int, ...]) -> Kernel:
        offsets = np.zeros((len(ages),) * 2) if self.offsets is None else self.offsets
        own = Kernel(ages, self.backbone.covariance, offsets)
        return self.sibling.joined(own, self.backbone) if self.sibling else own

    def residual(self, scaled: StrengthResults) -> np.ndarray:
        """Each result less what the backbone and the boosters expect of it, clipped."""
        residual = self.backbone.residual(scaled)
        for booster in self.boosters:
            own = scaled.age >= booster.age
            residual[own] -= booster.predict(scaled.inputs[own])
        doubt = scaled.beyond.doubt[np.arange(len(residual)), scaled.age]
        offset = 0 if self.offsets is None else np.sqrt(self.offsets.diagonal())[scaled.age]
        return self.backbone.clip_residual(residual, scaled.age, 3 * np.hypot(doubt, offset))

    def residuals(self, samples: SampleArrays, since: float, until: float) -> StrengthResults:
        """The results that were known by a day, with their residuals for values."""
        results = self.backbone.scaled(samples.results(since, until))
        own = replace(results, value=self.residual(results))
        if self.sibling is None or samples.sibling is None:
            return own
        return own + self.sibling.residuals(samples, self.backbone, since, until)

    def predict(self, requests: ForecastRequests) -> Prediction:
        terms, backbone = self._terms(requests), self.backbone
        boosted = self._boosted(terms.inputs)
        mean = backbone.mean[requests.age] + terms.level + terms.early.sum(axis=1)
        mean += (terms.slopes * terms.inputs).sum(axis=1) + (terms.weights * boosted).sum(axis=1)
        expected = backbone.mean + terms.inputs @ backbone.slopes.T + boosted + terms.recent.settled
        return Prediction(
            mean,
            self._spread(requests, terms, requests.strengths - expected),
            partial(self._contributions, terms),
            np.sqrt(terms.recent.doubt),
            requests.at_own_age(terms.recent.correction),
        )

    def difference(self, inputs: np.ndarray, others: np.ndarray) -> np.ndarray:
        """How much stronger (samples, ages) each row of inputs is than the same row of others."""
        one, other = map(self.backbone.scaler.transform, (inputs, others))
        return (one - other) @ self.backbone.slopes.T + self._boosted(one) - self._boosted(other)

    def _boosted(self, scaled: np.ndarray) -> np.ndarray:
        boosted = np.zeros((len(scaled), len(self.backbone.mean)))
        for booster in self.boosters:
            boosted[:, booster.age :] += booster.predict(scaled)[:, None]
        return boosted

    def _terms(self, requests: ForecastRequests) -> _Terms:
        backbone, samples = self.backbone, requests.samples
        centred = requests.strengths - backbone.mean
        carry = np.zeros_like(centred)  # c
        for known, rows in rows_by_gaps(~np.isnan(centred)):
            carry[rows] = regress(backbone.covariance[SCATTER], known)[0].T[requests.age[rows]]
        weights = np.eye(carry.shape[1])[requests.age] - carry

        since = first_neighbour(requests.day.min(), samples.layout.ages[-1])
        residuals = self.residuals(samples, since, requests.today.max())
        recent = recent_level(residuals, self.kernel(samples.layout.ages), requests, weights)
        inputs = backbone.scaler.transform(requests.inputs)
        slopes = weights @ backbone.slopes + recent.slopes
        level = recent.level + (weights * recent.settled).sum(axis=1)
        return _Terms(inputs, weights, slopes, carry * np.nan_to_num(centred), level, recent)

    def _contributions(self, terms: _Terms, rows: slice) -> Contributions:
        inputs, early = terms.inputs[rows], terms.early[rows]
        boosted = np.zeros_like(inputs)
        for each in self.boosters:
            weight = each.weight * terms.weights[rows, each.age :].sum(axis=1, keepdims=True)
            boosted += weight * shap_values(each.booster, inputs)[0]
        boosters = np.c_[boosted, np.zeros_like(early)] if self.boosters else None
        return Contributions(terms.level[rows], np.c_[terms.slopes[rows] * inputs, early], boosters)

    def _spread(
        self, requests: ForecastRequests, terms: _Terms, surprise: np.ndarray
    ) -> np.ndarray:
        """Each forecast's standard deviation, up to the scale that `ranges` sets.

        The variance is wᵀ U w for the unresolved covariance U, plus a part for each input that was
        filled in, or clipped with no effect assumed. It grows when an early strength is over two
        standard deviations from what the inputs led to expect, which `surprise` (forecasts, ages)
        gives in MPa.
        """
        scaler, spread, unscaled = self.backbone.scaler, self.backbone.spread, requests.inputs
        unresolved = np.tensordot(_UNRESOLVED, self.backbone.covariance, 1)
        variance = ((terms.weights @ unresolved) * terms.weights).sum(axis=1)
        slope_error = _SLOPE_ERROR * spread[-1]
        variance += scaler.filling_variance(unscaled, terms.slopes, slope_error)
        per_input = terms.slopes**2 + slope_error**2
        clipped = (per_input * scaler.clipped_by(unscaled).clip(max=5) ** 2).sum(axis=1)
        variance += (clipped - 4 * requests.at_own_age(requests.beyond.doubt) ** 2).clip(0)
        excess = np.nansum(((surprise / spread) ** 2 - 4).clip(0), axis=1)
        return np.sqrt(variance * (1 + excess / _SURPRISE_DEGREES))
