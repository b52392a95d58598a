"""Tells a strong input from another result, among the columns that go closely with a target.

Closeness alone can't tell them apart, but the other inputs can. A result answers to those inputs as
the target does, so they predict it. An input is set independently of them, so they don't predict
it, and they explain what it leaves of the target.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

from cemcast.learning.folds import group_folds
from cemcast.studies.tables.mixes import equal_rows

FEWEST_ROWS = 8
FOLDS = 10
PENALTIES = np.array([0.03, 0.3, 3, 30])  # of the ridge regressions


class Likeness(IntEnum):
    """How far a column's values look like the target's, whatever the other columns hold."""

    UNLIKE = 0
    PROPORTIONAL = 1
    SAME_SCALE = 2  # as the same test at another age is


@dataclass(frozen=True)
class Evidence:
    """What the other inputs say of a column. Each figure comes from held-out mixes.

    `predicted` is their R² for the column, and `gain` the share that they explain of what the
    column leaves of the target. `shared` is the correlation between what they leave of the two.
    With `answers_alike`, the column moves with the part of the target that they explain.
    """

    predicted: float
    gain: float
    shared: float
    answers_alike: bool

    @property
    def is_independent(self) -> bool:
        return self.gain > 0.2 and self.predicted < 0.45

    @property
    def follows(self) -> bool:
        return self.answers_alike and self.predicted > 0.2 and not self.is_independent

    @property
    def shares_scatter(self) -> bool:
        """Whether it follows them clearly, and would still take a tenth off the target's error."""
        return self.follows and self.predicted > 0.55 and self.shared > 0.45


class Pairing:
    """A column beside the target, both as normal scores, which no unit or typo can distort.

    If the two go more closely within each age than over all rows, they are compared within ages.
    """

    def __init__(self, values: pd.Series, y: pd.Series, ages: pd.Series | None) -> None:
        rows = values.notna() & y.notna()
        self.values, self.y = values[rows], y[rows]
        views = [ndtri((rankdata([self.values, self.y], axis=1) - 0.5) / max(len(self.y), 1)).T]
        if ages is not None and ages.nunique() < rows.sum() / 4:
            by_age = pd.DataFrame(views[0]).groupby(ages[rows].to_numpy(), dropna=False)
            views.append(views[0] - by_age.transform("mean").to_numpy())
        self.view = max(views, key=lambda view: abs(_correlation(*view.T)))
        self.direction = _correlation(*self.view.T)
        self.closeness = abs(self.direction)

    @cached_property
    def is_same_value(self) -> bool:
        return bool((self.values - self.y).abs().median() < 0.35 * self.y.std())

    @cached_property
    def likeness(self) -> Likeness:
        if self.direction > 0 and self.is_same_value:
            return Likeness.SAME_SCALE
        if self.direction <= 0:
            return Likeness.UNLIKE
        low, high = np.quantile([self.values, self.y], [0.1, 0.9], axis=1)
        if low.min() <= 0 or (high == low).any():
            return Likeness.UNLIKE
        own, target = np.log(high / low)
        if not 0.45 < own / target < 2.5:
            return Likeness.UNLIKE
        is_same_scale = 0.15 < self.values.median() / self.y.median() < 2
        return Likeness.SAME_SCALE if is_same_scale else Likeness.PROPORTIONAL

    @cached_property
    def is_in_order(self) -> bool:
        """Whether the column never breaks the target's order, as its rank or its class doesn't."""
        own = np.sign(self.direction) * self.values.to_numpy()
        return bool(self.closeness and (np.diff(own[np.lexsort([own, self.y])]) >= 0).all())

    def evidence(self, inputs: pd.DataFrame, age: str | None) -> Evidence:
        """Regress the column and the target on the other inputs."""
        inputs = inputs.loc[self.y.index]
        inputs = inputs.loc[:, inputs.nunique() > 1]
        if inputs.columns.empty or not self.closeness:
            return Evidence(0, 0, self.closeness, answers_alike=False)
        mix = inputs.drop(columns=[age], errors="ignore").assign(**{"\0own": self.values})
        features, (own, y) = _features(inputs), _standard(self.view).T
        own = own * np.sign(self.direction)
        rest = _standard(y - own * self.closeness)
        apart = features - np.outer(own, own @ features / len(own))
        mixes = equal_rows(mix)
        own_fit, y_fit = _held_out(features, np.c_[own, y], mixes).T
        (rest_fit,) = _held_out(apart, rest[:, None], mixes).T
        by_inputs, by_rest = np.linalg.lstsq(np.c_[y_fit, y - y_fit], own)[0]
        return Evidence(
            predicted=_r2(own, own_fit),
            gain=_r2(rest, rest_fit),
            shared=_correlation(own - own_fit, y - y_fit),
            answers_alike=_r2(y, y_fit) > 0.2 and by_inputs > 0.7 * by_rest,
        )


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-9)


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(_standard(a) @ _standard(b) / len(a)) if len(a) >= FEWEST_ROWS else 0.0


def _r2(actual: np.ndarray, predicted: np.ndarray) -> float:
    return float(1 - np.mean((actual - predicted) ** 2))  # `actual` is standardised


def _features(inputs: pd.DataFrame) -> np.ndarray:
    """Give each input's ranks, and their squares at a weight that a small table can bear."""
    ranks = _standard(inputs.rank(pct=True).fillna(0.5).to_numpy())
    return np.hstack([ranks, 0.25 * (ranks**2 - 1)])


def _held_out(features: np.ndarray, wanted: np.ndarray, mixes: np.ndarray) -> np.ndarray:
    """Predict each column of `wanted` (n × k) from other mixes, by the best ridge regression."""
    fits = np.zeros((len(PENALTIES), *wanted.shape))
    for training, held in group_folds(mixes, FOLDS) if mixes.max() else ():
        centre, level = features[training].mean(axis=0), wanted[training].mean(axis=0)
        u, sizes, v = np.linalg.svd(features[training] - centre, full_matrices=False)
        shrunk = (sizes / (sizes**2 + PENALTIES[:, None]))[:, :, None]
        fits[:, held] = level + (features[held] - centre) @ v.T @ (
            shrunk * (u.T @ wanted[training])
        )
    best = ((fits - wanted) ** 2).sum(axis=1).argmin(axis=0)
    return np.column_stack([fits[penalty, :, column] for column, penalty in enumerate(best)])
