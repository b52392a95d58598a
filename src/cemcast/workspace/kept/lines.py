"""An export as lines, so that a row which many exports repeat is kept once.

A CSV file's lines are its own bytes. Any other export has a line of JSON for each sheet and row.
"""

import json
from collections.abc import Callable
from dataclasses import fields
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from cemcast.records.sources.contents import Content
from cemcast.records.sources.sheets import Sheet, as_cells

_READERS: dict[str, Callable[[Any], object]] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "seconds": lambda seconds: timedelta(seconds=seconds),
    "decimal": Decimal,
}
_ABOUT = [field.name for field in fields(Sheet) if field.name not in ("cells", "lines", "starts")]


def as_lines(content: Content) -> list[bytes]:
    if isinstance(content, bytes):
        return content.splitlines(keepends=True)
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_typed).encode
    lines = []
    for sheet in content:
        about = {name: getattr(sheet, name) for name in _ABOUT}
        lines.append(encode({**about, "width": sheet.cells.shape[1]}))
        lines += map(encode, sheet.cells.to_numpy(object).tolist())
    return [f"{line}\n".encode(errors="surrogatepass") for line in lines]


def from_lines(lines: list[bytes], is_text: bool) -> Content:
    if is_text:
        return b"".join(lines)
    sheets: list[tuple[dict[str, Any], list[list[object]]]] = []
    for line in json.loads(b"[" + b",".join(lines) + b"]", object_hook=_untyped):
        if isinstance(line, dict):
            sheets.append((line, []))
        else:
            sheets[-1][1].append(line)
    return [_sheet(about, rows) for about, rows in sheets]


def _sheet(about: dict[str, Any], rows: list[list[object]]) -> Sheet:
    cells = as_cells(np.array(rows, object).reshape(len(rows), about.pop("width")))
    names = tuple(about.pop("names"))
    return Sheet(cells=cells.infer_objects() if names else cells, names=names, **about)


def _typed(cell: Any) -> object:
    """A cell that JSON has no type for."""
    if cell is pd.NaT or cell is pd.NA:
        return None
    for name, kind in ("datetime", datetime), ("date", date), ("time", time):
        if isinstance(cell, kind):
            return {name: cell.isoformat()}
    if isinstance(cell, timedelta):
        return {"seconds": cell.total_seconds()}
    if isinstance(cell, Decimal):
        return {"decimal": str(cell)}
    return cell.item() if isinstance(cell, np.generic) else str(cell)


def _untyped(given: dict[str, Any]) -> object:
    if len(given) != 1:
        return given
    ((name, value),) = given.items()
    return _READERS[name](value)
