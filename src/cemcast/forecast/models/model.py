"""What the forecaster needs from a model, whichever recipe made it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from cemcast.forecast.models.arrays import ForecastRequests, SampleArrays


@dataclass(frozen=True)
class Contributions:
    """The MPa that each part of a model adds to the forecast for an ordinary sample.

    The two tables have a column for each of the layout's inputs and then for each of its
    strengths. A part that the model doesn't have is None.
    """

    level: np.ndarray | None = None  # (forecasts,)
    backbone: np.ndarray | None = None  # (forecasts, inputs + ages)
    boosters: np.ndarray | None = None  # (forecasts, inputs + ages)


@dataclass(frozen=True)
class Prediction:
    """Forecasts in MPa, and how uncertain each is relative to the others; `ranges` sets the scale.

    `explain` works out the contributions to a slice of the forecasts. It is a function because
    SHAP values are slow, and most forecasts are never explained.
    """

    mean: np.ndarray
    spread: np.ndarray
    explain: Callable[[slice], Contributions]


class Model(Protocol):
    def predict(self, requests: ForecastRequests) -> Prediction: ...


@dataclass(frozen=True)
class TunedRecipe:
    """A recipe's best parameters, the trials that found them, and each fold's model with them."""

    params: dict[str, Any]
    trials: pd.DataFrame
    models: tuple[Model, ...]


@dataclass(frozen=True)
class TimeFold:
    """The `rows` to forecast, and the samples whose result was known when the first was taken."""

    training: SampleArrays
    rows: np.ndarray
