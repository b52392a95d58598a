"""The learners that a study compares, and their blend, used unless one is clearly better."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cemcast.learning.folds import Fold
from cemcast.learning.forests import Forest, extra_trees
from cemcast.learning.gaussian import GaussianProcess, fit_gaussian
from cemcast.learning.learners import Booster, Learner, Params, fit_booster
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
# In a fold, the first two go as far in a fifth of the steps, and the third stops where it has
# little left to learn.
QUICK: dict[str, Params] = {
    "catboost": {"iterations": 300, "learning_rate": 0.15},
    "xgboost": {"n_estimators": 400, "learning_rate": 0.15},
    "xgboost_aluminate": {"n_estimators": 80},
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
# With more rows the settings matter less, and the search takes longer.
FEW_ROWS = 60
ROUGH_SEARCH: dict[str, Any] = {"trials": 6, "stride": 2}
# The plain process suits effects that add up, the logarithmic one effects that multiply, and
# trees suit steps. Each of the three gets a third of the blend.
WEIGHTS = {PROCESS: 1 / 3, LOG_PROCESS: 1 / 3} | dict.fromkeys([EXTRA_TREES, *SEARCHES], 1 / 9)

Tuning = Mapping[str, Params]
Processes = Mapping[str, GaussianProcess]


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
class FilledForest:
    """Extra trees, for which a blank input counts as its column's mean."""

    means: np.ndarray
    forest: Forest

    @classmethod
    def fit(cls, inputs: np.ndarray, y: np.ndarray, trees: int) -> FilledForest:
        means = np.ma.masked_invalid(inputs).mean(axis=0).filled(0)
        filled = np.where(np.isnan(inputs), means, inputs)
        return cls(means, extra_trees(filled, y, trees, INPUT_SHARE))

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return self.forest.predict(np.where(np.isnan(inputs), self.means, inputs))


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
    effort = ROUGH_SEARCH if len(y) > FEW_ROWS else {}
    return {name: tune(replace(s, **effort), splits).params for name, s in SEARCHES.items()}


def fit_published(inputs: np.ndarray, y: np.ndarray, quick: bool = False) -> dict[str, Booster]:
    return {
        name: fit_booster(kind, inputs, y, {**params, **QUICK[name]} if quick else params)
        for name, (kind, params) in PUBLISHED_BOOSTERS.items()
    }


def fit_processes(
    inputs: np.ndarray, y: np.ndarray, mixes: np.ndarray, like: Processes | None = None
) -> Processes:
    """Fit the plain and the logarithmic process, with the settings of `like` if that is given.

    If a target reaches zero it has no logarithm, and only the plain process is fitted.
    """
    targets = {PROCESS: y} | ({LOG_PROCESS: np.log(y)} if y.min() > 0 else {})
    settings = {name: process.settings for name, process in (like or {}).items()}
    return {n: fit_gaussian(inputs, z, mixes, settings.get(n)) for n, z in targets.items()}


def fit_contenders(
    inputs: np.ndarray, y: np.ndarray, processes: Processes, tuning: Tuning, trees: int = TREES
) -> Contenders:
    """Fit the blend's trees, and join them to the processes that were fitted to the same rows."""
    offset, scale = float(y.mean()), float(y.std()) or 1.0
    standard = (y - offset) / scale  # tree libraries take a gain below a fixed size for none
    forests: dict[str, Any] = {EXTRA_TREES: FilledForest.fit(inputs, standard, trees)}
    forests |= {n: fit_booster(s.learner, inputs, standard, tuning[n]) for n, s in SEARCHES.items()}
    fitted: dict[str, Any] = {n: Rescaled(model, offset, scale) for n, model in forests.items()}
    fitted[PROCESS] = fitted[LOG_PROCESS] = processes[PROCESS]
    if LOG_PROCESS in processes:
        fitted[LOG_PROCESS] = Rescaled(processes[LOG_PROCESS], log=True)
    return Contenders(fitted)
