"""One product's records as arrays, each value beside the day on which it became known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

import numpy as np
import pandas as pd

from cemcast.forecast.models.layout import ColumnLayout
from cemcast.learning.folds import day_numbers
from cemcast.records.checks.screening import off_scale
from cemcast.records.columns import KEY
from cemcast.records.timeline import age_of, due_on, known_days

MOST_TRAINING_ROWS = 3000
OFF_GRADE = 0.5  # MPa of doubt at the target age, from which a sample teaches a model nothing


class Rows:
    """A dataclass whose arrays all have the same rows, so that it can be indexed like one."""

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        def chosen(value: Any) -> Any:
            if isinstance(value, pd.DataFrame):
                return value.iloc[rows]
            return value[rows] if isinstance(value, np.ndarray | Beyond) else value

        return type(self)(*map(chosen, vars(self).values()))

    def __add__(self, other: Self) -> Self:
        """These rows and then the other's. What is not by row is taken from the first."""

        def joined(one: Any, two: Any) -> Any:
            if isinstance(one, np.ndarray):
                return np.concatenate([one, two])
            return one + two if isinstance(one, Beyond) else one

        return type(self)(*map(joined, vars(self).values(), vars(other).values(), strict=True))


@dataclass(frozen=True)
class Beyond(Rows):
    """What the inputs that lie beyond a model's experience are assumed to add to each sample."""

    mpa: np.ndarray  # (samples, ages)
    doubt: np.ndarray  # (samples, ages), its standard deviation
    cause: np.ndarray  # (samples,), a number for the family of inputs that adds the most
    known: np.ndarray  # (samples,), the day on which those inputs became known

    @classmethod
    def nothing(cls, count: int, layout: ColumnLayout) -> Beyond:
        mpa, doubt = np.zeros((2, count, len(layout.ages)))
        return cls(mpa, doubt, np.zeros(count, dtype=int), np.full(count, -np.inf))

    def known_by(self, day: np.ndarray | float) -> Beyond:
        there = (self.known <= day)[:, None]
        return Beyond(self.mpa * there, self.doubt * there, self.cause * there[:, 0], self.known)


@dataclass(frozen=True)
class ForecastRequests(Rows):
    """Forecasts to make: each is one of `samples` at a stage, with the values that it may use."""

    samples: SampleArrays  # all of them, since the neighbours set the level
    rows: np.ndarray  # (requests,), positions in `samples`
    stage: np.ndarray  # (requests,)
    day: np.ndarray  # (requests,), on which the stage is reached
    inputs: np.ndarray  # (requests, inputs)
    strengths: np.ndarray  # (requests, ages)
    beyond: Beyond
    today: np.ndarray  # (requests,), on which it is asked for: `day` or later
    age: np.ndarray  # (requests,), the position in `ColumnLayout.ages` of the one to forecast

    @property
    def sampled(self) -> np.ndarray:
        return self.samples.day[self.rows]

    @property
    def actual(self) -> np.ndarray:
        """The strength that each is to forecast, as measured in the end."""
        return self.samples.strengths[self.rows, self.age]

    @property
    def actual_known(self) -> np.ndarray:
        return self.samples.strengths_known[self.rows, self.age]

    def of_age(self, age: int) -> ForecastRequests:
        """The same requests for the strength at another position in `ColumnLayout.ages`."""
        return replace(self, age=np.full(len(self.rows), age))

    def at_own_age(self, by_age: np.ndarray) -> np.ndarray:
        """From a table (requests, ages), each request's value at the age that it forecasts."""
        return by_age[np.arange(len(self.rows)), self.age]


@dataclass(frozen=True)
class StrengthResults(Rows):
    """One strength to a row, with its sample's inputs as they were known when it came."""

    rows: np.ndarray  # positions in the samples
    age: np.ndarray  # positions in `ColumnLayout.ages`
    day: np.ndarray  # of sampling
    known: np.ndarray
    value: np.ndarray  # less what is assumed beyond experience
    inputs: np.ndarray  # (results, inputs)
    beyond: Beyond
    of_sibling: np.ndarray  # true for a result of another product


