"""Excel stores a cell that shows 2.5% as 0.025. Only its format tells, and calamine gives none."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from contextlib import closing
from functools import cache

from cemcast.errors import InputError

_PERCENT_STYLE = re.compile(rb'numFmtId="(?:9|10)"|formatCode="[^"]*%')


def percent_cells(data: bytes, place: str) -> dict[str, list[tuple[int, int]]]:
    """By sheet, the row and column (from 0) of each number that an xlsx file shows times 100."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    styles = "xl/styles.xml"
    if styles not in archive.namelist() or not _PERCENT_STYLE.search(archive.read(styles)):
        return {}
    try:
        return _find(data)
    except (LookupError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(
            f"{place}: its cell formats can't be read ({error}), so percentages might be misread. "
            "Open it in Excel and save it again, or export it as CSV."
        ) from None


def _find(data: bytes) -> dict[str, list[tuple[int, int]]]:
    from openpyxl import load_workbook  # slow, so only for a workbook that has such a format

    found = defaultdict(list)
    with (
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write a wrong size
            for cell in (cell for row in sheet.iter_rows() for cell in row):
                if isinstance(cell.value, int | float) and _scales(cell.number_format):
                    found[sheet.title].append((cell.row - 1, cell.column - 1))
    return found


@cache
def _scales(number_format: str) -> bool:
    """A % that is quoted or escaped is only a label."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)
