"""What was known when. Every question about time goes through this module.

A result at age n is due n days after casting, and is known that day unless its `_known_at`
column gives a later one. `delays` holds the ages of the user's own inputs.
"""

from collections.abc import Mapping
from datetime import date

import pandas as pd

from cemcast.records.columns import KNOWN_AT, strength_age, value_columns


def age_of(column: str, delays: Mapping[str, int]) -> int:
    """The days that a column's result takes."""
    return strength_age(column) or delays.get(column, 0)


def due_on(records: pd.DataFrame, age: int) -> pd.Series:
    """The day on which each sample reaches an age. Day 0 is the day of sampling."""
    start = records["sampled_at"]
    if age and "cast_at" in records:
        start = records["cast_at"].fillna(start)
    return start + pd.Timedelta(days=age)


def known_on(records: pd.DataFrame, column: str, delays: Mapping[str, int]) -> pd.Series:
    """The day on which each of a column's results became known; NaT where there is none."""
    day = due_on(records, age_of(column, delays))
    if column + KNOWN_AT in records:
        day = records[column + KNOWN_AT].fillna(day)
    return day.where(records[column].notna())


def known_by(records: pd.DataFrame, day: date, delays: Mapping[str, int]) -> pd.DataFrame:
    """The records without the samples and results that came after a day."""
    end = pd.Timestamp(day)
    known = records[records["sampled_at"] <= end].reset_index(drop=True)
    for column in value_columns(known.columns):
        if not age_of(column, delays) and column + KNOWN_AT not in known:
            continue
        later = known_on(known, column, delays) > end
        for hidden in {column, column + KNOWN_AT}.intersection(known.columns):
            known[hidden] = known[hidden].mask(later)
    return known
