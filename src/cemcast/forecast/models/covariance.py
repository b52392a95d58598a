"""How the strengths that chemistry does not explain move together, across ages and over time.

What is left of a result is the sum of five parts, each with its own covariance between the ages:
the scatter of that one sample, three levels that forget in days, weeks and months, and a change
in the inputs' slopes. An array of shape (5, ages, ages) holds them, in MPa².
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

SCATTER, LEVELS, SLOPES = 0, slice(1, 4), 4
MEMORIES = np.array([3.0, 25.0, 200.0])  # days
BLOCK = 70  # samples whose results are solved together in training

# Before the records have their say: each part's share of the variance, and its correlation
# between the 2-day and the 28-day strength.
_SHARES = (0.45, 0.25, 0.15, 0.2, 0.1)
_CORRELATIONS = (0.4, 0.7, 0.7, 0.7, 0.7)
_PRIOR_WEIGHT = 10.0  # in samples


@dataclass(frozen=True)
class ResultBlock:
    """Neighbouring results: their ages, and how alike each pair is in each part."""

    chosen: np.ndarray
    age: np.ndarray
    likeness: np.ndarray

    def kernel(self, covariance: np.ndarray, parts: slice = slice(None)) -> np.ndarray:
        return (between(covariance[parts], self.age) * self.likeness[parts]).sum(axis=0)


def between(covariance: np.ndarray, age: np.ndarray) -> np.ndarray:
    """Each part's covariance for every pair of results."""
    return covariance.take(age, axis=-2).take(age, axis=-1)


def closeness(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How much of each level is shared between two sets of days."""
    apart = np.abs(one[:, None] - other).astype(np.intp)
    table = np.exp(-np.arange(apart.max(initial=0) + 1) / MEMORIES[:, None])
    return table.take(apart, axis=1)


def blocks(
    rows: np.ndarray, age: np.ndarray, day: np.ndarray, inputs: np.ndarray
) -> list[ResultBlock]:
    """Cut results, in the order of their samples, into runs that are taken as independent."""
    _, sample = np.unique(rows, return_inverse=True)
    count = sample.max() + 1
    run = sample * -(-count // BLOCK) // count
    found = []
    for chosen in (np.flatnonzero(run == number) for number in range(run.max() + 1)):
        same = rows[chosen, None] == rows[chosen]
        slopes = inputs[chosen] @ inputs[chosen].T / max(inputs.shape[1], 1)
        likeness = np.array([same, *closeness(day[chosen], day[chosen]), slopes])
        found.append(ResultBlock(chosen, age[chosen], likeness))
    return found


def age_correlation(ages: Sequence[int], far_apart: float) -> np.ndarray:
    """Correlations that fall with the ratio of two ages, to `far_apart` between 2 and 28 days."""
    distance = np.abs(np.subtract.outer(np.log(ages), np.log(ages))) / np.log(14)
    return far_apart ** np.sqrt(distance)


def prior(ages: Sequence[int], spread: np.ndarray) -> np.ndarray:
    """The covariance to start from, given each age's standard deviation."""
    parts = zip(_SHARES, _CORRELATIONS, strict=True)
    return np.array([s * age_correlation(ages, c) for s, c in parts]) * np.outer(spread, spread)


def estimate(start: np.ndarray, runs: Sequence[ResultBlock], residual: np.ndarray) -> np.ndarray:
    """The most probable covariance, under inverse-Wishart priors whose mode is `start`."""
    from scipy.optimize import minimize

    root, lower = np.linalg.cholesky(start), np.tri(start.shape[1], dtype=bool)
    diagonal = np.eye(start.shape[1], dtype=bool)

    def unpack(free: np.ndarray) -> np.ndarray:
        change = np.zeros_like(start)
        change[:, lower] = free.reshape(len(start), -1)
        change[:, diagonal] = np.exp(change[:, diagonal])
        return change

    def cost(free: np.ndarray) -> tuple[float, np.ndarray]:
        change = unpack(free)
        factor, undo = root @ change, np.linalg.inv(change)
        value, slope = _misfit(factor @ factor.mT, runs, residual)
        value += _PRIOR_WEIGHT * ((undo**2).sum() / 2 + np.log(change[:, diagonal]).sum())
        gradient = root.mT @ slope @ factor + _PRIOR_WEIGHT * (undo.mT - undo.mT @ undo @ undo.mT)
        gradient[:, diagonal] *= change[:, diagonal]
        return value, gradient[:, lower].ravel()

    free = np.zeros(len(start) * lower.sum())
    options = {"maxiter": 12, "ftol": 1e-4}
    found = minimize(cost, free, jac=True, bounds=[(-4, 4)] * len(free), options=options)
    factor = root @ unpack(found.x)
    return factor @ factor.mT


def _misfit(
    covariance: np.ndarray, runs: Sequence[ResultBlock], residual: np.ndarray
) -> tuple[float, np.ndarray]:
    """The negative log likelihood, and twice its gradient in each part."""
    value, slope = 0.0, np.zeros_like(covariance)
    for run in runs:
        root, _ = lapack.dpotrf(run.kernel(covariance), lower=True)
        half, _ = lapack.dpotri(root, lower=True)
        inverse = half + half.T - np.diag(half.diagonal())
        weights = inverse @ residual[run.chosen]
        value += residual[run.chosen] @ weights / 2 + np.log(root.diagonal()).sum()
        by_age = np.eye(covariance.shape[1])[run.age]
        slope += by_age.T @ ((inverse - np.outer(weights, weights)) * run.likeness) @ by_age
    return value, slope
