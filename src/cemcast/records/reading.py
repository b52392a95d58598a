"""A lab's export becomes clean records: find the tables, read their rows, merge the samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import CATEGORIES, IDENTITY, KEY, ORDER, strength_age
from cemcast.records.dates import FORMATS
from cemcast.records.fields import Field, Mapper
from cemcast.records.findings import findings, gather
from cemcast.records.headers import LONG_FORM
from cemcast.records.layout import find_table, first_rows, text_of
from cemcast.records.mixups import refuse_flexural, refuse_leaks
from cemcast.records.products import one_spelling
from cemcast.records.quantities import RESULTS
from cemcast.records.rows import Note, Rows
from cemcast.records.samples import drop_repeats, merge_rows, numbered
from cemcast.records.sheet_names import mill_of, products_of
from cemcast.records.sheets import Sheet, read_sheets
from cemcast.settings import IGNORE, Settings, Source


@dataclass(frozen=True)
class Export:
    """What one file or query held, and the cleaning log.

    `source` is the given one, plus the date order and decimal mark that this export showed.
    """

    name: str
    records: pd.DataFrame
    mapping: dict[str, str]
    ignored: list[str]
    findings: pd.DataFrame
    source: Source


def read_export(path: str | Path, source: Source, settings: Settings) -> Export:
    """Read a CSV, Excel or Parquet file. What is ambiguous is refused, never guessed."""
    path = Path(path)
    return clean(path.name, read_sheets(path, source.encoding), source, settings)


def clean(name: str, sheets: Sequence[Sheet], source: Source, settings: Settings) -> Export:
    """The records in some sheets."""
    tables, log = _tables(name, sheets, source, settings)
    orders = {order for t in tables for dates in t.dates.values() for order in dates.only()}
    unnamed = [table.sheet for table in tables if "product" not in table.columns]
    products = dict(
        zip([s.name for s in unnamed], products_of(unnamed, source, settings), strict=True)
    )
    parts = [_rows(t, orders, products.get(t.sheet.name, source.product), settings) for t in tables]
    fields = {f.column: f for t in tables for f in t.fields if f.column not in LONG_FORM}
    columns = sorted({*KEY, settings.target, *fields, *_mills(parts)}, key=_position)
    values = [column for column in columns if column not in KEY]

    rows = pd.concat(parts, keys=range(len(parts)), names=["table", "row"]).reset_index()
    rows = rows.reindex(columns=[*columns, "table", "row", "part", "place"])
    by_date = rows["product"].loc[rows["sampled_at"].sort_values(kind="stable").index]
    rows["product"] = one_spelling(by_date, settings.products)
    unique, repeats = drop_repeats(rows, [*values, "part"], settings.target)
    unique = unique.assign(
        sample_id=numbered(unique), sampled_at=unique["sampled_at"].dt.normalize()
    )
    records, conflicts = merge_rows(unique, values)
    records = records[columns].sort_values(ORDER, ignore_index=True)
    _refuse_long_without_target(name, tables, records, settings)
    refuse_leaks(records, fields, settings)

    for number, table in enumerate(tables):
        samples = unique.loc[unique["table"] == number, [*KEY, "row"]].set_index("row")
        log += [_logged(note, samples, table.sheet) for note in table.notes if len(note.problems)]
    mapping = {field.header: field.column for table in tables for field in table.fields}
    headers = dict.fromkeys(field.header for table in tables for field in table.all_fields)
    ignored = [header for header in headers if header not in mapping]
    settled = _settled(source, orders, {table.mark for table in tables})
    return Export(name, records, mapping, ignored, gather([*log, repeats, *conflicts]), settled)


def _tables(
    name: str, sheets: Sequence[Sheet], source: Source, settings: Settings
) -> tuple[list[Rows], list[pd.DataFrame]]:
    """The sheets that hold samples, and a line in the log for each other one that has results."""
    mapper = Mapper(source, settings)
    sheets = [sheet for sheet in sheets if source.sheets.get(sheet.name) != IGNORE]
    found = [Rows(t, mapper, source, settings) for s in sheets if (t := find_table(s, mapper))]
    dated = [table for table in found if "sampled_at" in table.columns]
    if not dated:
        raise _lacking(name, "the sampling date", "sampled_at", found, sheets)
    if not any(table.is_long or settings.target in table.columns for table in dated):
        what = f"the {settings.target_age}-day compressive strength"
        raise _lacking(name, what, settings.target, dated, sheets)
    undated = [t.sheet.place for t in found if t not in dated and len(t.results) > 1]
    skipped = findings(pd.DataFrame({"place": undated}), "no date column, so the sheet is left out")
    return [table for table in dated if table.results or table.is_long], [skipped]


def _lacking(
    name: str, what: str, column: str, tables: Sequence[Rows], sheets: Sequence[Sheet]
) -> InputError:
    if table := max(tables, key=lambda table: len(table.fields), default=None):
        place, headers = table.sheet.place, [field.header for field in table.all_fields]
    else:
        rows = [row for sheet in sheets for row in first_rows(sheet).values()]
        place, headers = name, [text for row in rows[:1] for text in row if text]
    if not headers:
        return InputError(f"{name}: the file is empty. Export the records again.")
    listed = ", ".join(f'"{header[:40]}"' for header in headers[:40])
    return InputError(
        f"{place}: no column is recognised as {what}. The headers are {listed}. Add the column, "
        f'or name it under [source.columns] in cemcast.toml, as in "its header" = "{column}".'
    )


def _refuse_long_without_target(
    name: str, tables: Sequence[Rows], records: pd.DataFrame, settings: Settings
) -> None:
    """With a row per result, only samples old enough to have the result can show it missing."""
    if len(records) and not any(settings.target in table.columns for table in tables):
        if np.ptp(records["sampled_at"].to_numpy()) > np.timedelta64(2 * settings.target_age, "D"):
            what = f"the {settings.target_age}-day compressive strength"
            raise _lacking(name, what, settings.target, tables, [])


def _rows(table: Rows, orders: set[str], product: str, settings: Settings) -> pd.DataFrame:
    """One table's rows, with what the sheet says of them all."""
    rows = table.read(orders)
    blank = pd.Series(None, rows.index, dtype="str")
    if "product" in rows and rows["product"].notna().any():
        unnamed = rows.index[rows["product"].isna()]
        table.notes.append(Note(pd.Series(f'blank, so taken as "{product}"', unnamed), "product"))
    rows["product"] = rows.get("product", blank).fillna(product)
    rows["sample_id"] = rows.get("sample_id", blank)
    if "mill" not in rows and (mill := mill_of(table.sheet)):
        rows["mill"] = blank.fillna(mill)
    # A sheet of chemistry tells of the same samples as the sheet of strengths beside it.
    rows["part"] = rows.get("test", blank).fillna(str(settings.target in table.columns))
    rows["place"] = f"{table.sheet.place}, row " + rows.index.astype("str")
    fields: dict[str, Field] = {field.column: field for field in table.results}
    refuse_flexural(rows, fields, settings)
    return rows


def _mills(parts: Sequence[pd.DataFrame]) -> list[str]:
    return ["mill"] if any("mill" in part for part in parts) else []


def _position(column: str) -> tuple[int, int, str]:
    """Our order of columns, so that the lab's order makes no difference."""
    fixed = [*IDENTITY, *CATEGORIES, *RESULTS]
    if column in fixed:
        return 0, fixed.index(column), ""
    return (2, age, "") if (age := strength_age(column)) else (1, 0, column)


def _logged(note: Note, samples: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    rows = note.problems.index
    where = samples.reindex(rows).assign(place=[f"{sheet.place}, row {row}" for row in rows])
    cells = None if note.cells is None else map(text_of, note.cells.loc[rows])
    return findings(where, note.problems, note.column, cells)


def _settled(source: Source, orders: set[str], marks: set[str | None]) -> Source:
    """Write down what a short daily export may be unable to show."""
    shown = {}
    if len(orders) == 1 and not source.date_format:
        shown["date_format"] = FORMATS[min(orders)]
    if marks - {None} == {","} and not source.decimal:
        shown["decimal"] = ","
    return source.model_copy(update=shown)
