"""The forecaster's own model: backbone, boosters and recent level.

Backbone and boosters say what each age's strength should be, given the inputs. The level says how
far the plant has lately been from that, and a sample's own early strengths how far it is from the
plant. A stage, or a missing test, only changes which of those strengths there are to use.
"""

from dataclasses import dataclass

import numpy as np

from cemcast.forecast.models.arrays import ForecastRequests, SampleArrays, StrengthResults
from cemcast.forecast.models.backbone import Backbone
from cemcast.forecast.models.covariance import SCATTER
from cemcast.forecast.models.level import LevelRequests, first_neighbour, recent_level
from cemcast.forecast.models.model import Contributions, Prediction
from cemcast.learning.filling import regress, rows_by_gaps
from cemcast.learning.learners import Booster
from cemcast.learning.shap_values import shap_values

# How much of each part of the covariance is still unknown once the neighbours have been read.
_UNRESOLVED = np.array([1.0, 0.6, 0.3, 0.05, 0.5])
_SLOPE_ERROR = 0.15  # what an input may do besides its slope, in spreads per standard deviation
_SURPRISE_DEGREES = 12


@dataclass(frozen=True)
class WeightedBooster:
    """One booster, the age from which on it corrects the strength, and its weight in the blend."""

    age: int  # a position in `ColumnLayout.ages`
    weight: float
    booster: Booster


@dataclass(frozen=True)
class _Terms:
    """A forecast is `weights` on each age's expected strength, plus `own` and the level."""

    inputs: np.ndarray
    weights: np.ndarray
    slopes: np.ndarray
    own: np.ndarray
    level: np.ndarray


@dataclass(frozen=True)
class Hybrid:
    backbone: Backbone
    boosters: tuple[WeightedBooster, ...] = ()

    def residual(self, scaled: StrengthResults) -> np.ndarray:
        """What backbone and boosters leave of each result."""
        residual = self.backbone.residual(scaled)
        for weighted in self.boosters:
            own = scaled.age >= weighted.age
            residual[own] -= weighted.weight * weighted.booster.predict(scaled.inputs[own])
        return self.backbone.clip_residual(residual, scaled.age)

    def predict(self, samples: SampleArrays, requests: ForecastRequests) -> Prediction:
        terms = self._terms(samples, requests)
        boosted = np.zeros_like(terms.weights)
        for weighted in self.boosters:
            boosted[:, weighted.age :] += (
                weighted.weight * weighted.booster.predict(terms.inputs)[:, None]
            )
        mean = self.backbone.mean[-1] + terms.level + terms.own.sum(axis=1)
        mean += (terms.slopes * terms.inputs).sum(axis=1) + (terms.weights * boosted).sum(axis=1)
        expected = self.backbone.mean + terms.inputs @ self.backbone.slopes.T + boosted
        return Prediction(mean, self._spread(requests, terms, requests.strengths - expected))

    def contributions(self, samples: SampleArrays, requests: ForecastRequests) -> Contributions:
        terms = self._terms(samples, requests)
        backbone = np.c_[terms.slopes * terms.inputs, terms.own]
        boosted = np.zeros_like(terms.inputs)
        for weighted in self.boosters:
            weight = weighted.weight * terms.weights[:, weighted.age :].sum(axis=1, keepdims=True)
            boosted += weight * shap_values(weighted.booster, terms.inputs)[0]
        boosters = np.c_[boosted, np.zeros_like(terms.own)] if self.boosters else None
        return Contributions(terms.level, backbone, boosters)

    def _terms(self, samples: SampleArrays, requests: ForecastRequests) -> _Terms:
        backbone, target_age = self.backbone, samples.layout.ages[-1]
        centred = requests.strengths - backbone.mean
        carry = np.zeros_like(centred)  # how much of an early surprise lasts to the target age
        for known, rows in rows_by_gaps(~np.isnan(centred)):
            carry[rows] = regress(backbone.covariance[SCATTER], known)[0][:, -1]
        weights = np.eye(carry.shape[1])[-1] - carry

        since = first_neighbour(requests.day.min(), target_age)
        results = backbone.scaled(samples.results(since, requests.day.max()))
        wanted = LevelRequests(
            samples.day[requests.rows], requests.day, weights, samples.layout.ages
        )
        level, change = recent_level(results, self.residual(results), backbone.covariance, wanted)
        inputs, slopes = (
            backbone.scaler.transform(requests.inputs),
            weights @ backbone.slopes + change,
        )
        return _Terms(inputs, weights, slopes, carry * np.nan_to_num(centred), level)

    def _spread(
        self, requests: ForecastRequests, terms: _Terms, surprise: np.ndarray
    ) -> np.ndarray:
        """Wider for a missing test, an input past the training range, or a startling result."""
        scaler, spread = self.backbone.scaler, self.backbone.spread
        unresolved = np.tensordot(_UNRESOLVED, self.backbone.covariance, 1)
        variance = ((terms.weights @ unresolved) * terms.weights).sum(axis=1)
        slope_error = _SLOPE_ERROR * spread[-1]
        variance += scaler.filling_variance(requests.inputs, terms.slopes, slope_error)
        unseen = terms.slopes**2 + slope_error**2
        variance += (unseen * scaler.clipped_by(requests.inputs).clip(max=5) ** 2).sum(axis=1)
        startling = np.nansum(((surprise / spread) ** 2 - 4).clip(0), axis=1)
        return np.sqrt(variance * (1 + startling / _SURPRISE_DEGREES))
