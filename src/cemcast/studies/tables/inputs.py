"""Which columns a study learns from, and how they become numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.studies.tables.mixture import short
from cemcast.studies.tables.table import (
    MAX_INPUTS,
    Names,
    blank,
    find_columns,
    numbers,
    parsed,
    split_column,
    words,
)

MAX_LEVELS = 12

_LABEL = re.compile(
    r"(unnamed|column)?( ?\d+)?"
    r"|((mix|mixture|sample|specimen|batch|run|test|trial|row|serial|exp|experiment) ?)?"
    r"(id|no|nr|num|number|name|code|label|index)?"
    r"|s[lr]? no|.* id|fold|split|set|subset|is (test|train)|train|rep|replicate"
)
_REMARK = re.compile(r"(notes?|comments?|remarks?|source|ref|references?)")
_RESULT = re.compile(r"\b(strength|heat|peak rate|porosity|slump|shrinkage|mpa)\b")
_OF_AN_INGREDIENT = re.compile(r"\b(cement|aggregate|fib(re|er)|class|grade|treat\w*|reduc\w*)\b")
_AT_AN_AGE = re.compile(r"\d+ ?(d|days?|h|hours?)\b")
_MEASURED = "a measured result, it seems"


@dataclass(frozen=True)
class Inputs:
    """The input columns, the levels of those that hold text, and why others were left out."""

    columns: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    def encode(self, table: pd.DataFrame) -> pd.DataFrame:
        """Floats with NaN for blanks; a text input becomes a 0/1 column `name = level` a level."""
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

    def describe(self) -> list[str]:
        """What was used and what was not, for the user to check."""
        lines = [f"Inputs: {'; '.join(map(short, self.columns))}."]
        if self.left_out:
            reasons = (f"{short(column)} ({why})" for column, why in self.left_out.items())
            lines.append(f"Left out: {'; '.join(reasons)}.")
        if _MEASURED in self.left_out.values():
            lines.append("To learn from a measured result, name the inputs yourself.")
        return lines


def level_keys(cells: pd.Series) -> pd.Series:
    """Text cells, equal wherever they differ only in case or spacing."""
    return _tidy(cells).str.casefold()


def _tidy(cells: pd.Series) -> pd.Series:
    return cells.astype(str).str.replace(r"\s+", " ", regex=True).str.strip()


def choose_inputs(
    table: pd.DataFrame, named: Names | None, outputs: Sequence[str], option: str = "--inputs"
) -> Inputs:
    """The named columns, or else every column that describes the experiment.

    The default is never one of `outputs`, a copy of one in other units, another measured result, a
    row number, a label, a date or a train/test marker.
    """
    left_out: dict[str, str] = {}
    if named is not None:
        columns = find_columns(table.columns, named, option)
        if both := [column for column in columns if column in outputs]:
            raise InputError(f'{option}: "{both[0]}" is what the study predicts. Take it out.')
        if empty := [column for column in columns if blank(table[column]).all()]:
            raise InputError(f'{option}: "{empty[0]}" is empty. Take it out.')
    else:
        others, marker = [c for c in table.columns if c not in outputs], split_column(table)
        reasons = {
            c: "marks training and test rows" if c == marker else _why_not(table, c, outputs)
            for c in others
        }
        left_out = {column: why for column, why in reasons.items() if why}
        columns = [column for column in others if column not in left_out]
    if not columns:
        raise InputError(f"No column is left to learn from. Name the inputs with {option}.")
    if len(columns) > MAX_INPUTS:
        raise InputError(
            f"The table has {len(columns)} inputs, and a study takes {MAX_INPUTS} at most. "
            f"Name those that matter with {option}."
        )
    levels = {c: _levels(table[c], option) for c in columns if _is_text(table[c])}
    return Inputs(columns, levels, left_out)


def _is_text(cells: pd.Series) -> bool:
    """A column that is mostly numbers is numbers with a typo, which `numbers` points out."""
    return bool(parsed(cells).count() < (~blank(cells)).sum() / 2)


def _levels(cells: pd.Series, option: str) -> list[str]:
    filled = cells[~blank(cells)]
    levels = sorted(_tidy(filled).groupby(level_keys(filled)).first())
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f'{option}: "{cells.name}" holds {len(levels)} different texts, and a text input may '
            f"have {MAX_LEVELS} at most. Leave it out, or describe it with numbers."
        )
    return levels


def _why_not(table: pd.DataFrame, column: str, outputs: Sequence[str]) -> str | None:
    cells = table[column][~blank(table[column])]
    if cells.empty:
        return "empty"
    if level_keys(cells).nunique() == 1:
        return "the same in every row"
    if cells.dtype.kind == "M" or re.search(r"\bdate\b", words(column)):
        return "a date"
    if _REMARK.fullmatch(words(column)):
        return "a remark"
    if _is_text(cells):
        many = level_keys(cells).nunique() > min(MAX_LEVELS, len(cells) / 2)
        return "a label" if many else None
    values = parsed(cells)
    if _is_label(column, values):
        return "a row number or label"
    copied = [output for output in outputs if _is_copy(values, parsed(table[output]))]
    if copied:
        return f"{short(copied[0])} in other units"
    return _MEASURED if _is_result(column, outputs) else None


def _is_result(column: str, outputs: Sequence[str]) -> bool:
    """A new mix has no results yet, and a later one would give the target away."""
    name = words(column)
    if _AT_AN_AGE.search(name) and _AT_AN_AGE.sub("", name) in (
        _AT_AN_AGE.sub("", words(output)) for output in outputs
    ):
        return True
    return bool(_RESULT.search(name) and not _OF_AN_INGREDIENT.search(name))


def _is_label(column: str, values: pd.Series) -> bool:
    whole = (values.dropna() % 1 == 0).all()
    steps = np.diff(values)  # not all 1, where rows were set aside
    counts_rows = len(steps) > 8 and (steps > 0).all() and np.median(steps) == 1
    return bool(whole and (counts_rows or _LABEL.fullmatch(words(column))))


def _is_copy(values: pd.Series, output: pd.Series) -> bool:
    pairs = pd.concat([values, output], axis=1).dropna()
    if len(pairs) < 5 or pairs.nunique().min() < 5:
        return False
    return bool(abs(pairs.corr().iloc[0, 1]) > 0.9999)
