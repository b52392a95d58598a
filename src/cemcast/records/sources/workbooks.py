"""Excel and OpenDocument workbooks as sheets."""

import io
import re
import zipfile

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from cemcast.records.sources.percent_cells import percent_cells
from cemcast.records.sources.sheets import MAX_BYTES, Sheet, check_limit, check_size

_FAR_CELL = re.compile(rb'c r="([A-Z]{2,3}|[A-Z](?=\d{6}))(\d+)"[^>]*(?<!/)>')


def workbook_sheets(data: bytes, place: str) -> list[Sheet]:
    percents = {}
    if data.startswith(b"PK"):
        _check_unpacked(zipfile.ZipFile(io.BytesIO(data)), place)
        percents = percent_cells(data, place)
    merges = b"opendocument" not in data[:100]  # calamine gives them for Excel's formats only
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in names)
        return [_worksheet(sheet, place, merges, percents.get(sheet.name, [])) for sheet in sheets]


def _check_unpacked(archive: zipfile.ZipFile, place: str) -> None:
    """Refuse before loading, which takes memory for every cell up to the farthest filled one."""
    check_limit(
        place, "bytes once unpacked", sum(e.file_size for e in archive.infolist()), MAX_BYTES
    )
    sheets = [name for name in archive.namelist() if re.search(r"worksheets/.*\.xml$", name)]
    for name in sheets:
        if far := _FAR_CELL.findall(archive.read(name)):
            letters = max({column for column, _ in far}, key=lambda c: (len(c), c))
            width = sum(26**i * (letter - 64) for i, letter in enumerate(reversed(letters)))
            check_size(place, max(int(row) for _, row in far), width)


def _worksheet(
    sheet: CalamineSheet, file: str, has_merges: bool, percents: list[tuple[int, int]]
) -> Sheet:
    place = f'{file}, sheet "{sheet.name}"'
    check_size(place, sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    for down, across in percents:
        if isinstance(stored := rows[down][across], int | float):
            rows[down][across] = round(stored * 100, 10)
    for (top, left), (bottom, _) in (sheet.merged_cell_ranges or ()) if has_merges else ():
        for row in rows[top + 1 : bottom + 1]:  # a date merged over the day's samples is each one's
            if left < len(row):
                row[left] = rows[top][left]
    return Sheet(place, pd.DataFrame(rows, range(1, len(rows) + 1), dtype=object), sheet.name)
