"""One table's rows in our columns and units, each still under its row number."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import IDENTITY, category_columns
from cemcast.records.findings import RowProblems
from cemcast.records.parsing.dates import DateColumn, from_1904, parse_dates, settle, with_times
from cemcast.records.parsing.fields import MIN_FOR_A_PATTERN, Field, HeaderMapper, fields_of, texts
from cemcast.records.parsing.headers import FLEXURAL, LONG_FORM, TIME_OF_DAY
from cemcast.records.parsing.layout import SheetTable, refuse_uncalculated
from cemcast.records.parsing.numbers import decimal_mark, parse_numbers
from cemcast.records.parsing.values import (
    FieldValues,
    read_values,
    refuse_strength_unit,
    with_clocks,
)
from cemcast.records.quantities import EXTRAS
from cemcast.records.samples.cut_files import without_cut_end
from cemcast.records.samples.other_rows import (
    are_footers,
    are_summaries,
    may_be_sample,
    refuse_second_table,
    undated_samples,
)
from cemcast.settings import Settings, Source

DATES = ["sampled_at", "cast_at"]
MAX_DAYS_TO_CAST = 90


class TableReader:
    """Reads one table. Its dates wait for `read`, since another sheet may settle their order."""

    def __init__(
        self, table: SheetTable, mapper: HeaderMapper, source: Source, settings: Settings
    ) -> None:
        self.sheet, self.source = table.sheet, source
        table, self.log = without_cut_end(table, mapper)
        self._table, self._mapper, self._settings = table, mapper, settings
        self.mark: str | None = None
        self._names = [*IDENTITY, TIME_OF_DAY, *category_columns(settings)]
        self.all_fields = fields_of(table, mapper)
        self.fields = self._surest([field for field in self.all_fields if field.is_read])
        self.is_long = any(field.column == "test" for field in self.fields)
        self.dates = {f.column: self._parsed(f) for f in reversed(self.fields) if f.column in DATES}

    @property
    def columns(self) -> set[str]:
        return {field.column for field in self.fields}

    @property
    def results(self) -> list[Field]:
        return [f for f in self.fields if f.column not in (*self._names, *LONG_FORM)]

    def read(self, orders: set[str]) -> pd.DataFrame:
        """The rows that are samples. `orders` are the date orders that the whole file shows."""
        for field in self.fields if self.sheet.name else ():
            refuse_uncalculated(field.cells, field.place)
        rows = pd.DataFrame(
            {name: settle(c, self.source.date_format, orders) for name, c in self.dates.items()},
            self._table.cells.index,
        )
        for field in reversed(self.fields):
            if field.column == TIME_OF_DAY:
                if "sampled_at" in rows:
                    rows["sampled_at"] = with_times(rows["sampled_at"], field.cells)
            elif field.column in self._names and field.column not in DATES:
                rows[field.column] = texts(field.cells)
            elif field.column == "test":
                rows["test"] = self._test_of_each_row()
        rows = rows[self._are_samples(rows)]
        if set(DATES) <= set(rows):
            rows["cast_at"] = self._casting_days(rows)
        return rows.assign(**self._read_results(rows.index))

    def _parsed(self, field: Field) -> DateColumn:
        cells = from_1904(field.cells) if self.sheet.is_1904 else field.cells
        zone = self._settings.schedule.zone
        return parse_dates(cells, field.place, self.source.date_format, zone)

    def _surest(self, fields: list[Field]) -> list[Field]:
        """Choose among fields for one column.

        For a date or a name, keep the best-ranked field and any with the same cells. For a result,
        keep all, unless the user has mapped one by hand.
        """
        best: dict[str, Field] = {}
        for field in sorted(fields, key=lambda f: f.rank):
            best.setdefault(field.column, field)
        chosen = []
        for field in fields:
            first = best[field.column]
            if field.column in self._names:
                if field is first or field.cells.equals(first.cells):
                    chosen.append(field)
            elif field.is_by_hand or not first.is_by_hand or field.is_test:
                chosen.append(field)
        return chosen

    def _test_of_each_row(self) -> pd.Series:
        tests = [pd.Series(f.header, f.cells.index) for f in self.all_fields if f.is_test]
        return pd.concat(tests) if tests else pd.Series(dtype="str")

    def _are_samples(self, rows: pd.DataFrame) -> pd.Series:
        """Mark the rows that have a date and are no averages. Log any other row with results."""
        if "sampled_at" not in rows:
            cells = self._table.cells.itertuples(index=False)
            return pd.Series(map(may_be_sample, cells), rows.index, dtype=bool)
        dated = rows["sampled_at"].notna() & ~are_summaries(rows)
        dated &= ~are_footers(self._table, self.dates["sampled_at"])
        refuse_second_table(self._table, dated, self._mapper, "product" in rows)
        self.log.append(undated_samples(self._table, dated, self.dates["sampled_at"]))
        return dated

    def _casting_days(self, rows: pd.DataFrame) -> pd.Series:
        cast = rows["cast_at"].dt.normalize()
        wait = (cast - rows["sampled_at"].dt.normalize()).dt.days
        cells = self.dates["cast_at"].cells
        wrong = texts(cells[rows.index]).notna() & ~wait.between(0, MAX_DAYS_TO_CAST)
        problem = f"no date within {MAX_DAYS_TO_CAST} days after sampling, so left blank"
        self.log.append(RowProblems(rows.index[wrong], problem, "cast_at", cells))
        return cast.mask(wrong)

    def _read_results(self, samples: pd.Index) -> dict[str, pd.Series]:
        flexural = [f for f in self.all_fields if f.column.startswith(FLEXURAL)]
        fields = [field.within(samples) for field in (*self.results, *flexural)]
        parsed = [parse_numbers(with_clocks(field)) for field in fields]
        self.mark = decimal_mark(numbers for _, numbers in parsed)
        twins = defaultdict(list)
        for field, numbers in zip(fields, parsed, strict=True):
            twins[field.column].append((field, *numbers))
        columns, read = {}, []
        for column, found in twins.items():
            try:
                values = [self._read_field(*parts) for parts in found]
                columns[column] = self._as_one(values, samples)
                read += values
            except InputError as error:
                if column not in EXTRAS or found[0][0].is_by_hand:
                    raise
                self._leave_out(column, samples, error)
        refuse_strength_unit(read)
        for results in read:
            if (field := results.field).is_read and len(problems := results.problems):
                self.log.append(RowProblems(problems.index, problems, field.column, field.cells))
        return columns

    def _read_field(self, field: Field, codes: np.ndarray, numbers: pd.DataFrame) -> FieldValues:
        mark = decimal_mark([numbers]) or self.mark or self.source.decimal
        if not mark and self.sheet.is_comma_separated and not (numbers["mark"] == ",").any():
            mark = "."
        return read_values(field, codes, numbers, mark, self.source)

    def _leave_out(self, column: str, samples: pd.Index, reason: InputError) -> None:
        self.fields = [field for field in self.fields if field.column != column]
        self.log.append(RowProblems(samples[:1], f"a column is left out. {reason}"))

    def _as_one(self, twins: Sequence[FieldValues], samples: pd.Index) -> pd.Series:
        """Merge the columns of one result. They fill each other's gaps, and must nearly agree."""
        first, *others = sorted(twins, key=lambda results: results.converted)
        values = first.values.reindex(samples)
        for other in others:
            theirs = other.values.reindex(samples)
            both = values.notna() & theirs.notna()
            differ = both & ~np.isclose(values, theirs, rtol=0.02 if other.converted else 0.002)
            column = other.field.column
            if other.field.is_read and differ.sum() >= max(MIN_FOR_A_PATTERN, both.sum() / 2):
                raise InputError(
                    f"{other.field.place}, row {differ.idxmax()}: this column and "
                    f'"{first.field.header}" both look like {column}, but they differ. Set one of '
                    'them to "ignore" under [source.columns] in cemcast.toml.'
                )
            problem = f'differs from the column "{first.field.header}", so both are set aside'
            self.log.append(RowProblems(samples[differ], problem, column, other.field.cells))
            values = values.fillna(theirs).mask(differ)
        return values
