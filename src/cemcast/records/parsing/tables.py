"""Reads a table with no dates, such as a lab experiment, and keeps its own headers."""

from collections.abc import Callable, Mapping, Sequence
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
from cemcast.records.parsing.sheet_names import is_aside
from cemcast.records.parsing.vocabulary import meaning, words
from cemcast.records.quantities import STRENGTH
from cemcast.records.sources.contents import read_sheets
from cemcast.records.sources.sheets import Sheet

_STRENGTH = ("strength", "compressive")
_CONVERTIBLE: list[Mapping[str, float]] = [STRENGTH, {"m2/kg": 10, "cm2/g": 1}, {"h": 60, "min": 1}]


def read_table(
    path: str | Path, sheet: str | None = None, wanted: Callable[[list[str]], int] = lambda _: 0
) -> pd.DataFrame:
    """Read a file's table. A column that is mostly numbers is floats, and any other is text.

    Of a workbook, `sheet` is read, or else the visible sheet in whose headers `wanted` counts the
    most. Then results go before summaries, a sheet with strengths before others, and the larger
    before the smaller.

    Title rows, a units row, blank rows and rows of averages are left out. A word in a column of
    numbers is refused, and so is a number like 1,234 if nothing shows the decimal mark.
    `attrs` holds what only words the results: the cell at which each column starts
    (`first_cells`), the units that the headers don't state (`units`), and `notes` for the user.
    """
    path = Path(path)
    sheets = read_sheets(path)
    visible = [each for each in sheets if not each.is_hidden]
    chosen = [named_sheet(sheets, sheet, path)] if sheet else visible
    tables = [table for each in chosen if (table := _table_in(each))]
    table = max(tables, key=lambda each: _merit(each, wanted), default=None)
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
    frame.attrs["units"] = {
        header: unit
        for position, header in table.headers.items()
        if (unit := _unit_of(table, position, parsed[position][1])) and unit != unit_in(header)
    }
    frame.attrs["notes"] = [] if sheet else _sheet_notes(table, tables, sheets)
    return frame


def named_sheet(sheets: Sequence[Sheet], name: str, path: Path) -> Sheet:
    """Find the sheet of this name, in any letter case, among those of the file at `path`."""
    if found := [
        sheet for sheet in sheets if sheet.name.strip().casefold() == name.strip().casefold()
    ]:
        return found[0]
    names = ", ".join(f'"{sheet.name}"' for sheet in sheets if sheet.name)
    remedy = f"Choose from: {names}." if names else "It is no workbook, so leave --sheet out."
    raise InputError(f'--sheet: {path.name} has no sheet "{name}". {remedy}')


def _merit(table: SheetTable, wanted: Callable[[list[str]], int]) -> tuple[int, bool, bool, int]:
    headers = list(table.headers.values())
    has_strength = any(
        word.meaning in _STRENGTH for h in headers for word in words(h[:200], "words")
    )
    return wanted(headers), not is_aside(table.sheet), has_strength, len(table.cells) * len(headers)


def _sheet_notes(read: SheetTable, tables: list[SheetTable], sheets: Sequence[Sheet]) -> list[str]:
    """Say which sheet was read, if any other could have been."""
    others = [f'"{table.sheet.name}"' for table in tables if table is not read]
    others += [f'"{sheet.name}" (hidden)' for sheet in sheets if sheet.is_hidden]
    note = f'Read sheet "{read.sheet.name}", and not {", ".join(others)}. --sheet names another.'
    return [note] if others else []


def _unit_of(table: SheetTable, position: int, numbers: pd.DataFrame) -> str:
    """Give a column's unit: that of its header, of the row of units below it, or of its cells."""
    header, above = table.headers[position], table.sheet.cells.loc[: table.cells.index[0] - 1]
    below = text_of(above[position].iloc[-1]) if len(above) and not table.sheet.names else header
    stated = unit_in(header) if unit_in(header) != "h" else None  # hours there may be an age
    if not stated and below not in header and not is_blank(below.replace("%", "pct")):
        stated = meaning(below, "units") or below.strip("()[] ")
    return stated or next(filter(None, numbers["unit"]), "")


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
    factors = _to_one_unit(numbers["unit"], _unit_of(table, position, numbers))[codes]
    if np.isnan(factors).any():
        row = cells.index[np.isnan(factors)][0]
        raise InputError(
            f'{table.place(position)}, row {row}: "{cells[row]}" is not in the unit of the rest '
            "of its column. Convert it."
        )
    return pd.Series(values_with(numbers, mark).to_numpy()[codes] * factors, cells.index)


def _to_one_unit(own: pd.Series, unit: str) -> np.ndarray:
    """Give the factor that brings each cell from its own unit to its column's, or else NaN."""
    scale = next((units for units in _CONVERTIBLE if unit in units), {unit: 1})
    return (own.replace("", unit).map(scale) / scale[unit]).to_numpy(float)
