"""Finds out whether the other columns determine the dose.

If they do, the dose can't change while they stay as they are, so its effect can't be estimated.
"""

import numpy as np
import pandas as pd

NEARLY_FIXED = 0.9  # the share of the dose's variance that the other columns explain
FIXED = 0.9995
COMPUTED = 0.99  # leaves room for a rounded ratio
SPARE_ROWS = 8


def linear_r2(dose: np.ndarray, others: pd.DataFrame) -> float:
    """Give the adjusted R² of a linear regression of the dose on the other columns."""
    lines = np.column_stack([np.ones(len(dose)), others.to_numpy(float)])
    coefficients, _, rank, _ = np.linalg.lstsq(lines, dose)
    if len(dose) < rank + 3:
        return 0.0
    return float(1 - ((dose - lines @ coefficients) ** 2).sum() / (len(dose) - rank) / dose.var())


def predictors(dose: np.ndarray, others: pd.DataFrame) -> list[str]:
    """List the columns with the most weight in a linear regression of the dose, strongest first."""
    standard = ((others - others.mean()) / others.std()).fillna(0).to_numpy(float)
    sizes = pd.Series(abs(np.linalg.lstsq(standard, dose - dose.mean())[0]), others.columns)
    return list(sizes[sizes >= sizes.max() / 5].nlargest(6).index)


def tied_column(values: pd.DataFrame, dose: str) -> tuple[str, str] | None:
    """Find a column that is a total, a balance or a ratio involving the dose, and say which.

    Of shares with a fixed sum, the largest is taken as the balance.
    """
    values = values.dropna().drop_duplicates()
    if len(values) < values.shape[1] + SPARE_ROWS:
        return None
    largest_first = values.drop(columns=dose).mean().sort_values(ascending=False).index
    for column in largest_first:
        if how := _as_sum(values[column].to_numpy(), values.drop(columns=column), dose):
            return column, how
    for column in largest_first[::-1]:
        if _is_ratio(values[column].to_numpy(), values.drop(columns=column), dose):
            return column, "a ratio that contains the dose"
    return None


def _as_sum(column: np.ndarray, rest: pd.DataFrame, dose: str) -> str | None:
    """Say how a column is a balance or a total that involves the dose, or give None."""
    centred = (rest - rest.mean()).to_numpy()
    signs = pd.Series(np.linalg.lstsq(centred, column - column.mean())[0], rest.columns).round()
    if not signs[dose] or not _close(centred @ signs.to_numpy() + column.mean(), column):
        return None
    if signs.isin([0, -1]).all():
        return "the balance of shares with a fixed sum, so the dose takes its place"
    is_total = signs.isin([0, 1]).all() and signs.sum() > 1 and _close(rest @ signs, column)
    return "a total that contains the dose" if is_total else None


def _is_ratio(column: np.ndarray, rest: pd.DataFrame, dose: str) -> bool:
    """Tell whether a column is a quotient of the other columns that needs the dose."""
    return _is_quotient(column, rest) and not _is_quotient(column, rest.drop(columns=dose))


def _is_quotient(column: np.ndarray, rest: pd.DataFrame) -> bool:
    """Tell whether a column is one other over a weighted sum of others, or the inverse of that."""
    for single in rest.to_numpy().T:
        rows = (single != 0) & (column != 0)
        if rows.sum() < rest.shape[1] + SPARE_ROWS:
            continue
        terms, ratio, one = rest.to_numpy()[rows], column[rows], single[rows]
        below, above = (terms @ np.linalg.lstsq(terms, np.c_[one / ratio, one * ratio])[0]).T
        with np.errstate(divide="ignore", invalid="ignore"):
            if _close(one / below, ratio) or _close(above / one, ratio):
                return True
    return False


def _close(computed: np.ndarray | pd.Series, column: np.ndarray) -> bool:
    return bool(
        np.ptp(column) and np.mean((computed - column) ** 2) < (1 - COMPUTED) * column.var()
    )
