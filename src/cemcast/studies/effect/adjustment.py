"""Chooses the rows that an effect study uses, and the columns that it holds fixed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.checks.screening import screen
from cemcast.records.labels import label, unit
from cemcast.records.moduli import OXIDES_OF
from cemcast.studies.effect import fixed_dose, source
from cemcast.studies.effect.dosing import Dosing
from cemcast.studies.effect.mediators import why_it_follows
from cemcast.studies.effect.source import EffectTable, column_named
from cemcast.studies.tables.headers import short
from cemcast.studies.tables.inputs import Inputs, choose_inputs
from cemcast.studies.tables.mixes import age_column, mix_numbers
from cemcast.studies.tables.table import (
    Names,
    numbers,
    split_names,
    usable_table,
)
from cemcast.studies.tables.units import Units, labelled

MIN_ROWS = 20
MOST_ROWS = 2500  # time grows with the cube of this
SPARE_MIXES = 4
ENOUGH_COMPLETE = 40


@dataclass(frozen=True)
class Question:
    """What an effect study asks, and the data that it answers from.

    `inputs` are the columns held fixed. `rows` are the rows in use, under the table's own row
    labels, and `dosing` holds the same rows as numbers. The other fields are told to the user.
    """

    outcome: str
    dose: str
    inputs: Inputs
    rows: pd.DataFrame
    dosing: Dosing
    notes: list[str]
    warnings: list[str]
    units: Units

    @property
    def values(self) -> pd.DataFrame:
        """The columns held fixed and the dose, as numbers."""
        return self.dosing.others.assign(**{self.dose: self.dosing.dose})

    def name(self, column: str) -> str:
        """Give a column's name as it reads in a sentence."""
        return label(column) if source.is_records(self.rows) else self.units.name(column)

    def unit(self, column: str) -> str:
        return unit(column) if source.is_records(self.rows) else self.units.of(column)

    def axis(self, column: str) -> str:
        return labelled(self.name(column), self.unit(column))


def pose_question(
    given: pd.DataFrame | EffectTable, outcome: str, dose: str, named: Names | None, age: str | None
) -> Question:
    """Choose the columns and rows, or refuse a question that the table can't answer."""
    given = given if isinstance(given, EffectTable) else EffectTable(given)
    table = usable_table(given.rows, MIN_ROWS, max_rows=len(given.rows))
    if source.is_records(table):
        table = screen(table, {})
    outcome = column_named(table, given.headers, outcome, "--outcome")
    dose = column_named(table, given.headers, dose, "--dose")
    if outcome == dose:
        raise InputError(f'--outcome and --dose are both "{dose}". Name two different columns.')
    table = table.assign(**{column: numbers(table, column) for column in (outcome, dose)})
    date, days = source.dates_of(table)
    rows, notes = _measured_rows(table, outcome, dose, days)
    age = age_column(rows, age, rows.columns.drop([outcome, *filter(None, [date])]))
    offered = rows.drop(columns=[*filter(None, [date]), *source.bookkeeping(rows)])
    if named is None:
        inputs, warnings = _by_default(offered, outcome, dose, age)
    else:
        inputs, warnings = _as_named(replace(given, rows=offered), outcome, dose, named, age)
    others, gaps = _without_blanks(inputs.encode(rows), inputs)
    rows = rows.loc[others.index]
    values, lab_age = others.join(rows[dose]), None if source.is_records(rows) else age
    # Two days' samples that happen to be alike are still two samples.
    groups = np.arange(len(rows)) if date and not lab_age else mix_numbers(values, lab_age)
    dosing = Dosing(
        rows[outcome].to_numpy(),
        rows[dose].to_numpy(),
        others,
        groups,
        None if days is None else days[rows.index],
        age if age in others else None,
    )
    if unknown := given.unrecognised:
        notes.insert(0, f"Not recognised, so not adjusted for: {'; '.join(unknown)}.")
    question = Question(
        outcome, dose, inputs, rows, dosing, notes + gaps, warnings, Units.of_table(given.rows)
    )
    _refuse_too_little(question)
    refuse_fixed(question, fixed_dose.linear_r2(dosing.dose, others))
    return question


def _measured_rows(
    table: pd.DataFrame, outcome: str, dose: str, days: np.ndarray | None
) -> tuple[pd.DataFrame, list[str]]:
    """Keep the rows that have the outcome, the dose and any date; of a long history, the latest."""
    rows = table.dropna(subset=[outcome, dose])
    if days is not None:
        rows = rows[np.isfinite(days[rows.index])]
    lacking = "the outcome or the dose" if days is None else "the outcome, the dose or a date"
    notes = [f"Rows without {lacking}: {len(table) - len(rows):,}."] * (len(rows) < len(table))
    if len(rows) < MIN_ROWS:
        raise InputError(
            f'Only {len(rows)} rows have both "{outcome}" and "{dose}"; this study needs '
            f"{MIN_ROWS} or more."
        )
    if days is not None and len(rows) > MOST_ROWS:
        notes.append(f"Only the latest {MOST_ROWS:,} of {len(rows):,} rows are used.")
        rows = rows.iloc[np.sort(np.argsort(days[rows.index], kind="stable")[-MOST_ROWS:])]
    usable_table(rows, max_rows=MOST_ROWS)
    return rows, notes


