"""One product's records as arrays, each value beside the day on which it became known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

import numpy as np
import pandas as pd

from cemcast.learning.folds import day_numbers
from cemcast.records.checks.screening import off_scale
from cemcast.records.columns import KEY, category_columns, strength, strength_age, value_columns
from cemcast.records.prefixes import split_prefix
from cemcast.records.quantities import quantity_of
from cemcast.records.timeline import age_of, due_on, known_days
from cemcast.settings import Settings

MIN_PER_CATEGORY = 5
MOST_CATEGORIES = 12
MOST_TRAINING_ROWS = 3000
ORDINARY_INPUTS = 20  # numbers: about as many as the oxides, their moduli and the physical tests


@dataclass(frozen=True)
class ColumnLayout:
    """The columns that a model reads, in the order of its arrays.

    A category is in `inputs` once for each of its values, which `levels` names. For a number,
    `levels` has None.
    """

    inputs: tuple[str, ...]
    levels: tuple[str | None, ...]
    ages: tuple[int, ...]  # of the strengths; the last is the one that is forecast
    delays: dict[str, int]
    usual: float  # the median strength at the target age

    @classmethod
    def of(cls, records: pd.DataFrame, settings: Settings) -> "ColumnLayout":
        """Choose each column that is known before the result and varies among tested samples.

        A column that is neither ours nor among the user's inputs is left out, since it may have
        been calculated from the result.
        """
        labelled = records[records[settings.target].notna()]
        categories = category_columns(settings)
        entries: list[tuple[str, str | None]] = []
        ages = [settings.target_age]
        for column in sorted(value_columns(labelled.columns)):
            age = age_of(column, settings.delays)
            joined = split_prefix(column)[0] and labelled[column].dtype.kind in "fiu"
            known = column in (*categories, *settings.inputs) or quantity_of(column) or joined
            if not known or age >= settings.target_age or labelled[column].nunique() < 2:
                continue
            if strength_age(column):
                ages.append(age)
            elif column in categories:
                counts = _names(labelled[column]).value_counts().head(MOST_CATEGORIES)
                entries += [(column, n) for n in sorted(counts.index[counts >= MIN_PER_CATEGORY])]
            else:
                entries.append((column, None))
        return cls(
            tuple(column for column, _ in entries),
            tuple(level for _, level in entries),
            tuple(sorted(ages)),
            settings.delays,
            float(labelled[settings.target].median()),
        )

    @property
    def strengths(self) -> list[str]:
        return [strength(age) for age in self.ages]

    @property
    def columns(self) -> list[str]:
        return [*dict.fromkeys(self.inputs), *self.strengths]

    @property
    def numbers(self) -> list[str]:
        pairs = zip(self.inputs, self.levels, strict=True)
        return [*(column for column, level in pairs if level is None), *self.strengths]

    @property
    def is_crowded(self) -> bool:
        """Whether there are so many inputs that a model must first find those that matter."""
        return self.levels.count(None) > ORDINARY_INPUTS

    @property
    def is_category(self) -> np.ndarray:
        return np.array([level is not None for level in self.levels], dtype=bool)


class _Rows:
    """A dataclass whose arrays all have the same rows, so that it can be indexed like one."""

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        def chosen(value: Any) -> Any:
            if isinstance(value, pd.DataFrame):
                return value.iloc[rows]
            return value[rows] if isinstance(value, np.ndarray) else value

        return type(self)(*map(chosen, vars(self).values()))


@dataclass(frozen=True)
class ForecastRequests(_Rows):
    """Forecasts to make: each is one of `samples` at a stage, with the values that it may use."""

    samples: "SampleArrays"  # all of them, since the neighbours set the level
    rows: np.ndarray  # (requests,), positions in `samples`
    stage: np.ndarray  # (requests,)
    day: np.ndarray  # (requests,), on which the stage is reached
    inputs: np.ndarray  # (requests, inputs)
    strengths: np.ndarray  # (requests, ages)

    def __add__(self, other: Self) -> Self:
        _, *pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(self.samples, *map(np.concatenate, pairs))


@dataclass(frozen=True)
class StrengthResults(_Rows):
    """One strength to a row, with its sample's inputs as they were known when it came."""

    rows: np.ndarray  # positions in the samples
    age: np.ndarray  # positions in `ColumnLayout.ages`
    day: np.ndarray  # of sampling
    known: np.ndarray
    value: np.ndarray
    inputs: np.ndarray  # (results, inputs)


