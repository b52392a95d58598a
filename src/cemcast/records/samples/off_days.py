"""Strengths that were tested a day early or late, as around a Sunday."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cemcast.records.columns import DAYS_LATE, strength, strength_age, strength_ages
from cemcast.records.findings import RowProblems
from cemcast.records.parsing.fields import Field
from cemcast.records.parsing.headers import recognise

GROWTH = 0.25  # strength is taken to grow as exp(-GROWTH * sqrt(28 / days))


def nominal_age(age: int, target_age: int) -> int:
    """The age that a test counts for: 28 days or a target age of 14 or more, if it is a day off."""
    near = [due for due in (target_age, 28) if due >= 14 and abs(age - due) <= 1]
    return age if age in near or not near else near[0]


def at_nominal_ages(
    rows: pd.DataFrame, samples: pd.Series, target_age: int
) -> tuple[pd.DataFrame, list[RowProblems]]:
    """Bring strengths that are a day off to their age, unless the sample was tested on the day."""
    log = []
    for column, age in strength_ages(rows).items():
        if (due := nominal_age(age, target_age)) == age:
            continue
        tested, rows = rows[column], rows.drop(columns=column)
        exact = rows.get(strength(due), tested * np.nan)
        wanted = tested.notna() & (exact.groupby(samples).transform("count") == 0)
        factor = np.exp(GROWTH * (np.sqrt(28 / age) - np.sqrt(28 / due)))
        rows[strength(due)] = exact.mask(wanted, (tested * factor).round(2))
        if age > due and wanted.any():
            rows[strength(due) + DAYS_LATE] = np.where(wanted, age - due, np.nan)
        note = f"tested at {age} days, so multiplied by {factor:.4f} to count as a {due}-day result"
        log.append(RowProblems(rows.index[wanted], note, strength(due), tested))
    return rows, log


def counted(field: Field, target_age: int) -> Field:
    """A field under the column that it counts for, with its own age if that is a day off."""
    if not (age := strength_age(field.column)):
        return field
    due, stated = nominal_age(age, target_age), recognise(field.specimen_of or field.header)
    if stated and (own := strength_age(stated.column)) and nominal_age(own, target_age) == due:
        age = own  # `init` maps "R29" to strength_28d
    return field if age == due else replace(field, column=strength(due), tested_age=age)


def by_actual_age(rows: pd.DataFrame, days: pd.Series, target_age: int) -> pd.DataFrame:
    """Move the results whose rows give an age that is a day off to a column of that age."""
    for column, due in strength_ages(rows).items():
        off = [age for age in (due - 1, due + 1) if nominal_age(age, target_age) == due]
        stated = days[rows[column].notna()].dropna()
        if 2 * stated.isin([due, *off]).sum() > len(stated):  # or else it is some other age
            for age in off:
                moved = rows[column].where(days == age)
                rows[strength(age)] = moved.fillna(rows.get(strength(age), np.nan))
                rows[column] = rows[column].mask(days == age)
    return rows
