"""Finds the columns that are shares of one whole."""

import numpy as np
import pandas as pd

STEADY = 0.1  # a fixed sum's standard deviation, as a share of its most variable component's


def with_fixed_sum(amounts: pd.DataFrame) -> list[str]:
    """Find the columns that add up to the same total in nearly every row, if any do.

    >>> with_fixed_sum(pd.DataFrame({"a": [1, 5, 3, 8], "hot": [2, 1, 7, 7], "b": [9, 5, 7, 2]}))
    ['a', 'b']
    """
    amounts = amounts.fillna(0).loc[:, amounts.fillna(0).nunique() > 1]
    if amounts.shape[1] < 2:
        return []
    steadiest = np.linalg.eigh(amounts.corr())[1][:, 0]
    order = amounts.columns[np.argsort(-abs(steadiest))]
    unsteadiness = {
        count: _unsteadiness(amounts[order[:count]]) for count in range(2, len(order) + 1)
    }
    count = min(unsteadiness, key=unsteadiness.__getitem__)
    return [c for c in amounts if c in order[:count]] if unsteadiness[count] < STEADY else []


def _unsteadiness(amounts: pd.DataFrame) -> float:
    """Give the scatter of the rows' totals, as a share of that of the most variable column."""
    totals = amounts.sum(axis=1)
    return float((totals - totals.median()).abs().mean() / amounts.std().max())


def has_fixed_sum(amounts: pd.DataFrame) -> bool:
    return _unsteadiness(amounts) < STEADY
