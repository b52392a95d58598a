"""Inputs that a person types with their values, as in `blaine=420,so3=2,9`."""

import math
import re
from collections.abc import Collection, Iterable, Iterator

import pandas as pd

from cemcast.errors import InputError, suggest
from cemcast.records.columns import IDENTITY, category_columns, strength_age, value_columns
from cemcast.records.labels import label, with_unit
from cemcast.records.parsing.headers import recognise, unit_in
from cemcast.records.parsing.numbers import parse_number
from cemcast.records.parsing.values import ANYTHING, in_our_unit
from cemcast.records.parsing.vocabulary import fold
from cemcast.records.prefixes import split_prefix
from cemcast.records.quantities import RESULTS, quantity_of
from cemcast.settings import IGNORE, Settings

_VALUE_THEN_NAME = re.compile(r"((?:[^,;]|,(?=\d))*)[,;](.+)", re.DOTALL)
_EXAMPLE = "as in --set blaine=420,so3=2.9"


def parse_set_points(
    texts: Iterable[str], columns: Collection[str], settings: Settings
) -> dict[str, float]:
    """Each value under our column and in our unit. `columns` are those of the plant's records.

    >>> parse_set_points(["Blaine (cm²/g)=4200, SO₃ = 2,9"], [], Settings())
    {'blaine': 420.0, 'so3': 2.9}
    """
    points: dict[str, float] = {}
    for name, value in (pair for text in texts for pair in _pairs(text)):
        if (column := _column(name, columns, settings)) in points:
            raise InputError(f"--set: {column} is given twice. Give each input one value.")
        points[column] = typed_value(value, column, f"--set: {name}={value}", unit_in(name))
    return points


def set_points_in_words(points: dict[str, float]) -> str:
    """Set points as they read inside a sentence.

    >>> set_points_in_words({"blaine": 420.0, "so3": 2.9})
    'Blaine fineness 420 m²/kg, SO3 2.9%'
    """
    return ", ".join(f"{label(c)} {with_unit(f'{value:g}', c)}" for c, value in points.items())


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    """A comma may end a value, be its decimal mark, or belong to the lab's header."""
    name, *middle = text.strip(" ,;").split("=")
    parts = [_VALUE_THEN_NAME.fullmatch(part) for part in middle[:-1]]
    if not (name.strip() and middle and all(parts)):
        raise InputError(f'--set: "{text}" is no list of inputs and values. Write it {_EXAMPLE}.')
    for part in filter(None, parts):
        yield name.strip(), part[1].strip()
        name = part[2]
    yield name.strip(), middle[-1].strip()


def _column(name: str, columns: Collection[str], settings: Settings) -> str:
    levers = (lever for product in settings.products.values() for lever in product.levers)
    own = [*value_columns(columns), *settings.inputs, *levers]
    headers = (pair for source in settings.source for pair in source.columns.items())
    known = {fold(header): ours for header, ours in headers if ours != IGNORE}
    known |= {fold(column): column for column in own}
    column = known.get(fold(name)) or ((meaning := recognise(name)) and meaning.column)

    def is_input(column: str) -> bool:
        return not (strength_age(column) or column in (*IDENTITY, *category_columns(settings)))

    if column and not is_input(column):
        raise InputError(f"--set: {label(column)} can't be set. Name an input, {_EXAMPLE}.")
    if not column or not (column in own or quantity_of(column)):
        choices = dict.fromkeys(filter(is_input, own)) or RESULTS
        raise InputError(f'--set: there is no input "{name}". {suggest(name.casefold(), choices)}')
    return column


def typed_value(text: str, column: str, place: str, unit: str | None = None) -> float:
    """One input's value in our unit. `place` starts the words that refuse an impossible one."""
    number, quantity = parse_number(text), quantity_of(split_prefix(column)[1]) or ANYTHING
    if not math.isfinite(number.value):
        raise InputError(f"{place} gives no number. Write one such as 420 or 2.9.")
    if text.startswith("+") or (number.value < 0 and quantity is not ANYTHING):
        raise InputError(f"{place} looks like a change. Give the new value itself, with no sign.")
    unit = unit if unit in quantity.units else None
    readings = pd.Series([number.value, number.grouped])
    values = in_our_unit(readings, pd.Series([number.unit] * 2), quantity, unit)
    possible = values[values.between(quantity.low, quantity.high)].unique()
    if len(possible) > 1:
        raise InputError(
            f"{place} could be {number.value:g} or {number.grouped:g}. Write it with no mark "
            "between thousands, or with a fourth decimal."
        )
    if not len(possible):
        limits = f"{quantity.low:g} to {with_unit(f'{quantity.high:g}', column)}"
        raise InputError(f"{place} is impossible, since {label(column)} runs from {limits}.")
    return float(possible[0])
