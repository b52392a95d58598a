"""One product's forecaster: the object that is registered, loaded and used each night."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cemcast.forecast import storage
from cemcast.forecast.explanation import EXPLANATION_COLUMNS, explanation
from cemcast.forecast.issuing import DECIMALS, FORECAST_TYPES, nothing_issued
from cemcast.forecast.known import known_records
from cemcast.forecast.models.arrays import ColumnLayout, ForecastRequests, SampleArrays, day_number
from cemcast.forecast.models.level import LOOKBACK, PERIOD
from cemcast.forecast.models.model import Model, Prediction
from cemcast.forecast.models.rules import LineRule
from cemcast.forecast.ranges import Ranges, error_sizes
from cemcast.forecast.risk import HALF_WIDTH, chance_outside
from cemcast.learning.cores import serial_algebra
from cemcast.learning.decay import HORIZON
from cemcast.records.checks.screening import screen

LATE = 30  # days; a result that is later than this no longer adapts the ranges

Band = tuple[float, float]


@dataclass(frozen=True)
class CuringForecasts:
    """One day's forecasts, with what is needed to explain them without making them again."""

    table: pd.DataFrame
    requests: ForecastRequests
    prediction: Prediction | None = None  # None if nothing is curing

    @cached_property
    def explanation(self) -> pd.DataFrame:
        """What each input added, in MPa: each sample's rows add up to its forecast."""
        if self.prediction is None:
            return pd.DataFrame(columns=EXPLANATION_COLUMNS)
        with serial_algebra():
            return explanation(self.requests, self.prediction)


@dataclass(frozen=True)
class Forecaster:
    """One product's trained model, with the simple rules beside it and the scale of its ranges.

    A forecast depends on this, on the records and on the date, and on nothing else. It reads the
    other samples as they were known on its stage's day, and its own values up to its stage as known
    on the date. So it stands until its stage, its model or its own inputs change.
    """

    product: str
    stages: tuple[int, ...]
    trained_through: date  # the sampling day of the last result that it learned from
    description: str
    params: dict[str, Any]
    layout: ColumnLayout
    model: Model
    rules: dict[str, LineRule]
    ranges: Ranges

    @property
    def target_age(self) -> int:
        return self.layout.ages[-1]

    @property
    def known_through(self) -> date:
        """The day on which its last result was due. Only later samples can test it."""
        return self.trained_through + timedelta(days=self.target_age)

    def save(self, folder: Path) -> None:
        storage.save(self, Path(folder))

    @classmethod
    def load(cls, folder: Path) -> "Forecaster":
        """Read what `save` wrote. The code inside every stored MLflow model calls this."""
        return storage.load(cls, Path(folder))

    def curing(
        self, records: pd.DataFrame, as_of: date, band: Band | None = None
    ) -> CuringForecasts:
        """Forecast the samples still curing on a day, each at the latest stage it has reached."""
        reach = 3 * self.target_age + 2 * LATE + HORIZON + PERIOD + LOOKBACK
        layout, since = self.layout, as_of - timedelta(days=reach)
        known = known_records(records, self.product, as_of, layout.delays, layout.numbers, since)
        own = screen(known, layout.delays)
        samples, today = SampleArrays.of(own, layout), day_number(as_of)
        measured = own.reindex(columns=layout.strengths[-1:]).notna().to_numpy()[:, 0]
        rows = np.flatnonzero(~measured & (samples.cast + self.target_age >= today))
        days = samples.request_stages(rows, self.stages).day.reshape(-1, len(self.stages))
        reached = (days <= today).sum(axis=1)
        stage = np.array(self.stages)[reached - 1]
        return self._answer(samples.request(rows[reached > 0], stage[reached > 0], today), band)

    def forecast(
        self, records: pd.DataFrame, as_of: date, band: Band | None = None
    ) -> pd.DataFrame:
        """The table of `curing`. The code inside every stored MLflow model calls this."""
        return self.curing(records, as_of, band).table

    def at_stages(self, screened: pd.DataFrame) -> pd.DataFrame:
        """Every sample at every stage, each as of that stage's day, beside its `actual` result.

        This is for scoring a history, which the caller has already screened.
        """
        own = known_records(screened, self.product, None, self.layout.delays, self.layout.numbers)
        samples = SampleArrays.of(own, self.layout)
        requests = samples.request_stages(np.arange(len(samples)), self.stages)
        actual = own.reindex(columns=self.layout.strengths[-1:]).to_numpy(float)
        return self._answer(requests, band=None).table.assign(actual=actual[requests.rows, 0])

    def _answer(self, requests: ForecastRequests, band: Band | None) -> CuringForecasts:
        if not (count := len(requests.rows)):
            return CuringForecasts(nothing_issued()[list(FORECAST_TYPES)], requests)
        samples, past = requests.samples, self._recently_scored(requests)
        with serial_algebra():
            both = self.model.predict(requests + past)
            size = error_sizes(both.mean[count:] - samples.actual[past.rows], both.spread[count:])
            half = HALF_WIDTH * self.ranges.deviation(requests, both.spread[:count], past, size)
            mpa = {name: rule.predict(requests).mean for name, rule in self.rules.items()}
        mean = both.mean[:count]
        mpa |= {"forecast": mean, "lower": (mean - half).clip(0), "upper": mean + half}
        table = samples.keys.iloc[requests.rows].reset_index(drop=True)
        table = table.assign(stage=requests.stage, **{k: v.round(DECIMALS) for k, v in mpa.items()})
        table["risk"] = chance_outside(table, band).round(3) if band else np.nan
        return CuringForecasts(table[list(FORECAST_TYPES)], requests, both)

    def _recently_scored(self, requests: ForecastRequests) -> ForecastRequests:
        """The forecasts since training whose results came lately. Their errors set the ranges."""
        samples, known = requests.samples, requests.samples.actual_known
        unseen = samples.day > day_number(self.trained_through)
        recent = (known >= requests.day.min() - HORIZON) & (known <= requests.day.max())
        in_time = known <= samples.day + self.target_age + LATE
        return samples.request_stages(np.flatnonzero(unseen & recent & in_time), self.stages)
