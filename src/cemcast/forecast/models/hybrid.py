"""The forecaster's own model: backbone, boosters and recent level.

Backbone and boosters say what each age's strength should be, given the inputs. The level says how
far the plant has lately been from that, and a sample's own early strengths how far it is from the
plant. A stage, or a missing test, only changes which of those strengths there are to use.
"""

from dataclasses import dataclass

import numpy as np

from cemcast.forecast.models.arrays import Asked, Results, Samples
from cemcast.forecast.models.backbone import Backbone
from cemcast.forecast.models.covariance import SCATTER
from cemcast.forecast.models.level import Wanted, first_neighbour, recent_level
from cemcast.forecast.models.model import Prediction, Shares
from cemcast.learning.filling import patterns, regress
from cemcast.learning.learners import Booster
from cemcast.learning.shap_values import shap_values

# How much of each part of the covariance is still unknown once the neighbours have been read.
_UNRESOLVED = np.array([1.0, 0.6, 0.3, 0.05, 0.5])
_BEND = 0.15  # what an input may do besides its slope, in spreads per standard deviation
_SURPRISE_DEGREES = 12


@dataclass(frozen=True)
class Member:
    """One booster, the age from which on it corrects the strength, and its weight in the blend."""

    age: int  # a position in `Layout.ages`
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
    members: tuple[Member, ...] = ()

    def residual(self, usable: Results) -> np.ndarray:
        """What backbone and boosters leave of each result."""
        residual = self.backbone.residual(usable)
        for member in self.members:
            own = usable.age >= member.age
            residual[own] -= member.weight * member.booster.predict(usable.inputs[own])
        return self.backbone.tame(residual, usable.age)

    def predict(self, samples: Samples, asked: Asked) -> Prediction:
        terms = self._terms(samples, asked)
        boosted = np.zeros_like(terms.weights)
        for member in self.members:
            boosted[:, member.age :] += (
                member.weight * member.booster.predict(terms.inputs)[:, None]
            )
        mean = self.backbone.mean[-1] + terms.level + terms.own.sum(axis=1)
        mean += (terms.slopes * terms.inputs).sum(axis=1) + (terms.weights * boosted).sum(axis=1)
        expected = self.backbone.mean + terms.inputs @ self.backbone.slopes.T + boosted
        return Prediction(mean, self._spread(asked, terms, asked.strengths - expected))

    def shares(self, samples: Samples, asked: Asked) -> Shares:
        terms = self._terms(samples, asked)
        backbone = np.c_[terms.slopes * terms.inputs, terms.own]
        boosted = np.zeros_like(terms.inputs)
        for member in self.members:
            weight = member.weight * terms.weights[:, member.age :].sum(axis=1, keepdims=True)
            boosted += weight * shap_values(member.booster, terms.inputs)[0]
        boosters = np.c_[boosted, np.zeros_like(terms.own)] if self.members else None
        return Shares(terms.level, backbone, boosters)

    def _terms(self, samples: Samples, asked: Asked) -> _Terms:
        backbone, target_age = self.backbone, samples.layout.ages[-1]
        centred = asked.strengths - backbone.mean
        carry = np.zeros_like(centred)  # how much of an early surprise lasts to the target age
        for known, rows in patterns(~np.isnan(centred)):
            carry[rows] = regress(backbone.covariance[SCATTER], known)[0][:, -1]
        weights = np.eye(carry.shape[1])[-1] - carry

        since = first_neighbour(asked.day.min(), target_age)
        results = backbone.usable(samples.results(since, asked.day.max()))
        wanted = Wanted(samples.day[asked.rows], asked.day, weights, samples.layout.ages)
        level, change = recent_level(results, self.residual(results), backbone.covariance, wanted)
        inputs, slopes = backbone.scaler.transform(asked.inputs), weights @ backbone.slopes + change
        return _Terms(inputs, weights, slopes, carry * np.nan_to_num(centred), level)

    def _spread(self, asked: Asked, terms: _Terms, surprise: np.ndarray) -> np.ndarray:
        """Wider for a missing test, an input past the training range, or a startling result."""
        scaler, spread = self.backbone.scaler, self.backbone.spread
        unresolved = np.tensordot(_UNRESOLVED, self.backbone.covariance, 1)
        variance = ((terms.weights @ unresolved) * terms.weights).sum(axis=1)
        bend = _BEND * spread[-1]
        variance += scaler.doubt(asked.inputs, terms.slopes, bend)
        unseen = terms.slopes**2 + bend**2
        variance += (unseen * scaler.beyond(asked.inputs).clip(max=5) ** 2).sum(axis=1)
        startling = np.nansum(((surprise / spread) ** 2 - 4).clip(0), axis=1)
        return np.sqrt(variance * (1 + startling / _SURPRISE_DEGREES))
