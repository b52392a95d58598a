"""Which columns a study learns from, and how they become numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from cemcast.errors import InputError
from cemcast.studies.tables.headers import short
from cemcast.studies.tables.leaks.bookkeeping import MAX_LEVELS
from cemcast.studies.tables.leaks.candidates import Verdicts
from cemcast.studies.tables.leaks.judging import judge_columns
from cemcast.studies.tables.mixes import age_column
from cemcast.studies.tables.table import (
    MAX_INPUTS,
    Names,
    blank,
    find_columns,
    is_text,
    level_keys,
    numbers,
    single_spaced,
)


@dataclass(frozen=True)
class Inputs:
    """The input columns, the levels of those that hold text, and why others were left out.

    `results` gives the reason for each column that seems to be a result, be it an input or not.
    """

    columns: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    results: dict[str, str] = field(default_factory=dict)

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
        added = list(dict.fromkeys([*self.columns, *columns]))
        return replace(self, columns=added, left_out=left_out)

    def without(self, column: str, why: str | None = None) -> Inputs:
        """Take a column out, and with a reason list it as left out."""
        left_out = {**self.left_out, column: why} if why else self.left_out
        return replace(self, columns=[c for c in self.columns if c != column], left_out=left_out)

    def describe(self) -> list[str]:
        """Say which columns are inputs and which were left out, for the user to check."""
        lines = [f"Inputs: {'; '.join(map(short, self.columns))}.", *self.describe_left_out()]
        if self.results.keys() & self.left_out:
            lines.append("To learn from a result, such as an early strength, name the inputs.")
        return lines + [
            f"{short(column)} is an input as asked, but seems to be a result ({why}). The errors "
            "hold only where it is known beforehand."
            for column, why in self.results.items()
            if column in self.columns
        ]

    def describe_left_out(self, name: Callable[[str], str] = short) -> list[str]:
        """Give a line that lists the columns left out, by reason, unless there are none."""
        by_reason: dict[str, list[str]] = {}
        for column, why in self.left_out.items():
            by_reason.setdefault(why, []).append(name(column))
        listed = "; ".join(f"{', '.join(names)} ({why})" for why, names in by_reason.items())
        return [f"Left out: {listed}."] if listed else []


def choose_inputs(
    table: pd.DataFrame,
    named: Names | None,
    outputs: Sequence[str],
    age: str | None = None,
    given: Sequence[str] = (),
) -> Inputs:
    """Take the named columns as inputs, or else every column that describes the experiment.

    By default that is no result, nothing that restates one of `outputs`, and nothing that only
    numbers, names or dates the rows. A column that can't be told is asked about. The `age` that the
    user named and the columns of `given` are never doubted.
    """
    if named is None:
        others = [column for column in table if column not in outputs]
        _refuse_many(others, 3 * MAX_INPUTS)
        verdicts = judge_columns(table, outputs, age, given)
        columns, reasons = verdicts.open(others), verdicts.bookkeeping | verdicts.results
        _refuse_unclear(verdicts, [column for column in columns if column not in given])
        _refuse_many(columns, MAX_INPUTS)
        left_out = {column: reasons[column] for column in others if column in reasons}
    else:
        columns, left_out = find_columns(table.columns, named, "--inputs"), {}
        if both := [column for column in columns if column in outputs]:
            raise InputError(f'--inputs: "{both[0]}" is what the study predicts. Take it out.')
        if empty := [column for column in columns if blank(table[column]).all()]:
            raise InputError(f'--inputs: "{empty[0]}" is empty. Take it out.')
        _refuse_many(columns, MAX_INPUTS)
        ages = filter(None, [age_column(table, age, [])])
        used = table[list(dict.fromkeys([*columns, *ages, *outputs]))]
        verdicts = judge_columns(used, outputs, age, given)
    levels = {c: _levels(table[c]) for c in columns if is_text(table[c])}
    inputs = Inputs(columns, levels, left_out, verdicts.results)
    if not columns:
        causes = " ".join(["No column is left to learn from.", *inputs.describe_left_out()])
        raise InputError(f"{causes} Name the inputs with --inputs.")
    return inputs


def _refuse_many(columns: Sequence[str], most: int) -> None:
    if len(columns) > most:
        raise InputError(
            f"The table has {len(columns)} possible inputs, and a study takes {MAX_INPUTS} at "
            "most. Name those that matter with --inputs."
        )


def _refuse_unclear(verdicts: Verdicts, sure: Sequence[str]) -> None:
    if not verdicts.unclear:
        return
    doubts = [
        f'Is "{c}" known before the test? It can\'t be told: {why}.'
        for c, why in verdicts.unclear.items()
    ]
    start = f'start from --inputs "{",".join(sure)}"' if sure else "use --inputs"
    raise InputError(
        "\n".join([*doubts, f"To answer, {start}, and add each of these only if it is."])
    )


def _levels(cells: pd.Series) -> list[str]:
    filled = cells[~blank(cells)]
    levels = sorted(single_spaced(filled).groupby(level_keys(filled)).first())
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f'--inputs: "{cells.name}" holds {len(levels)} different texts, and a text input may '
            f"have {MAX_LEVELS} at most. Leave it out, or describe it with numbers."
        )
    return levels
