"""Reads a table with no dates, such as a lab experiment, and keeps its own headers."""

from pathlib import Path

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_rowcol_to_cell

from cemcast.errors import InputError
from cemcast.records.parsing.headers import unit_in
from cemcast.records.parsing.layout import (
    SheetTable,
    first_rows,
    is_number,
    refuse_uncalculated,
    table_below,
    text_of,
)
from cemcast.records.parsing.numbers import decimal_mark, is_blank, parse_numbers, values_with
from cemcast.records.parsing.vocabulary import meaning
from cemcast.records.sources.contents import read_sheets
from cemcast.records.sources.sheets import Sheet


def read_table(path: str | Path) -> pd.DataFrame:
    """Read the file's largest table. A column that is mostly numbers is floats, and any other text.

    Title rows, a units row, blank rows and rows of averages are left out. A word in a column of
    numbers is refused, and so is a number like 1,234 if nothing shows the decimal mark.
    The table remembers the cell, such as "B4", at which each column starts, in
    `attrs["first_cells"]`. That decides nothing: it only words the addresses in an Excel formula.
    """
    path = Path(path)
    sheets = [sheet for sheet in read_sheets(path) if not sheet.is_hidden]
    tables = [table for sheet in sheets if (table := _table_in(sheet))]
    table = max(tables, key=lambda t: len(t.cells) * len(t.headers), default=None)
    cells = _data_rows(table) if table else pd.DataFrame()
    if table is None or cells.empty:
        raise InputError(
            f"{path.name}: it has no row of headers with rows of numbers below. Add them, or "
            "check that this is the right file."
        )
    parsed = {position: parse_numbers(cells[position]) for position in table.headers}
    mark = decimal_mark(numbers for _, numbers in parsed.values())
    columns = {
        header: _column(table, position, cells[position], *parsed[position], mark)
        for position, header in table.headers.items()
    }
    top = int(cells.index[0]) - (not table.sheet.names)
    frame = pd.DataFrame(columns).reset_index(drop=True)
    frame.attrs["first_cells"] = {h: xl_rowcol_to_cell(top, at) for at, h in table.headers.items()}
    return frame


def _table_in(sheet: Sheet) -> SheetTable | None:
    """Find a sheet's table, or None if it has no row of headers above rows of numbers.

    Rows that are less than half as full as the fullest are titles or remarks. Of the others, the
    last one before the numbers holds the headers, unless it holds units.
    """
    if sheet.names:
        return table_below(sheet, 0, sheet.names)
    rows = first_rows(sheet)
    filled = {number: sum(map(bool, row)) for number, row in rows.items()}
    wide = [number for number in rows if 2 * filled[number] > max(filled.values())]
    first = next((number for number in wide[1:] if any(map(is_number, rows[number]))), None)
    if first is None:
        return None
    above = [number for number in wide if number < first]
    if len(above) > 1 and _is_units(rows[above[-1]]):
        above.pop()
    headers = rows[above[-1]]
    if sum(map(is_number, headers)) == filled[above[-1]]:
        return None
    if upper := rows.get(above[-1] - 1):  # a header in two rows leaves gaps in the lower one
        headers = _completed(headers, upper)
    return table_below(sheet, first - 1 if len(above) < wide.index(first) else above[-1], headers)


def _completed(lower: list[str], upper: list[str]) -> list[str]:
    """Fill the gaps in a row of headers from the row above it, unless that is a title."""
    if sum(map(bool, upper)) < 2:
        return lower
    return [own or above for own, above in zip(lower, upper, strict=True)]


def _is_units(row: list[str]) -> bool:
    filled = [text for text in row if text]
    units = [unit_in(t) or is_blank(t) or t[0] in "([°" or "/" in t or len(t) < 5 for t in filled]
    return 2 * sum(map(bool, units)) > len(filled) and any(
        unit_in(t) or t[0] in "([" for t in filled
    )


def _data_rows(table: SheetTable) -> pd.DataFrame:
    """Leave out blank rows, repeated headers, remarks, and the averages at the table's foot."""
    cells = table.cells[list(table.headers)]
    empty = cells.isna() | cells.eq("")
    label = cells.mask(empty).astype(object).bfill(axis=1).iloc[:, 0].map(text_of)
    summary = label.map({text: meaning(text, "cells") == "summary" for text in label.unique()})
    repeated = label.eq(next(iter(table.headers.values())))
    remark = (~empty).sum(axis=1).eq(1) & ~label.map(is_number) & (len(table.headers) > 1)
    kept = ~(label.eq("") | repeated | remark)
    at_foot = (summary | ~kept)[::-1].cummin()[::-1].astype(bool)
    return cells[kept & ~at_foot]


def _column(
    table: SheetTable,
    position: int,
    cells: pd.Series,
    codes: np.ndarray,
    numbers: pd.DataFrame,
    file_mark: str | None,
) -> pd.Series:
    """Read a column as floats, or as text if over a fifth of its filled cells are no numbers."""
    refuse_uncalculated(cells, table.place(position))
    unreadable = numbers["unreadable"].to_numpy()[codes]
    if unreadable.sum() > numbers["value"].notna().to_numpy()[codes].sum() / 4:
        return cells.map(text_of).astype("str").replace("", None)
    mark = decimal_mark([numbers]) or file_mark or ("." if table.sheet.is_comma_separated else "")
    doubtful = numbers["grouped"].notna().to_numpy()[codes] & (not mark)
    for wrong, cause in (
        (unreadable & ~cells.map(text_of).str.match("[<>≤≥]"), "is no number. Correct or clear it"),
        (doubtful, "may have a decimal mark or a thousands mark. Save the table as xlsx"),
    ):
        if wrong.any():
            row = cells.index[wrong][0]
            raise InputError(f'{table.place(position)}, row {row}: "{cells[row]}" {cause}.')
    return pd.Series(values_with(numbers, mark).to_numpy()[codes], cells.index)
