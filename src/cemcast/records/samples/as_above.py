"""Cells that say "as above": ditto marks, and a date that is typed once for several rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cemcast.records.parsing.fields import Field, texts
from cemcast.records.parsing.headers import TIME_OF_DAY
from cemcast.records.parsing.layout import SheetTable, are_filled

_DITTOS = {'"', "”", "“", "„", "″", "〃", "''", '-"-', "-//-", "同上", "то же"}
_DITTOS |= {spelt for word in ("ditto", "idem", "dito") for spelt in (word, word.title())}
_PARTS = ("test", "age", "replicate")  # tell the rows of one sample apart
MIN_ROWS, MIN_SHARE = 2, 0.25  # fewer blank dates may have been forgotten


def without_dittos(table: SheetTable) -> SheetTable:
    """The table with each ditto mark replaced by the cell above it."""
    marked = {
        position: cells.isin(_DITTOS)
        for position, cells in table.cells.items()
        if cells.dtype.kind == "O" and not _DITTOS.isdisjoint(cells.to_numpy().tolist())
    }
    return _copied_down(table, marked)


def with_dates_filled(table: SheetTable, fields: Sequence[Field]) -> SheetTable:
    """Fill the dates of a file that gives each one once, above rows that have their own names."""
    named = {f.column: f.cells for f in sorted(fields, key=lambda f: -f.rank) if not f.is_test}
    if "sampled_at" not in named or not (is_blank := ~are_filled(named["sampled_at"])).any():
        return table
    is_named = pd.Series(False, is_blank.index)
    for column in named.keys() & {"sample_id", "product", "mill", TIME_OF_DAY, *_PARTS}:
        pattern = "." if column in ("product", "test", "replicate") else r"\d"  # and no "Average"
        is_named |= texts(named[column]).str.contains(pattern)
    files, dates = table.sheet.file_of(is_blank.index), named["sampled_at"]
    below_date = (~is_blank).mask(is_blank & is_named).groupby(files).ffill().fillna(False)
    follows = is_blank & is_named & below_date.astype(bool)
    is_retyped = ~is_blank & (dates == dates.groupby(files).shift())
    counts = pd.DataFrame({"follows": follows, "dated": ~is_blank, "retyped": is_retyped})
    counts = counts.groupby(files).transform("sum")
    enough = np.maximum(MIN_ROWS, MIN_SHARE * (counts["follows"] + counts["dated"]))
    follows &= (counts["follows"] >= enough) & (counts["retyped"] == 0)
    shared = {"sampled_at", "cast_at", "product"}
    if named.keys() & set(_PARTS):
        shared |= {"sample_id", "mill", TIME_OF_DAY}
    positions = {named[column].name for column in named.keys() & shared} & set(table.cells)
    marked = {at: follows & ~are_filled(table.cells[at]) for at in positions}
    return _copied_down(table, marked if follows.any() else {})


def _copied_down(table: SheetTable, marked: dict[int, pd.Series]) -> SheetTable:
    """The table with these cells replaced by the nearest unmarked one above."""
    if not marked:
        return table
    cells = table.cells.copy(deep=False)
    for position, rows in marked.items():
        above = np.maximum.accumulate(np.where(rows, 0, np.arange(len(rows))))
        cells[position] = cells[position].iloc[above].set_axis(cells.index)
    return replace(table, cells=cells)
