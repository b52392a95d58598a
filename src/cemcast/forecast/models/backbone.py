"""The linear backbone: a ridge regression for each age, fitted together.

The fit allows for results that are close in time moving together, or a slow change in the plant
would be put down to whichever input happened to move with it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.linalg import block_diag, cho_solve, cholesky, solve_triangular

from cemcast.forecast.models.arrays import SampleArrays, StrengthResults
from cemcast.forecast.models.covariance import SLOPES, ResultBlock, age_correlation, blocks, prior
from cemcast.learning.filling import MIN_VALUES, Scaler

MIN_SPREAD = 0.05  # MPa; results are reported to a tenth
_SLOPE_SIZES = (0.02, 0.04, 0.07, 0.11, 0.17, 0.26, 0.4)  # in standard deviations
_SLOPE_CORRELATIONS = (0.3, 0.6, 0.85)


@dataclass(frozen=True)
class Backbone:
    """Each age's strength as a line in the scaled inputs, and the covariance of what is left."""

    scaler: Scaler
    mean: np.ndarray  # NaN for an age with too few results
    slopes: np.ndarray  # ages × inputs
    covariance: np.ndarray

    @property
    def spread(self) -> np.ndarray:
        return np.sqrt(self.covariance.sum(axis=0).diagonal())

    def scaled(self, results: StrengthResults) -> StrengthResults:
        """The results at ages that the backbone knows, with their inputs scaled."""
        results = results[~np.isnan(self.mean[results.age])]
        return replace(results, inputs=self.scaler.transform(results.inputs))

    def residual(self, scaled: StrengthResults) -> np.ndarray:
        line = np.einsum("ij,ij->i", scaled.inputs, self.slopes[scaled.age])
        return scaled.value - self.mean[scaled.age] - line

    def clip_residual(self, residual: np.ndarray, age: np.ndarray) -> np.ndarray:
        """One wild result is to move its neighbours no more than a very bad one does."""
        return residual.clip(-5 * self.spread[age], 5 * self.spread[age])

    def leftover(self, scaled: StrengthResults) -> np.ndarray:
        """What the line and the slower levels leave, for the boosters to learn."""
        left = self.clip_residual(self.residual(scaled), scaled.age)
        for run in blocks(scaled.rows, scaled.age, scaled.day, scaled.inputs):
            root = cholesky(run.kernel(self.covariance, slice(SLOPES)), lower=True)
            slower = run.kernel(self.covariance, slice(2, SLOPES))
            left[run.chosen] -= slower @ cho_solve((root, True), left[run.chosen])
        return left


def fit_backbone(training: SampleArrays, covariance: np.ndarray | None = None) -> Backbone:
    """Fit the lines, choosing the strength of the ridge by the marginal likelihood."""
    ages, width = training.layout.ages, training.inputs.shape[1]
    scaler = Scaler.fit(training.inputs, training.layout.is_category)
    enough = (~np.isnan(training.strengths)).sum(axis=0) >= MIN_VALUES
    results = training.results()
    results = results[enough[results.age]]
    inputs, value = scaler.transform(results.inputs), results.value.copy()

    mean, (total, left) = np.full(len(ages), np.nan), np.ones((2, len(ages)))
    for age in np.flatnonzero(enough):
        own = results.age == age
        value[own] = clip_outliers(value[own])
        mean[age] = value[own].mean()
        value[own] -= mean[age]
        total[age] = max(value[own].std(), MIN_SPREAD)
        left[age] = max(_rough_spread(inputs[own], value[own]), MIN_SPREAD)
    if covariance is None:
        covariance = prior(ages, np.where(enough, left, left[-1]))

    design = np.zeros((len(value), len(ages), width + 1))
    design[np.arange(len(value)), results.age] = np.c_[np.ones(len(value)), inputs]
    runs = blocks(results.rows, results.age, results.day, inputs)
    gram = _whitened_gram(np.c_[design.reshape(len(value), -1), value], runs, covariance)
    lines = _best_ridge(gram, ages, total, width)
    return Backbone(scaler, mean + lines[:, 0], lines[:, 1:], covariance)


def clip_outliers(values: np.ndarray) -> np.ndarray:
    low, high = np.quantile(values, [0.05, 0.95])
    return values.clip(2 * low - high, 2 * high - low)


def _rough_spread(inputs: np.ndarray, centred: np.ndarray) -> float:
    """The leave-one-out error of a plain ridge regression."""
    width = inputs.shape[1]
    to_slopes = np.linalg.solve(inputs.T @ inputs + 2 * width * np.eye(width), inputs.T)
    leverage = np.einsum("ij,ji->i", inputs, to_slopes)
    return float(np.std((centred - inputs @ (to_slopes @ centred)) / (1 - leverage)))


def _whitened_gram(
    table: np.ndarray, runs: Sequence[ResultBlock], covariance: np.ndarray
) -> np.ndarray:
    gram = np.zeros((table.shape[1],) * 2)
    for run in runs:
        root = cholesky(run.kernel(covariance, slice(SLOPES)), lower=True)
        white = solve_triangular(root, table[run.chosen], lower=True, check_finite=False)
        gram += white.T @ white
    return gram


def _best_ridge(gram: np.ndarray, ages: Sequence[int], total: np.ndarray, width: int) -> np.ndarray:
    """Slopes are taken to be alike across ages, so that a rare test borrows from the others."""
    fits = []
    for size, correlation in product(_SLOPE_SIZES, _SLOPE_CORRELATIONS):
        across = np.linalg.inv(age_correlation(ages, correlation) * np.outer(total, total))
        precision = np.kron(across, block_diag(0.01, np.eye(width) / size**2))
        root = cholesky(gram[:-1, :-1] + precision, lower=True)
        lines = cho_solve((root, True), gram[:-1, -1])
        volume = (width + 1) * np.linalg.slogdet(across)[1] - 2 * len(ages) * width * np.log(size)
        evidence = lines @ gram[:-1, -1] + volume - 2 * np.log(root.diagonal()).sum()
        fits.append((evidence, lines))
    return max(fits, key=lambda fit: fit[0])[1].reshape(len(ages), width + 1)
