"""Divides rows into folds for cross-validation. A fold gives its rows by position."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

Fold = tuple[np.ndarray, np.ndarray]  # training rows, validation rows


def time_folds(days: ArrayLike, count: int, gap: int = 0, min_train: int = 10) -> list[Fold]:
    """Score on `count` successive blocks of days, each after the rows that it learns from.

    A fold learns from rows at least `gap` days older than its first, and never splits a day. A
    fold with fewer than `min_train` such rows is left out, so there may be none.

    >>> [(a.tolist(), b.tolist()) for a, b in time_folds([0, 1, 2, 3, 4, 5], 2, 2, 1)]
    [([0], [2, 3]), ([0, 1, 2], [4, 5])]
    """
    day = day_numbers(days)
    if not day.size:
        return []
    firsts = np.unique(np.sort(day)[np.arange(1, count + 1) * day.size // (count + 1)])
    folds = [
        (np.flatnonzero(day <= first - max(gap, 1)), np.flatnonzero((day >= first) & (day < end)))
        for first, end in zip(firsts, [*firsts[1:], np.inf], strict=True)
    ]
    return [fold for fold in folds if len(fold[0]) >= min_train]


def group_folds(groups: Iterable[object], count: int, seed: int = 0) -> list[Fold]:
    """Shuffle whole groups into `count` folds; with no more groups than that, leave one out.

    Pass `range(len(y))` for plain shuffled folds.
    """
    codes, names = pd.factorize(pd.Series(list(groups)), use_na_sentinel=False)
    fold = np.random.default_rng(seed).permutation(len(names))[codes] % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def day_numbers(days: ArrayLike) -> np.ndarray:
    """Turn dates into days since 1970, and a missing one into infinity. Numbers stay as given."""
    given = np.asarray(days)
    if given.dtype.kind != "M":
        return given.astype(float)
    return np.where(np.isnat(given), np.inf, given.astype("datetime64[D]").astype(float))
