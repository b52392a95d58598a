"""Excel and OpenDocument workbooks as sheets."""

import io
import re
import zipfile
from collections import defaultdict
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cemcast.records.sources import xlsx
from cemcast.records.sources.opendocument import marks_of
from cemcast.records.sources.percent_cells import percent_cells
from cemcast.records.sources.sheets import (
    MAX_BYTES,
    UNCALCULATED,
    Marks,
    Sheet,
    check_limit,
    check_size,
)

_FROM_1904 = re.compile(rb'date1904="(?:1|true)"|null-date [^>]*"1904-')
_XLS_FROM_1904 = bytes.fromhex("220002000100 0e000200")  # the record, and the start of the next


def workbook_sheets(data: bytes, place: str) -> list[Sheet]:
    """Each worksheet, with its cells as the user sees them."""
    marks: dict[str, Marks] = defaultdict(Marks)
    is_open_document = b"opendocument" in data[:100]
    if data.startswith(b"PK"):
        try:
            data, is_1904 = _inspect(data, place, marks)
        except (ElementTree.ParseError, KeyError) as error:
            raise zipfile.BadZipFile(error) from None
    else:
        is_1904 = _XLS_FROM_1904 in data
    sheets = []
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        for about in (s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet):
            name, own = about.name, f'{place}, sheet "{about.name}"'
            sheet = book.get_sheet_by_name(name, load_merged_cells=not is_open_document)
            if not is_open_document:
                marks[name].merged = sheet.merged_cell_ranges or []
            cells = _cells(sheet, marks[name], own)
            is_hidden = about.visible != SheetVisibleEnum.Visible
            sheets.append(Sheet(own, cells, name, is_hidden=is_hidden, is_1904=is_1904))
    return sheets


def _inspect(data: bytes, place: str, marks: dict[str, Marks]) -> tuple[bytes, bool]:
    """Fill in the marks. Give the file to load, and whether it counts its days from 1904."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    size = sum(entry.file_size for entry in archive.infolist())
    check_limit(place, "bytes once unpacked", size, MAX_BYTES)
    if "content.xml" in archive.namelist():
        content = archive.read("content.xml")
        marks |= marks_of(content, place)
        return data, bool(_FROM_1904.search(content))
    if "xl/workbook.xml" not in archive.namelist():
        return data, False
    data = xlsx.without_strays(data, place)
    for name, cells in xlsx.uncalculated(archive).items():
        marks[name].uncalculated = cells
    for name, cells in percent_cells(data, place).items():
        marks[name].percents = cells
    return data, bool(_FROM_1904.search(archive.read("xl/workbook.xml")))


def _cells(sheet: CalamineSheet, marks: Marks, place: str) -> pd.DataFrame:
    check_size(place, sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    for down, across in marks.percents:
        if isinstance(stored := rows[down][across], int | float):
            rows[down][across] = round(stored * 100, 10)
    for down, across in marks.uncalculated:
        if down < len(rows) and across < len(rows[down]):
            rows[down][across] = UNCALCULATED
    for (top, left), (bottom, _) in marks.merged:
        for row in rows[top + 1 : bottom + 1]:  # a date merged over the day's samples is each one's
            if left < len(row):
                row[left] = rows[top][left]
    return pd.DataFrame(rows, range(1, len(rows) + 1), dtype=object)
