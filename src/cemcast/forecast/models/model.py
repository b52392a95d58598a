"""What the forecaster needs from a model, whichever recipe made it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from cemcast.forecast.models.arrays import ForecastRequests, Rows, SampleArrays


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

    `doubt` is a further standard deviation in MPa, which no past error can tell of. `correction` is
    what the results so far add to the effect that is assumed beyond experience. A model that can't
    learn that leaves both out.

    `explain` works out the contributions to a slice of the forecasts. It is a function because
    SHAP values are slow, and most forecasts are never explained.
    """

    mean: np.ndarray
    spread: np.ndarray
    explain: Callable[[slice], Contributions]
    doubt: np.ndarray | None = None
    correction: np.ndarray | None = None


class Model(Protocol):
    def predict(self, requests: ForecastRequests) -> Prediction: ...


@dataclass(frozen=True)
class Forecasts(Rows):
    """A model's prediction with the assumed effects put in. `assumed` is their MPa as corrected."""

    mean: np.ndarray
    spread: np.ndarray
    doubt: np.ndarray
    assumed: np.ndarray
    explain: Callable[[slice], Contributions]

    @classmethod
    def none(cls) -> Forecasts:
        empty = np.zeros(0)
        return cls(empty, empty, empty, empty, lambda _: Contributions())


def forecast_with(model: Model, requests: ForecastRequests) -> Forecasts:
    """Let the model forecast the samples as if they were ordinary, and add what is assumed."""
    beyond = requests.beyond
    found = model.predict(replace(requests, strengths=requests.strengths - beyond.mpa))
    assumed = requests.at_own_age(beyond.mpa)
    doubt = requests.at_own_age(beyond.doubt) if found.doubt is None else found.doubt
    corrected = assumed if found.correction is None else assumed + found.correction
    return Forecasts(found.mean + assumed, found.spread, doubt, corrected, found.explain)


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
