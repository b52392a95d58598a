"""What was known when. Every question about time goes through this module.

A result at age n is due n days after casting, and is known that day unless its `_known_at`
column gives a later one. `delays` holds the ages of the user's own inputs.
"""

from collections.abc import Mapping
from datetime import date

import numpy as np
import pandas as pd

from cemcast.records.columns import KNOWN_AT, strength_age, value_columns


def age_of(column: str, delays: Mapping[str, int]) -> int:
    """The days that a column's result takes."""
    return strength_age(column) or delays.get(column, 0)


def due_on(records: pd.DataFrame, age: int) -> pd.Series:
    """The day on which each sample reaches an age. Day 0 is the day of sampling."""
    return pd.Series(_due_days(records, age), records.index)


def known_days(records: pd.DataFrame, column: str, delays: Mapping[str, int]) -> np.ndarray:
    """The day on which each of a column's results became known, or is due if it is blank.

    This gives a bare array, which on a small table costs a tenth as much as a series.
    """
    return _given_or(records, column + KNOWN_AT, _due_days(records, age_of(column, delays)))


def known_on(records: pd.DataFrame, column: str, delays: Mapping[str, int]) -> pd.Series:
    """The day on which each of a column's results became known; NaT where there is none."""
    days = pd.Series(known_days(records, column, delays), records.index)
    return days.where(records[column].notna())


def known_by(records: pd.DataFrame, day: date, delays: Mapping[str, int]) -> pd.DataFrame:
    """The records without the samples and results that came after a day."""
    end = np.datetime64(day)
    known = records[_due_days(records, 0) <= end].reset_index(drop=True)
    for column in value_columns(known.columns):
        if not age_of(column, delays) and column + KNOWN_AT not in known:
            continue
        later = (known_days(known, column, delays) > end) & pd.notna(known[column].to_numpy())
        if later.any():
            for hidden in {column, column + KNOWN_AT}.intersection(known.columns):
                known[hidden] = known[hidden].mask(later)
    return known


def _due_days(records: pd.DataFrame, age: int) -> np.ndarray:
    sampled = records["sampled_at"].to_numpy("datetime64[ns]")
    return _given_or(records, "cast_at", sampled) + np.timedelta64(age, "D") if age else sampled


def _given_or(records: pd.DataFrame, column: str, otherwise: np.ndarray) -> np.ndarray:
    """The days in a column, and `otherwise` where it is blank or absent."""
    days = records[column].to_numpy("datetime64[ns]") if column in records else otherwise
    return np.where(np.isnat(days), otherwise, days)
