"""What the forecaster asks of a model, whichever recipe made it."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from cemcast.forecast.models.arrays import ForecastRequests, SampleArrays


@dataclass(frozen=True)
class Prediction:
    """Forecasts in MPa, and how uncertain each is beside the others; `ranges` sets the scale."""

    mean: np.ndarray
    spread: np.ndarray


@dataclass(frozen=True)
class Contributions:
    """Forecasts taken apart, in MPa. The tables have the layout's inputs, then its strengths."""

    level: np.ndarray | None = None
    backbone: np.ndarray | None = None
    boosters: np.ndarray | None = None


class Model(Protocol):
    def predict(self, samples: SampleArrays, requests: ForecastRequests) -> Prediction: ...

    def contributions(self, samples: SampleArrays, requests: ForecastRequests) -> Contributions:
        """All of each forecast but its base, the forecast for an ordinary sample."""
        ...


@dataclass(frozen=True)
class TunedRecipe:
    """A recipe's parameters, the trials behind them, and the model that they give in each fold."""

    params: dict[str, Any]
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    models: tuple[Model, ...] = ()


@dataclass(frozen=True)
class TimeFold:
    """Samples to forecast, and the samples whose result was known when the first was taken."""

    training: SampleArrays
    rows: np.ndarray
