"""A seeded Optuna search for one booster's parameters, over given folds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import optuna
import pandas as pd
from numpy.typing import ArrayLike
from optuna.distributions import FloatDistribution, IntDistribution

from cemcast.learning.folds import Fold
from cemcast.learning.learners import ROUNDS, Learner, Params, Quantised, as_matrix

optuna.logging.set_verbosity(optuna.logging.ERROR)

Split = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # X, y to learn; X, y to score
Range = IntDistribution | FloatDistribution


def between(low: float, high: float, log: bool = False) -> Range:
    """Give the values that a parameter may take: whole numbers if both ends are."""
    if isinstance(low, int) and isinstance(high, int):
        return IntDistribution(low, high, log=log)
    return FloatDistribution(low, high, log=log)


@dataclass(frozen=True)
class Search:
    """A search over `space`, with the other parameters as in `fixed`.

    The number of boosting rounds in either is an upper limit, and the folds decide how many are
    kept. With `patience`, each fold stops early and the mean stopping round is kept. Without it,
    the round with the least error over all folds together is kept, which overfits small folds less.
    """

    learner: Learner
    space: Mapping[str, Range]
    fixed: Params = field(default_factory=dict)
    trials: int = 20
    patience: int | None = None
    prune: bool = True  # give a trial up after a fold that leaves it behind the median
    stride: int = 1  # see `rough`

    def rough(self, params: Params) -> dict[str, Any]:
        """Parameters that take `stride` rounds in one, and so fit that many times sooner.

        Such a fit is a little worse, but good enough to choose between parameters.
        """
        if self.stride == 1:
            return dict(params)
        rounds, rate = ROUNDS[self.learner], params["learning_rate"] * self.stride
        return {**params, rounds: math.ceil(params[rounds] / self.stride), "learning_rate": rate}


@dataclass(frozen=True)
class Tuned:
    """The best parameters, ready for `fit_booster`, their RMSE, and a row for each trial."""

    params: dict[str, Any]
    rmse: float
    trials: pd.DataFrame


def split(inputs: ArrayLike, y: ArrayLike, folds: Iterable[Fold]) -> list[Split]:
    """Divide inputs and targets into each fold's training and validation arrays."""
    matrix, target = as_matrix(inputs), np.asarray(y, dtype=float)
    return [(matrix[a], target[a], matrix[b], target[b]) for a, b in folds]


def tune(
    search: Search, splits: Sequence[Split], seed: int = 0, start: Params | None = None
) -> Tuned:
    """Find the parameters of least RMSE, trying those of `start` first."""
    binned = [Quantised(search.learner, x, y, search.fixed) for x, y, _, _ in splits]
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=min(10, max(3, search.trials // 2))
        ),
        pruner=optuna.pruners.MedianPruner(1) if search.prune else optuna.pruners.NopPruner(),
    )
    if start:
        study.enqueue_trial(_within(search.space, start))
    for _ in range(search.trials):
        _try(study.ask(dict(search.space)), search, list(zip(binned, splits, strict=True)), seed)
    best = study.best_trial
    params = {**search.fixed, **best.params, ROUNDS[search.learner]: best.user_attrs["rounds"]}
    rows = [
        {"learner": search.learner, "trial": t.number, "state": t.state.name.lower()}
        | {"rmse": t.value, **t.params, **t.user_attrs}
        for t in study.trials
    ]
    return Tuned(params, study.best_value, pd.DataFrame(rows))


def _within(space: Mapping[str, Range], start: Params) -> dict[str, Any]:
    """Clip starting values into the space, since Optuna would use one that lies outside it."""
    return {k: min(max(start[k], r.low), r.high) for k, r in space.items() if k in start}


def _try(
    trial: optuna.Trial, search: Search, folds: Sequence[tuple[Quantised, Split]], seed: int
) -> None:
    """Score one trial fold by fold, and tell Optuna its error or that it was pruned."""
    params = search.rough({**search.fixed, **trial.params})
    curves = []
    for step, (rows, (_, _, inputs, y)) in enumerate(folds):
        curves.append(rows.curve(params, inputs, y, seed, search.patience))
        error, rounds = _best_round(curves, search.patience)
        trial.report(error, step)
        if step < len(folds) - 1 and trial.should_prune():
            trial.study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            return
    trial.set_user_attr("rounds", rounds * search.stride)
    trial.study.tell(trial, error)


def _best_round(curves: Sequence[np.ndarray], patience: int | None) -> tuple[float, int]:
    """Give the least RMSE and its number of rounds, from each fold's RMSE after every round."""
    if patience:
        stops = [curve.argmin() + 1 for curve in curves]
        return float(np.mean([curve.min() for curve in curves])), round(float(np.mean(stops)))
    pooled = np.sqrt(np.mean(np.square(curves), axis=0))
    return float(pooled.min()), int(pooled.argmin()) + 1
