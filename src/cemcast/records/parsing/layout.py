"""Where a sheet's table starts, and what its headers say once stacked rows are joined."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.parsing.dates import readings_of
from cemcast.records.parsing.headers import (
    Meaning,
    as_specimen,
    bare_number,
    is_heading,
    names_strength,
    specimen_number,
    unit_in,
)
from cemcast.records.parsing.numbers import is_blank, parse_number
from cemcast.records.quantities import quantity_of
from cemcast.records.sources.sheets import UNCALCULATED, CsvLines, Sheet

HEADER_ROWS = 100  # the header is within this many rows of the first filled one
LONGEST_TEXT = 1000  # characters of a cell that count; patterns take long on many more

Recogniser = Callable[[str], Meaning | None]


@dataclass(frozen=True)
class SheetTable:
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
        is_whole = isinstance(cell, float | Decimal) and float(cell).is_integer()
        cell = f"{cell:.0f}" if is_whole else str(cell)
    text = unicodedata.normalize("NFC", cell[:LONGEST_TEXT])
    text = " ".join(re.sub("[\u200b\ufeff]|_x000D_", "", text).split())
    return re.sub(r"""^'(?=[-=+@\d])|^="(.*)"$""", lambda match: match[1] or "", text)


def are_filled[Cells: (pd.Series, pd.DataFrame)](cells: Cells) -> Cells:
    """Mark the cells that hold anything. A sheet's blank cell is "" or missing."""
    return cells.notna() & cells.ne("")


def first_rows(sheet: Sheet) -> dict[int, list[str]]:
    """The filled rows among which the header must be, as text, by row number."""
    rows: dict[int, list[str]] = {}
    for number, *cells in sheet.cells.head(10 * HEADER_ROWS).itertuples(name=None):
        if any(texts := [text_of(cell) for cell in cells]):
            rows[number] = texts
        if len(rows) == HEADER_ROWS:
            break
    return rows


def find_table(sheet: Sheet, recognise: Recogniser) -> SheetTable | None:
    """The table under the row that names most of our columns, if any row names one."""
    if sheet.names:
        return table_below(sheet, 0, sheet.names)
    rows = first_rows(sheet)
    named = {n: {m.column for t in row if t and (m := recognise(t))} for n, row in rows.items()}
    if not any(named.values()):
        return None
    main = max(named, key=lambda number: (len(named[number]), -_count_numbers(rows[number])))
    top = bottom = main
    while main - top < 3 and _is_above_header(rows.get(top - 1)):
        top -= 1
    while bottom - main < 3 and _is_below_header(rows.get(bottom + 1), rows[main], recognise):
        bottom += 1
    headers = rows[bottom]
    for number in range(bottom - 1, top - 1, -1):
        higher = [any(rows[n][i] for n in range(top, number)) for i in range(len(headers))]
        groups = _spanning_headers(rows[number], headers, higher)
        headers = _join(rows[number], groups, headers, recognise, is_title=number < main)
    return table_below(sheet, bottom, headers)


def table_below(sheet: Sheet, row: int, headers: Sequence[str]) -> SheetTable:
    """The table under a header row. A repeated header gets a number, as in "2 d [2]"."""
    seen: Counter[str] = Counter()
    named = {}
    for position, header in enumerate(map(text_of, headers)):
        if header:
            seen[header] += 1
            named[position] = header if seen[header] == 1 else f"{header} [{seen[header]}]"
    table = SheetTable(sheet, named, sheet.cells.loc[row + 1 :])
    if sheet.lines:
        _refuse_shifted(table, sheet.lines, row)
    return table


def refuse_uncalculated(cells: pd.Series, place: str) -> None:
    """Refuse a column with formulas whose results the workbook doesn't hold."""
    if cells.dtype == object and (lacking := cells.isin([UNCALCULATED])).any():
        raise InputError(
            f"{place}, row {lacking.idxmax()}: it holds a formula that was saved without its "
            "result. Open the file in Excel or LibreOffice, let it calculate, and save it."
        )


def is_number(text: str) -> bool:
    return not pd.isna(parse_number(text).value)


def _count_numbers(row: Sequence[str]) -> int:
    return sum(map(is_number, row))


def _has_date(row: list[str]) -> bool:
    return any(len(text) < 40 and readings_of(text) for text in row)


def _is_above_header(row: list[str] | None) -> bool:
    """Whether a row may group the headers below it, unlike "Product:" or "Printed 2024-04-01"."""
    return row is not None and not _has_date(row) and not any(t.endswith((":", "：")) for t in row)


