"""How far predictions are from what was measured."""

import numpy as np
from numpy.typing import ArrayLike


def _errors(actual: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    return np.asarray(predicted, dtype=float) - np.asarray(actual, dtype=float)


def rmse(actual: ArrayLike, predicted: ArrayLike) -> float:
    """The root of the mean squared error."""
    return float(np.sqrt(np.mean(_errors(actual, predicted) ** 2)))


def mae(actual: ArrayLike, predicted: ArrayLike) -> float:
    """The mean absolute error."""
    return float(np.mean(np.abs(_errors(actual, predicted))))


def mape(actual: ArrayLike, predicted: ArrayLike) -> float:
    """The mean absolute error in % of the actual value, leaving out actual values of zero."""
    size = np.abs(np.asarray(actual, dtype=float))
    shares = np.abs(_errors(actual, predicted))[size > 0] / size[size > 0]
    return float(100 * shares.mean()) if shares.size else float("nan")


def r2(actual: ArrayLike, predicted: ArrayLike) -> float:
    """The share of the variance that is explained; NaN when there is none to explain."""
    variance = float(np.var(np.asarray(actual, dtype=float)))
    return 1 - rmse(actual, predicted) ** 2 / variance if variance else float("nan")


def scores(actual: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Give RMSE, MAE, MAPE and R², each under its function's name."""
    return {metric.__name__: metric(actual, predicted) for metric in (rmse, mae, mape, r2)}
