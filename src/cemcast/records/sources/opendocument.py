"""What calamine doesn't tell of an OpenDocument spreadsheet."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from xlsxwriter.utility import xl_rowcol_to_cell

from cemcast.errors import InputError
from cemcast.records.sources.sheets import STRAY_GAP, Marks, check_size

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_WORTH_A_LOOK = re.compile(rb'rows-spanned="|:formula="|rows-repeated="\d{4}')


def marks_of(content: bytes, place: str) -> dict[str, Marks]:
    """Each sheet's marks. A sheet that would fill the memory is refused before it is loaded."""
    if not _WORTH_A_LOOK.search(content):
        return {}
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    named = {table.get(f"{_TABLE}name", ""): table for table in tables}
    return {name: _marks(table, f'{place}, sheet "{name}"') for name, table in named.items()}


def _marks(table: ElementTree.Element, place: str) -> Marks:
    marks, bottom, right = Marks(), 0, 0
    for down, row in _numbered(list(table.iter(f"{_TABLE}table-row")), "rows"):
        for across, cell in _numbered(list(row), "columns"):
            if (spanned := _count(cell, "rows-spanned")) > 1:
                marks.merged.append(((down, across), (down + spanned - 1, across)))
            if not len(cell) and not any(key.endswith("value") for key in cell.attrib):
                if cell.get(f"{_TABLE}formula") and not any("value-type" in k for k in cell.attrib):
                    marks.uncalculated.append((down, across))
                continue
            if down > bottom + STRAY_GAP:
                raise InputError(
                    f"{place}: cell {xl_rowcol_to_cell(down, across)} stands far below the table. "
                    "Delete it, or save the file as xlsx."
                )
            bottom = down + _count(row, "rows-repeated")
            right = max(right, across + _count(cell, "columns-repeated"))
    check_size(place, bottom, right)
    return marks


def _numbered(
    elements: list[ElementTree.Element], kind: str
) -> Iterator[tuple[int, ElementTree.Element]]:
    """Rows or cells with their positions. One element stands for a run of equal ones."""
    position = 0
    for element in elements:
        yield position, element
        position += _count(element, f"{kind}-repeated")


def _count(element: ElementTree.Element, what: str) -> int:
    given = element.get(f"{_TABLE}number-{what}", "")
    return int(given) if given.isdecimal() else 1