@dataclass(frozen=True)
class SampleArrays(_Rows):
    """One product's samples, oldest first. Dates are day numbers, and a missing value is NaN."""

    layout: ColumnLayout
    keys: pd.DataFrame
    day: np.ndarray  # of sampling
    cast: np.ndarray  # the day of casting
    inputs: np.ndarray  # (samples, inputs)
    inputs_known: np.ndarray  # the day on which each became known
    strengths: np.ndarray  # (samples, ages)
    strengths_known: np.ndarray  # likewise, and infinite for a strength that never came

    @classmethod
    def of(cls, records: pd.DataFrame, layout: ColumnLayout) -> "SampleArrays":
        """Read sorted records, which may lack any of the layout's columns."""
        records = records.assign(**{c: np.nan for c in layout.columns if c not in records})
        known = {c: day_numbers(known_days(records, c, layout.delays)) for c in layout.columns}

        def table(columns: Sequence[np.ndarray]) -> np.ndarray:
            return np.array(columns, dtype=float).reshape(len(columns), len(records)).T

        entries = zip(layout.inputs, layout.levels, strict=True)
        inputs = table([_encode(records[name], level, layout) for name, level in entries])
        strengths = table([records[name].to_numpy(float) for name in layout.strengths])
        strengths[off_scale(strengths[:, -1], layout.usual), -1] = np.nan
        return cls(
            layout,
            records[KEY],
            day_numbers(records["sampled_at"]),
            day_numbers(due_on(records, 1)) - 1,
            inputs,
            table([known[name] for name in layout.inputs]),
            strengths,
            np.where(np.isnan(strengths), np.inf, table([known[c] for c in layout.strengths])),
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

    def known_by(self, day: float) -> "SampleArrays":
        """The same rows without the values that came after a day."""
        return replace(
            self,
            inputs=np.where(self.inputs_known <= day, self.inputs, np.nan),
            strengths=np.where(self.strengths_known <= day, self.strengths, np.nan),
            strengths_known=np.where(self.strengths_known <= day, self.strengths_known, np.inf),
        )

    def training_rows(self) -> np.ndarray:
        """The rows of the latest samples with a result, thinned if need be to span a year."""
        rows = np.flatnonzero(~np.isnan(self.actual))
        if len(rows) <= MOST_TRAINING_ROWS:
            return rows
        last_year = rows[self.day[rows] > self.day[rows[-1]] - 365]
        return thin(max(last_year, rows[-MOST_TRAINING_ROWS:], key=len), MOST_TRAINING_ROWS)

    def training(self, day: float = np.inf) -> "SampleArrays":
        """The samples that a model fitted on a day learns from, as they were known then."""
        known = self.known_by(day)
        return known[known.training_rows()]

    def request(
        self, rows: np.ndarray, stage: np.ndarray, today: float | None = None
    ) -> ForecastRequests:
        """Request each row at its stage, with its own values as known today or on that day."""
        day = np.maximum(self.day[rows], np.where(stage > 0, self.cast[rows] + stage, -np.inf))
        by = day[:, None] if today is None else today
        input_ages = np.array([age_of(name, self.layout.delays) for name in self.layout.inputs])
        has_input = (self.inputs_known[rows] <= by) & (input_ages <= stage[:, None])
        has_strength = (self.strengths_known[rows] <= by) & (self.layout.ages <= stage[:, None])
        inputs = np.where(has_input, self.inputs[rows], np.nan)
        strengths = np.where(has_strength, self.strengths[rows], np.nan)
        return ForecastRequests(self, rows, stage, day, inputs, strengths)

    def request_stages(self, rows: np.ndarray, stages: Sequence[int]) -> ForecastRequests:
        """Request each row at every stage, as of that stage's day."""
        return self.request(np.repeat(rows, len(stages)), np.tile(stages, len(rows)))

    def results(self, since: float = -np.inf, known_by: float = np.inf) -> StrengthResults:
        """The strengths of the samples taken since one day, as known by another."""
        there = ~np.isnan(self.strengths) & (self.strengths_known <= known_by)
        rows, age = np.nonzero(there & (self.day >= since)[:, None])
        known = self.strengths_known[rows, age]
        inputs = np.where(self.inputs_known[rows] <= known[:, None], self.inputs[rows], np.nan)
        return StrengthResults(rows, age, self.day[rows], known, self.strengths[rows, age], inputs)


def thin(rows: np.ndarray, most: int) -> np.ndarray:
    """Choose at most so many of the rows, evenly spread from the first to the last."""
    if len(rows) <= most:
        return rows
    return rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]


def _encode(column: pd.Series, level: str | None, layout: ColumnLayout) -> np.ndarray:
    if level is None:
        return column.to_numpy(float, na_value=np.nan)
    names = _names(column)
    seen = [n for c, n in zip(layout.inputs, layout.levels, strict=True) if c == column.name]
    return np.where(names.isin(seen), names == level, np.nan)  # a new mill counts as unknown


def _names(column: pd.Series) -> pd.Series:
    """Categories as text. Another program's CSV reader may have made 2.0 of mill "02"."""
    found = column.dropna().unique()
    numbers = pd.to_numeric(pd.Series(found, dtype=object), errors="coerce")
    names = [str(v) if pd.isna(n) else f"{n:.15g}" for v, n in zip(found, numbers, strict=True)]
    return column.map(dict(zip(found, names, strict=True)))


def day_number(day: date) -> float:
    """A date as `SampleArrays` holds it."""
    return float(day_numbers(np.datetime64(day, "D")))
