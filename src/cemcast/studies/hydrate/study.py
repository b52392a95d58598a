"""Phase volumes of a calcium aluminate paste, and the degree of hydration behind a porosity."""

import unicodedata

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.studies.hydrate.phases import (
    CEMENT_DENSITY,
    MOLAR_MASS,
    PAPER_OXIDES,
    Cement,
    porosity_from_water,
)
from cemcast.studies.result import Study
from cemcast.studies.tables.table import (
    Assignments,
    append_columns,
    assignments,
    column_for,
    number,
    numbers,
    place,
    to_floats,
    usable_table,
)
from cemcast.wording import listing

CAVEAT = (
    "This is a mass balance over the phases found at 25 °C, not an equilibrium solver. It ignores "
    "conversion to C3AH6, which in time raises porosity and lowers strength."
)
PAPER_RATIO = 0.3
MOST_LISTED = 12

Given = float | str | None  # a number, or the name of a column

# Each quantity's option, its unit, and the values that it can have in that unit.
_QUANTITIES = {
    "ratio": ("--water-cement", "a ratio by mass", 0.05, 2),
    "porosity": ("--porosity", "%", 0, 100),
    "total_water": ("--total-water", "g per 100 g ignited", 5, 200),
    "bound_water": ("--bound-water", "g per 100 g ignited", 0, 200),
    "paste_density": ("--paste-density", "g/cm³", 1, 4),
}
_EQUATION_6 = ["total_water", "bound_water", "paste_density"]


def hydrate_study(
    table: pd.DataFrame | None = None,
    water_cement: Given = None,
    porosity: Given = None,
    total_water: Given = None,
    bound_water: Given = None,
    paste_density: Given = None,
    oxides: Assignments | None = None,
    cement_density: float = CEMENT_DENSITY,
) -> Study:
    """Balance a cement's hydration, and match it to any porosity or water measurements.

    Each measurement is a number or a column of `table`, where the usual headers are recognised.
    Table `phases` has the volumes against degree, and `degrees` has the measured pastes.
    """
    analysis = _analysis(oxides)
    if not 2 <= cement_density <= 4:
        raise InputError(f"--cement-density: {cement_density:g} is not in g/cm³. Give, say, 3.15.")
    cement = Cement.of(analysis, cement_density)
    rows = pd.DataFrame(index=[0]) if table is None or table.columns.empty else usable_table(table)
    given = (water_cement, porosity, total_water, bound_water, paste_density)
    pastes = _pastes(rows, dict(zip(_QUANTITIES, given, strict=True)))
    ratios = sorted(pastes["ratio"].dropna().round(3).unique().tolist())
    tables = {"phases": pd.concat([_curve(cement, ratio) for ratio in ratios], ignore_index=True)}
    listed = ", ".join(f"{name} {share:g}" for name, share in analysis.items())
    lines = [f"Cement: {listed}{'' if oxides else ' (the published one; see --oxides)'}."]
    lines += _describe_limits(cement, ratios)
    tables["degrees"] = tables["phases"].iloc[:0]  # so that no earlier run's file is left behind
    if "porosity" in pastes:
        matched = _match(cement, pastes)
        tables["degrees"] = append_columns(rows, matched)
        lines += _describe_matches(matched)
    return Study(
        summary=[*lines, CAVEAT],
        tables=tables,
        params={**analysis, "cement_density": cement_density, "water_cement": ratios},
        metrics={"water_cement_for_full_hydration": cement.water / 100},
    )


def _analysis(oxides: Assignments | None) -> dict[str, float]:
    names, analysis = {name.casefold(): name for name in MOLAR_MASS}, {}
    for typed, value in assignments(oxides, "--oxides").items():
        name = names.get(unicodedata.normalize("NFKC", typed).casefold())
        if name is None:
            raise InputError(
                f'--oxides: "{typed}" has no place in the balance. Give only '
                f"{', '.join(MOLAR_MASS)}; they are scaled to 100%."
            )
        analysis[name] = number(value, f"--oxides, {name}")
        if analysis[name] < 0:
            raise InputError(f"--oxides: {name} can't be below zero.")
    return analysis or dict(PAPER_OXIDES)


