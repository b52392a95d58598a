"""The published recipe, EYD-AIBE: 0.8 of a tuned CatBoost and 0.2 of a tuned XGBoost.

From "Predicting 28-Day Cement Compressive Strength for Delayed Quality Control Using Early-Age
Strength and a Weighted CatBoost–XGBoost Ensemble". The paper names the parameters but gives
neither their ranges nor a number of trials, so those are ours.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from cemcast.learning.cores import on_all_cores
from cemcast.learning.folds import Fold
from cemcast.learning.learners import Booster, Learner, Params, fit_booster
from cemcast.learning.tuning import Range, Search, Split, Tuned, between, split, tune

WEIGHTS: dict[Learner, float] = {"catboost": 0.8, "xgboost": 0.2}
FOLDS = 5
TRIALS = 50

_ROUNDS, _RATE, _SHARE = between(300, 1500), between(0.01, 0.2, log=True), between(0.6, 1.0)
_SPACES: dict[Learner, dict[str, Range]] = {
    "catboost": {
        "iterations": _ROUNDS,
        "learning_rate": _RATE,
        "subsample": _SHARE,
        "rsm": _SHARE,
        "depth": between(4, 8),
        "l2_leaf_reg": between(1.0, 20.0),
        "min_data_in_leaf": between(1, 30),
    },
    "xgboost": {
        "n_estimators": _ROUNDS,
        "learning_rate": _RATE,
        "subsample": _SHARE,
        "colsample_bytree": _SHARE,
        "max_depth": between(3, 8),
        "min_child_weight": between(1, 10),
        "gamma": between(0.0, 5.0),
        "reg_alpha": between(0.001, 10.0, log=True),
        "reg_lambda": between(0.001, 10.0, log=True),
    },
}
_SEARCHES = [Search(name, space, patience=50, prune=False) for name, space in _SPACES.items()]


@dataclass(frozen=True)
class Published:
    """The two fitted boosters."""

    boosters: dict[Learner, Booster]

    def predict(self, inputs: ArrayLike) -> np.ndarray:
        return np.sum([WEIGHTS[k] * b.predict(inputs) for k, b in self.boosters.items()], axis=0)


def tune_published(
    inputs: ArrayLike, y: ArrayLike, folds: Sequence[Fold], seed: int = 0, trials: int = TRIALS
) -> dict[Learner, Tuned]:
    """Tune each booster by itself, stopping each fold after 50 rounds without gain."""
    return tune_on_splits(split(inputs, y, folds), seed, trials)


def tune_on_splits(splits: Sequence[Split], seed: int, trials: int) -> dict[Learner, Tuned]:
    """Tune as `tune_published` does, on rows that are already divided into folds."""
    tuned = on_all_cores(lambda s: tune(replace(s, trials=trials), splits, seed), _SEARCHES)
    return dict(zip(_SPACES, tuned, strict=True))


def fit_published(
    inputs: ArrayLike, y: ArrayLike, params: Mapping[Learner, Params], seed: int = 0
) -> Published:
    """Fit both boosters with the parameters that tuning gave."""
    return Published({k: fit_booster(k, inputs, y, params[k], seed) for k in WEIGHTS})
