"""One product's forecaster: what is registered, loaded and asked each night."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cemcast.forecast import storage
from cemcast.forecast.explanation import EXPLANATION_COLUMNS, explanation
from cemcast.forecast.issuing import FORECAST_TYPES
from cemcast.forecast.models.arrays import ColumnLayout, ForecastRequests, SampleArrays, day_number
from cemcast.forecast.models.level import LOOKBACK, PERIOD
from cemcast.forecast.models.model import Model
from cemcast.forecast.models.rules import LineRule
from cemcast.forecast.ranges import HALF_WIDTH, Ranges, error_sizes
from cemcast.forecast.risk import chance_outside
from cemcast.forecast.visible import visible
from cemcast.learning.cores import serial_algebra
from cemcast.learning.decay import HORIZON

LATE = 30  # days; a result that is later than this no longer adapts the ranges
DECIMALS = 2  # so that rounding in the last bit never makes a forecast look new

Band = tuple[float, float]


@dataclass(frozen=True)
class CuringForecasts:
    """One day's forecasts, with what is needed to explain them without making them again."""

    table: pd.DataFrame
    model: Model
    samples: SampleArrays
    requests: ForecastRequests

    @cached_property
    def explanation(self) -> pd.DataFrame:
        """The forecasts taken apart, in MPa: each sample's rows add up to its forecast."""
        if self.table.empty:
            return pd.DataFrame(columns=EXPLANATION_COLUMNS)
        with serial_algebra():
            contributions = self.model.contributions(self.samples, self.requests)
        return explanation(
            self.samples, self.requests, self.table["forecast"].to_numpy(), contributions
        )


@dataclass(frozen=True)
class Forecaster:
    """A forecast depends on this, on the records and on the date, and on nothing else.

    It reads the other samples as they were known on its stage's day, and its own values up to its
    stage as known on the date. So it stands until its stage, its model or its own inputs change.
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

    @property
    def input_columns(self) -> list[str]:
        """The columns that it reads, the target among them: neighbours' results set the level."""
        return self.layout.columns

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
        with serial_algebra():
            samples, requests = self._curing(records, as_of)
            return CuringForecasts(
                self._table(samples, requests, band), self.model, samples, requests
            )

    def forecast(
        self, records: pd.DataFrame, as_of: date, band: Band | None = None
    ) -> pd.DataFrame:
        """The table of `curing`. The code inside every stored MLflow model calls this."""
        return self.curing(records, as_of, band).table

    def explain(self, records: pd.DataFrame, as_of: date) -> pd.DataFrame:
        """The explanation of `curing`."""
        return self.curing(records, as_of).explanation

    def at_stages(self, records: pd.DataFrame, band: Band | None = None) -> pd.DataFrame:
        """Every sample at every stage, each as of that stage's day, beside its `actual` result."""
        own = visible(records, self.product, None, self.layout.delays, self.layout.numbers)
        samples = SampleArrays.of(own, self.layout)
        requests = samples.request_stages(np.arange(len(samples)), self.stages)
        with serial_algebra():
            table = self._table(samples, requests, band)
        actual = own.reindex(columns=self.layout.strengths[-1:]).to_numpy(float)
        return table.assign(actual=actual[requests.rows, 0])

    def explain_requests(self, samples: SampleArrays, requests: ForecastRequests) -> pd.DataFrame:
        forecast = self.model.predict(samples, requests).mean.round(DECIMALS)
        return explanation(samples, requests, forecast, self.model.contributions(samples, requests))

    def _curing(self, records: pd.DataFrame, as_of: date) -> tuple[SampleArrays, ForecastRequests]:
        reach = 3 * self.target_age + 2 * LATE + HORIZON + PERIOD + LOOKBACK
        since = as_of - timedelta(days=reach)
        own = visible(records, self.product, as_of, self.layout.delays, self.layout.numbers, since)
        samples, today = SampleArrays.of(own, self.layout), day_number(as_of)
        measured = own.reindex(columns=self.layout.strengths[-1:]).notna().to_numpy()[:, 0]
        rows = np.flatnonzero(~measured & (samples.cast + self.target_age >= today))
        reached = (
            samples.request_stages(rows, self.stages).day.reshape(-1, len(self.stages)) <= today
        )
        count = reached.sum(axis=1)
        stage = np.array(self.stages)[count - 1]
        return samples, samples.request(rows[count > 0], stage[count > 0], today)

    def _table(
        self, samples: SampleArrays, requests: ForecastRequests, band: Band | None
    ) -> pd.DataFrame:
        if not len(requests.rows):
            return pd.DataFrame(columns=list(FORECAST_TYPES)).astype(FORECAST_TYPES)
        mean, deviation = self._predict(samples, requests)
        numbers = {
            "forecast": mean,
            "lower": (mean - HALF_WIDTH * deviation).clip(0),
            "upper": mean + HALF_WIDTH * deviation,
            **{name: rule.predict(samples, requests).mean for name, rule in self.rules.items()},
        }
        table = samples.keys.iloc[requests.rows].reset_index(drop=True)
        table = table.assign(
            stage=requests.stage, **{k: v.round(DECIMALS) for k, v in numbers.items()}
        )
        table["risk"] = chance_outside(table, band).round(3) if band else np.nan
        return table[list(FORECAST_TYPES)]

    def _predict(
        self, samples: SampleArrays, requests: ForecastRequests
    ) -> tuple[np.ndarray, np.ndarray]:
        """Its errors since training set the ranges, so those forecasts are made again too."""
        known = samples.actual_known
        unseen = samples.day > day_number(self.trained_through)
        recent = (known >= requests.day.min() - HORIZON) & (known <= requests.day.max())
        in_time = known <= samples.day + self.target_age + LATE
        past = samples.request_stages(np.flatnonzero(unseen & recent & in_time), self.stages)
        both, count = self.model.predict(samples, requests + past), len(requests.rows)
        size = error_sizes(both.mean[count:] - samples.actual[past.rows], both.spread[count:])
        deviation = self.ranges.deviation(
            requests, both.spread[:count], past, known[past.rows], size
        )
        return both.mean[:count], deviation
