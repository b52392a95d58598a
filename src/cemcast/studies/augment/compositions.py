"""Draws virtual compositions near the real ones.

A composition's system is the set of components that are present in it.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from cemcast.studies.tables.shares import has_fixed_sum

TRIES = 20  # draws per virtual sample, since many systems can't reach the total


def systems(amounts: pd.DataFrame) -> pd.Series:
    """Name each row's system by a digit per component, as in "101" for the first and the third."""
    return pd.Series(["".join(row) for row in np.where(amounts > 0, "1", "0")], amounts.index)


def virtual_samples(
    real: pd.DataFrame, components: list[str], count: int, outside: bool, rng: np.random.Generator
) -> pd.DataFrame:
    """Draw up to `count` compositions in the real rows' systems, or with `outside`, in others.

    A component that is present stays within its real bounds. The total, and every input that is no
    component, are those of a real row. Another system is one or two components away from a real
    one, and lacks only components that some real row lacks.
    """
    amounts = real[components]
    low, high = amounts.where(amounts > 0).min().fillna(0).to_numpy(), amounts.max().to_numpy()
    drawn = real.iloc[rng.integers(len(real), size=count * TRIES)].reset_index(drop=True)
    present = drawn[components].to_numpy() > 0
    optional = np.flatnonzero((amounts.min() == 0) & (high > 0))
    if outside and len(optional):
        flips = rng.choice(optional, (len(drawn), 2))
        present ^= (flips[:, :, None] == np.arange(len(components))).any(axis=1)
    totals = drawn[components].sum(axis=1).to_numpy()
    if has_fixed_sum(amounts):
        totals = np.full(len(drawn), amounts.sum(axis=1).median())
    is_known = systems(pd.DataFrame(present)).isin(set(systems(amounts))).to_numpy()
    feasible = (present @ low <= totals + 1e-9) & (totals - 1e-9 <= present @ high)
    kept = np.flatnonzero(feasible & (is_known != outside))[:count]
    filled = _fill(present[kept] * low, present[kept] * high, totals[kept], rng)
    return drawn.iloc[kept].assign(**dict(zip(components, filled.T, strict=True)))


def _fill(
    low: np.ndarray, high: np.ndarray, totals: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw amounts (rows × components) between their bounds that add up to each row's total.

    Each starts uniform. A row's amounts are then shifted together, on the logit scale that keeps
    them in bounds, and bisection finds the shift that gives the total.
    """
    start, shift = rng.logistic(size=low.shape), np.zeros((len(low), 1))
    for step in 32 / 2.0 ** np.arange(50):
        amounts = low + (high - low) * expit(start + shift)
        shift += np.where(amounts.sum(axis=1) < totals, step, -step)[:, None]
    return amounts


def with_amount(
    rows: pd.DataFrame, column: str, values: np.ndarray, components: list[str]
) -> pd.DataFrame:
    """Set one column to new values. For a component, rescale the others to keep each row's total.

    A row that has no other component to rescale stays as it is.
    """
    if column not in components:
        return rows.assign(**{column: values})
    others = [c for c in components if c != column]
    rest = rows[others].sum(axis=1)
    total = rest + rows[column]
    amount = total.clip(upper=values).where(rest > 0, total)
    scaled = rows[others].mul(((total - amount) / rest).fillna(0), axis=0)
    return rows.assign(**{column: amount}, **dict(scaled.items()))
