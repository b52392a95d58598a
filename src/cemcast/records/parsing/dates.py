"""Cells as dates and times of day, in every way that they can be read. See `date_order`."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from datetime import time as Time
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from cemcast.records.parsing.vocabulary import meaning

FORMATS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%y/%m/%d"}
ANY = "any"  # the order of a cell that can be read only one way, such as an ISO date

_EXCEL_EPOCH = datetime(1899, 12, 30)
_LARGEST_OFFSET = timedelta(hours=14)
_YEARS = range(1950, 2100)
_TIME = re.compile(
    r"(?:T|(?<!\d))(\d{1,2})[:h](\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?m\b\.?)?"
    r"\s*(?P<utc>(?:Z|UTC|GMT)\b)?(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?$)?",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"(\d\d?)(?:\s?[:.h时]?\s?([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?)?\s*(?:([ap])\.?\s?m\.?)?"
    r"\s*(?:h|hs|hrs?|uhr|ч|时|分)?\.?(?:\s*[-–]\s*\d\d?[:.h]\d\d)?",
    re.IGNORECASE,
)
_LAST_SECOND = timedelta(days=1, seconds=-1)

Readings = dict[str, datetime]  # by order


@dataclass(frozen=True)
class DateColumn:
    """A column's cells, each with its position among the distinct ones and their readings."""

    place: str
    cells: pd.Series
    codes: np.ndarray
    readings: list[Readings]

    def example(self, position: int) -> str:
        row = int(np.argmax(self.codes == position))
        return f"{self.cells.iloc[row]} in row {self.cells.index[row]}"

    def demanded_orders(self) -> dict[str, int]:
        """The orders that some cell demands, each with the first such cell."""
        demanded: dict[str, int] = {}
        for position, readings in enumerate(self.readings):
            orders = set(readings) - {"ymd"} or set(readings)
            if len(orders) == 1 and ANY not in orders:
                demanded.setdefault(orders.pop(), position)
        return demanded


def parse_dates(
    cells: pd.Series,
    place: str,
    date_format: str | None = None,
    zone: tzinfo | None = None,
    is_1904: bool = False,
) -> DateColumn:
    """Every way in which each cell could be a date, in `zone` or else the computer's time zone.

    With `is_1904`, a bare number counts the days from that year.
    """
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    if is_1904:
        distinct = [c + 1462 if isinstance(c, int | float) and c < 70_000 else c for c in distinct]
    return DateColumn(place, cells, codes, [readings_of(c, date_format, zone) for c in distinct])


def in_order(column: DateColumn, order: str) -> pd.Series:
    """The column's times if it is written in one order, such as "dmy"."""
    times = [readings.get(ANY) or readings.get(order) for readings in column.readings]
    return pd.Series(pd.DatetimeIndex(times).as_unit("ns")[column.codes], column.cells.index)


def readings_of(cell: Any, date_format: str | None = None, zone: tzinfo | None = None) -> Readings:
    """The dates that a cell may mean. A time with a UTC offset is converted to `zone`.

    >>> list(readings_of("25/03/2024")), list(readings_of("4 mars 2024 14:30"))
    (['dmy'], ['any'])
    """
    if pd.isna(cell):
        return {}
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day)
        return {ANY: _in_zone(moment, zone)} if moment.year in _YEARS else {}
    text = unicodedata.normalize("NFKC", str(cell)).strip(" \t'=\"")[:80]
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):
        seconds = round(float(text.replace(",", ".")) * 86400)
        return {ANY: _EXCEL_EPOCH + timedelta(seconds=seconds)}
    if (found := _written_out(text, zone)) or not date_format:
        return found
    try:
        return readings_of(datetime.strptime(text, date_format), zone=zone)
    except ValueError, re.error:
        return {}


