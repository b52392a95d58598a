"""A grid of cells, and the limits on its size. Nothing here knows what a cell means."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cemcast.errors import InputError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 500
MAX_CELLS = 60_000_000
MAX_BYTES = 500_000_000  # of a file, and of a workbook once unpacked
UNCALCULATED = "=(a formula without its result)"  # stands in such a cell
STRAY_GAP = 5000  # empty rows, below which a lone cell is no part of a table


Cell = tuple[int, int]  # row and column, from 0


@dataclass
class Marks:
    """A worksheet's cells that show something other than they hold."""

    merged: list[tuple[Cell, Cell]] = field(default_factory=list)  # each range's first and last
    percents: list[Cell] = field(default_factory=list)
    uncalculated: list[Cell] = field(default_factory=list)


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
    With `is_1904`, the workbook counts its days from that year and not from 1900. Where several
    files are stacked into one sheet, `starts` holds the first row of each but the first.
    """

    place: str
    cells: pd.DataFrame
    name: str = ""
    names: tuple[str, ...] = ()
    lines: CsvLines | None = None
    is_hidden: bool = False
    is_1904: bool = False
    starts: tuple[int, ...] = ()

    def file_of(self, rows: pd.Index) -> pd.Series:
        """Which of the stacked files each of these rows is from."""
        return pd.Series(np.searchsorted(self.starts, rows, side="right"), rows)

    @property
    def is_comma_separated(self) -> bool:
        return self.lines is not None and self.lines.delimiter == ","


def as_cells(grid: np.ndarray) -> pd.DataFrame:
    """A grid of objects as a sheet's cells, whose rows count from 1."""
    return pd.DataFrame(grid, pd.RangeIndex(1, len(grid) + 1), dtype=object, copy=False)


def as_sheet(table: pd.DataFrame, place: str) -> Sheet:
    """A table that already has headers and typed cells."""
    check_size(place, *table.shape)
    cells = table.set_axis(range(table.shape[1]), axis=1).set_axis(range(1, len(table) + 1))
    return Sheet(place, cells, names=tuple(map(str, table.columns)))


def check_size(place: str, rows: int, columns: int) -> None:
    """Refuse a table that is past the limits."""
    check_limit(place, "rows", rows - 1, MAX_ROWS)
    check_limit(place, "columns", columns, MAX_COLUMNS)
    check_limit(place, "cells", rows * columns, MAX_CELLS)


def check_limit(place: str, what: str, count: int, limit: int) -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        raise InputError(
            f"{place}: it has {count:,} {what}, and the limit is {limit:,}. "
            "Delete what isn't needed, or export it in parts."
        )
