"""Cells as numbers, with either decimal mark. Each distinct cell is parsed once."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from cemcast.records.parsing.vocabulary import fold, meaning

_PLAIN = r"-?(?:[0-9]+|[0-9]+[.,](?:[0-9]{1,2}|[0-9]{4,})|0[.,][0-9]+)"
_NUMBER = re.compile(r"([-+]?)([.,]?\d(?:[\d.,' ’]*\d)?[.,]?)(e[-+]?\d+)?\s*(.*)", re.IGNORECASE)
_CLOCK = re.compile(
    r"(\d{1,2})\s*(?::|h|ч)\s*([0-5]\d)\s*(?::([0-5]\d)|min|m|мин|h)?(?: AM)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Number:
    """One cell. `grouped` is the other reading of one like 1,234, whose `mark` may be either."""

    value: float = math.nan
    mark: str = ""
    grouped: float = math.nan
    unit: str = ""
    unreadable: bool = False


def parse_numbers(cells: pd.Series) -> tuple[np.ndarray, pd.DataFrame]:
    """For each cell its row in a table of the distinct cells, which has the fields of `Number`."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    table = pd.DataFrame(vars(Number()), index=range(len(distinct)))
    if cells.dtype.kind in "fiu":
        table["value"] = np.where(np.isfinite(values := distinct.to_numpy(float)), values, np.nan)
        return codes, table
    distinct = distinct.to_numpy(object)
    text = pd.Series([cell if isinstance(cell, str) else "" for cell in distinct], dtype="str")
    plain = (text.str.fullmatch(_PLAIN) & (text.str.len() < 60)).to_numpy()
    table.loc[plain, "value"] = text[plain].str.replace(",", ".").to_numpy(object).astype(float)
    for mark in ".,":
        table.loc[plain & text.str.contains(mark, regex=False).to_numpy(), "mark"] = mark
    if len(rest := np.flatnonzero(~plain)):
        others = pd.DataFrame([vars(parse_number(cell)) for cell in distinct[rest]], index=rest)
        table = pd.concat([table[plain], others]).sort_index()
    return codes, table


def decimal_mark(tables: Iterable[pd.DataFrame]) -> str | None:
    """The mark that all the cells that can be read only one way agree on."""
    marks = {m for t in tables for m in t.loc[t["grouped"].isna(), "mark"].unique()} - {""}
    return marks.pop() if len(marks) == 1 else None


def values_with(table: pd.DataFrame, mark: str) -> pd.Series:
    """The distinct cells' values, given the decimal mark."""
    return table["value"].mask(table["grouped"].notna() & (table["mark"] != mark), table["grouped"])


def parse_number(cell: Any) -> Number:
    """Read one cell.

    >>> parse_number("1.234,5").value, parse_number("2:35").value, parse_number("4,120").grouped
    (1234.5, 155.0, 4120.0)
    """
    if isinstance(cell, str):
        return _from_text(unicodedata.normalize("NFKC", cell).replace("−", "-").strip(" \t\r\n'"))
    if pd.isna(cell):
        return Number()
    if isinstance(cell, time) or (isinstance(cell, datetime) and cell.year <= 1904):
        return Number(cell.hour * 60 + cell.minute + round(cell.second / 60, 1), unit="min")
    if isinstance(cell, timedelta):
        return Number(round(cell.total_seconds() / 60, 1), unit="min")
    if isinstance(cell, int | float | Decimal | np.number) and not isinstance(cell, bool):
        return Number(float(cell)) if math.isfinite(cell) else Number(unreadable=True)
    return Number(unreadable=True)


def is_blank(text: str) -> bool:
    """Whether a text says that there is no value: nothing, a dash, "n/a" or an Excel error."""
    error = re.fullmatch(r"#[^\d\s]+(/0)?[!?]?", text)
    return bool(error) or not fold(text) or meaning(text, "cells") == "blank"


def _from_text(text: str) -> Number:
    text = re.sub(r'^="(.*)"$', r"\1", text)
    if clock := _CLOCK.fullmatch(text):
        return Number(int(clock[1]) * 60 + int(clock[2]) + int(clock[3] or 0) / 60, unit="min")
    match = _NUMBER.fullmatch(text) if len(text) < 60 else None
    if not match:
        return Number(unreadable=not is_blank(text))
    sign, digits, exponent, rest = match.groups("")
    unit = meaning(rest, "units") if rest.strip("*") else ""
    readings = {mark: _read(sign, digits, exponent, mark) for mark in ".,"}
    possible = {mark: value for mark, value in readings.items() if math.isfinite(value)}
    if unit is None or not possible:
        return Number(unreadable=True)
    if len(set(possible.values())) == 2:
        mark, other = ".," if "." in digits else ",."
        return Number(possible[mark], mark, math.nan if exponent else possible[other], unit)
    mark, value = possible.popitem()
    return Number(value, "" if possible else mark, unit=unit)


def _read(sign: str, digits: str, exponent: str, mark: str) -> float:
    whole, _, decimals = digits.partition(mark)
    grouping = re.fullmatch(r"[1-9]\d{0,2}([.,' ’])(?:\d{2,3}\1)*\d{3}|\d*", whole)
    if not grouping or not re.fullmatch(r"\d*", decimals):
        return math.nan
    return float(f"{sign}{re.sub('[^0-9]', '', whole) or 0}.{decimals or 0}{exponent}")
