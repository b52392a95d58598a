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
from cemcast.studies.result import Study
from cemcast.studies.tables.headers import short
from cemcast.studies.tables.table import Names, find_column, marked_as_test, numbers, usable_table
from cemcast.studies.tables.variables import Variable, find_variables

MIN_ROWS = 5
MIN_MIXES = 3
FOLDS = 10
WORTH_A_COEFFICIENT = 0.02  # a longer law must cut the error by this share
PUBLISHED_SCOPE = (
    "The published coefficients hold for one calcium aluminate cement, at w/c 0.2 to 0.3 (cell "
    "A2), 0 to 0.01% Li2CO3 (B2) and ages of 1 to 168 hours (C2). Outside that they give #N/A."
)


@dataclass(frozen=True, kw_only=True)
class Formulas(Study):
    """The laws fitted to one target. `best` names a law, and `excel` is its formula."""

    target: str
    best: str
    excel: str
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
    rows = rows[~marked_as_test(table)].dropna()
    folds, notes = _folds(rows, target), _drop_constants(rows, variables)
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
        for law in laws
    )
    good = metrics["rmse"] <= metrics["rmse"].min() * (1 + WORTH_A_COEFFICIENT)
    best = metrics[good].iloc[0]
    if left := len(table) - len(rows):
        notes.append(f"Rows left out, for a blank cell or as marked for testing: {left}.")
    legend = _legend(variables, rows, cells)
    verdict = (
        f"{short(target)}: {best.model}, RMSE {best.rmse:.4g} and R² {best.r2:.2f} on unseen mixes "
        f"({len(rows):,} rows, {len(folds)} folds). For the first row of your sheet:"
    )
    predictions = pd.DataFrame({"row": rows.index + 1, "actual": y, **held_out})
    published = published_formulas()
    return Formulas(
        summary=[*legend, *notes, verdict, f"={best.formula}"],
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
        files={"formulas.txt": _formulas_file(legend, metrics, published)},
        params={"target": target, "best": best.model, **fitted[best.model]},
        metrics={f"{row.model} rmse": row.rmse for row in metrics.itertuples()},
        target=target,
        best=best.model,
        excel=f"={best.formula}",
        coefficients=fitted,
    )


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


def _folds(rows: pd.DataFrame, target: str) -> list[Fold]:
    """Fold the rows by water/binder and admixture, which are all that a law knows of a mix."""
    if len(rows) < MIN_ROWS or rows["y"].nunique() < 2:
        raise InputError(
            f'A law needs {MIN_ROWS} rows with no blank and with different values of "{target}". '
            f"The table has {len(rows)} complete rows. Fill in or add some."
        )
    mixes = rows.groupby([k for k in ("r", "li") if k in rows]).ngroup()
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


def _legend(variables: dict[str, Variable], rows: pd.DataFrame, cells: dict[str, str]) -> list[str]:
    used = dict.fromkeys(column for v in variables.values() for column in v.columns)
    spans = (f"{v.label} {rows[k].min():.4g} to {rows[k].max():.4g}" for k, v in variables.items())
    return [
        f"Cells: {'; '.join(f'{cells[column]} is {short(column)}' for column in used)}.",
        f"Valid for: {'; '.join(spans)}.",
    ]


def _formulas_file(legend: list[str], metrics: pd.DataFrame, published: pd.DataFrame) -> str:
    fitted = [f"{row.model}, RMSE {row.rmse:.4g}\n={row.formula}" for row in metrics.itertuples()]
    printed = [f"published {row.target}\n={row.formula}" for row in published.itertuples()]
    return "\n\n".join(["\n".join(legend), *fitted, PUBLISHED_SCOPE, *printed]) + "\n"
