"""The recent level: what the neighbours' residuals at all ages say about a sample.

It is the posterior mean of a Gaussian process. Residuals of one age and sampling day that arrived
together are averaged first, so that the cost does not grow with the samples a day. That leaves n
means y, each with its age a, sampling day d and p mean inputs x. With the parts C of `covariance`,

    K[i, j] = Σ_k C[level k][aᵢ, aⱼ] exp(−|dᵢ − dⱼ| / memory k)
            + C[scatter][aᵢ, aⱼ] (samples that i and j share) / (countᵢ countⱼ)
            + C[slopes][aᵢ, aⱼ] xᵢ·xⱼ / p

H (n, steps) holds the shapes of the possible `steps`, and β their expected sizes. From the means
known on a day, with α = K⁻¹ (y − H β), a sample of day d has at age a

    level           = Σᵢ αᵢ Σ_k C[level k][a, aᵢ] exp(−|d − dᵢ| / memory k) + h(d, a)·β
    change in slope = Σᵢ αᵢ C[slopes][a, aᵢ] xᵢ / p

The means are in order of arrival, so the leading corner of K's Cholesky factor L is the factor for
any earlier day. With `seen` being 1 for the means known on a day and 0 for the rest, that day's α
is L⁻ᵀ (seen ∘ L⁻¹ (y − H β)). One factor thus serves four weeks of forecasts, and none of them can
depend on a later result.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import csr_array

from cemcast.forecast.models import steps
from cemcast.forecast.models.arrays import ForecastRequests, StrengthResults
from cemcast.forecast.models.covariance import LEVELS, SCATTER, SLOPES, between, closeness

PERIOD = 28  # days that share a factor, counted on the calendar so that any batch agrees
LOOKBACK = 120  # days of samples with a final result that a period starts with


@dataclass(frozen=True)
class _DailyMeans:
    """The n means, in order of arrival."""

    known: np.ndarray  # (n,)
    day: np.ndarray  # (n,)
    age: np.ndarray  # (n,)
    residual: np.ndarray  # y: (n,)
    inputs: np.ndarray  # x: (n, p)
    sample_weights: csr_array  # (n, samples): 1 / count for each sample that is in a mean


def first_neighbour(day: float, target_age: int) -> float:
    """The sampling day of the oldest sample that a forecast on this day reads."""
    return day // PERIOD * PERIOD - target_age - LOOKBACK


def recent_level(
    results: StrengthResults,
    residual: np.ndarray,
    covariance: np.ndarray,
    requests: ForecastRequests,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each request's level in MPa (requests,), and its change in the slopes (requests, p).

    Both are summed over the ages with `weights` (requests, ages).
    """
    level, slopes = np.zeros(len(weights)), np.zeros((len(weights), results.inputs.shape[1]))
    for period in np.unique(requests.day // PERIOD):
        rows = np.flatnonzero(requests.day // PERIOD == period)
        last = requests.day[rows].max()
        first = first_neighbour(last, requests.samples.layout.ages[-1])
        if (near := (results.day >= first) & (results.known <= last)).any():
            means = _daily_means(results[near], residual[near])
            levels, changes = _posterior(means, covariance, requests[rows], first)
            level[rows] = np.einsum("ia,ia->i", weights[rows], levels)
            slopes[rows] = np.einsum("ia,iaj->ij", weights[rows], changes)
    return level, slopes


def _posterior(
    means: _DailyMeans, covariance: np.ndarray, requests: ForecastRequests, first: float
) -> tuple[np.ndarray, np.ndarray]:
    """One period's levels (requests, ages) and changes in slope (requests, ages, p)."""
    ages, sampled = requests.samples.layout.ages, requests.samples.day[requests.rows]
    # Requests of one day and sampling day have one answer, so each such pair is solved once.
    pairs, pair = np.unique(np.c_[requests.day, sampled], axis=0, return_inverse=True)
    days, on = np.unique(pairs[:, 0], return_inverse=True)
    starts = first + np.arange(0, LOOKBACK + ages[-1] + PERIOD, steps.EVERY)
    alpha, beta = _solve(means, covariance, steps.shapes(means.day, means.age, ages, starts), days)

    pull = closeness(pairs[:, 1], means.day) * alpha[on]  # (levels, pairs, n)
    level = (pull @ covariance[LEVELS][:, means.age]).sum(axis=0)  # (pairs, ages)
    for age in range(len(ages)):
        moved = steps.shapes(pairs[:, 1], np.full(len(pairs), age), ages, starts)
        level[:, age] += (moved * beta[on]).sum(axis=1)
    slopes = (alpha[:, None, :] * _per_input(means, covariance)[:, means.age]) @ means.inputs
    return level[pair], slopes[on[pair]]


def _solve(
    means: _DailyMeans, covariance: np.ndarray, shapes: np.ndarray, days: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """α (days, n) and β (days, steps), each row from the means known on its day."""
    root = cholesky(_kernel(means, covariance), lower=True, overwrite_a=True, check_finite=False)
    white = solve_triangular(root, np.c_[means.residual, shapes], lower=True, check_finite=False)
    seen = (means.known <= days[:, None]).astype(float)
    beta = steps.expected_sizes(white[:, 1:], white[:, 0], seen)
    rest = (white[:, 0] - beta @ white[:, 1:].T) * seen
    return solve_triangular(root, rest.T, lower=True, trans="T", check_finite=False).T, beta


def _kernel(means: _DailyMeans, covariance: np.ndarray) -> np.ndarray:
    """K, of shape (n, n)."""
    day, age, ages = means.day, means.age, covariance.shape[1]
    # Looking the levels up in a table (lags, ages, ages) is quicker than summing them n² times.
    decay = closeness(np.arange(np.ptp(day) + 1), np.zeros(1))[..., 0]
    by_lag = np.tensordot(decay.T, covariance[LEVELS], 1)
    kernel = by_lag.take(np.abs(day[:, None] - day) * ages**2 + (age * ages)[:, None] + age)
    shared = (means.sample_weights @ means.sample_weights.T).toarray()
    kernel += between(covariance[SCATTER], age) * shared
    kernel += between(_per_input(means, covariance), age) * (means.inputs @ means.inputs.T)
    return kernel


def _per_input(means: _DailyMeans, covariance: np.ndarray) -> np.ndarray:
    return covariance[SLOPES] / max(means.inputs.shape[1], 1)


def _daily_means(results: StrengthResults, residual: np.ndarray) -> _DailyMeans:
    labels = np.array([results.known, results.day, results.age], dtype=np.intp)
    shifted = labels - labels.min(axis=1, keepdims=True)
    code = np.ravel_multi_index(tuple(shifted), tuple(shifted.max(axis=1) + 1))
    _, first, group, count = np.unique(code, True, True, True)
    average = csr_array((1 / count[group], (group, np.arange(len(group)))))  # (n, results)
    samples = csr_array((1 / count[group], (group, results.rows)))
    known, day, age = labels[:, first]
    return _DailyMeans(known, day, age, average @ residual, average @ results.inputs, samples)
