"""A field's cells as results in our units, with what is impossible set aside."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cemcast.errors import InputError, suggest
from cemcast.records.columns import strength_age
from cemcast.records.parsing.fields import MIN_FOR_A_PATTERN, Field
from cemcast.records.parsing.numbers import values_with
from cemcast.records.parsing.vocabulary import fold, meaning
from cemcast.records.quantities import Quantity
from cemcast.settings import Source

ANYTHING = Quantity("", {"": 1}, -np.inf, np.inf)  # an input of the user's own


@dataclass(frozen=True)
class FieldValues:
    """A field's values by row, and the problem with each cell that has one.

    `given` includes the impossible values. `converted` says whether they were in another unit.
    `doubt` is the error message for a column that is mostly impossible, but has too few cells to be
    refused by itself.
    """

    field: Field
    values: pd.Series
    problems: pd.Series
    given: pd.Series
    converted: bool
    doubt: str | None


def with_clocks(field: Field) -> pd.Series:
    """A field's cells, with "2-35" rewritten as "2:35" if they are setting times."""
    if "h:mm" not in (field.quantity or ANYTHING).units:
        return field.cells
    return field.cells.replace(r"^\s*(\d\d?)-([0-5]\d)\s*$", r"\1:\2", regex=True)


def read_values(
    field: Field, codes: np.ndarray, numbers: pd.DataFrame, mark: str | None, source: Source
) -> FieldValues:
    """Convert the cells that `parse_numbers` read. `mark` is the decimal mark, if known."""
    quantity = field.quantity or ANYTHING
    unit = _unit(field, quantity, source)
    given = values_with(numbers, mark) if mark else _by_size(field, codes, numbers, quantity, unit)
    values = in_our_unit(given, numbers["unit"], quantity, unit)
    untested = (given == 0) & (quantity.low > 0)
    impossible = given.notna() & ~untested & ~values.between(quantity.low, quantity.high)
    wrong, doubt = impossible.to_numpy()[codes], None
    if 2 * wrong.sum() > (values.notna() & ~untested).to_numpy()[codes].sum():
        doubt = _other_unit(field, quantity, unit, given.to_numpy()[codes], wrong)
        if wrong.sum() >= MIN_FOR_A_PATTERN:
            raise InputError(doubt)
    bare = values.where(numbers["unit"] == "").to_numpy()[codes]
    _refuse_fractions(field, quantity, bare, source)

    problems = pd.Series(None, numbers.index, dtype=object)
    if quantity.evident and not unit:
        rescaled, as_given = (values != given) & values.notna() & ~untested, values == given
        fewer = min(rescaled, as_given & ~untested, key=lambda cells: cells.to_numpy()[codes].sum())
        read_as = quantity.evident if fewer is rescaled else quantity.unit
        problems[fewer] = f"unlike the rest of its column, so read as {read_as}"
    limits = f"{quantity.low:g} to {quantity.high:g} {quantity.unit}".strip()
    problems[impossible] = f"impossible (outside {limits}), so set aside"
    if doubt and len(quantity.units) > 1:
        problems[impossible] += "; if it is in another unit, set that under [source.units]"
    problems[numbers["unreadable"]] = "not an exact number, so left blank"
    possible = values.mask(impossible | untested).to_numpy()[codes]
    troubled = problems.notna().to_numpy()[codes]
    return FieldValues(
        field,
        pd.Series(possible, field.cells.index),
        pd.Series(problems.to_numpy()[codes[troubled]], field.cells.index[troubled]),
        given=pd.Series(values.to_numpy()[codes], field.cells.index),
        converted=quantity.units.get(unit or "", 1) != 1,
        doubt=doubt,
    )


def refuse_strength_unit(results: Iterable[FieldValues]) -> None:
    """Refuse impossible strengths at two ages, even in one row: they are in another unit."""
    doubts = {r.field.column: r.doubt for r in results if r.doubt and strength_age(r.field.column)}
    if len(doubts) > 1:
        raise InputError(doubts.popitem()[1])


def has_unit_set(field: Field, source: Source) -> bool:
    """Whether the settings say which unit a field is in."""
    return not {fold(field.header), fold(field.column)}.isdisjoint(map(fold, source.units))


