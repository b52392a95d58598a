"""One table's rows in our columns and units, each still under its row number."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cemcast.records.checks.pooled_products import refuse_pooled
from cemcast.records.columns import IDENTITY, category_columns, strength, strength_age
from cemcast.records.findings import RowProblems
from cemcast.records.parsing.date_order import settle
from cemcast.records.parsing.dates import DateColumn, parse_dates, with_times
from cemcast.records.parsing.fields import Field, HeaderMapper, texts
from cemcast.records.parsing.headers import FLEXURAL, LONG_FORM, TIME_OF_DAY
from cemcast.records.parsing.layout import SheetTable, refuse_uncalculated
from cemcast.records.repeats import with_marked_numbers
from cemcast.records.samples.as_above import with_dates_filled, without_dittos
from cemcast.records.samples.cut_files import without_cut_end
from cemcast.records.samples.neighbours import fields_of
from cemcast.records.samples.off_days import at_nominal_ages, by_actual_age, counted, nominal_age
from cemcast.records.samples.other_rows import (
    are_footers,
    are_summaries,
    may_be_sample,
    refuse_second_table,
    undated_samples,
)
from cemcast.records.samples.per_result import days_to_test
from cemcast.records.samples.results import Results
from cemcast.records.samples.specimens import samples_of, with_means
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
        self.is_cut = bool(self.log)
        table = without_dittos(table)
        fields = fields_of(table, mapper)
        if (filled := with_dates_filled(table, fields)) is not table:
            fields = fields_of(filled, mapper)
        self._table, self._mapper, self._settings = filled, mapper, settings
        self.mark: str | None = None
        self._names = [*IDENTITY, TIME_OF_DAY, *category_columns(settings)]
        self.all_fields = [counted(field, settings.target_age) for field in fields]
        self.fields = self._surest([field for field in self.all_fields if field.is_read])
        self.is_long = any(field.column == "result" for field in self.fields)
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
            elif field.column in (*self._names, "replicate") and field.column not in DATES:
                rows[field.column] = texts(field.cells)
        if self.is_long:
            rows["test"] = self._test_of_each_row()
        rows = with_marked_numbers(rows[self._are_samples(rows)])
        if set(DATES) <= set(rows):
            rows["cast_at"] = self._casting_days(rows)
        rows = self._with_results(rows)
        if self.is_long:
            self._log_ageless(rows)
        rows = self._one_per_test(self._by_actual_age(rows))
        refuse_pooled(rows, self.all_fields)
        return rows

    def _parsed(self, field: Field) -> DateColumn:
        zone, pattern = self._settings.schedule.zone, self.source.date_format
        return parse_dates(field.cells, field.place, pattern, zone, self.sheet.is_1904)

    def _surest(self, fields: list[Field]) -> list[Field]:
        """Choose among fields for one column.

        For a date or a name, keep the best-ranked field and any with the same cells. For a result,
        keep all, unless the user has mapped one by hand. The lab's own mean beats its specimens.
        """
        means = {(f.column, f.tested_age) for f in fields if not f.specimen_of}
        fields = [
            f
            for f in fields
            if not f.specimen_of or f.is_by_hand or (f.column, f.tested_age) not in means
        ]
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
        tests = [field for field in self.all_fields if field.is_test]
        named = [pd.Series(f.specimen_of or f.header, f.cells.index) for f in tests]
        rows = pd.concat(named) if named else pd.Series(dtype="str")
        return rows[~rows.index.duplicated()]

    def _are_samples(self, rows: pd.DataFrame) -> pd.Series:
        """Mark the rows that have a date and are no averages. Log any other row with results."""
        if "sampled_at" not in rows:
            cells = self._table.cells.itertuples(index=False)
            return pd.Series(map(may_be_sample, cells), rows.index, dtype=bool)
        dated = rows["sampled_at"].notna() & ~are_summaries(rows)
        dated &= ~are_footers(self._table, self.dates["sampled_at"])
        refuse_second_table(self._table, dated, self._mapper, "product" in rows)
        numbers = rows.get("sample_id")
        self.log.append(undated_samples(self._table, dated, self.dates["sampled_at"], numbers))
        return dated

    def _casting_days(self, rows: pd.DataFrame) -> pd.Series:
        cast = rows["cast_at"].dt.normalize()
        wait = (cast - rows["sampled_at"].dt.normalize()).dt.days
        cells = self.dates["cast_at"].cells
        wrong = texts(cells[rows.index]).notna() & ~wait.between(0, MAX_DAYS_TO_CAST)
        problem = f"no date within {MAX_DAYS_TO_CAST} days after sampling, so left blank"
        self.log.append(RowProblems(rows.index[wrong], problem, "cast_at", cells))
        return cast.mask(wrong)

    def _with_results(self, rows: pd.DataFrame) -> pd.DataFrame:
        # A row of totals has an age too.
        unused = [f for f in self.fields if f.is_test and not f.cells.index.isin(rows.index).any()]
        self.fields = [f for f in self.fields if all(f is not other for other in unused)]
        flexural = [f for f in self.all_fields if f.column.startswith(FLEXURAL)]
        fields, has_commas = [*self.results, *flexural], self.sheet.is_comma_separated
        read = Results(fields, rows.index, self.source, has_commas)
        self.mark = read.mark
        self.log += read.log
        self.fields = [field for field in self.fields if field.column not in read.left_out]
        return rows.assign(**read.columns)

    def _log_ageless(self, rows: pd.DataFrame) -> None:
        """Log the strengths in a table with a row per age whose rows state none."""
        for field in self.fields:
            if field.column == "result" and "test" not in self.columns:
                lost = texts(field.cells[rows.index[rows["test"].isna()]]).dropna()
                problem = "no age that can be read, so left out"
                self.log.append(RowProblems(lost.index, problem, "", field.cells))

    def _by_actual_age(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Set apart the results whose row gives an age that is a day off that of their header."""
        cells = {field.column: field.cells for field in self.fields}
        if "age" in cells:
            days = pd.to_numeric(texts(cells["age"]).str.extract(r"^(\d+)")[0])
        elif "tested_at" in cells and "cast_at" in cells:
            days = days_to_test(cells["cast_at"], cells["tested_at"], self.sheet.is_1904)
        else:
            return rows
        return by_actual_age(rows, days[rows.index], self._settings.target_age)

    def _one_per_test(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Average the rows that are specimens, and bring each strength to the age it counts for."""
        target_age, files = self._settings.target_age, self.sheet.file_of(rows.index)
        samples = rows.index.to_series()
        if self.is_long or "replicate" in rows:
            samples = samples_of(rows, files)
            tests = [f.cells.index for f in self.fields if strength_age(f.column)]
            own = rows.index.isin(np.concatenate(tests or [[]]))
            means, log = with_means(rows[own], samples[own], files[own])
            if len(means) < own.sum():
                rows = pd.concat([rows[~own], means]).sort_index()
            for found in log:
                due = nominal_age(strength_age(found.column) or 0, target_age)
                self.log.append(replace(found, column=strength(due)))
        rows, notes = at_nominal_ages(rows, samples[rows.index], target_age)
        self.log += notes
        return rows.drop(columns="replicate", errors="ignore")