def _pastes(rows: pd.DataFrame, given: dict[str, Given]) -> pd.DataFrame:
    """Give each row's w/c, and its porosity if that was measured or can be computed."""
    found = {role: _quantity(rows, role, value) for role, value in given.items()}
    pastes = pd.DataFrame({k: v for k, v in found.items() if v is not None}, rows.index)
    lacking = [_QUANTITIES[role][0] for role in _EQUATION_6 if role not in pastes]
    measured = len(lacking) < len(_EQUATION_6) or not rows.columns.empty
    if "porosity" not in pastes and measured:
        if lacking:
            raise InputError(
                f"A porosity takes {listing(lacking)} too, each a number or a column. "
                "Or give the porosity itself with --porosity."
            )
        if (wrong := pastes["bound_water"] > pastes["total_water"]).any():
            raise InputError(
                f"Data row {wrong.idxmax() + 1} has more bound water than total water. "
                "Check that the two are not swapped."
            )
        pastes["porosity"] = porosity_from_water(*(pastes[role] for role in _EQUATION_6))
    if "ratio" in pastes:
        return pastes
    if "total_water" in pastes:
        return pastes.assign(ratio=pastes["total_water"] / 100)
    if "porosity" in pastes:
        raise InputError("A porosity gives a degree only with its w/c. Add --water-cement.")
    return pastes.assign(ratio=PAPER_RATIO)


def _quantity(rows: pd.DataFrame, role: str, given: Given) -> pd.Series | None:
    """Read a measurement from a number or a column, and refuse an implausible value."""
    option, unit, low, high = _QUANTITIES[role]
    is_number = given is not None and (rows.columns.empty or to_floats(pd.Series([given])).count())
    column = None if is_number else column_for(rows, role, str(given or ""), option)
    if not (is_number or column):
        return None
    values = numbers(rows, column) if column else pd.Series(number(given, option), rows.index)
    if values.isna().all():
        raise InputError(f'Column "{column}" is empty. Fill it in or remove it.')
    wrong = (values < low) | (values > high)
    if role in ("porosity", "bound_water") and 0 < values.max() < 1:  # fractions, most likely
        wrong = values.eq(values.max())
    if wrong.any():
        where = place(column, wrong.idxmax()) if column else option
        raise InputError(f"{where}: {values[wrong].iloc[0]:g} is not plausible. Give it as {unit}.")
    return values


def _curve(cement: Cement, ratio: float) -> pd.DataFrame:
    limit = float(cement.limit(ratio))
    degrees = np.append(np.arange(0, limit), limit)
    front = pd.DataFrame({"water_cement": ratio, "degree": degrees})
    return front.join(cement.assemblage(ratio, degrees))


def _match(cement: Cement, pastes: pd.DataFrame) -> pd.DataFrame:
    """Give each paste the degree of hydration and the volumes that match its porosity."""
    ratio, porosity = pastes["ratio"], pastes["porosity"]
    degree = cement.degree_at(ratio, porosity)
    notes = np.select(
        [
            ratio.isna() | porosity.isna(),
            ~np.isnan(degree),
            porosity > cement.assemblage(ratio, np.zeros(len(ratio)))["porosity"],
        ],
        ["a measurement is blank", "", "more porous than the fresh paste"],
        "less porous than the fully hydrated paste",
    )
    volumes = cement.assemblage(ratio, degree).drop(columns="porosity")
    front = pd.DataFrame({"water_cement": ratio, "porosity": porosity, "degree": degree})
    return front.join(volumes).assign(note=notes)


def _describe_limits(cement: Cement, ratios: list[float]) -> list[str]:
    limits = dict(zip(ratios, cement.limit(ratios), strict=True))
    short = [f"{limit:.1f}% hydration at w/c {r:g}" for r, limit in limits.items() if limit < 100]
    enough = [f"{ratio:g}" for ratio, limit in limits.items() if limit >= 100]
    lines = [f"The water runs out at {listing(short, MOST_LISTED)}."] if short else []
    if enough:
        lines.append(f"At w/c {listing(enough, MOST_LISTED)} there is water for all of the cement.")
    return lines


def _describe_matches(matched: pd.DataFrame) -> list[str]:
    found, lines = matched.dropna(subset="degree"), []
    if len(found) == 1:
        porosity, degree = found[["porosity", "degree"]].iloc[0]
        lines.append(f"A porosity of {porosity:.1f}% matches {degree:.1f}% hydration.")
    elif len(found):
        low, high = found["degree"].min(), found["degree"].max()
        lines.append(f"{len(found)} pastes match {low:.1f}% to {high:.1f}% hydration.")
    unmatched = matched["note"][matched["note"].ne("")].value_counts()
    return lines + [f"No degree for {n} of {len(matched)}: {why}." for why, n in unmatched.items()]
