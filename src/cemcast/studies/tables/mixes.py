"""Finds a table's age column, and the rows that belong to one mix.

Those rows must share a fold: a model that has seen a mix at 7 days nearly knows it at 28.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from cemcast.errors import InputError
from cemcast.records.parsing.headers import USUAL_AGES
from cemcast.studies.tables.headers import mentions
from cemcast.studies.tables.table import find_column, last_digit, to_floats
from cemcast.wording import listing

ROWS_TO_PAIR = 200
MOST_SPECIMENS = 3  # rows of one mix and age, on average
SLIGHT = 0.01  # of a value: a difference that nobody plans


def age_column(table: pd.DataFrame, named: str | None, among: Iterable[str]) -> str | None:
    """Find the column that `--age` names, or the one of `among` that is an age.

    That is the one headed so, or else the only one that holds the usual test ages.
    """
    if named:
        return find_column(table.columns, named, "--age")
    columns = list(among)
    found = [c for c in columns if mentions(c, "age") and _starts_with_digits(table[c])]
    if len(found) > 1:
        listed = listing([f'"{column}"' for column in found])
        raise InputError(f"{listed} are headed as ages. Name the specimen's age with --age.")
    found = found or [c for c in columns if _holds_test_ages(table[c])]
    return found[0] if len(found) == 1 else None


def _starts_with_digits(cells: pd.Series) -> bool:
    """Tell whether a cell starts with a digit. An age of "7 days" is then found, and refused."""
    return bool(cells.astype(str).str.match(r"\s*\d").any())


def _holds_test_ages(cells: pd.Series) -> bool:
    ages = to_floats(cells).dropna()
    is_usual = ages.isin({*USUAL_AGES, 90})
    return bool(0.1 < ages.eq(28).sum() / len(cells) < 0.9 and is_usual.mean() > 0.8)


def mix_numbers(values: pd.DataFrame, age: str | None = None) -> np.ndarray:
    """Give the same number to rows whose inputs differ only in age, by rounding, or not at all.

    >>> values = pd.DataFrame({"water": [180.4, 180, 160], "age": [7, 28, 7]})
    >>> mix_numbers(values, "age").tolist()
    [0, 0, 1]
    """
    amounts = _amounts(values, age)
    exact = equal_rows(amounts)
    distinct = amounts.to_numpy(float)[np.unique(exact, return_index=True)[1]]
    return pd.factorize(_same_but_for_rounding(distinct)[exact])[0]


def repeats_by_rounding(values: pd.DataFrame, age: str | None) -> int:
    """Count the mixes that `mix_numbers` takes for another one, rounded differently."""
    return int(equal_rows(_amounts(values, age)).max() - mix_numbers(values, age).max())


def _amounts(values: pd.DataFrame, age: str | None) -> pd.DataFrame:
    """Keep the columns that describe a mix. If only the age varies, each age counts as one."""
    amounts = values.drop(columns=[age, *changing_with_age(values, age)]) if age else values
    return amounts if amounts.size else values


def equal_rows(values: pd.DataFrame) -> np.ndarray:
    """Give equal rows the same number, counting from 0. Without columns, all rows differ."""
    if values.columns.empty:
        return np.arange(len(values))
    return values.groupby(list(values), dropna=False, sort=False).ngroup().to_numpy()


def _same_but_for_rounding(mixes: np.ndarray) -> np.ndarray:
    """Number distinct mixes (n × d), so that those which are one mix rounded two ways agree.

    In each column, one of the two values must be the other rounded, or differ only slightly. One
    column must show both, as 312.4 and 312 do. A w/c of 0.45 and one of 0.5 show only the first.
    """
    blank = np.isnan(mixes)
    mixes = np.where(blank, 0, mixes)
    span = np.ptp(mixes, axis=0).clip(1e-300)
    points = np.hstack([mixes / span, blank[:, blank.any(axis=0)]])
    first, second = KDTree(points).query_pairs(0.15, np.inf, output_type="ndarray").T
    shown = np.zeros(len(first), dtype=bool)
    for column, width in zip(mixes.T, span, strict=True):
        digit, gap = last_digit(column), abs(column[first] - column[second])
        coarser = np.maximum(digit[first], digit[second]) * (digit[first] != digit[second])
        slight = gap <= np.minimum(SLIGHT * abs(column[first]), 3 * SLIGHT * width)
        agree = slight | (gap <= 0.56 * coarser)  # rounded twice, 1.45 becomes 2
        shown |= slight & (gap < coarser)  # a typist may also cut the decimals off
        first, second, shown = first[agree], second[agree], shown[agree]
    links = coo_array((shown[shown], (first[shown], second[shown])), (len(mixes), len(mixes)))
    return connected_components(links, directed=False)[1]


def changing_with_age(values: pd.DataFrame, age: str) -> list[str]:
    """List the columns that differ between the ages of one mix, and so don't describe the mix.

    Each row is paired with the row of another age that is most like it. The columns in which most
    pairs differ are the answer, if the other columns then group the rows as a test programme would.
    """
    codes = values.drop(columns=age).apply(lambda c: pd.factorize(c, use_na_sentinel=False)[0])
    ages = pd.factorize(values[age], use_na_sentinel=False)[0]
    if codes.columns.empty or not 0 < ages.max(initial=0) < len(ages) / 4:
        return []
    grid, weights = codes.to_numpy(), np.log(codes.nunique().to_numpy())
    some = np.random.default_rng(0).permutation(len(grid))[:ROWS_TO_PAIR]
    partners = [np.argmax(((grid == grid[r]) @ weights + 1) * (ages != ages[r])) for r in some]
    differ = (grid[some] != grid[partners]).mean(axis=0) > 0.5
    steady = codes.loc[:, ~differ]
    return list(codes.columns[differ]) if _is_programme(equal_rows(steady), ages) else []


def _is_programme(groups: np.ndarray, ages: np.ndarray) -> bool:
    """Tell whether groups of rows are mixes that were each tested at several ages.

    Most then have the same ages; or they are many, and hardly any has one age twice.
    """
    tested = pd.Series(ages).groupby(groups).agg(lambda own: tuple(sorted(own)))
    counts = tested.map(lambda own: len(set(own)))
    specimens = len(ages) / counts.sum()
    commonest = tested[counts > 1].value_counts().to_numpy().max(initial=0)
    if commonest >= max(4, 0.6 * len(tested)):
        return bool(specimens <= MOST_SPECIMENS)
    return bool(len(tested) >= 12 and counts.mean() > 1.6 and specimens < 1.1)
