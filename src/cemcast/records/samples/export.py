"""A lab's export becomes clean records: find the tables, read their rows, merge the samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cemcast.records.checks.wrong_columns import refuse_flexural, refuse_leaks
from cemcast.records.columns import KEY
from cemcast.records.findings import RowProblems, findings, gather
from cemcast.records.parsing.dates import FORMATS
from cemcast.records.parsing.headers import FLEXURAL
from cemcast.records.parsing.layout import text_of
from cemcast.records.parsing.sheet_names import mill_of, products_of, refuse_unclear
from cemcast.records.products import one_spelling
from cemcast.records.quantities import in_order
from cemcast.records.samples.merging import as_samples
from cemcast.records.samples.rows import TableReader
from cemcast.records.samples.selection import sample_tables
from cemcast.records.sources.contents import read_sheets
from cemcast.records.sources.sheets import Sheet
from cemcast.settings import Settings, Source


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


def read_export(
    path: str | Path, source: Source, settings: Settings, undated: bool = False
) -> Export:
    """Read a CSV, Excel or Parquet file. What is ambiguous is refused, never guessed.

    With `undated`, a file may lack dates. Its rows then keep their order, and none are merged.
    """
    path = Path(path)
    return clean(path.name, read_sheets(path, source.encoding), source, settings, undated)


def clean(
    name: str, sheets: Sequence[Sheet], source: Source, settings: Settings, undated: bool = False
) -> Export:
    """The records in some sheets."""
    tables, skipped = sample_tables(name, sheets, source, settings, undated)
    orders = {
        order for t in tables for dates in t.dates.values() for order in dates.demanded_orders()
    }
    unnamed = [table for table in tables if "product" not in table.columns]
    products = products_of([table.sheet for table in unnamed], source, settings)
    refuse_unclear([t.sheet for t in unnamed if settings.target in t.columns], products, source)
    parts = [_rows(t, orders, products.get(t.sheet.name, source.product), settings) for t in tables]
    rows, columns = _stacked(parts, settings)
    if "sampled_at" in rows:
        rows, records, merging = as_samples(rows, columns, settings.target)
        refuse_leaks(records, {f.column: f for t in tables for f in t.fields}, settings)
    else:
        rows["sample_id"] = rows["sample_id"].fillna((rows.index.to_series() + 1).astype("str"))
        records, merging = rows[columns], []

    mapping = {field.header: field.column for table in tables for field in table.fields}
    headers = dict.fromkeys(field.header for table in tables for field in table.all_fields)
    return Export(
        name,
        records,
        mapping,
        ignored=[header for header in headers if header not in mapping],
        findings=gather([skipped, *_log(tables, rows), *merging]),
        source=_settled(source, orders, {table.mark for table in tables}),
    )


def _rows(table: TableReader, orders: set[str], product: str, settings: Settings) -> pd.DataFrame:
    """One table's rows, with the product and mill that its sheet's name gives."""
    rows = table.read(orders)
    blank = pd.Series(None, rows.index, dtype="str")
    if "product" in rows and rows["product"].notna().any():
        unnamed = rows.index[rows["product"].isna()]
        table.log.append(RowProblems(unnamed, f'blank, so taken as "{product}"', "product"))
    rows["product"] = rows.get("product", blank).fillna(product)
    rows["sample_id"] = rows.get("sample_id", blank)
    if "mill" not in rows and (mill := mill_of(table.sheet)):
        rows["mill"] = blank.fillna(mill)
    # A sheet of chemistry tells of the same samples as the sheet of strengths beside it.
    rows["_part"] = rows.get("test", blank).fillna(str(settings.target in table.columns))
    rows["place"] = f"{table.sheet.place}, row " + rows.index.astype("str")
    refuse_flexural(rows, {field.column: field for field in table.results}, settings)
    return rows


def _stacked(parts: Sequence[pd.DataFrame], settings: Settings) -> tuple[pd.DataFrame, list[str]]:
    """All tables' rows in one, and which of its columns belong to the records."""
    rows = pd.concat([part.assign(_table=i, _row=part.index) for i, part in enumerate(parts)])
    rows = rows.reset_index(drop=True)
    rows[settings.target] = rows.get(settings.target, np.nan)
    oldest_first = rows.sort_values("sampled_at", kind="stable") if "sampled_at" in rows else rows
    rows["product"] = one_spelling(oldest_first["product"], settings.products)
    columns = [c for c in rows if c not in ("test", "place") and not c.startswith(("_", FLEXURAL))]
    return rows, in_order(columns)


def _log(tables: Sequence[TableReader], rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The problems in the tables' rows, each with the sample that its row became."""
    names = rows.reindex(columns=KEY).set_axis(rows["_row"])
    for number, table in enumerate(tables):
        samples = names[(rows["_table"] == number).to_numpy()]
        for found in table.log:
            if len(at := found.rows):
                places = [f"{table.sheet.place}, row {row}" for row in at]
                cells = None if found.cells is None else map(text_of, found.cells.loc[at])
                where = samples.reindex(at).assign(place=places)
                yield findings(where, found.problem, found.column, cells)


def _settled(source: Source, orders: set[str], marks: set[str | None]) -> Source:
    """The source with the date order and decimal mark seen here, for later, shorter exports."""
    shown = {}
    if len(orders) == 1 and not source.date_format:
        shown["date_format"] = FORMATS[min(orders)]
    if marks - {None} == {","} and not source.decimal:
        shown["decimal"] = ","
    return source.model_copy(update=shown)
