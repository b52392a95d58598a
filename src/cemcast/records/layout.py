"""Where a sheet's table starts, and what its headers say once stacked rows are joined."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cemcast.errors import InputError
from cemcast.records.dates import readings_of
from cemcast.records.headers import Meaning, is_bare, is_heading, unit_in
from cemcast.records.numbers import is_blank, parse_number
from cemcast.records.sheets import Sheet
from cemcast.records.vocabulary import meaning

HEADER_ROWS = 100  # the header is within this many rows of the first filled one

Recogniser = Callable[[str], Meaning | None]


@dataclass(frozen=True)
class Table:
    """A sheet's data rows, and the header of each of its columns that has one."""

    sheet: Sheet
    headers: dict[int, str]
    cells: pd.DataFrame

    def place(self, position: int) -> str:
        return f'{self.sheet.place}, column "{self.headers[position]}"'


def text_of(cell: Any) -> str:
    """A cell as the user sees it, on one line. Excel's 7707.0 is 7707."""
    if not isinstance(cell, str):
        if pd.isna(cell):
            return ""
        cell = f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else str(cell)
    text = " ".join(re.sub("[\u200b\ufeff]|_x000D_", "", cell).split())
    return re.sub(r"""^'(?=[-=+@\d])|^="(.*)"$""", lambda match: match[1] or "", text)


def first_rows(sheet: Sheet) -> dict[int, list[str]]:
    """The filled rows among which the header must be, as text, by row number."""
    rows: dict[int, list[str]] = {}
    for number, *cells in sheet.cells.head(10 * HEADER_ROWS).itertuples(name=None):
        if any(texts := [text_of(cell) for cell in cells]):
            rows[number] = texts
        if len(rows) == HEADER_ROWS:
            break
    return rows


def find_table(sheet: Sheet, recognise: Recogniser) -> Table | None:
    """The table under the row that names most of our columns, if any row names one."""
    if sheet.names:
        return table_below(sheet, 0, sheet.names)
    rows = first_rows(sheet)
    named = {n: {m.column for t in row if t and (m := recognise(t))} for n, row in rows.items()}
    if not any(named.values()):
        return None
    top = bottom = max(named, key=lambda number: (len(named[number]), -_data_cells(rows[number])))
    while top - 1 in rows and bottom - top < 2 and not _data_cells(rows[top - 1], dates_only=True):
        top -= 1
    main = bottom
    while bottom + 1 in rows and bottom - main < 2 and _continues_header(rows[bottom + 1]):
        bottom += 1
    headers = rows[bottom]
    for number in range(bottom - 1, top - 1, -1):
        headers = _join(rows[number], headers, recognise, is_title=number < main)
    return table_below(sheet, bottom, headers)


def table_below(sheet: Sheet, row: int, headers: Sequence[str]) -> Table:
    """The table under a header row. A repeated header gets a number, as in "2 d [2]"."""
    seen: Counter[str] = Counter()
    named = {}
    for position, header in enumerate(map(text_of, headers)):
        if header:
            seen[header] += 1
            named[position] = header if seen[header] == 1 else f"{header} [{seen[header]}]"
    table = Table(sheet, named, sheet.cells.loc[row + 1 :])
    if sheet.delimiter:
        _refuse_overflow(table)
    return table


def _data_cells(row: list[str], dates_only: bool = False) -> int:
    if dates_only:
        return sum(len(text) < 20 and bool(readings_of(text)) for text in row)
    return sum(not pd.isna(parse_number(text).value) for text in row)


def _continues_header(row: list[str]) -> bool:
    """Whether a row holds units, ages or names of tests, and no sample."""
    filled = [text for text in row if not is_blank(text) or unit_in(text)]
    if _data_cells(filled, dates_only=True) or (filled and _is_summary(filled)):
        return False
    headings = [text.isdecimal() or (is_heading(text) and _is_wording(text)) for text in filled]
    return 2 * sum(headings) > len(filled) or not filled


def _is_wording(text: str) -> bool:
    return pd.isna(parse_number(text).value) or is_bare(text)


def _is_summary(filled: list[str]) -> bool:
    return meaning(filled[0], "cells") == "summary" and _data_cells(filled[1:]) > 0


def _join(upper: list[str], lower: list[str], recognise: Recogniser, is_title: bool) -> list[str]:
    """Put "Strength" before each of "2 d", "7 d" and "28 d", and "SO3" before "%"."""
    headers = []
    for above, group, own in zip(upper, _spread(upper, lower), lower, strict=True):
        own = "" if is_blank(own) and not unit_in(own) else own
        joined = f"{group} {own}".strip()
        if not own or own == above:
            headers.append(above if own or not is_title or recognise(above) else "")
        elif recognise(joined) or is_bare(own) or not (is_title or recognise(own)):
            headers.append(joined)
        elif unit_in(group) and recognise(with_unit := f"{own} {unit_in(group)}"):
            headers.append(with_unit)
        else:
            headers.append(above if not recognise(own) and recognise(above) else own)
    return headers


def _spread(upper: list[str], lower: list[str]) -> list[str]:
    """The upper header of each column. It spans to its right, or over a run of rising ages."""
    groups, start = [""] * len(upper), 0
    ages = [int(re.findall(r"\d+", text)[0]) if is_bare(text) else 0 for text in lower]
    for i, text in enumerate(upper):
        if i and ages[i] and not 0 < ages[i - 1] < ages[i] and not _same_run(upper, lower, i):
            start = i
            groups[i] = text
        elif text:
            groups[i] = text
            if ages[i] and ages[start] and not any(groups[start:i]) and all(ages[start:i]):
                groups[start:i] = [text] * (i - start)  # centred over its run without merging
        elif i and lower[i] and lower[i - 1]:
            groups[i] = groups[i - 1]
    return groups


def _same_run(upper: list[str], lower: list[str], i: int) -> bool:
    """Whether a falling number goes on under the header to its left: "90 45", "24 h 2 d"."""
    rises_next = i + 1 < len(lower) and is_bare(lower[i + 1]) and upper[i + 1] != ""
    return is_bare(lower[i - 1]) and not upper[i] and not rises_next


def _refuse_overflow(table: Table) -> None:
    """A number beyond the last header shows that a separator split a cell and shifted the rest."""
    beyond = table.cells.iloc[:, max(table.headers, default=0) + 1 :]
    for _, cells in beyond.items():
        filled = cells[cells.to_numpy() != ""].dropna().head(1000)
        for row, cell in filled.items():
            if not pd.isna(parse_number(cell).value):
                raise InputError(
                    f'{table.sheet.place}, row {row}: "{cell}" is beyond the last header, so the '
                    f"row may be shifted. Put quotes around any cell that holds a "
                    f'"{table.sheet.delimiter}", or give that column a header.'
                )