@dataclass(frozen=True)
class SampleArrays(Rows):
    """One product's samples, oldest first. Dates are day numbers, and a missing value is NaN."""

    layout: ColumnLayout
    keys: pd.DataFrame
    day: np.ndarray  # of sampling
    cast: np.ndarray  # the day of casting
    inputs: np.ndarray  # (samples, inputs)
    inputs_known: np.ndarray  # the day on which each became known
    strengths: np.ndarray  # (samples, ages)
    strengths_known: np.ndarray  # likewise, and infinite for a strength that never came
    beyond: Beyond
    sibling: SampleArrays | None = None  # of the product whose level this one shares

    @classmethod
    def of(cls, records: pd.DataFrame, layout: ColumnLayout) -> SampleArrays:
        """Read sorted records, which may lack any of the layout's columns."""
        records = records.assign(**{c: np.nan for c in layout.columns if c not in records})
        known = {c: day_numbers(known_days(records, c, layout.delays)) for c in layout.columns}

        def table(columns: Sequence[np.ndarray]) -> np.ndarray:
            return np.array(columns, dtype=float).reshape(len(columns), len(records)).T

        strengths = table([records[name].to_numpy(float) for name in layout.strengths])
        strengths[off_scale(strengths[:, -1], layout.usual), -1] = np.nan
        return cls(
            layout,
            records[KEY],
            day_numbers(records["sampled_at"]),
            day_numbers(due_on(records, 1)) - 1,
            layout.encode(records),
            table([known[name] for name in layout.inputs]),
            strengths,
            np.where(np.isnan(strengths), np.inf, table([known[c] for c in layout.strengths])),
            Beyond.nothing(len(records), layout),
        )

    def __len__(self) -> int:
        return len(self.day)

    @property
    def actual(self) -> np.ndarray:
        """The strengths at the target age."""
        return self.strengths[:, -1]

    @property
    def actual_known(self) -> np.ndarray:
        return self.strengths_known[:, -1]

    def known_by(self, day: float) -> SampleArrays:
        """The same rows without the values that came after a day."""
        return replace(
            self,
            inputs=np.where(self.inputs_known <= day, self.inputs, np.nan),
            strengths=np.where(self.strengths_known <= day, self.strengths, np.nan),
            strengths_known=np.where(self.strengths_known <= day, self.strengths_known, np.inf),
            beyond=self.beyond.known_by(day),
        )

    def training_rows(self) -> np.ndarray:
        """The rows of the latest ordinary samples with a result, thinned if need be to a year."""
        rows = np.flatnonzero(~np.isnan(self.actual) & (self.beyond.doubt[:, -1] < OFF_GRADE))
        if len(rows) <= MOST_TRAINING_ROWS:
            return rows
        last_year = rows[self.day[rows] > self.day[rows[-1]] - 365]
        return thin(max(last_year, rows[-MOST_TRAINING_ROWS:], key=len), MOST_TRAINING_ROWS)

    def training(self, day: float = np.inf) -> SampleArrays:
        """The samples that a model fitted on a day learns from, as they were known then."""
        known = self.known_by(day)
        return known[known.training_rows()]

    def request(
        self, rows: np.ndarray, stage: np.ndarray, today: float | None = None
    ) -> ForecastRequests:
        """Request each row at its stage, with its own values as known today or on that day."""
        day = np.maximum(self.day[rows], np.where(stage > 0, self.cast[rows] + stage, -np.inf))
        asked = day if today is None else np.full(len(day), today)
        by = asked[:, None]
        input_ages = np.array([age_of(name, self.layout.delays) for name in self.layout.inputs])
        has_input = (self.inputs_known[rows] <= by) & (input_ages <= stage[:, None])
        has_strength = (self.strengths_known[rows] <= by) & (self.layout.ages <= stage[:, None])
        inputs = np.where(has_input, self.inputs[rows], np.nan)
        strengths = np.where(has_strength, self.strengths[rows], np.nan)
        beyond, age = self.beyond[rows].known_by(asked), np.full(len(day), strengths.shape[1] - 1)
        return ForecastRequests(self, rows, stage, day, inputs, strengths, beyond, asked, age)

    def request_stages(self, rows: np.ndarray, stages: Sequence[int]) -> ForecastRequests:
        """Request each row at every stage, as of that stage's day."""
        return self.request(np.repeat(rows, len(stages)), np.tile(stages, len(rows)))

    def results(self, since: float = -np.inf, known_by: float = np.inf) -> StrengthResults:
        """The strengths of the samples taken since one day, as known by another."""
        there = ~np.isnan(self.strengths) & (self.strengths_known <= known_by)
        rows, age = np.nonzero(there & (self.day >= since)[:, None])
        known = self.strengths_known[rows, age]
        inputs = np.where(self.inputs_known[rows] <= known[:, None], self.inputs[rows], np.nan)
        beyond, own = self.beyond[rows].known_by(known), np.zeros(len(rows), dtype=bool)
        value = self.strengths[rows, age] - beyond.mpa[np.arange(len(rows)), age]
        return StrengthResults(rows, age, self.day[rows], known, value, inputs, beyond, own)


def thin(rows: np.ndarray, most: int) -> np.ndarray:
    """Choose at most so many of the rows, evenly spread from the first to the last."""
    if len(rows) <= most:
        return rows
    return rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]


def day_number(day: date) -> float:
    """A date as `SampleArrays` holds it."""
    return float(day_numbers(np.datetime64(day, "D")))