def _is_below_header(row: list[str] | None, header: list[str], recognise: Recogniser) -> bool:
    """Whether a row holds units, ages or names of tests, and no sample."""
    if row is None or _has_date(row):
        return False
    if _numbers_specimens(row, header):
        return True
    filled = {i: text for i, text in enumerate(row) if not _says_nothing(text)}
    for i, text in filled.items():  # a result, or a limit such as "min 42.5"
        is_value = is_number(text) or (
            re.search(r"(?<!\w)\d", text)
            and not (recognise(text) or recognise(f"{header[i]} {text}"))
        )
        if is_value and recognise(header[i]):
            return False
    return not filled or any(t.isdecimal() or is_heading(t) for t in filled.values())


def _numbers_specimens(row: list[str], header: list[str]) -> bool:
    """Whether a row has "1", "2" or "A", "B" under one header, and not under every one."""
    pairs = zip(pairwise(map(specimen_number, row)), pairwise(header), strict=True)
    shared = any(cells == (1, 2) and not all(above) for cells, above in pairs)
    return shared and any(above and not cell for cell, above in zip(row, header, strict=True))


def _says_nothing(text: str) -> bool:
    return is_blank(text) and not unit_in(text)


def _join(
    upper: list[str], groups: list[str], lower: list[str], recognise: Recogniser, is_title: bool
) -> list[str]:
    """Put "Strength" before each of "2 d", "7 d" and "28 d", and "SO3" before "%".

    A row that may be a title counts only where it adds to the meaning.
    """
    headers = []
    for above, group, own in zip(upper, groups, lower, strict=True):
        joined, whole = f"{group} {own}".strip(), recognise(above)
        if _says_nothing(own) or own == above:
            header = above
        elif recognise(joined) or bare_number(own) or (specimen_number(own) and recognise(group)):
            header = joined
        elif recognise(own):
            with_unit = f"{own} {unit_in(group)}"
            header = with_unit if recognise(with_unit) else own
        elif is_title and _is_part_of_a_test(own, recognise):
            header = joined if recognise(f"28 d {group}") else own  # "Flexural" is no title
        elif is_title and not unit_in(own):
            header = own
        elif whole and (not is_heading(own) or not quantity_of(whole.column)):
            header = above  # over a remark or a pattern, such as "aaaa-mm-dd"
        else:
            header = joined if above or is_heading(own) else own
        headers.append(header)
    return headers


def _is_part_of_a_test(header: str, recognise: Recogniser) -> bool:
    """Whether a header is a strength's that lacks its age, or a specimen's."""
    rests = as_specimen(header)
    return any(map(names_strength, [header, *rests])) or any(map(recognise, rests))


def _spanning_headers(upper: list[str], lower: list[str], higher: list[bool]) -> list[str]:
    """The upper header of each column.

    One spans to its right, but not into a new run of ages, nor under a header in a `higher` row.
    """
    ages = [bare_number(text) for text in lower]
    groups = list(upper)
    for i in range(len(upper) - 1, 0, -1):  # one centred over its ages, without merged cells
        if not groups[i - 1] and 0 < ages[i - 1] < ages[i]:
            groups[i - 1] = groups[i] if _starts_bare(upper, ages, i - 1) else ""
    for i in range(1, len(upper)):
        goes_on = ages[i - 1] if ages[i] else not higher[i]
        if not groups[i] and lower[i] and lower[i - 1] and goes_on:
            groups[i] = groups[i - 1]
    return groups


def _starts_bare(upper: list[str], ages: list[float], i: int) -> bool:
    """Whether the run of rising ages that leads up to a column has no upper header so far."""
    while i and 0 < ages[i - 1] < ages[i] and not upper[i]:
        i -= 1
    return not upper[i]


def _refuse_shifted(table: SheetTable, lines: CsvLines, header_row: int) -> None:
    """Refuse a row with more cells than headers: a stray separator has shifted its values."""
    width = max(lines.widths[header_row - 1], max(table.headers, default=0) + 1)
    widths = lines.widths[header_row:]
    usual = max(width, np.bincount(widths, minlength=1).argmax())  # all may end in a separator
    overflows = (table.cells.iloc[:, width:] != "").any(axis=1).to_numpy()
    for row, *cells in table.cells[overflows | (widths > usual)].itertuples(name=None):
        if _count_numbers(cells):
            raise InputError(
                f"{table.sheet.place}, row {row}: it has {lines.widths[row - 1]} cells under "
                f"{width} headers, so they may be shifted. Put quotes around any cell that holds "
                f'a "{lines.delimiter}", or export the file again.'
            )
