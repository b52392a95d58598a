"""The learners that a study compares, and their blend, used unless one is clearly better."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from cemcast.learning.folds import Fold
from cemcast.learning.gaussian import fit_gaussian
from cemcast.learning.learners import Learner, Params, fit_booster
from cemcast.learning.tuning import Search, between, split, tune

BLEND = "blend"
PROCESS, LOG_PROCESS, EXTRA_TREES = "gaussian_process", "gaussian_process_log", "extra_trees"

# These are only compared, never chosen: the tuned boosters take their place at a fifth of the cost.
PUBLISHED_BOOSTERS: dict[str, tuple[Learner, Params]] = {
    "catboost": (
        "catboost",
        {"iterations": 1500, "learning_rate": 0.03, "depth": 6, "l2_leaf_reg": 3.0},
    ),
    "xgboost": (
        "xgboost",
        {"n_estimators": 2000, "learning_rate": 0.03, "max_depth": 4, "min_child_weight": 2}
        | {"subsample": 0.85, "colsample_bytree": 0.85, "reg_alpha": 0.5, "reg_lambda": 1.0},
    ),
    "xgboost_aluminate": ("xgboost", {"n_estimators": 300, "learning_rate": 0.2}),
}
TREES, INPUT_SHARE = 800, 0.75  # of the extra trees, as in the hydration-heat paper
_RATE = between(0.04, 0.25, log=True)
SEARCHES = {
    "catboost_tuned": Search(
        "catboost",
        {"depth": between(2, 6), "learning_rate": _RATE, "l2_leaf_reg": between(1.0, 10.0)},
        {"iterations": 500, "border_count": 128},
        trials=8,
    ),
    "xgboost_tuned": Search(
        "xgboost",
        {"max_depth": between(2, 5), "learning_rate": _RATE, "min_child_weight": between(1, 8)},
        {"n_estimators": 250, "subsample": 0.8},
        trials=8,
    ),
}
# The plain process suits effects that add up, the logarithmic one effects that multiply, and
# trees suit steps. Each of the three gets a third of the blend.
WEIGHTS = {PROCESS: 1 / 3, LOG_PROCESS: 1 / 3} | dict.fromkeys([EXTRA_TREES, *SEARCHES], 1 / 9)

Tuning = Mapping[str, Params]


@dataclass(frozen=True)
class Rescaled:
    """Turns a model's predictions back into the target's own unit.

    The model learned (target − offset) / scale, or with `log` the target's logarithm.
    """

    model: Any
    offset: float = 0.0
    scale: float = 1.0
    log: bool = False

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        raw = self.offset + self.scale * self.model.predict(inputs)
        return np.exp(np.minimum(raw, 50)) if self.log else raw

    def deviation(self, inputs: np.ndarray) -> np.ndarray:
        return self.model.deviation(inputs) * (self.predict(inputs) if self.log else self.scale)


@dataclass(frozen=True)
class Contenders:
    """Learners fitted to the same rows, by name."""

    fitted: dict[str, Any]

    def predict_all(self, inputs: np.ndarray) -> pd.DataFrame:
        """Predict with every learner and with the blend, each in its own column."""
        each = pd.DataFrame({name: model.predict(inputs) for name, model in self.fitted.items()})
        return each.assign(**{BLEND: sum(each[name] * share for name, share in WEIGHTS.items())})

    def predict(self, name: str, inputs: np.ndarray) -> np.ndarray:
        if name == BLEND:
            return self.predict_all(inputs)[BLEND].to_numpy()
        return self.fitted[name].predict(inputs)

    def uncertainty(self, inputs: np.ndarray) -> np.ndarray:
        """Give each row the Gaussian processes' mean standard deviation, which sizes its range."""
        return np.mean([self.fitted[n].deviation(inputs) for n in (PROCESS, LOG_PROCESS)], axis=0)


def tune_boosters(inputs: np.ndarray, y: np.ndarray, folds: Iterable[Fold]) -> Tuning:
    """Tune each booster of `SEARCHES` on these folds, and give its parameters by name."""
    splits = split(inputs, (y - y.mean()) / (y.std() or 1), folds)
    return {name: tune(search, splits).params for name, search in SEARCHES.items()}


def fit_contenders(
    inputs: np.ndarray,
    y: np.ndarray,
    mixes: np.ndarray,
    tuning: Tuning,
    papers: bool = False,
    trees: int = TREES,
) -> Contenders:
    """Fit the blend's members, and with `papers` the published boosters too.

    If a target reaches zero it has no logarithm, and the plain process stands in for the
    logarithmic one.
    """
    published = PUBLISHED_BOOSTERS.items() if papers else ()
    fitted: dict[str, Any] = {n: fit_booster(kind, inputs, y, p) for n, (kind, p) in published}
    offset, scale = float(y.mean()), float(y.std()) or 1.0
    standard = (y - offset) / scale  # tree libraries take a gain below a fixed size for none
    forest = make_pipeline(
        SimpleImputer(keep_empty_features=True),
        ExtraTreesRegressor(trees, max_features=INPUT_SHARE, random_state=0),
    )
    fitted[EXTRA_TREES] = Rescaled(forest.fit(inputs, standard), offset, scale)
    for name, search in SEARCHES.items():
        booster = fit_booster(search.learner, inputs, standard, tuning[name])
        fitted[name] = Rescaled(booster, offset, scale)
    fitted[PROCESS] = fitted[LOG_PROCESS] = fit_gaussian(inputs, y, mixes)
    if y.min() > 0:
        fitted[LOG_PROCESS] = Rescaled(fit_gaussian(inputs, np.log(y), mixes), log=True)
    return Contenders(fitted)
