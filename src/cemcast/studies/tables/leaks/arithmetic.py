"""Finds the columns that were computed from a target, or that it was computed from.

Each test allows for the rounding of the cells, and for blanks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import nnls

from cemcast.studies.tables.table import last_digit

FEWEST_ROWS = 8
MOST_RESULTS = 8  # to try in every combination
EXACT = 0.05  # of the target's spread: no measured relation is this close
ROUNDED = 0.25  # of a column's spread: the most that is put down to rounding
_SIGNS = [(-1, -1), (-1, 1), (1, -1)]  # with two pluses, the target is one of three shares


def agreement(values: ArrayLike, other: ArrayLike) -> float:
    """Give the size of two columns' correlation, or 0 if they have too few values to tell."""
    both = np.array([values, other], dtype=float)
    both = both[:, np.isfinite(both).all(axis=0)]
    if both.shape[1] < FEWEST_ROWS or not np.ptp(both, axis=1).all():
        return 0.0
    return float(abs(np.corrcoef(both)[0, 1]))


def is_copy(values: pd.Series, y: pd.Series) -> bool:
    """Tell whether a column is the target in other units."""
    return values.nunique() >= 5 and agreement(values, y) > 0.9999


def is_one_age_of(values: pd.Series, y: pd.Series, ages: pd.Series) -> bool:
    """Tell whether a column repeats, on every row of a mix, the target at one of its ages."""
    same = (values - y).abs().le(EXACT * y.std()).where(values.notna()).astype(float).groupby(ages)
    return bool(((same.mean() > 0.9) & (same.count() >= 5)).any())


def same_size(values: pd.DataFrame, y: pd.Series) -> list[str]:
    """List the columns that hold about the target's value in each row, as its specimens would."""
    apart = values.sub(y, axis=0).abs().median()
    return list(values.columns[apart < min(1.5 * y.std(), 0.12 * y.abs().median())])


def averaged_into(values: pd.DataFrame, y: pd.Series) -> list[str]:
    """List the columns of which the target is the mean, if there are any."""
    close = same_size(values, y)[:MOST_RESULTS]
    allowed = 1.2 * _half_digits(y.to_numpy()) + EXACT * y.std() / 5
    for count in range(len(close), 1, -1):
        for columns in map(list, combinations(close, count)):
            off = np.ma.masked_invalid(values[columns].to_numpy() - y.to_numpy()[:, None])
            misses = abs(off.mean(axis=1)).compressed()
            if len(misses) >= FEWEST_ROWS and np.quantile(misses, 0.8) < min(
                allowed, off.std() / 3
            ):
                return columns
    return []


@dataclass(frozen=True)
class Identity:
    """Two columns that give the target by one of + − × ÷.

    `by_digits` is the one that was computed from the other and the target, if its digits show it.
    """

    columns: tuple[str, str]
    by_digits: str | None


def identities(values: pd.DataFrame, y: pd.Series, doubted: Sequence[str]) -> Iterator[Identity]:
    """Find the pairs of columns that give the target exactly, and of which one is doubted."""
    plain, names = np.c_[y, values], ["", *values]
    halves = np.broadcast_to(_half_digits(plain), plain.shape)
    positive = np.where(plain > 0, plain, np.nan)
    for grid, rounding in ((plain, halves), (np.log(positive), halves / positive)):
        spreads, blur = _spreads(grid), np.ma.masked_invalid(rounding).mean(axis=0).filled(0)
        for own, (first, second) in product(map(names.index, doubted), _SIGNS):
            left = (grid[:, 0] + first * grid[:, own])[:, None] + second * grid
            allowed = _allowed(np.minimum(spreads, spreads[own]), spreads[0], blur + blur[own])
            for other in np.flatnonzero(_spreads(left) < allowed):
                if other in (0, own):
                    continue
                off = abs(left[:, other] - np.nanmedian(left[:, other]))
                # Of two columns that are right to their last digit, the finer is the computed one.
                exact = [c for c in (own, other) if np.mean(off > 1.3 * rounding[:, c]) < 0.05]
                finest = min(exact, key=lambda c: blur[c], default=own)
                is_rounded = exact and blur[finest] > 1e-7 * spreads[finest]
                yield Identity((names[own], names[other]), names[finest] if is_rounded else None)


def is_per_total(values: pd.Series, y: pd.Series, amounts: pd.DataFrame) -> bool:
    """Tell whether a column is the target over a weighted sum of amounts, or the inverse of that.

    Strength per kg of binder, per unit of cost and per kg of CO2 are such columns.
    """
    rows = ((values > 0) & (y > 0)).to_numpy()
    if amounts.columns.empty or rows.sum() < FEWEST_ROWS + amounts.shape[1]:
        return False
    own, target, terms = (np.nan_to_num(each.to_numpy()[rows]) for each in (values, y, amounts))
    allowed = _allowed(np.log(own).std(), np.log(target).std(), np.mean(_half_digits(own) / own))
    return any(
        nnls(terms / total[:, None], np.ones(len(own)))[1]
        < allowed * np.sqrt(len(own) - terms.shape[1])
        for total in (target / own, target * own)
    )


def is_sum_of(values: pd.Series, others: pd.DataFrame) -> bool:
    """Tell whether a column is a weighted sum of others, as a total or the last share is."""
    rows = np.c_[values, np.ones(len(values)), others]
    rows = np.unique(rows[np.isfinite(rows).all(axis=1)], axis=0)
    if (spare := len(rows) - rows.shape[1]) < FEWEST_ROWS:
        return False
    off = rows[:, 0] - rows[:, 1:] @ np.linalg.lstsq(rows[:, 1:], rows[:, 0])[0]
    return bool(np.sqrt(off @ off / spare) < EXACT * rows[:, 0].std())


def _spreads(grid: np.ndarray) -> np.ndarray:
    """Give each column's standard deviation, or NaN if it has too few values."""
    known = np.isfinite(grid)
    counts = np.where(known.sum(axis=0) < FEWEST_ROWS, np.nan, known.sum(axis=0))
    centred = grid - np.nansum(grid, axis=0) / counts
    return np.sqrt(np.nansum(centred**2, axis=0) / counts)


def _half_digits(grid: np.ndarray) -> np.ndarray:
    """Give the most that rounding can have moved each column's values."""
    return last_digit(np.nan_to_num(grid)).min(axis=0) / 2


def _allowed(spread: ArrayLike, target: float, rounding: ArrayLike) -> np.ndarray:
    """Give the scatter that an exact relation between columns and the target may show."""
    return np.minimum(ROUNDED * np.minimum(spread, target), np.add(EXACT * target, rounding))


def statistics_of(results: pd.DataFrame, y: pd.Series) -> Iterator[np.ndarray]:
    """Give the figures that a lab works out from a target's specimens and its other ages."""
    specimens = results[same_size(results, y)]
    for some in (specimens, pd.concat([specimens, y], axis=1)) if specimens.shape[1] > 1 else ():
        for spread in (some.std(axis=1), some.max(axis=1) - some.min(axis=1)):
            yield from np.array([spread, spread / y, spread**2])
    for a, b in combinations(np.c_[y, results.iloc[:, :MOST_RESULTS]].T, 2):
        yield from (a - b, abs(a - b), a / np.where(b, b, np.nan), b / np.where(a, a, np.nan))
