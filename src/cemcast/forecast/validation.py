"""Forecasts of samples that the model making them had not seen."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cemcast.forecast.models.arrays import ForecastRequests, SampleArrays
from cemcast.forecast.models.model import Model, TimeFold, forecast_with
from cemcast.learning.folds import time_folds

MIN_TO_LEARN = 15  # samples in a fold
MOST_TO_FORECAST = 200  # of a fold's samples, the latest; each month of them costs a new level


def folds_of(samples: SampleArrays, count: int) -> list[TimeFold]:
    """Cut the training rows into successive blocks, each with what was known when it began."""
    rows = samples.training_rows()
    labelled, folds = samples[rows], []
    for _, scored in time_folds(labelled.day, count, samples.layout.ages[-1], MIN_TO_LEARN):
        folds.append(TimeFold(labelled.training(labelled.day[scored[0]]), rows[scored]))
    return [fold for fold in folds if len(fold.training) >= MIN_TO_LEARN]


def errors_of(model: Model, requests: ForecastRequests) -> pd.DataFrame:
    """A row for each forecast: the sample's key, `stage`, `forecast`, `spread` and `actual`."""
    samples, prediction = requests.samples, forecast_with(model, requests)
    return samples.keys.iloc[requests.rows].assign(
        stage=requests.stage,
        forecast=prediction.mean,
        spread=np.hypot(prediction.spread, prediction.doubt),
        actual=samples.actual[requests.rows],
    )


def fold_errors(
    models: Sequence[Model], samples: SampleArrays, folds: Sequence[TimeFold], stages: Sequence[int]
) -> pd.DataFrame:
    """Each fold's forecasts by its own model, with the number of the `fold`."""
    asked = [samples.request_stages(fold.rows[-MOST_TO_FORECAST:], stages) for fold in folds]
    return pd.concat(
        errors_of(model, requests).assign(fold=number)
        for number, (model, requests) in enumerate(zip(models, asked, strict=True), 1)
    )


def by_sample(errors: pd.DataFrame, column: str) -> np.ndarray:
    """One column as a table with a row for each sample and a column for each stage."""
    return errors.set_index("stage", append=True)[column].unstack().to_numpy()
