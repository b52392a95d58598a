"""CatBoost and XGBoost behind one interface, under their own parameter names.

Inputs are numbers, with NaN for a missing one. Every fit is seeded and uses one thread: on tables
of this size more threads mostly wait for each other, so run several fits at once instead.
"""

import atexit
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

Learner = Literal["catboost", "xgboost"]
Params = Mapping[str, Any]

LEARNERS: tuple[Learner, ...] = ("catboost", "xgboost")
ROUNDS: dict[Learner, str] = {"catboost": "iterations", "xgboost": "n_estimators"}
BINS: dict[Learner, str] = {"catboost": "border_count", "xgboost": "max_bin"}


@atexit.register
def _leave_xgboosts_memory_to_the_system() -> None:
    """Turn XGBoost's finalisers off when the program ends.

    They call through globals that Python may by then have cleared, and print a traceback for
    each booster that a cache still holds.
    """
    if core := sys.modules.get("xgboost.core"):
        del core.Booster.__del__, core.DMatrix.__del__


def as_matrix(inputs: ArrayLike) -> np.ndarray:
    """Inputs as both libraries hold them."""
    return np.array(inputs, dtype=np.float32, order="C")


@dataclass(frozen=True)
class Booster:
    """A fitted model. `model` is the library's own, or the mean if there was nothing to learn."""

    learner: Learner
    model: Any

    @property
    def constant(self) -> bool:
        return isinstance(self.model, float)

    def predict(self, inputs: ArrayLike) -> np.ndarray:
        matrix = as_matrix(inputs)
        if self.constant or not len(matrix):
            return np.full(len(matrix), self.model if self.constant else 0.0)
        if self.learner == "catboost":
            return self.model.predict(matrix, thread_count=1)
        return self.model.inplace_predict(matrix).astype(float)

    def save(self, stem: Path) -> None:
        """Write the library's own format to `stem` plus a suffix."""
        if self.constant:
            Path(f"{stem}.json").write_text(json.dumps(self.model), encoding="utf-8")
        elif self.learner == "catboost":
            self.model.save_model(f"{stem}.cbm")
        else:
            Path(f"{stem}.ubj").write_bytes(self.model.save_raw("ubj"))

    @classmethod
    def load(cls, learner: Learner, stem: Path) -> Booster:
        if (mean := Path(f"{stem}.json")).exists():
            return cls(learner, float(json.loads(mean.read_text(encoding="utf-8"))))
        if learner == "catboost":
            from catboost import CatBoost

            return cls(learner, CatBoost().load_model(blob=Path(f"{stem}.cbm").read_bytes()))
        import xgboost

        stored = bytearray(Path(f"{stem}.ubj").read_bytes())
        return cls(learner, xgboost.Booster({"nthread": 1}, model_file=stored))


class Quantised:
    """Training rows, binned once for any number of fits with that number of bins."""

    def __init__(self, learner: Learner, inputs: ArrayLike, y: ArrayLike, params: Params) -> None:
        matrix, target = as_matrix(inputs), np.array(y, dtype=np.float32)
        self.learner = learner
        self.mean = float(np.mean(np.asarray(y, dtype=float)))
        self.rows: Any = None  # CatBoost raises on a constant target and on constant inputs
        if np.ptp(target) and (np.fmax.reduce(matrix) > np.fmin.reduce(matrix)).any():
            self.rows = self._bin(matrix, target, params.get(BINS[learner]))

    def _bin(self, matrix: np.ndarray, target: np.ndarray, bins: int | None) -> Any:
        if self.learner == "xgboost":
            import xgboost

            return xgboost.QuantileDMatrix(matrix, target, max_bin=bins, nthread=1)
        from catboost import Pool

        pool = Pool(matrix, target, thread_count=1)
        pool.quantize(border_count=bins)
        return pool

    def fit(self, params: Params, seed: int = 0) -> Booster:
        if self.rows is None:
            return Booster(self.learner, self.mean)
        return Booster(self.learner, self._train(params, seed, None, None)[0])

    def curve(
        self, params: Params, inputs: ArrayLike, y: ArrayLike, seed: int, patience: int | None
    ) -> np.ndarray:
        """The RMSE on other rows after each round, until `patience` rounds bring no gain."""
        target = np.asarray(y, dtype=float)
        if self.rows is None:
            error = np.sqrt(np.mean((target - self.mean) ** 2))
            return np.full(params[ROUNDS[self.learner]], error)
        return np.array(self._train(params, seed, (as_matrix(inputs), target), patience)[1])

    def _train(
        self, params: Params, seed: int, valid: Any, patience: int | None
    ) -> tuple[Any, list[float]]:
        train = _train_catboost if self.learner == "catboost" else _train_xgboost
        return train(self.rows, dict(params), seed, valid, patience)


def fit_booster(
    learner: Learner, inputs: ArrayLike, y: ArrayLike, params: Params, seed: int = 0
) -> Booster:
    """Fit one booster for least squared error."""
    return Quantised(learner, inputs, y, params).fit(params, seed)


def _train_catboost(
    rows: Any, params: dict[str, Any], seed: int, valid: Any, patience: int | None
) -> tuple[Any, list[float]]:
    from catboost import CatBoost, Pool

    params.pop("border_count", None)
    quiet = {"logging_level": "Silent", "allow_writing_files": False}
    model = CatBoost(
        {"loss_function": "RMSE", "random_seed": seed, "thread_count": 1, **quiet, **params}
    )
    if valid is None:
        return model.fit(rows), []
    model.fit(rows, eval_set=Pool(*valid, thread_count=1), early_stopping_rounds=patience)
    return model, model.get_evals_result()["validation"]["RMSE"]


def _train_xgboost(
    rows: Any, params: dict[str, Any], seed: int, valid: Any, patience: int | None
) -> tuple[Any, list[float]]:
    import xgboost

    rounds = params.pop("n_estimators", 100)
    params = {"seed": seed, "nthread": 1, "verbosity": 0, **params}
    if patience is None:  # on small tables the callbacks of `train` take much of its time
        booster = xgboost.Booster(params, [rows])
        for number in range(rounds):
            booster.update(rows, number)
        return booster.reset(), _xgboost_curve(booster, *valid) if valid else []
    log: dict[str, Any] = {}
    model = xgboost.train(
        params,
        rows,
        rounds,
        evals=[(xgboost.DMatrix(*valid, nthread=1), "validation")],
        evals_result=log,
        early_stopping_rounds=patience,
        verbose_eval=False,
    )
    return model, log["validation"]["rmse"]


def _xgboost_curve(booster: Any, inputs: np.ndarray, y: np.ndarray) -> list[float]:
    """Give the RMSE after each round, from the leaves that the rows reach, all in one pass."""
    import xgboost

    rows = xgboost.DMatrix(inputs, nthread=1)
    leaves = booster.predict(rows, pred_leaf=True).astype(int).reshape(len(y), -1).T
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    steps = np.array(
        [np.take(t["split_conditions"], at) for t, at in zip(trees, leaves, strict=True)]
    )
    errors = booster.predict(rows) - y - (steps.sum(axis=0) - steps.cumsum(axis=0))
    return np.sqrt(np.mean(errors**2, axis=1)).tolist()