def _as_named(
    table: EffectTable, outcome: str, dose: str, named: Names, age: str | None
) -> tuple[Inputs, list[str]]:
    """Hold the named columns fixed, with a warning for each that follows from the dose."""
    rows, headers = table.rows, table.headers
    typed = split_names([*rows.columns, *headers], named) if isinstance(named, str) else named
    columns = [column_named(rows, headers, name, "--inputs") for name in typed]
    held = [*columns, *filter(None, [age]), dose]
    inputs = choose_inputs(rows, held, [outcome], age, [dose]).without(dose)
    reasons = {c: inputs.results.get(c) or why_it_follows(c, dose) for c in inputs.columns}
    return inputs, [
        f"{short(column)} is held fixed as asked, which may hide part of the effect ({why})."
        for column, why in reasons.items()
        if why
    ]


def _by_default(
    rows: pd.DataFrame, outcome: str, dose: str, age: str | None
) -> tuple[Inputs, list[str]]:
    """Hold every input fixed, except those that follow from the dose or are computed with it.

    Each column that arithmetic ties to the dose gets a warning.
    """
    inputs = choose_inputs(rows, None, [outcome], age, [dose]).without(dose)
    for column in inputs.columns:
        if column != age and (why := why_it_follows(column, dose)):
            inputs = inputs.without(column, why)
    for modulus, oxides in OXIDES_OF.items():
        if {modulus, *oxides} <= set(inputs.columns):
            inputs = inputs.without(modulus, "held fixed by its oxides")
    warnings: list[str] = []
    while True:
        amounts = [column for column in inputs.columns if column not in inputs.levels]
        values = Inputs([dose, *amounts]).encode(rows)
        if not (tied := fixed_dose.tied_column(values, dose)):
            return inputs, warnings
        inputs = inputs.without(*tied)
        warnings.append(
            f"{short(dose)} is fixed by the other columns, so it can't change alone. "
            f"{short(tied[0])} is left to change with it: it is {tied[1]}."
        )


def _without_blanks(values: pd.DataFrame, inputs: Inputs) -> tuple[pd.DataFrame, list[str]]:
    """Drop the rows with a blank, since a filled-in value can't be held fixed.

    While that would leave too few rows, the emptiest column is filled with its median instead, and
    a new column marks where it was blank.
    """
    levels = values.columns.difference(inputs.columns)  # a blank text is a level of its own
    values, notes = values.fillna(dict.fromkeys(levels, 0)), []
    while len(values.dropna()) < min(max(ENOUGH_COMPLETE, len(values) / 4), len(values) * 0.75):
        column = values.isna().sum().idxmax()
        missing = values[column].isna()
        values[column] = values[column].fillna(values[column].median()).fillna(0)
        values[f"{column} is blank"] = missing.astype(float)
        notes.append(
            f"{short(column)} is blank in {missing.sum():,} rows, and adjusts only the rest."
        )
    if gappy := [short(c) for c in values if values[c].hasnans]:
        dropped = len(values) - len(values.dropna())
        notes.append(
            f"Rows left out for a blank or suspect cell ({', '.join(gappy)}): {dropped:,}."
        )
    values = values.dropna()
    return values.loc[:, values.nunique() > 1], notes


def _refuse_too_little(question: Question) -> None:
    dosing = question.dosing
    for column, values in ((question.dose, dosing.dose), (question.outcome, dosing.outcome)):
        if pd.Series(values).value_counts().iloc[1:].sum() < 3:
            raise InputError(
                f'"{column}" is the same in all or nearly all rows, so no effect can show. '
                "Add rows in which it differs."
            )
    count, columns = dosing.mixes.max() + 1, dosing.others.shape[1] - bool(dosing.age)
    if count < columns + SPARE_MIXES:
        raise InputError(
            f"The complete rows hold {count} different mixes, and holding {columns} columns fixed "
            f"takes {columns + SPARE_MIXES} or more. Add mixes, or name fewer with --inputs."
        )


def refuse_fixed(question: Question, explained: float) -> None:
    """Refuse the question if the other columns explain practically all of the dose's variance."""
    if explained >= fixed_dose.FIXED:
        raise InputError(
            f'"{question.dose}" is fixed by the other columns ({name_predictors(question)}), so '
            "the table can't show what changing it alone does. With --inputs, name the columns "
            "to hold fixed, and leave out one that changes along with the dose."
        )


def name_predictors(question: Question) -> str:
    """Name the columns that best predict the dose, for a message."""
    found = fixed_dose.predictors(question.dosing.dose, question.dosing.others)
    return "above all " + ", ".join(map(short, found)) if found else "or by the date"
