"""A product's results by sampling day.

Windows count days with a result rather than samples, so a plant that samples every two hours is
judged over the same time as one that samples daily.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class DailySeries:
    """One value for each sampling day that has any, oldest first."""

    days: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.days)

    def day(self, position: int | np.integer) -> date:
        return self.days[position].item()

    def count_through(self, day: date) -> int:
        """The number of days up to and including this one."""
        return int(np.searchsorted(self.days, np.datetime64(day), side="right"))


def sampling_days(table: pd.DataFrame) -> np.ndarray:
    return table["sampled_at"].to_numpy().astype("datetime64[D]")


def by_day(days: np.ndarray, values: np.ndarray) -> DailySeries:
    """Each day's mean, from values in order of their days."""
    present = np.isfinite(values)
    days, values = days[present], values[present]
    if not len(days):
        return DailySeries(days, values)
    first = np.flatnonzero(np.concatenate([[True], days[1:] != days[:-1]]))
    counts = np.diff(first, append=len(days))
    return DailySeries(days[first], np.add.reduceat(values, first) / counts)


@dataclass(frozen=True)
class RecentSamples:
    """One product's recent records as arrays: numbers in `results`, codes in `categories`."""

    days: np.ndarray
    results: dict[str, np.ndarray]
    categories: dict[str, np.ndarray]

    @classmethod
    def of(cls, records: pd.DataFrame, columns: list[str]) -> RecentSamples:
        results, categories = {}, {}
        for name in columns:
            column = records[name]
            if pd.api.types.is_numeric_dtype(column):
                results[name] = column.to_numpy(float, na_value=np.nan)
            else:
                categories[name] = pd.factorize(column)[0]
        return cls(sampling_days(records), results, categories)

    def daily(self, column: str) -> DailySeries:
        return by_day(self.days, self.results[column])
