"""Extremely randomised trees, at the settings of the hydration-heat paper.

The trees are scikit-learn's. Its forest spends five sixths of a small fit on checking and cloning
them, which leave-one-out would repeat hundreds of times.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from cemcast.learning.learners import as_matrix

TREES = 800
INPUT_SHARE = 0.75


@dataclass(frozen=True)
class ExtraTrees:
    """Fitted trees, and the value that stands in for each missing input."""

    trees: list[ExtraTreeRegressor]
    usual: np.ndarray

    def predict(self, inputs: ArrayLike) -> np.ndarray:
        matrix = _filled(inputs, self.usual)
        return np.sum(sum(tree.tree_.predict(matrix) for tree in self.trees), 1) / len(self.trees)


def fit_extra_trees(inputs: ArrayLike, y: ArrayLike, seed: int = 0) -> ExtraTrees:
    """Grow the trees in full. A missing input counts as its column's mean."""
    usual = np.ma.masked_invalid(np.asarray(inputs, dtype=float)).mean(axis=0).filled(0)
    matrix, target = _filled(inputs, usual), np.array(y, dtype=float)
    settings = {"max_features": INPUT_SHARE, "random_state": np.random.RandomState(seed)}
    with config_context(skip_parameter_validation=True):
        trees = [
            ExtraTreeRegressor(**settings).fit(matrix, target, check_input=False)
            for _ in range(TREES)
        ]
    return ExtraTrees(trees, usual)


def _filled(inputs: ArrayLike, usual: np.ndarray) -> np.ndarray:
    given = np.asarray(inputs, dtype=float)
    return as_matrix(np.where(np.isnan(given), usual, given))
