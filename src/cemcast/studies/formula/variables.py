"""Finding a law's variables among a table's columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from cemcast.errors import InputError
from cemcast.studies.tables.mixes import age_column
from cemcast.studies.tables.mixture import water_and_binders, water_to_binder
from cemcast.studies.tables.table import (
    Names,
    column_for,
    find_column,
    find_columns,
    numbers,
    place,
    to_floats,
)
from cemcast.studies.tables.units import Units

_LEAST_BINDER = 100  # kg/m³; less, and the amounts are shares or batch weights


@dataclass(frozen=True)
class Variable:
    """One variable of a law, such as the age.

    `label` is its name for a reader, `excel` the expression that gives it in the sheet's first row,
    and `columns` are the headers that it is computed from.
    """

    values: pd.Series
    label: str
    excel: str
    columns: list[str]
    unit: str = ""


def find_variables(
    table: pd.DataFrame,
    cells: Mapping[str, str],
    named: Mapping[str, str | None],
    water: str | None,
    binders: Names | None,
) -> dict[str, Variable]:
    """Find the variables that the table has, under the names that `laws` uses.

    `named` gives the column that the user chose for a variable, and `cells` each column's first
    cell.
    """
    units = Units.of_table(table)

    def plain(column: str) -> Variable:
        name, unit = units.name(column), units.of(column)
        return Variable(numbers(table, column), name, cells[column], [column], unit)

    by_amounts = (water or binders) and not named["r"]
    ratio = None if by_amounts else column_for(table, "ratio", named["r"], "--water-cement")
    found = {"r": plain(ratio) if ratio else _ratio(table, cells, water, binders)}
    _require(found["r"], found["r"].values.between(0.05, 5), "is no water/cement ratio by mass")
    if age := age_column(table, named["t"], table.columns):
        found["t"] = plain(age)
        _require(found["t"], found["t"].values > 0, "is no age above zero")
    if admixture := column_for(table, "admixture", named["li"], "--admixture"):
        found["li"] = plain(admixture)
    if degree := column_for(table, "hydration", named["alpha"], "--hydration"):
        found["alpha"] = _as_share(plain(degree))
    if named["air"]:
        air = plain(find_column(table.columns, named["air"], "--air"))
        found["air"] = _per_binder(air, table, found["r"].columns[1:], cells)
    return found


def _ratio(
    table: pd.DataFrame, cells: Mapping[str, str], water: str | None, binders: Names | None
) -> Variable:
    """Compute water/binder from the amounts, for a table that has no column of it."""
    seen_water, seen_binders = water_and_binders(table.apply(to_floats))
    water = find_column(table.columns, water, "--water") if water else seen_water
    parts = find_columns(table.columns, binders, "--binders") if binders else seen_binders
    if not water or not parts:
        raise InputError(
            "The laws need the ratio of water to cement. Name its column with --water-cement, or "
            "the amounts with --water and --binders."
        )
    amounts = pd.DataFrame({column: numbers(table, column) for column in [water, *parts]})
    return Variable(
        water_to_binder(amounts, water, parts),
        "water/binder",
        f"({cells[water]}/{_sum(parts, cells)})",
        [water, *parts],
    )


def _sum(columns: list[str], cells: Mapping[str, str]) -> str:
    return f"({'+'.join(cells[column] for column in columns)})"


def _as_share(degree: Variable) -> Variable:
    """Give a degree of hydration as a share of 1, whether the table has it so or in %."""
    _require(degree, degree.values.between(0, 100, "right"), "is no degree of hydration")
    if degree.values.max() <= 1:
        return degree
    return Variable(degree.values / 100, degree.label, f"({degree.excel}/100)", degree.columns)


def _per_binder(
    air: Variable, table: pd.DataFrame, binders: list[str], cells: Mapping[str, str]
) -> Variable:
    """Convert air from % of the concrete to litres per kg of binder."""
    _require(air, air.values.between(0, 40), "is no air content in %")
    binder = pd.DataFrame({column: numbers(table, column) for column in binders}).sum(axis=1)
    if not binder.median() >= _LEAST_BINDER:
        raise InputError("--air needs the amounts in kg/m³. Name them with --water and --binders.")
    excel = f"10*{air.excel}/{_sum(binders, cells)}"
    return Variable(10 * air.values / binder, "air in l per kg of binder", excel, air.columns)


def _require(variable: Variable, right: pd.Series, cause: str) -> None:
    """Refuse the first value that is not `right`, naming its cell and the `cause`."""
    if (wrong := ~right & variable.values.notna()).any():
        row = wrong.idxmax()
        raise InputError(
            f"{place(variable.columns[0], row)}: {variable.values[row]:g} {cause}. "
            "Correct it, or remove the row."
        )
