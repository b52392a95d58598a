"""CSV files as sheets."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

import numpy as np

from cemcast.errors import InputError
from cemcast.records.sources.sheets import (
    MAX_ROWS,
    CsvLines,
    Sheet,
    as_cells,
    check_limit,
    check_size,
)

_NUMERIC = re.compile(r"[\d.:/ -]+(,\d+)?")
_END = "end"
_START = 200_000  # characters, which show the separator and the width


def delimited_sheet(data: bytes, place: str, encoding: str) -> Sheet:
    """The cells of a CSV file, whose separator is found from its first rows."""
    check_limit(place, "rows", max(data.count(b"\n"), data.count(b"\r")) - 1, MAX_ROWS)
    try:  # never guessed: on a page of numbers and formulas, guesses garble names in silence
        text = data.decode(encoding).lstrip("\ufeff").rstrip("\x1a")
    except UnicodeError as error:
        row = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{place}, row {row}: the text isn't {encoding.upper()}. Save it as xlsx or \"CSV "
            'UTF-8". Or name its encoding: cp1252 (Western Europe, Americas), cp1254 (Turkish), '
            "cp1251 (Russian), gb18030 (Chinese) or utf-16. For a first file, add --encoding "
            'cp1252; later, set encoding = "cp1252" under [[source]] in cemcast.toml.'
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
    except csv.Error as error:
        raise InputError(
            f"{place}: its rows don't split into columns ({error}). Look for a stray quote or "
            "separator there, or export it again if it was cut short."
        ) from None


def _split(text: str, place: str) -> Sheet:
    start = text[:_START]
    marks = [mark for mark in "\t;|," if mark in start] or ["\t"]
    delimiter = marks[0] if len(marks) == 1 else max(marks, key=partial(_regularity, start))
    text = _with_dittos_quoted(text, delimiter)
    check_size(place, text.count("\n"), max(map(len, _rows(text[:_START], delimiter))))
    once: dict[str, str] = {}  # a cell that recurs is then held in memory once
    split = _rows(_marked(text), delimiter)
    *rows, end = (tuple(map(once.setdefault, row, row, strict=True)) for row in split)
    if end != (_END,):
        raise csv.Error(f"a quote in row {len(rows) + 1} is never closed")
    if '"' in text and any("\n" in cell or "\r" in cell or cell == delimiter for cell in once):
        _refuse_swallowed(rows, delimiter)
    widths = np.fromiter(map(len, rows), int)
    check_size(place, len(rows), width := int(widths.max()))
    grid = np.array([row + ("",) * (width - len(row)) for row in rows], object)
    lines = CsvLines(delimiter, widths, is_ended=text.rstrip(" ").endswith(("\r", "\n")))
    return Sheet(place, as_cells(grid), lines=lines)


def _with_dittos_quoted(text: str, delimiter: str) -> str:
    """Protect cells that are one quote, for "the same", if the file quotes no other cell."""
    if '"' not in text:
        return text
    edge = re.escape(delimiter) + r"\r\n"
    opening = rf'(?<![^{edge}]) *"'
    if re.search(rf"{opening} *[^ {edge}]", text):
        return text
    return re.sub(rf"{opening} *", '""""', text)


def _refuse_swallowed(rows: Sequence[tuple[str, ...]], delimiter: str) -> None:
    """Refuse a cell that runs from one stray quote to the next, over other cells or rows."""
    width = Counter(len(row) for row in rows if row).most_common(1)[0][0]
    for number, row in enumerate(rows, 1):
        for at, cell in enumerate(row):
            if delimiter not in cell:
                continue
            *above, last = (line.split(delimiter) for line in re.split("[\r\n]", cell))
            is_row = above and len(last) + len(row[at + 1 :]) >= width
            has_numbers = is_row and any(map(_NUMERIC.fullmatch, chain(*above, last)))
            if has_numbers or (cell == delimiter and len(row) < width):
                raise csv.Error(f"a quote in row {number} swallows the cells up to the next quote")


def _marked(text: str) -> str:
    """The text with a last line that an open quote would swallow."""
    return text + ("" if text.endswith(("\r", "\n")) else "\n") + _END


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _regularity(text: str, delimiter: str) -> tuple[bool, int, int]:
    """How well a delimiter fits: whether it splits a row of words, frees numbers, splits rows."""
    rows = list(islice(_rows(text, delimiter), 200))
    worded = [len(row) for row in rows if sum(bool(re.search(r"[^\W\d]", c)) for c in row) > 1]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    fits = [count * min(width, 3) for width, count in widths.items() if width <= max(worded or [0])]
    numbers = sum(bool(_NUMERIC.fullmatch(cell)) for row in rows if len(row) > 1 for cell in row)
    return bool(worded), numbers, sum(fits)