def _unit(field: Field, quantity: Quantity, source: Source) -> str | None:
    """A field's unit: that set for its header, or stated in it, or else set for its column."""
    if quantity is ANYTHING:
        return None
    by_header = {fold(key): unit for key, unit in source.units.items()}.get(fold(field.header))
    family = "strength" if strength_age(field.column) else field.column
    stated = field.unit if field.unit in quantity.units else None
    given = by_header or stated or source.units.get(field.column) or source.units.get(family)
    unit = given if given in quantity.units else given and meaning(given, "units")
    if given and unit not in quantity.units:
        raise InputError(
            f'cemcast.toml, [source.units]: "{given}" is no unit of {field.column}. '
            f"{suggest(given, quantity.units)}"
        )
    return unit


def in_our_unit(
    given: pd.Series, cell_units: pd.Series, quantity: Quantity, unit: str | None
) -> pd.Series:
    """Values in their own cell's unit, or else in `unit` or the one that their size shows."""
    if quantity is ANYTHING:
        return given
    factors = pd.Series(float(quantity.units[unit]) if unit else 1.0, given.index)
    if quantity.evident and unit in (None, "%"):
        other = quantity.units[quantity.evident]
        factors[(given * other).between(quantity.low, quantity.high)] = other
    if (own := cell_units != "").any():
        factors[own] = cell_units[own].map(quantity.units).astype(float)
    return given.where(factors == 1, (given * factors).round(6))


def _by_size(
    field: Field, codes: np.ndarray, numbers: pd.DataFrame, quantity: Quantity, unit: str | None
) -> pd.Series:
    """With no decimal mark known, read 4,120 in the one way that a cement can be."""
    if numbers["grouped"].isna().all():
        return numbers["value"]
    small, large = (
        in_our_unit(numbers[reading], numbers["unit"], quantity, unit)
        for reading in ("value", "grouped")
    )
    small_fits, large_fits = (v.between(quantity.low, quantity.high) for v in (small, large))
    if strength_age(field.column) and not unit:  # it may be psi
        large_fits = numbers["grouped"].between(1000, 15000)
    doubtful = (small_fits & large_fits & (small != large)).to_numpy()[codes]
    if doubtful.any():
        number = numbers.iloc[codes[doubtful.argmax()]]
        raise InputError(
            f"{field.first(doubtful)} could be {number['value']:g} or {number['grouped']:g}, and "
            'no other cell settles it. Set decimal = "." or "," under [[source]] in cemcast.toml.'
        )
    return numbers["value"].mask(large_fits, numbers["grouped"])


def _refuse_fractions(field: Field, quantity: Quantity, values: np.ndarray, source: Source) -> None:
    """Refuse a column that seems to hold fractions. One LOI of 0.025 is possible, but not all."""
    are_few = (values > 0).sum() < MIN_FOR_A_PATTERN
    if has_unit_set(field, source) or are_few or np.nanmax(values) >= quantity.tiny:
        return
    larger = max(quantity.units, key=quantity.units.__getitem__)
    meant = f"{quantity.units[larger] * values[values > 0][0]:g} {quantity.unit}".replace(" %", "%")
    raise InputError(
        f"{field.first(values > 0)}, like the whole column, is so low for {field.column} that it "
        f'may mean {meant}. Set "{field.header}" = "{larger}" if so, or else "{quantity.unit}", '
        "under [source.units] in cemcast.toml."
    )


def _other_unit(
    field: Field, quantity: Quantity, unit: str | None, given: np.ndarray, wrong: np.ndarray
) -> str:
    """What to tell the user if most of a column is impossible."""
    typical = np.median(given[wrong])
    fits = [u for u, by in quantity.units.items() if quantity.low <= typical * by <= quantity.high]
    likely = max(fits, key=quantity.units.__getitem__, default=None)
    key = "strength" if strength_age(field.column) and not unit else f'"{field.header}"'
    remedy = f'If they are in {likely}, set {key} = "{likely}" under [source.units]; if'
    return (
        f"{field.first(wrong)}, like most of the column, is impossible for {field.column} in "
        f"{unit or quantity.unit or 'a cement'}. {remedy if likely else 'If'} it is something "
        f'else, set "{field.header}" = "ignore" under [source.columns] in cemcast.toml.'
    )
