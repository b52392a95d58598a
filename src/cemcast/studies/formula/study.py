"""Fit closed-form laws to a table, and write each as a formula for a spreadsheet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_rowcol_to_cell

from cemcast.errors import InputError
from cemcast.learning.folds import Fold, group_folds
from cemcast.learning.metrics import rmse, scores
from cemcast.progress import track
from cemcast.studies.formula.laws import (
    PUBLISHED,
    PUBLISHED_LAW,
    PUBLISHED_RANGE,
    Law,
    Values,
    laws_for,
)
from cemcast.studies.formula.variables import Variable, find_variables
from cemcast.studies.result import Study
from cemcast.studies.tables.headers import short
from cemcast.studies.tables.mixes import mix_numbers
from cemcast.studies.tables.table import (
    Names,
    find_column,
    marked_as_test,
    numbers,
    to_floats,
    usable_table,
)
from cemcast.studies.tables.units import Units, with_unit

MIN_ROWS = 5
MIN_MIXES = 3
FOLDS = 10
LEAST_R2 = 0.3  # on unseen mixes; below it a law takes less than a sixth off the average's error
WORTH_A_COEFFICIENT = 0.02  # a longer law must cut the error by this share
PUBLISHED_SCOPE = (
    "The published coefficients hold for one calcium aluminate cement, at w/c 0.2 to 0.3 (cell "
    "A2), 0 to 0.01% Li2CO3 (B2) and ages of 1 to 168 hours (C2). Outside that they give #N/A."
)


@dataclass(frozen=True, kw_only=True)
class Formulas(Study):
    """The laws fitted to one target. `best` names a law and `excel` is its formula.

    Both are None if no law fits. `check` tells what the formula gives in a row of the sheet.
    """

    target: str
    best: str | None
    excel: str | None
    check: str
    coefficients: dict[str, dict[str, float]]


def formula_study(
    table: pd.DataFrame,
    target: str,
    water_cement: str | None = None,
    water: str | None = None,
    binders: Names | None = None,
    age: str | None = None,
    admixture: str | None = None,
    air: str | None = None,
    hydration: str | None = None,
) -> Formulas:
    """Fit Equation 7 and the laws of Abrams, Feret, Powers and Gavela, scored on unseen mixes.

    Columns with the usual headers need not be named. The formulas point at the cells from which
    `read_table` took the first row, and for any other table at a sheet whose first value is in A2.
    """
    table = usable_table(table, MIN_ROWS)
    target = find_column(table.columns, target, "--target")
    cells = {column: xl_rowcol_to_cell(1, n) for n, column in enumerate(table.columns)}
    cells |= table.attrs.get("first_cells", {})
    named = {"r": water_cement, "t": age, "li": admixture, "air": air, "alpha": hydration}
    filled = table.drop(columns=target).dropna(axis=1, how="all")
    variables = find_variables(filled, cells, named, water, binders)
    rows = pd.DataFrame({k: v.values for k, v in variables.items()} | {"y": numbers(table, target)})
    first = rows.drop(columns="y").dropna().head(1)
    rows = rows[~marked_as_test(table)].dropna()
    amounts = table.loc[
        rows.index, [c for k in ("r", "li") if k in variables for c in variables[k].columns]
    ]
    folds, notes = _folds(rows, amounts.apply(to_floats), target), _drop_constants(rows, variables)
    values, y = {k: rows[k].to_numpy() for k in variables}, rows["y"].to_numpy()
    fewest = min(len(training) for training, _ in folds)
    laws = [
        law for law in laws_for(values) if len(law.linear) + len(law.nonlinear) < max(fewest, 3)
    ]
    held_out = {law.name: _held_out(law, values, y, folds) for law in track(laws, "Fitting laws")}
    fitted = {law.name: law.fit(values, y) for law in laws}
    written = {k: variable.excel for k, variable in variables.items()}
    metrics = pd.DataFrame(
        {"target": target, "model": law.name, **scores(y, held_out[law.name])}
        | {"fitted_rmse": rmse(y, law.predict(values, fitted[law.name])), "law": law.algebra}
        | {"formula": law.in_excel(written, fitted[law.name])}
        | {
            "first_value": law.predict(
                {k: first[k].to_numpy() for k in variables}, fitted[law.name]
            )[0]
        }
        for law in laws
    )
    good = metrics["rmse"] <= metrics["rmse"].min() * (1 + WORTH_A_COEFFICIENT)
    best = metrics[good].iloc[0]
    if left := len(table) - len(rows):
        notes.append(f"Rows left out, for a blank cell or as marked for testing: {left}.")
    units, fits = Units.of_table(table), best.r2 >= LEAST_R2
    legend = _legend(variables, rows, cells, units)
    row = (
        "the first row"
        if first.index[0] == 0
        else f"data row {first.index[0] + 1}, the first without a blank"
    )
    check = f"In {row}, the formula gives {units.amount(f'{best.first_value:.6g}', target)}."
    verdict = _verdict(best, units, f"{len(rows):,} rows, {len(folds)} folds")
    ending = [check, verdict, f"={best.formula}"] if fits else [verdict]
    predictions = pd.DataFrame({"row": rows.index + 1, "actual": y, **held_out})
    published = published_formulas()
    return Formulas(
        summary=[*legend, *_unused(table, target, variables), *notes, *ending],
        tables={
            "metrics": metrics,
            "coefficients": pd.DataFrame(fitted)
            .T.stack()
            .dropna()
            .rename_axis(["model", "name"])
            .reset_index(name="value"),
            "predictions": predictions,
            "published": published,
        },
        files={
            "formulas.txt": _formulas_file(
                legend if fits else [verdict], metrics[metrics.r2 >= LEAST_R2], published
            )
        },
        params={"target": target, "best": best.model if fits else "none", **fitted[best.model]},
        metrics={f"{row.model} rmse": row.rmse for row in metrics.itertuples()},
        target=target,
        best=best.model if fits else None,
        excel=f"={best.formula}" if fits else None,
        check=check,
        units=units,
        coefficients=fitted,
    )


def _verdict(best: pd.Series, units: Units, scope: str) -> str:
    name, error = units.name(best.target), units.amount(f"{best.rmse:.4g}", best.target)
    score = f"RMSE {error} and R² {best.r2:.2f} on unseen mixes ({scope})"
    if best.r2 >= LEAST_R2:
        return f"{name}: {best.model}, {score}. For the first row of your sheet:"
    return (
        f"{name}: no law fits. The nearest, {best.model}, has {score}. The laws know only "
        "water/binder, age and one admixture; `cemcast study fit` learns from every input."
    )


def _unused(table: pd.DataFrame, target: str, variables: dict[str, Variable]) -> list[str]:
    """Name the columns of varying numbers that no law takes, in case one of them is a binder."""
    used = {target, *(column for variable in variables.values() for column in variable.columns)}
    unused = [short(c) for c in table if c not in used and to_floats(table[c]).nunique() > 1]
    remedy = " If one is a binder, list all with --binders." if variables["r"].columns[1:] else ""
    return [f"Not used: {'; '.join(unused)}.{remedy}"] if unused else []


def published_formulas() -> pd.DataFrame:
    """List the paper's coefficients, with formulas that give #N/A outside the paper's range."""
    cells = {"r": "A2", "li": "B2", "t": "C2"}
    inside = "*".join(
        f"({cells[k]}>={low})*({cells[k]}<={high})" for k, (low, high) in PUBLISHED_RANGE.items()
    )
    return pd.DataFrame(
        {"target": target, **coefficients}
        | {"formula": f"IF({inside},{PUBLISHED_LAW.in_excel(cells, coefficients)},NA())"}
        | {"valid_for": "w/c 0.2 to 0.3; Li2CO3 0 to 0.01%; 1 to 168 hours"}
        for target, coefficients in PUBLISHED.items()
    )


def _folds(rows: pd.DataFrame, amounts: pd.DataFrame, target: str) -> list[Fold]:
    """Fold the rows by water/binder and admixture, which are all that a law knows of a mix."""
    if len(rows) < MIN_ROWS or rows["y"].nunique() < 2:
        raise InputError(
            f'A law needs {MIN_ROWS} rows with no blank and with different values of "{target}". '
            f"The table has {len(rows)} complete rows. Fill in or add some."
        )
    known = rows.filter(["r", "li"]).groupby(mix_numbers(amounts)).transform("first")
    mixes = known.groupby(list(known)).ngroup()
    if mixes.nunique() < MIN_MIXES or rows["r"].nunique() < 2:
        raise InputError(
            f"The laws need {MIN_MIXES} mixes that differ in water/cement or admixture, at two "
            "ratios or more. Add mixes, or use `cemcast study fit`."
        )
    return group_folds(mixes, FOLDS)


def _drop_constants(rows: pd.DataFrame, variables: dict[str, Variable]) -> list[str]:
    """Remove the age or the admixture from `variables` if it never varies, and give notes on it."""
    notes = []
    for name in ("t", "li"):
        if name in variables and rows[name].nunique() == 1:
            label = variables.pop(name).label
            notes.append(f"{label} is always {rows[name].iloc[0]:g}; the laws hold for that only.")
    if "t" not in variables:
        notes.append("Equation 7 and the laws with age need an age that varies; see --age.")
        variables.pop("li", None)
    return notes


def _held_out(law: Law, values: Values, y: np.ndarray, folds: list[Fold]) -> np.ndarray:
    predicted = np.empty(len(y))
    for training, held in folds:
        coefficients = law.fit({k: v[training] for k, v in values.items()}, y[training])
        predicted[held] = law.predict({k: v[held] for k, v in values.items()}, coefficients)
    return predicted


def _legend(
    variables: dict[str, Variable], rows: pd.DataFrame, cells: dict[str, str], units: Units
) -> list[str]:
    used = dict.fromkeys(column for v in variables.values() for column in v.columns)
    spans = (
        with_unit(f"{v.label} {rows[k].min():.4g} to {rows[k].max():.4g}", v.unit)
        for k, v in variables.items()
    )
    return [
        f"Cells: {'; '.join(f'{cells[column]} is {units.axis(column)}' for column in used)}.",
        f"Valid for: {'; '.join(spans)}.",
    ]


def _formulas_file(legend: list[str], metrics: pd.DataFrame, published: pd.DataFrame) -> str:
    fitted = [
        f"{row.model}, RMSE {row.rmse:.4g}, first value {row.first_value:.6g}\n={row.formula}"
        for row in metrics.itertuples()
    ]
    printed = [f"published {row.target}\n={row.formula}" for row in published.itertuples()]
    return "\n\n".join(["\n".join(legend), *fitted, PUBLISHED_SCOPE, *printed]) + "\n"
