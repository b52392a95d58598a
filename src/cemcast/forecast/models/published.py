"""The published recipe as a plant's model: a blend of two boosters for each stage."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cemcast.forecast.models.arrays import ForecastRequests
from cemcast.forecast.models.model import Contributions, Prediction
from cemcast.learning.filling import Scaler
from cemcast.learning.learners import Booster
from cemcast.learning.shap_values import shap_values

_WIDER = 0.1  # of the variance, for each input that is missing or one SD past the training range


@dataclass(frozen=True)
class StageBlend:
    """One stage's boosters, and which of the layout's inputs and strengths they read."""

    stage: int
    columns: np.ndarray  # (inputs + ages,), true for those that are read
    weights: tuple[float, ...]
    boosters: tuple[Booster, ...]


_Assigned = tuple[StageBlend, np.ndarray, np.ndarray]  # a blend, its rows, and their columns


@dataclass(frozen=True)
class PublishedModel:
    """A blend for each stage.

    A missing input is filled in. A sample that lacks a stage's strength gets an earlier blend.
    """

    scaler: Scaler
    blends: tuple[StageBlend, ...]  # the first reads no strength

    def predict(self, requests: ForecastRequests) -> Prediction:
        mean = np.zeros(len(requests.rows))
        gaps = (np.isnan(requests.inputs) & self.scaler.used).sum(axis=1)
        doubt = gaps + (self.scaler.clipped_by(requests.inputs).clip(max=5) ** 2).sum(axis=1)
        for blend, rows, table in self._assign(requests):
            mean[rows] = np.dot(blend.weights, [b.predict(table) for b in blend.boosters])
            for later in (b for b in self.blends if b.stage > blend.stage):
                doubt[rows] += 2 * (requests.stage[rows] >= later.stage)
        return Prediction(mean, np.sqrt(1 + _WIDER * doubt), lambda at: self._explain(requests[at]))

    def _explain(self, requests: ForecastRequests) -> Contributions:
        mpa = np.zeros((len(requests.rows), len(self.blends[0].columns)))
        for blend, rows, table in self._assign(requests):
            values = [shap_values(booster, table)[0] for booster in blend.boosters]
            mpa[np.ix_(rows, blend.columns)] = np.tensordot(blend.weights, values, 1)
        return Contributions(boosters=mpa)

    def _assign(self, requests: ForecastRequests) -> Iterator[_Assigned]:
        """Give each request to the latest blend whose stage and columns it has."""
        scale = np.where(self.scaler.used, self.scaler.scale, 0)
        filled = self.scaler.centre + scale * self.scaler.transform(requests.inputs)
        table = np.c_[
            np.where(np.isnan(requests.inputs), filled, requests.inputs), requests.strengths
        ]
        waiting = np.ones(len(table), dtype=bool)
        for blend in reversed(self.blends):
            complete = ~np.isnan(table[:, blend.columns]).any(axis=1)
            rows = waiting & complete & (requests.stage >= blend.stage)
            waiting &= ~rows
            yield blend, rows, table[np.ix_(rows, blend.columns)]
