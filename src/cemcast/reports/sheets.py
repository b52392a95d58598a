"""Tables for a spreadsheet. Text stays text: no cell that came from a user becomes a formula."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from cemcast.errors import InputError
from cemcast.settings import Settings
from cemcast.workspace.files import FileInUseError, write_atomically

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
MOST_XLSX_ROWS = 1_048_575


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
    formats = dict.fromkeys(["forecast", "lower", "upper", "actual"], "0.0") | {"risk": "0%"}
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
    return to_csv_file(frame) if as_csv else _to_xlsx(frame, title, formats or {})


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


def _to_xlsx(frame: pd.DataFrame, title: str, formats: Mapping[str, str]) -> bytes:
    from xlsxwriter import Workbook

    out = BytesIO()
    options = {"in_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd"}
    with Workbook(out, options) as book:
        sheet = book.add_worksheet(title)
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        header = book.add_format({"bold": True, "font_color": "white", "bg_color": "#1d2733"})
        for place, (name, column) in enumerate(frame.items()):
            style = book.add_format({"num_format": formats[name]}) if name in formats else None
            sheet.write(0, place, str(name), header)
            sheet.write_column(1, place, column.astype(object).where(column.notna(), None), style)
            sheet.set_column(place, place, _width(str(name), column))
        if "risk" in formats and "risk" in frame:
            _colour_risks(book, sheet, frame)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(frame), max(frame.shape[1] - 1, 0))
        sheet.repeat_rows(0)
        sheet.fit_to_pages(1, 0)
    return out.getvalue()


def _width(name: str, column: pd.Series) -> int:
    texts = column.dropna().head(1000) if column.dtype.kind == "O" else []
    return min(60, max(11, len(name) + 4, *(len(str(text)) + 2 for text in texts)))


def _colour_risks(book: Any, sheet: Any, frame: pd.DataFrame) -> None:
    from cemcast.forecast.risk import LIKELY, WORTH_WATCHING

    place = frame.columns.get_loc("risk")
    for least, colour in ((LIKELY, "#f8d3cf"), (WORTH_WATCHING, "#fdeec9")):
        rule = {"type": "cell", "criteria": ">=", "value": least, "stop_if_true": True}
        style = book.add_format({"bg_color": colour})
        sheet.conditional_format(1, place, max(len(frame), 1), place, rule | {"format": style})
