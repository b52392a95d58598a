"""Reads the real rows of `study augment`, finds their components, and sets test rows aside."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.learning.folds import Fold, group_folds
from cemcast.studies.augment.compositions import systems
from cemcast.studies.tables.inputs import Inputs, choose_inputs
from cemcast.studies.tables.mixes import age_column, mix_numbers
from cemcast.studies.tables.shares import has_fixed_sum, with_fixed_sum
from cemcast.studies.tables.table import (
    Names,
    find_column,
    find_columns,
    marked_as_test,
    numbers,
    place,
    usable_table,
)

MIN_MIXES = 20
MOST_ROWS = 2000
TEST_SHARE = 0.2
FOLDS = 4


@dataclass(frozen=True)
class RealRows:
    """Every row with complete inputs, under its label in the table. `y` is NaN where untested."""

    target: str
    inputs: Inputs
    components: list[str]
    age: str | None
    values: pd.DataFrame
    y: pd.Series
    mixes: pd.Series
    training: pd.Index
    testing: pd.Index

    @property
    def systems(self) -> pd.Series:
        return systems(self.values[self.components])

    @property
    def in_system(self) -> pd.Series:
        """Mark the rows whose set of components some training row has too."""
        return self.systems.isin(set(self.systems[self.training]))

    def folds(self, seed: int) -> list[Fold]:
        """Fold the training rows by mix, and keep all rows of a rare system in one fold."""
        mix, system = self.mixes[self.training], self.systems[self.training]
        is_rare = mix.groupby(system).transform("nunique") <= mix.nunique() * TEST_SHARE / 2
        return group_folds(system.where(is_rare, "mix " + mix.astype(str)), FOLDS, seed)


def real_rows(
    table: pd.DataFrame,
    target: str,
    named: Names | None,
    parts: Names | None,
    age: str | None,
    seed: int,
) -> RealRows:
    """Read the table's columns, and set test rows aside unless it marks its own."""
    table = usable_table(table, MIN_MIXES, MOST_ROWS)
    target = find_column(table.columns, target, "--target")
    asked = find_columns(table.columns, parts, "--components") if parts is not None else []
    inputs = choose_inputs(table, named, [target], age, asked)
    age = age_column(table, age, inputs.columns)
    if target in (*asked, age):
        raise InputError(f'"{target}" is the target, so it is neither a component nor the age.')
    inputs = inputs.including([*asked, age] if age else asked)
    if text := [column for column in (*asked, age) if column in inputs.levels]:
        raise InputError(f'"{text[0]}" holds text, and a component or an age must be a number.')
    values = inputs.encode(table)
    components = _components(values, inputs, asked, age)
    values = _with_zeros(values, components).dropna()
    y = numbers(table, target)[values.index]
    mix = pd.Series(mix_numbers(values, age), values.index)
    tested = y.dropna().index
    marked = tested[marked_as_test(table)[tested]]
    if (count := mix[tested.difference(marked)].nunique()) < MIN_MIXES:
        raise InputError(
            f"The table has {count} different mixes with a result and no blank input; "
            f"this study needs {MIN_MIXES} or more. For a smaller table, use `study fit`."
        )
    testing = (
        marked if len(marked) else _set_aside(values.loc[tested, components], mix[tested], seed)
    )
    training = tested.difference(testing)
    if y[training].nunique() < 2:
        raise InputError(f'"{target}" is the same in every row, so there is nothing to learn.')
    return RealRows(target, inputs, components, age, values, y, mix, training, testing)


def _components(
    values: pd.DataFrame, inputs: Inputs, asked: list[str], age: str | None
) -> list[str]:
    for column in asked:
        if (negative := values[column] < 0).any():
            raise InputError(
                f"{place(column, negative.idxmax())}: a component can't be negative. Correct the "
                "cell, or take the column out of --components."
            )
    numeric = values[[c for c in inputs.columns if c not in inputs.levels and c != age]]
    amounts = numeric.loc[:, numeric.min() >= 0]
    components = asked or with_fixed_sum(amounts) or list(amounts.columns)
    if len(components) < 2:
        raise InputError(
            "A composition needs two or more columns of amounts. Name them with --components."
        )
    return components


def _with_zeros(values: pd.DataFrame, components: list[str]) -> pd.DataFrame:
    """Count a blank component as zero if its row reaches the usual total without it."""
    filled = values[components].fillna(0)
    totals = filled.sum(axis=1)
    usual = totals[values[components].notna().all(axis=1)]
    if has_fixed_sum(filled) or len(usual) < MIN_MIXES:
        least = totals.median() * (0.99 if has_fixed_sum(filled) else 0)
    else:
        least = usual.min()
    return values.fillna(filled[totals >= least])


def _set_aside(amounts: pd.DataFrame, mix: pd.Series, seed: int) -> pd.Index:
    """Pick the test rows: whole systems for up to half of them, and whole mixes for the rest."""
    rng, system = np.random.default_rng(seed), systems(amounts)
    wanted = round(mix.nunique() * TEST_SHARE)
    held = pd.Series(False, mix.index)
    for name in rng.permutation(np.unique(system)):
        trial = held | system.eq(name)
        can_be_learned = (amounts[~trial].nunique() >= amounts.nunique().clip(upper=3)).all()
        if mix[trial].nunique() <= wanted / 2 and can_be_learned:
            held = trial
    more = rng.permutation(mix[~held].unique())[: wanted - mix[held].nunique()]
    return mix.index[held | mix.isin(more)]
