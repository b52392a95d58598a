"""A table's results as numbers, with one column for each however many headers it has."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.checks import fraction_rows
from cemcast.records.columns import strength, strength_age
from cemcast.records.findings import RowProblems
from cemcast.records.parsing.fields import MIN_FOR_A_PATTERN, Field
from cemcast.records.parsing.numbers import decimal_mark, parse_numbers
from cemcast.records.parsing.values import (
    FieldValues,
    has_unit_set,
    read_values,
    refuse_strength_unit,
    with_clocks,
)
from cemcast.records.quantities import EXTRAS
from cemcast.records.samples.specimens import mean_of
from cemcast.settings import Source


class Results:
    """Reads some fields in the rows that are samples.

    In `columns`, a strength is under the age at which it was tested. `mark` is the decimal mark
    that the cells show, and `left_out` names the rare results that could not be read.
    """

    def __init__(
        self, fields: Sequence[Field], samples: pd.Index, source: Source, has_commas: bool
    ) -> None:
        self._samples, self._source, self._has_commas = samples, source, has_commas
        self.columns: dict[str, pd.Series] = {}
        self.log: list[RowProblems] = []
        self.left_out: list[str] = []
        twins = defaultdict(list)
        for field in (field.within(samples) for field in fields):
            column = strength(field.tested_age) if field.tested_age else field.column
            twins[column].append((field, *parse_numbers(with_clocks(field))))
        self.mark = decimal_mark(numbers for found in twins.values() for *_, numbers in found)
        read: list[FieldValues] = []
        for column, found in twins.items():
            try:
                values = [self._read_field(*parts) for parts in found]
                self.columns[column] = self._as_one(values)
                read += values
            except InputError as error:
                if column not in EXTRAS or found[0][0].is_by_hand:
                    raise
                self.left_out.append(column)
                self.log.append(RowProblems(samples[:1], f"a column is left out. {error}"))
        refuse_strength_unit(read)
        self._set_aside(read)

    def _read_field(self, field: Field, codes: np.ndarray, numbers: pd.DataFrame) -> FieldValues:
        mark = decimal_mark([numbers]) or self.mark or self._source.decimal
        if not mark and self._has_commas and not (numbers["mark"] == ",").any():
            mark = "."
        return read_values(field, codes, numbers, mark, self._source)

    def _as_one(self, twins: Sequence[FieldValues]) -> pd.Series:
        """Merge the columns of one result. They fill each other's gaps, and must nearly agree."""
        if all(results.field.specimen_of for results in twins):
            specimens = pd.concat([results.values for results in twins])
            means, log = mean_of(specimens, twins[0].field.column)
            self.log += log
            return means.reindex(self._samples)
        first, *others = sorted(twins, key=lambda results: results.converted)
        values = first.values.reindex(self._samples)
        for other in others:
            theirs = other.values.reindex(self._samples)
            both = values.notna() & theirs.notna()
            differ = both & ~np.isclose(values, theirs, rtol=0.02 if other.converted else 0.002)
            column = other.field.column
            if other.field.is_read and differ.sum() >= max(MIN_FOR_A_PATTERN, both.sum() / 2):
                raise InputError(
                    f"{other.field.place}, row {differ.idxmax()}: this column and "
                    f'"{first.field.header}" both look like {column}, but they differ. Set one of '
                    'them to "ignore" under [source.columns] in cemcast.toml'
                    + (", or number them if they are specimens." if strength_age(column) else ".")
                )
            problem = f'differs from the column "{first.field.header}", so both are set aside'
            self.log.append(RowProblems(self._samples[differ], problem, column, other.field.cells))
            values = values.fillna(theirs).mask(differ)
        return values

    def _set_aside(self, read: Sequence[FieldValues]) -> None:
        """Blank the analyses that are in fractions, and log them with the other cells' problems."""
        fractions = fraction_rows.fraction_cells(
            {
                results.field.column: results.given
                for results in read
                if not (results.field.is_own or has_unit_set(results.field, self._source))
            }
        )
        for results in read:
            field, problems = results.field, results.problems
            if len(rows := field.cells.index.intersection(fractions.get(field.column, []))):
                are_fractions = self._samples.isin(rows)
                self.columns[field.column] = self.columns[field.column].mask(are_fractions)
                problems = pd.Series(fraction_rows.PROBLEM, rows).combine_first(problems)
            if field.is_read and len(problems):
                self.log.append(RowProblems(problems.index, problems, field.column, field.cells))
