"""Tables for a spreadsheet. Text stays text: no cell that came from a user becomes a formula."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from cemcast.errors import InputError
from cemcast.settings import Settings
from cemcast.workspace.files import FileInUseError, write_atomically

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
MOST_XLSX_ROWS = 1_048_575
WIDEST = 60  # characters; longer text wraps
UPRIGHT_COLUMNS = 10  # more are printed across the page


@dataclass(frozen=True)
class Sheet:
    """A table with Excel's number format for some of its columns, or a column of prose."""

    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    is_prose: bool = False


def to_csv(frame: pd.DataFrame) -> str:
    """CSV with ISO dates, and an apostrophe before text that a spreadsheet would run."""
    safe = frame.rename(columns=_as_plain_text)
    for place, kind in enumerate(frame.dtypes):
        if kind.kind == "O":
            safe.isetitem(place, frame.iloc[:, place].astype(object).map(_as_plain_text))
    return safe.to_csv(index=False, lineterminator="\n")


def to_csv_file(frame: pd.DataFrame) -> bytes:
    """A CSV file's content. Without the byte order mark, Excel would not take it for UTF-8."""
    return to_csv(frame).encode("utf-8-sig")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Save a table as CSV or xlsx, by the file's suffix."""
    _write(frame, Path(path), "Table", {})


def write_forecasts(forecasts: pd.DataFrame, path: Path, settings: Settings) -> None:
    """Save forecast rows. In a workbook, risks are percentages and the high ones are coloured."""
    styles = dict.fromkeys(["forecast", "lower", "upper", "actual", "unchanged"], "0.0")
    styles |= {"change": "+0.0;-0.0;0.0", "risk": "0%"}
    formats = {name: styles[_of_any_age(name)] for name in forecasts if _of_any_age(name) in styles}
    _write(forecasts, Path(path), f"{settings.target_age}-day forecasts, MPa", formats)


def check_suffix(path: Path) -> None:
    """Refuse a name that no table can be saved under. Call it before long work."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"{path}: a table is saved as CSV or xlsx. End the name in .csv or .xlsx.")


def table_file(
    frame: pd.DataFrame, path: Path, title: str = "Table", formats: Mapping[str, str] | None = None
) -> bytes:
    """The content of a CSV or xlsx file, by the path's suffix."""
    check_suffix(path)
    as_csv = path.suffix.lower() == ".csv"
    if not as_csv and len(frame) > MOST_XLSX_ROWS:
        raise InputError(f"{path}: {len(frame):,} rows don't fit in a sheet. Save them as .csv.")
    return to_csv_file(frame) if as_csv else to_workbook({title: Sheet(frame, formats or {})})


def to_workbook(sheets: Mapping[str, Sheet]) -> bytes:
    """The content of an xlsx file with these sheets, by their titles."""
    from xlsxwriter import Workbook

    out = BytesIO()
    options = {"in_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd"}
    with Workbook(out, options) as book:
        for title, sheet in sheets.items():
            _fill(book, book.add_worksheet(title), sheet)
    return out.getvalue()


def _write(frame: pd.DataFrame, path: Path, title: str, formats: Mapping[str, str]) -> None:
    data = table_file(frame, path, title, formats)
    try:
        write_atomically(path, data)
    except FileInUseError:
        raise
    except OSError as error:
        raise InputError(
            f"{path}: can't be written ({error.strerror}). "
            "If it is open in Excel, close it; otherwise choose another place."
        ) from None


def _as_plain_text(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return "'" + value if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _fill(book: Any, page: Any, sheet: Sheet) -> None:
    frame, formats = sheet.frame, sheet.formats
    page.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
    header = book.add_format({"bold": True, "font_color": "white", "bg_color": "#1d2733"})
    for place, (name, column) in enumerate(frame.items()):
        width = _width(str(name), column)
        looks: dict[str, Any] = {"num_format": formats[name]} if name in formats else {}
        if width > WIDEST:
            looks |= {"text_wrap": True, "valign": "top"}
        page.write(0, place, str(name), header)
        cells = column.astype(object).where(column.notna(), None)
        page.write_column(1, place, cells, book.add_format(looks) if looks else None)
        page.set_column(place, place, min(width, WIDEST * (2 if sheet.is_prose else 1)))
        if name in formats and _of_any_age(name) == "risk":
            _colour_risks(book, page, place, len(frame))
    if not sheet.is_prose:
        page.freeze_panes(1, 0)
        page.autofilter(0, 0, len(frame), max(frame.shape[1] - 1, 0))
    if frame.shape[1] > UPRIGHT_COLUMNS:
        page.set_landscape()
    page.repeat_rows(0)
    page.fit_to_pages(1, 0)


def _width(name: str, column: pd.Series) -> int:
    texts = column.dropna().head(1000) if column.dtype.kind == "O" else []
    return max(11, len(name) + 4, *(len(str(text)) + 2 for text in texts))


def _of_any_age(column: str) -> str:
    """A forecast's column without the early age that it may end in."""
    return re.sub(r"_\d+d$", "", column)


def _colour_risks(book: Any, sheet: Any, place: int, rows: int) -> None:
    from cemcast.forecast.risk import LIKELY, WORTH_WATCHING

    for least, colour in ((LIKELY, "#f8d3cf"), (WORTH_WATCHING, "#fdeec9")):
        rule = {"type": "cell", "criteria": ">=", "value": least, "stop_if_true": True}
        style = book.add_format({"bg_color": colour})
        sheet.conditional_format(1, place, max(rows, 1), place, rule | {"format": style})
