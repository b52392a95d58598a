"""How the strengths that chemistry does not explain move together, across ages and over time.

A residual is the sum of five parts: the scatter of its own sample, three levels that forget in
days, weeks and months, and a change in the inputs' slopes. An array C of shape (5, ages, ages)
holds each part's covariance between the ages, in MPa². Two results i and j then have

    K[i, j] = Σ_part C[part][aᵢ, aⱼ] S[part][i, j]

where a is a result's age. The similarity S is 1 within a sample and else 0 for the scatter,
exp(−days apart / memory) for a level, and xᵢ·xⱼ / p over the p scaled inputs for the slopes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from cemcast.forecast.models.arrays import StrengthResults

SCATTER, LEVELS, SLOPES = 0, slice(1, 4), 4
MEMORIES = np.array([3.0, 25.0, 200.0])  # days
BLOCK = 70  # samples whose results are solved together in training

# The prior: each part's share of the variance, and its correlation between the 2-day and the
# 28-day strength.
_SHARES = (0.45, 0.25, 0.15, 0.2, 0.1)
_CORRELATIONS = (0.4, 0.7, 0.7, 0.7, 0.7)
_PRIOR_WEIGHT = 10.0  # in samples
_OFFSET = 1.5  # how far a product may have moved for good, in standard deviations of the residuals


@dataclass(frozen=True)
class ResultBlock:
    """The n results of neighbouring samples, which are taken as independent of all others."""

    rows: np.ndarray  # (n,), positions among all the results
    age: np.ndarray  # (n,)
    similarity: np.ndarray  # S: (5, n, n)

    def kernel(self, covariance: np.ndarray, parts: slice = slice(None)) -> np.ndarray:
        """K (n, n), summed over these parts."""
        return (between(covariance[parts], self.age) * self.similarity[parts]).sum(axis=0)


Observed = Sequence[tuple[ResultBlock, np.ndarray]]  # each block with its residuals


def between(covariance: np.ndarray, age: np.ndarray) -> np.ndarray:
    """C[…, aᵢ, aⱼ] for every pair of n results: (…, ages, ages) becomes (…, n, n)."""
    return covariance.take(age, axis=-2).take(age, axis=-1)


def closeness(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The levels' similarity between two sets of days, as (3, len(one), len(other))."""
    apart = np.abs(one[:, None] - other).astype(np.intp)
    table = np.exp(-np.arange(apart.max(initial=0) + 1) / MEMORIES[:, None])
    return table.take(apart, axis=1)


def blocks(scaled: StrengthResults) -> Iterator[ResultBlock]:
    """Cut results, which are in the order of their samples, into blocks of about equal size."""
    _, sample = np.unique(scaled.rows, return_inverse=True)
    count = sample.max() + 1
    block = sample * -(-count // BLOCK) // count
    for rows in (np.flatnonzero(block == number) for number in range(block.max() + 1)):
        same, day = sample[rows, None] == sample[rows], scaled.day[rows]
        slopes = scaled.inputs[rows] @ scaled.inputs[rows].T / max(scaled.inputs.shape[1], 1)
        yield ResultBlock(rows, scaled.age[rows], np.array([same, *closeness(day, day), slopes]))


def age_correlation(ages: Sequence[float], far_apart: float) -> np.ndarray:
    """Correlations that fall with the ratio of two ages, to `far_apart` between 2 and 28 days."""
    distance = np.abs(np.subtract.outer(np.log(ages), np.log(ages))) / np.log(14)
    return far_apart ** np.sqrt(distance)


def prior(ages: Sequence[int], spread: np.ndarray) -> np.ndarray:
    """The covariance to start from, given each age's standard deviation."""
    parts = zip(_SHARES, _CORRELATIONS, strict=True)
    return np.array([s * age_correlation(ages, c) for s, c in parts]) * np.outer(spread, spread)


def lasting_offsets(ages: Sequence[int], spread: np.ndarray) -> np.ndarray:
    """The covariance (ages, ages) of how far each mean may be off, given the residuals' spread."""
    return np.outer(_OFFSET * spread, _OFFSET * spread) * age_correlation(ages, 0.5)


def estimate(start: np.ndarray, observed: Observed) -> np.ndarray:
    """The most probable covariance, under inverse-Wishart priors whose mode is `start`."""
    from scipy.optimize import minimize

    root = np.linalg.cholesky(start)
    free = np.zeros(np.tri(start.shape[1], dtype=int).sum() * len(start))
    bounds, options = [(-4, 4)] * len(free), {"maxiter": 12, "ftol": 1e-4}
    found = minimize(cost, free, (root, observed), jac=True, bounds=bounds, options=options)
    factor = root @ _triangles(found.x, root)
    return factor @ factor.mT


def cost(free: np.ndarray, root: np.ndarray, observed: Observed) -> tuple[float, np.ndarray]:
    """The negative log posterior, and its gradient in the free parameters.

    Each part is C = F Fᵀ with F = R T, where R is the Cholesky `root` of the prior's mode and T is
    lower triangular. `free` holds T's entries with the diagonal as logarithms, so any value gives a
    valid covariance and zero gives the mode. With the prior's weight ν and G from `_misfit`,

        cost      = misfit + ν Σ_part (‖T⁻¹‖² / 2 + log |T|)
        ∂cost/∂T  = Rᵀ G F + ν (T⁻ᵀ − T⁻ᵀ T⁻¹ T⁻ᵀ)
    """
    lower, diagonal = np.tri(root.shape[1], dtype=bool), np.eye(root.shape[1], dtype=bool)
    change = _triangles(free, root)
    factor, undo = root @ change, np.linalg.inv(change)
    value, slope = _misfit(factor @ factor.mT, observed)
    value += _PRIOR_WEIGHT * ((undo**2).sum() / 2 + np.log(change[:, diagonal]).sum())
    gradient = root.mT @ slope @ factor + _PRIOR_WEIGHT * (undo.mT - undo.mT @ undo @ undo.mT)
    gradient[:, diagonal] *= change[:, diagonal]  # the chain rule for the logarithms
    return value, gradient[:, lower].ravel()


def _triangles(free: np.ndarray, root: np.ndarray) -> np.ndarray:
    """T (5, ages, ages), from the free parameters."""
    change, diagonal = np.zeros_like(root), np.eye(root.shape[1], dtype=bool)
    change[:, np.tri(root.shape[1], dtype=bool)] = free.reshape(len(root), -1)
    change[:, diagonal] = np.exp(change[:, diagonal])
    return change


def _misfit(covariance: np.ndarray, observed: Observed) -> tuple[float, np.ndarray]:
    """The negative log likelihood, and G (5, ages, ages), which is twice its gradient in C.

    For a block with residuals r, α = K⁻¹ r, and E (n, ages) marking each result's age,

        misfit  = r·α / 2 + log |K| / 2
        G[part] = Eᵀ ((K⁻¹ − α αᵀ) ∘ S[part]) E
    """
    value, slope = 0.0, np.zeros_like(covariance)
    for block, residual in observed:
        root, _ = lapack.dpotrf(block.kernel(covariance), lower=True)
        half, _ = lapack.dpotri(root, lower=True)  # the lower triangle of K⁻¹
        inverse = half + half.T - np.diag(half.diagonal())
        alpha = inverse @ residual
        value += residual @ alpha / 2 + np.log(root.diagonal()).sum()
        by_age = np.eye(covariance.shape[1])[block.age]
        slope += by_age.T @ ((inverse - np.outer(alpha, alpha)) * block.similarity) @ by_age
    return value, slope
