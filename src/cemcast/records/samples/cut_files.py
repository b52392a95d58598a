"""The last line of a CSV file that has no line end.

The file may be half written, and must then not give 5 for 58.3. Or it may have been saved by hand,
and be complete.
"""

import re
from dataclasses import replace

import pandas as pd

from cemcast.records.columns import CATEGORIES, IDENTITY
from cemcast.records.findings import RowProblems
from cemcast.records.parsing.fields import HeaderMapper
from cemcast.records.parsing.layout import SheetTable, text_of

_PROBLEM = "the file stops in mid-line, so left out; if it is complete, end the line with Enter"


def without_cut_end(
    table: SheetTable, mapper: HeaderMapper
) -> tuple[SheetTable, list[RowProblems]]:
    """Leave out the last result if it may be cut short, and the whole row if more may be."""
    lines, cells = table.sheet.lines, table.cells
    if not lines or lines.is_ended or cells.empty:
        return table, []
    last = int(lines.widths[-1]) - 1
    row = cells.index[-1:]
    unwritten = [mapper(header) for at, header in table.headers.items() if at > last]
    named = mapper(table.headers.get(last, ""))
    is_name = named and named.column in (*IDENTITY, *CATEGORIES, "test", "unit", "age")
    if any(unwritten) or (is_name and _looks_cut(cells[last])):
        return replace(table, cells=cells.iloc[:-1]), [RowProblems(row, _PROBLEM, "", cells[last])]
    if not named or not cells[last].iloc[-1] or not _looks_cut(cells[last]):
        return table, []
    blanked = cells.copy(deep=False)
    blanked.iloc[-1, last] = ""
    return replace(table, cells=blanked), [RowProblems(row, _PROBLEM, named.column, cells[last])]


def _looks_cut(cells: pd.Series) -> bool:
    """Whether the last cell is shaped like the start of those above it, and like none in full."""
    *above, last = (re.sub(r"\d", "9", text_of(cell)) for cell in cells.tail(2000))
    shapes = [shape for shape in above if re.search(r"\w", shape)]
    if not last:
        return bool(above) and all(above)
    if not shapes:
        return bool(re.fullmatch(r"9{1,2}[.,]?", last))
    if last == "9" and 2 * sum(shape.startswith("99") for shape in shapes) > len(shapes):
        return True  # even where another cell has one digit, as a 0 for "not tested" does
    return last not in shapes and any(shape.startswith(last) for shape in shapes)