def time_of_day(cell: Any) -> timedelta | None:
    """The time since midnight in a cell that has no date. Of a span, its start.

    >>> {str(time_of_day(cell)) for cell in ("18:30", "6.30 pm", "18h30", 1830, "18:30-20:00")}
    {'18:30:00'}
    """
    if pd.isna(cell):
        return None
    if isinstance(cell, Time) or (isinstance(cell, datetime) and cell.year not in _YEARS):
        return timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second)
    if isinstance(cell, float) and 0 < cell < 1:  # as Excel holds it
        cell = timedelta(seconds=round(cell * 86400))
    if isinstance(cell, timedelta):
        return min(cell, _LAST_SECOND) if timedelta() <= cell <= timedelta(days=1) else None
    text = f"{cell:.2f}".removesuffix(".00") if isinstance(cell, float) else str(cell)
    match = _CLOCK.fullmatch(unicodedata.normalize("NFKC", text).strip(" '"))
    if not match or int(match[1]) > 24:
        return None
    return min(_since_midnight(match), _LAST_SECOND)  # 24:00 ends its own day


def _since_midnight(time: re.Match[str]) -> timedelta:
    hour = int(time[1]) % 12 + 12 * (time[4].lower() == "p") if time[4] else int(time[1])
    return timedelta(hours=hour, minutes=int(time[2] or 0), seconds=int(time[3] or 0))


def with_times(days: pd.Series, cells: pd.Series) -> pd.Series:
    """Dates with the times of day from another column, unless they have their own."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    times = pd.to_timedelta([time_of_day(cell) or timedelta() for cell in distinct])
    return days.mask(days == days.dt.normalize(), days + times[codes].to_numpy())


def _in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    """What the plant's clock showed at a moment. One without an offset is taken to be just that."""
    if moment.tzinfo is None:
        return moment
    return datetime.fromtimestamp(moment.timestamp(), zone).replace(tzinfo=None)


def _offset(time: re.Match[str]) -> timezone | None:
    """The UTC offset after a time. "06:00-14:00" is a shift, unless it is marked as ISO or UTC."""
    is_marked = time["utc"] or time[3] or time[0].startswith("T")
    if not (time["utc"] or time["sign"] == "+" or (time["sign"] and is_marked)):
        return None
    ahead = timedelta(hours=int(time["hours"] or 0), minutes=int(time["minutes"] or 0))
    if ahead > _LARGEST_OFFSET:
        return None
    return timezone(-ahead if time["sign"] == "-" else ahead)


def _written_out(text: str, zone: tzinfo | None) -> Readings:
    clock, offset = timedelta(), None
    text = re.sub(r"^(\d{8})[T_ ]?(\d\d)(\d\d)(\d\d)?$", r"\1 \2:\3", text)  # 202403010830
    dotted = r"(?<=\d )(\d\d?)\.(\d\d)(?:\.\d\d(?:\.\d+)?)?(?=(?: ?[AP]M)?$)"  # 08.30 for 08:30
    text = re.sub(dotted, r"\1:\2", text)
    if time := _TIME.search(text):
        clock = min(_since_midnight(time), _LAST_SECOND)
        offset = _offset(time)
        text = text[: time.start()] + " " + text[time.end() :]
    moments = {order: day + clock for order, day in _days(text).items()}
    if offset:
        return {o: _in_zone(moment.replace(tzinfo=offset), zone) for o, moment in moments.items()}
    return moments


@lru_cache(maxsize=4096)  # a day's samples differ only in their times
def _days(text: str) -> Readings:
    text = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)(\.0)?$", r"\1-\2-\3", text.strip())
    numbers = re.findall(r"\d+", text)
    months = [m for word in re.findall(r"[^\W\d_]{3,}", text) if (m := meaning(word, "months"))]
    if months and len(numbers) == 2:  # the last month, since "mar" is also a Tuesday
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        candidates = {ANY: (year, months[-1], day)}
    elif len(numbers) != 3:
        return {}
    elif len(numbers[0]) == 4 or "年" in text:
        candidates = {ANY: (numbers[0], numbers[1], numbers[2])}
    else:
        a, b, c = numbers
        candidates = {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}
    days = {order: _day(*parts) for order, parts in candidates.items()}
    return {order: day for order, day in days.items() if day}


def _day(year: str, month: str, day: str) -> datetime | None:
    full = int(year) + (0 if len(year) != 2 else 2000 if int(year) < 70 else 1900)
    try:
        return datetime(full, int(month), int(day)) if full in _YEARS else None
    except ValueError, OverflowError:
        return None
