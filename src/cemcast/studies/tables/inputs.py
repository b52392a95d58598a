"""Which columns a study learns from, and how they become numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.studies.tables.headers import means, mentions, normalise, short
from cemcast.studies.tables.table import (
    MAX_INPUTS,
    Names,
    blank,
    find_columns,
    level_keys,
    numbers,
    single_spaced,
    split_column,
    to_floats,
)

MAX_LEVELS = 12

_AT_AN_AGE = re.compile(r"\d+ ?(d|days?|h|hours?)\b")
_MEASURED = "a measured result, it seems"


@dataclass(frozen=True)
class Inputs:
    """The input columns, the levels of those that hold text, and why others were left out."""

    columns: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    def encode(self, table: pd.DataFrame) -> pd.DataFrame:
        """Turn the inputs into floats, with NaN for a blank cell.

        A text input becomes one column of 0 and 1 for each of its levels, headed `name = level`.
        """
        encoded = {}
        for column in self.columns:
            if column not in self.levels:
                encoded[column] = numbers(table, column)
                continue
            given = level_keys(table[column])
            for level in self.levels[column]:
                chosen = given.eq(level.casefold()).astype(float)
                encoded[f"{column} = {level}"] = chosen.mask(blank(table[column]))
        return pd.DataFrame(encoded, index=table.index)

    def including(self, columns: Sequence[str]) -> Inputs:
        """Add columns of numbers, even if they had been left out."""
        left_out = {column: why for column, why in self.left_out.items() if column not in columns}
        return Inputs(list(dict.fromkeys([*self.columns, *columns])), self.levels, left_out)

    def describe(self) -> list[str]:
        """Say which columns are inputs and which were left out, for the user to check."""
        lines = [f"Inputs: {'; '.join(map(short, self.columns))}."]
        if self.left_out:
            reasons = (f"{short(column)} ({why})" for column, why in self.left_out.items())
            lines.append(f"Left out: {'; '.join(reasons)}.")
        if _MEASURED in self.left_out.values():
            lines.append("To learn from a measured result, name the inputs yourself.")
        return lines


def choose_inputs(table: pd.DataFrame, named: Names | None, outputs: Sequence[str]) -> Inputs:
    """Take the named columns as inputs, or else every column that describes the experiment.

    By default an input is never one of `outputs`, a copy of one in other units, another measured
    result, a row number, a label, a date or a train/test marker.
    """
    left_out: dict[str, str] = {}
    if named is not None:
        columns = find_columns(table.columns, named, "--inputs")
        if both := [column for column in columns if column in outputs]:
            raise InputError(f'--inputs: "{both[0]}" is what the study predicts. Take it out.')
        if empty := [column for column in columns if blank(table[column]).all()]:
            raise InputError(f'--inputs: "{empty[0]}" is empty. Take it out.')
    else:
        others, marker = [c for c in table.columns if c not in outputs], split_column(table)
        reasons = {
            c: "marks training and test rows" if c == marker else _why_not(table, c, outputs)
            for c in others
        }
        left_out = {column: why for column, why in reasons.items() if why}
        columns = [column for column in others if column not in left_out]
    if not columns:
        raise InputError("No column is left to learn from. Name the inputs with --inputs.")
    if len(columns) > MAX_INPUTS:
        raise InputError(
            f"The table has {len(columns)} inputs, and a study takes {MAX_INPUTS} at most. "
            "Name those that matter with --inputs."
        )
    levels = {c: _levels(table[c]) for c in columns if _is_text(table[c])}
    return Inputs(columns, levels, left_out)


def _is_text(cells: pd.Series) -> bool:
    """Tell whether most filled cells are text. If not, `numbers` refuses any text as a typo."""
    return bool(to_floats(cells).count() < (~blank(cells)).sum() / 2)


def _levels(cells: pd.Series) -> list[str]:
    filled = cells[~blank(cells)]
    levels = sorted(single_spaced(filled).groupby(level_keys(filled)).first())
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f'--inputs: "{cells.name}" holds {len(levels)} different texts, and a text input may '
            f"have {MAX_LEVELS} at most. Leave it out, or describe it with numbers."
        )
    return levels


def _why_not(table: pd.DataFrame, column: str, outputs: Sequence[str]) -> str | None:
    """Give the reason why a column is no input by default, or None if it is one."""
    cells = table[column][~blank(table[column])]
    if cells.empty:
        return "empty"
    if level_keys(cells).nunique() == 1:
        return "the same in every row"
    if cells.dtype.kind == "M" or mentions(column, "date"):
        return "a date"
    if means(column, "remark"):
        return "a remark"
    if _is_text(cells):
        many = level_keys(cells).nunique() > min(MAX_LEVELS, len(cells) / 2)
        return "a label" if many else None
    values = to_floats(cells)
    if _is_label(column, values):
        return "a row number or label"
    copied = [output for output in outputs if _is_copy(values, to_floats(table[output]))]
    if copied:
        return f"{short(copied[0])} in other units"
    return _MEASURED if _is_result(column, outputs) else None


def _is_result(column: str, outputs: Sequence[str]) -> bool:
    """Tell whether a header names a measured result, or a target at another age.

    Such a column is no input: a new mix has no results yet, and a later one gives the target away.
    """
    name = normalise(column)
    if _AT_AN_AGE.search(name) and _AT_AN_AGE.sub("", name) in (
        _AT_AN_AGE.sub("", normalise(output)) for output in outputs
    ):
        return True
    return mentions(column, "result") and not mentions(column, "ingredient")


def _is_label(column: str, values: pd.Series) -> bool:
    """Tell whether a column holds whole numbers that only count or name the rows."""
    whole = (values.dropna() % 1 == 0).all()
    steps = np.diff(values)  # not all 1, where rows were set aside
    counts_rows = len(steps) > 8 and (steps > 0).all() and np.median(steps) == 1
    return bool(whole and (counts_rows or means(column, "label")))


def _is_copy(values: pd.Series, output: pd.Series) -> bool:
    """Tell whether a column is a target in other units, to judge by their correlation."""
    pairs = pd.concat([values, output], axis=1).dropna()
    if len(pairs) < 5 or pairs.nunique().min() < 5:
        return False
    return bool(abs(pairs.corr().iloc[0, 1]) > 0.9999)
