"""Reads the table of `study effect`, which may be a plant's export, and finds its dates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.learning.folds import day_numbers
from cemcast.records.columns import KNOWN_AT
from cemcast.records.moduli import OXIDES_OF
from cemcast.records.parsing.date_order import settle
from cemcast.records.parsing.dates import parse_dates
from cemcast.records.parsing.tables import named_sheet, read_table
from cemcast.records.sources.contents import read_sheets
from cemcast.settings import IGNORE, Input, Settings
from cemcast.studies.effect.mediators import family_of
from cemcast.studies.tables.headers import mentions, normalise
from cemcast.studies.tables.leaks.claims import plant_column
from cemcast.studies.tables.table import blank, count_named, find_column, split_names
from cemcast.workspace.exports import Files, read_files, source_for

MIN_PLANT_TESTS = 3  # of chemistry or fineness; a dated table of mixes is no plant's export


@dataclass(frozen=True)
class EffectTable:
    """The rows of an effect study, with what the plant reader made of an export's headers.

    `headers` gives our column for each header that it recognised, and `unrecognised` lists the
    headers whose columns it left out. Both are empty for a table that is no plant's export.
    """

    rows: pd.DataFrame
    headers: Mapping[str, str] = field(default_factory=dict)
    unrecognised: Sequence[str] = ()

    @property
    def attrs(self) -> Mapping:
        """What `read_table` noted of the sheet."""
        return self.rows.attrs


def read_effect_table(
    path: Path,
    names: Sequence[str | None] = (),
    settings: Settings | None = None,
    sheet: str | None = None,
) -> EffectTable:
    """Read a plant's export as cleaned records, and any other table as it stands.

    `names` are the texts of the options that name columns. Two kinds of column in an export are
    read only if named there: one that the plant reader doesn't recognise, since it may be computed
    from the outcome, and a plant's own input measured after day 0, since the dose may have changed
    it.
    """
    settings = settings or Settings()
    as_it_stands = partial(read_table, path, sheet, partial(count_named, names))
    if sheet:
        sheets = read_sheets(path)
        others = {each.name for each in sheets} - {named_sheet(sheets, sheet, path).name}
        settings = _with_source(path, settings, sheets=dict.fromkeys(others, IGNORE))
    try:
        export = read_files(path, settings)
    except InputError:
        table = as_it_stands()
        recognised = set(map(plant_column, table))
        if _has_plant_tests(table) and {"sampled_at", settings.target} <= recognised:
            raise
        return EffectTable(table)
    if not _has_plant_tests(export.records):
        return EffectTable(as_it_stands())
    headers = [*export.mapping, *export.ignored]
    typed = [name for text in names if text for name in split_names(headers, text)]
    records = export.records
    if asked := {h for name in typed if (h := _unrecognised(export, name))}:
        own = {header: f"own{number}" for number, header in enumerate(sorted(asked))}
        inputs = settings.inputs | {name: Input(day=0) for name in own.values()}
        widened = _with_source(path, settings, columns=own).model_copy(update={"inputs": inputs})
        records = read_files(path, widened).records
        records = records.rename(columns={name: header for header, name in own.items()})
    later = [name for name, day in settings.delays.items() if day and name not in typed]
    records = records.drop(columns=later, errors="ignore")
    return EffectTable(records, export.mapping, [h for h in export.ignored if h not in asked])


def _with_source(path: Path, settings: Settings, **added: Mapping[str, str]) -> Settings:
    """Add entries to the tables, such as `columns`, of the source that reads this file."""
    source = source_for(path.absolute(), settings)
    changed = source.model_copy(update={k: getattr(source, k) | v for k, v in added.items()})
    sources = [changed if other.name == source.name else other for other in settings.source]
    return settings.model_copy(update={"source": sources or [changed]})


def _has_plant_tests(table: pd.DataFrame) -> bool:
    tests = [column for column in table if family_of(column) not in (None, "constituent")]
    return len(tests) >= MIN_PLANT_TESTS


def _unrecognised(export: Files, name: str) -> str | None:
    """Give the header that a name stands for, if the plant reader left that column out."""
    ours = [*export.records, *OXIDES_OF]
    if plant_column(name) in ours:
        return None
    try:
        header = find_column([*export.mapping, *export.ignored], name, "")
    except InputError:  # `column_named` knows more names, and which option to blame
        return None
    return header if header in export.ignored else None


def is_records(table: pd.DataFrame) -> bool:
    """Tell whether a table holds a plant's cleaned records."""
    return {"sampled_at", "sample_id", "product"} <= set(table.columns)


def bookkeeping(table: pd.DataFrame) -> list[str]:
    """List the columns of a plant's records that only number a sample or date a result."""
    return [c for c in table if is_records(table) and (c == "sample_id" or c.endswith(KNOWN_AT))]


def column_named(table: pd.DataFrame, exported: Mapping[str, str], name: str, option: str) -> str:
    """Find a column by its header, by its header in the export, or by any synonym of it."""
    if name in table:
        return name
    meant = plant_column(name)
    ours = [column for column in table if meant and plant_column(column) == meant]
    if len(ours) == 1:
        return ours[0]
    headers = {**exported, **{column: column for column in table}}
    for typed, column in headers.items():
        if normalise(typed) == normalise(name) and column in table:
            return column
    found = {c for h, c in headers.items() if name and normalise(h).startswith(normalise(name))}
    if len(found) == 1 and found <= set(table.columns):
        return found.pop()
    return headers[find_column([h for h in headers if headers[h] in table], name, option)]


def dates_of(table: pd.DataFrame) -> tuple[str | None, np.ndarray | None]:
    """Find the first column of dates, and give its day numbers, with infinity for a blank."""
    for column in table:
        cells = table[column]
        if cells.dtype.kind != "M" and _headed_as_date(column) and not blank(cells).all():
            cells = _parsed_dates(cells)
        if cells.dtype.kind == "M" and 2 * cells.count() > len(cells):
            return column, day_numbers(cells.dt.tz_localize(None).to_numpy())
    return None, None


def _headed_as_date(column: str) -> bool:
    named = mentions(column, "date") or mentions(column, "timestamp")
    return named or plant_column(column) in ("sampled_at", "cast_at")


def _parsed_dates(cells: pd.Series) -> pd.Series:
    try:
        return settle(parse_dates(cells, f'Column "{cells.name}"'), None, set())
    except InputError as error:
        cause = str(error).split(". ")[0]
        raise InputError(f"{cause}. Write the dates as YYYY-MM-DD.") from None
