"""A small neural network for each fold, tuned by Optuna on the folds' real validation rows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import optuna
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cemcast.learning.learners import Params
from cemcast.learning.tuning import between
from cemcast.progress import track
from cemcast.studies.tables.mixture import DerivedInputs

SPACE = {
    "layers": between(1, 2),
    "width": between(6, 40, log=True),
    "penalty": between(0.01, 30.0, log=True),
}
START = {"layers": 1, "width": 20, "penalty": 1.0}
STEPS = 200


@dataclass(frozen=True)
class TrainingFold:
    """One fold's data.

    Its network learns `labels` from `inputs`, which may be real or virtual. It is scored on the
    real rows `validation`, whose results are `actual`.
    """

    inputs: pd.DataFrame
    labels: np.ndarray
    validation: pd.DataFrame
    actual: np.ndarray


@dataclass(frozen=True)
class Networks:
    """A network per fold. `validated` predicts each real row by the one that never saw it."""

    members: Sequence[TransformedTargetRegressor]
    derived: DerivedInputs
    params: Params
    validated: pd.Series
    mse: float

    def predict(self, rows: pd.DataFrame, member: int | None = None) -> np.ndarray:
        """Predict with the mean of all networks, or with the network of fold `member` alone."""
        matrix = self.derived.matrix(rows)
        members = self.members if member is None else [self.members[member]]
        return np.mean([network.predict(matrix) for network in members], axis=0)


def fit_networks(
    folds: Sequence[TrainingFold], derived: DerivedInputs, params: Params, seed: int
) -> Networks:
    """Train one network for each fold with these parameters, and score it on that fold."""
    members, validated, errors = [], [], []
    for number, fold in enumerate(folds):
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
            members.append(member.fit(derived.matrix(fold.inputs), fold.labels))
        predicted = member.predict(derived.matrix(fold.validation))
        validated.append(pd.Series(predicted, fold.validation.index))
        errors.append(predicted - fold.actual)
    mse = float(np.mean(np.concatenate(errors) ** 2))
    return Networks(members, derived, params, pd.concat(validated).sort_index(), mse)


def tune_networks(
    folds: Sequence[TrainingFold], derived: DerivedInputs, start: Params, trials: int, seed: int
) -> Networks:
    """Search for the networks of least validation MSE, beginning with the parameters `start`."""
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=max(2, trials // 3))
    search = optuna.create_study(sampler=sampler)
    search.enqueue_trial(dict(start))
    tried = []
    for _ in track(range(trials), "Tuning the network"):
        trial = search.ask(dict(SPACE))
        tried.append(fit_networks(folds, derived, trial.params, seed))
        search.tell(trial, tried[-1].mse)
    return min(tried, key=lambda networks: networks.mse)
