"""Whether the day or the month comes first. That is decided for a whole column, or refused."""

import re
from datetime import datetime
from itertools import pairwise

import pandas as pd

from cemcast.errors import InputError
from cemcast.records.parsing.dates import ANY, FORMATS, DateColumn, in_order


def settle(column: DateColumn, date_format: str | None, elsewhere: set[str]) -> pd.Series:
    """The column's times, given the setting and the orders that the file's other columns show."""
    order = _order(column, date_format, elsewhere)
    _refuse_half_converted(column, order)
    return in_order(column, order)


def _order(column: DateColumn, date_format: str | None, elsewhere: set[str]) -> str:
    demanded = column.demanded_orders()
    if date_format:
        order = "".join(re.findall(r"%([dmy])", date_format.lower().replace("%b", "%m")))
        if against := [at for at in demanded.values() if order not in column.readings[at]]:
            raise InputError(
                f"{column.place}: {column.example(against[0])} doesn't fit date_format = "
                f'"{date_format}". Correct that cell, or the setting under [[source]] in '
                "cemcast.toml."
            )
        return order
    _refuse_year_first(column)
    demanded.pop("ymd", None)
    if len(demanded) == 2:
        raise InputError(
            f"{column.place}: {column.example(demanded['dmy'])} has the day first, but "
            f"{column.example(demanded['mdy'])} has the month first. Write all dates one way; "
            "date_format under [[source]] in cemcast.toml says which."
        )
    if len(known := set(demanded) or elsewhere) == 1:
        return min(known)
    for position, readings in enumerate(column.readings):
        if "dmy" in readings and readings["dmy"] != readings["mdy"]:
            example = column.example(position)
            if not re.search(r"\d\.\s?\d+\.", example):  # with points, the day is always first
                raise _ambiguous(column, example, readings["dmy"], readings["mdy"], "dmy")
    return "dmy"


def _refuse_year_first(column: DateColumn) -> None:
    """Refuse dates like 24-03-15 if they lie far closer together with the year read first."""
    short = [readings for readings in column.readings if readings and ANY not in readings]
    if len(short) < 2 or not all("ymd" in readings for readings in short):
        return
    spans = {
        order: max(days) - min(days)
        for order in FORMATS
        if len(days := [r[order] for r in short if order in r]) == len(short)
    }
    if all(span > 3 * spans["ymd"] for order, span in spans.items() if order != "ymd"):
        first = short[0]
        example = column.example(column.readings.index(first))
        raise _ambiguous(column, example, first["ymd"], first.get("dmy") or first.get("mdy"), "ymd")


def _ambiguous(
    column: DateColumn, example: str, one: datetime, other: datetime | None, order: str
) -> InputError:
    days = " or ".join(f"{day.day} {day:%B %Y}" for day in (one, other) if day)
    second = FORMATS["mdy" if order == "dmy" else "dmy"]
    return InputError(
        f"{column.place}: {example} could be {days}, and no other row settles it. Set "
        f'date_format = "{FORMATS[order]}" or "{second}" under [[source]] in cemcast.toml.'
    )


def _refuse_half_converted(column: DateColumn, order: str) -> None:
    """Refuse a column in which Excel has swapped day and month in 03/04 and left 13/04 as text."""
    days = [(ANY in r, day) for r in column.readings if (day := r.get(ANY) or r.get(order))]
    if len({typed for typed, _ in days}) < 2 or any(typed != (d.day <= 12) for typed, d in days):
        return
    swapped = [d.replace(day=d.month, month=d.day) if typed else d for typed, d in days]
    if _days_covered([day for _, day in days]) > 2 * _days_covered(swapped):
        position = next(
            i for i, r in enumerate(column.readings) if ANY in r and r[ANY].day != r[ANY].month
        )
        raise InputError(
            f"{column.place}: Excel seems to have swapped day and month in some dates, such as "
            f"{column.example(position)}, and left the others as text. No date_format can undo "
            "that: export the records again, and don't open them in Excel first."
        )


def _days_covered(days: list[datetime]) -> int:
    """The days that a column covers from row to row, which is least when it is in order."""
    return sum(abs((later - earlier).days) for earlier, later in pairwise(days))
