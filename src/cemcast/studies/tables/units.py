"""The unit that a table states for a column, and how it reads beside a name or a number."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from cemcast.records.parsing.headers import unit_in
from cemcast.records.parsing.vocabulary import meaning
from cemcast.studies.tables.headers import mentions, short

_BRACKETS = re.compile(r"\s*[(\[（]([^()\[\]（）]*)[)\]）]\s*$")
_LAST_WORD = re.compile(r"(?:,\s*|[\s_]+)([^\s_,]+)\s*$")
_LIKE_A_UNIT = re.compile(r"\S{1,8}/\S{1,8}|[kmcµ]?[gmlLNJW]\d?|GPa|lbs?")


def split_unit(header: str) -> tuple[str, str]:
    """Cut a header into a name and the unit at its end, which is empty if it has none.

    >>> split_unit("Slag (kg/m3)"), split_unit("opc_pct"), split_unit("heat_72h")
    (('Slag', 'kg/m³'), ('opc', '%'), ('heat_72h', ''))
    """
    bracketed = _BRACKETS.search(header)
    end = bracketed or _LAST_WORD.search(header)
    if not end or not end.start():
        return short(header), ""
    name, text = header[: end.start()], end[1].split(",")[0].strip()
    is_time = meaning(text, "words") == "days" and mentions(name, "age")
    is_celsius = text.casefold() in ("c", "°c") and unit_in(header) == "°C"
    unit = "°C" if is_celsius else meaning(text, "units")
    if unit == "h" and name[-1].isdecimal():  # "heat 72 h"
        return short(header), ""
    unit = unit or (text if is_time or (bracketed and _LIKE_A_UNIT.fullmatch(text)) else "")
    return (
        (name.split("(")[0].strip() if len(header) > 30 else name, _typeset(unit))
        if unit
        else (short(header), "")
    )


def _typeset(unit: str) -> str:
    return re.sub(r"(?<=[a-z])[23]", lambda power: "²³"[int(power[0]) - 2], unit)


@dataclass(frozen=True)
class Units:
    """Words a table's columns. `stated` has the units that the table gives outside its headers."""

    stated: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of_table(cls, table: pd.DataFrame) -> Units:
        return cls(table.attrs.get("units", {}))

    def of(self, column: str) -> str:
        return split_unit(column)[1] or _typeset(self.stated.get(column, ""))

    def name(self, column: str) -> str:
        """Give a column's name without its unit, for a sentence."""
        return split_unit(column)[0]

    def axis(self, column: str) -> str:
        return labelled(self.name(column), self.of(column))

    def amount(self, number: str, column: str) -> str:
        return with_unit(number, self.of(column))


def labelled(quantity: str, unit: str) -> str:
    """Word an axis or a table's heading, as in "Slag, kg/m³"."""
    return f"{quantity}, {unit}" if unit else quantity


def with_unit(number: str, unit: str) -> str:
    return f"{number} {unit}".strip().replace(" %", "%")


def squared(unit: str) -> str:
    return f"({unit})²" if "/" in unit or unit == "%" else f"{unit}²" if unit else ""
