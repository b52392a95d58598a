"""Files as grids of cells, within the limits. Nothing here knows what a cell means."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from cemcast.errors import InputError
from cemcast.records.sources.percent_cells import percent_cells

MAX_ROWS = 2_000_000
MAX_COLUMNS = 500
MAX_CELLS = 60_000_000
MAX_BYTES = 500_000_000  # of a file, and of a workbook once unpacked

_DAMAGE = (CalamineError, zipfile.BadZipFile, pa.ArrowException, zlib.error, OSError, EOFError)
_NUMERIC = re.compile(r"[\d.:/ -]+(,\d+)?")
_FAR_CELL = re.compile(rb'c r="([A-Z]{2,3}|[A-Z](?=\d{6}))(\d+)"[^>]*(?<!/)>')


@dataclass(frozen=True)
class CsvLines:
    """How a CSV file split: the cells in each row, and whether the last row has its line end."""

    delimiter: str
    widths: np.ndarray
    is_ended: bool


@dataclass(frozen=True)
class Sheet:
    """Cells under the row numbers that the user sees. A blank cell is "" or missing.

    `names` holds the headers of a Parquet file or a query, which are not among the cells.
    """

    place: str
    cells: pd.DataFrame
    name: str = ""
    names: tuple[str, ...] = ()
    lines: CsvLines | None = None

    @property
    def is_comma_separated(self) -> bool:
        return self.lines is not None and self.lines.delimiter == ","


def read_sheets(path: Path, encoding: str = "utf-8") -> list[Sheet]:
    """The sheets of a workbook, or a CSV or Parquet file as one. Content decides, not the name."""
    try:
        _check(path.name, "bytes", path.stat().st_size, MAX_BYTES)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Check the path, and that no program has the file locked."
        ) from None
    try:
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _workbook(data, path.name)
        if data.startswith(b"PAR1"):
            return [_parquet(data, path.name)]
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path.name}: it is damaged, locked by a password or still being written ({error}). "
            "Save or export it again."
        ) from None
    return [_delimited(data, path.name, encoding)]


def as_sheet(table: pd.DataFrame, place: str) -> Sheet:
    """A table that already has headers and typed cells."""
    check_size(place, *table.shape)
    cells = table.set_axis(range(table.shape[1]), axis=1).set_axis(range(1, len(table) + 1))
    return Sheet(place, cells, names=tuple(map(str, table.columns)))


def check_size(place: str, rows: int, columns: int) -> None:
    """Refuse a table that is past the limits."""
    _check(place, "rows", rows - 1, MAX_ROWS)
    _check(place, "columns", columns, MAX_COLUMNS)
    _check(place, "cells", rows * columns, MAX_CELLS)


def _check(place: str, what: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(
            f"{place}: it has {count:,} {what}, and the limit is {limit:,}. "
            "Delete what isn't needed, or export it in parts."
        )


def _parquet(data: bytes, place: str) -> Sheet:
    file = pq.ParquetFile(pa.BufferReader(data))
    check_size(place, file.metadata.num_rows, file.metadata.num_columns)
    table = file.read()
    nested = [field.name for field in table.schema if pa.types.is_nested(field.type)]
    frame = table.drop_columns(nested).to_pandas(ignore_metadata=True)
    for name in frame.select_dtypes("float32"):  # so that 58.3 doesn't become 58.299999
        frame[name] = frame[name].astype("str").astype(float)
    return as_sheet(frame, place)


def _workbook(data: bytes, place: str) -> list[Sheet]:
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
    _check(place, "bytes once unpacked", sum(e.file_size for e in archive.infolist()), MAX_BYTES)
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


def _delimited(data: bytes, place: str, encoding: str) -> Sheet:
    _check(place, "rows", max(data.count(b"\n"), data.count(b"\r")) - 1, MAX_ROWS)
    try:  # never guessed: on a page of numbers and formulas, guesses garble names in silence
        text = data.decode(encoding).lstrip("\ufeff").rstrip("\x1a")
    except UnicodeError as error:
        row = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{place}, row {row}: the text isn't {encoding.upper()}. Save it as xlsx or \"CSV "
            'UTF-8", or set its encoding under [[source]] in cemcast.toml: encoding = "cp1252" '
            '(Western Europe, Americas), "cp1254" (Turkish), "cp1251" (Russian), "gb18030" '
            '(Chinese) or "utf-16".'
        ) from None
    if "\0" in text or text.lstrip()[:5].lower() in ("<html", "<!doc", "<?xml", "%pdf-"):
        raise InputError(
            f"{place}: it holds NUL characters or markup, so it is no CSV file or isn't fully "
            'written. Save it again as xlsx or "CSV UTF-8".'
        )
    if not text.strip():
        raise InputError(f"{place}: the file is empty. Export the records again.")
    try:
        return _split(text, place)
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise InputError(
            f"{place}: its rows don't split into columns ({cause}). Look for a stray quote or "
            "separator there, or export it again if it was cut short."
        ) from None


def _split(text: str, place: str) -> Sheet:
    data = text.encode()
    start = text[:200_000].encode()
    delimiter = max("\t;|,", key=lambda mark: _regularity(list(islice(_rows(start, mark), 200))))
    check_size(place, text.count("\n"), max(map(len, _rows(start, delimiter))))
    widths = np.fromiter(map(len, _rows(data, delimiter)), int)
    check_size(place, len(widths), widths.max())
    cells = pd.read_csv(
        io.BytesIO(data),
        sep=delimiter,
        names=range(widths.max()),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        index_col=False,
    )
    cells.index += 1
    lines = CsvLines(delimiter, widths, is_ended=text.rstrip(" ").endswith(("\r", "\n")))
    return Sheet(place, cells, lines=lines)


def _rows(data: bytes, delimiter: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _regularity(rows: list[list[str]]) -> tuple[bool, int, int]:
    """How well a delimiter fits: whether it splits a row of words, frees numbers, splits rows."""
    worded = [len(row) for row in rows if sum(bool(re.search(r"[^\W\d]", c)) for c in row) > 1]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    fits = [count * min(width, 3) for width, count in widths.items() if width <= max(worded or [0])]
    numbers = sum(bool(_NUMERIC.fullmatch(cell)) for row in rows if len(row) > 1 for cell in row)
    return bool(worded), numbers, sum(fits)
