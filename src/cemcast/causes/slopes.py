"""What each input does to a product's strength, beside a level that wanders for unseen reasons."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cemcast.causes.steady import SLOW

SLOPE = 0.25  # assumed: the size of an input's effect per standard deviation, in strength's own
MOST_LEVELS = 300
ROUNDS = 8
_FREE = 1e-6  # the precision of a term that nothing is assumed about


@dataclass(frozen=True)
class Slopes:
    """MPa for one unit of each column, their covariance, and the variance of a single result."""

    values: np.ndarray
    covariance: np.ndarray
    scatter: float


def fit_slopes(
    scores: np.ndarray, strengths: np.ndarray, days: np.ndarray, spells: np.ndarray
) -> Slopes:
    """A Bayesian ridge regression on standardised inputs (samples, columns).

    Each of the numbered `spells` has a free mean, so an input gets no credit merely for having
    moved at the same time as the strength. The scatter and the wander's size are fitted too.
    """
    count, columns = scores.shape
    width = max(2, int(np.ptp(days) // MOST_LEVELS) + 1)
    starts, level = np.unique(days // width * width, return_inverse=True)
    levels = sparse.csr_array((np.ones(count), (np.arange(count), level)))
    design = sparse.hstack([scores, spells[:, None] == np.unique(spells), levels], format="csr")
    centred, variance = strengths - strengths.mean(), max(strengths.var(), 1e-4)
    gram, moments = (design.T @ design).toarray(), design.T @ centred
    steadiness = np.linalg.inv(np.exp(-np.abs(starts[:, None] - starts) / SLOW))
    prior, own = np.diag(np.full(len(gram), _FREE)), slice(len(gram) - len(starts), None)
    prior[range(columns), range(columns)] = 1 / (SLOPE**2 * variance)
    scatter, wander = variance / 2, variance / 4
    for _ in range(ROUNDS):
        prior[own, own] = steadiness / wander
        covariance = np.linalg.inv(gram / scatter + prior)
        values = covariance @ moments / scatter
        spent = 1 - (covariance * prior).sum(axis=1)  # degrees of freedom, by term
        left = ((centred - design @ values) ** 2).sum()
        # Each starting size counts as two degrees of freedom, which steadies a short history.
        scatter = (left + variance) / (count - spent.sum() + 2)
        wander = (values[own] @ steadiness @ values[own] + variance / 2) / (spent[own].sum() + 2)
    return Slopes(values[:columns], covariance[:columns, :columns], float(scatter))
