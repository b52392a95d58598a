"""A small neural network for each fold, tuned by Optuna on the folds' real validation rows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cemcast.learning.tuning import Range
from cemcast.progress import track
from cemcast.studies.tables.mixture import Derived

SPACE = {
    "layers": Range(1, 2),
    "width": Range(6, 40, log=True),
    "penalty": Range(0.01, 30.0, log=True),
}
START = {"layers": 1, "width": 20, "penalty": 1.0}
STEPS = 200


@dataclass(frozen=True)
class Lesson:
    """One fold: the rows to learn from, real or virtual, and the real ones to be judged on."""

    inputs: pd.DataFrame
    labels: np.ndarray
    validation: pd.DataFrame
    actual: np.ndarray


@dataclass(frozen=True)
class Networks:
    """A network per fold. `validated` predicts each real row by the one that never saw it."""

    members: Sequence[TransformedTargetRegressor]
    derived: Derived
    params: dict[str, Any]
    validated: pd.Series
    mse: float

    def predict(self, rows: pd.DataFrame, member: int | None = None) -> np.ndarray:
        """The mean of all networks, or one's prediction."""
        matrix = self.derived.matrix(rows)
        members = self.members if member is None else [self.members[member]]
        return np.mean([network.predict(matrix) for network in members], axis=0)


def fit_networks(
    lessons: Sequence[Lesson], derived: Derived, params: dict[str, Any], seed: int
) -> Networks:
    """Train with the given settings."""
    members, validated, errors = [], [], []
    for number, lesson in enumerate(lessons):
        layers = (params["width"],) * params["layers"]
        network = MLPRegressor(
            hidden_layer_sizes=layers,
            activation="tanh",
            solver="lbfgs",
            alpha=params["penalty"],
            max_iter=STEPS,
            random_state=seed + number,
        )
        member = TransformedTargetRegressor(
            make_pipeline(StandardScaler(), network), transformer=StandardScaler()
        )
        with warnings.catch_warnings(action="ignore"):  # stopping after STEPS is meant
            members.append(member.fit(derived.matrix(lesson.inputs), lesson.labels))
        predicted = member.predict(derived.matrix(lesson.validation))
        validated.append(pd.Series(predicted, lesson.validation.index))
        errors.append(predicted - lesson.actual)
    mse = float(np.mean(np.concatenate(errors) ** 2))
    return Networks(members, derived, params, pd.concat(validated).sort_index(), mse)


def tune_networks(
    lessons: Sequence[Lesson], derived: Derived, start: dict[str, Any], trials: int, seed: int
) -> Networks:
    """The networks of least validation MSE in a Bayesian search that begins at `start`."""
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=max(2, trials // 3))
    search = optuna.create_study(sampler=sampler)
    search.enqueue_trial(start)
    tried = []
    for _ in track(range(trials), "Tuning the network"):
        trial = search.ask({name: values.distribution for name, values in SPACE.items()})
        tried.append(fit_networks(lessons, derived, trial.params, seed))
        search.tell(trial, tried[-1].mse)
    return min(tried, key=lambda networks: networks.mse)
