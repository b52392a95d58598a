"""The linear backbone: a ridge regression for each age, with all ages fitted together.

A result of age a with p scaled inputs x is m[a] + b[a]·x + r. The residuals r have the covariance K
of the scatter and the levels in `covariance`, so results close in time may move together. Otherwise
a slow change in the plant would be put down to whichever input happened to move with it.

The design X (results, ages × (1 + p)) has (1, x) in the columns of each result's age. The
coefficients θ have a normal prior with precision P, so that generalised least squares gives

    θ = (Xᵀ K⁻¹ X + P)⁻¹ Xᵀ K⁻¹ y

The prior is centred on zero or, where the results bear that out, on another product's slopes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.linalg import block_diag, cho_solve, cholesky, solve_triangular

from cemcast.forecast.models.arrays import SampleArrays, StrengthResults
from cemcast.forecast.models.level.covariance import SLOPES, age_correlation, blocks, prior
from cemcast.learning.filling import MIN_VALUES, Scaler
from cemcast.learning.relevance import slope_sizes

MIN_SPREAD = 0.05  # MPa; results are reported to a tenth
_SLOPE_SIZES = (0.02, 0.04, 0.07, 0.11, 0.17, 0.26, 0.4)  # in standard deviations
_SLOPE_CORRELATIONS = (0.3, 0.6, 0.85)
_LENT_SHARES = (0.5, 1.0)


@dataclass(frozen=True)
class Backbone:
    """Each age's strength as a line in the scaled inputs, and the covariance of what is left."""

    scaler: Scaler
    mean: np.ndarray  # m: (ages,), NaN for an age with too few results
    slopes: np.ndarray  # b: (ages, p)
    covariance: np.ndarray  # (parts, ages, ages)

    @property
    def spread(self) -> np.ndarray:
        """The standard deviation of the residuals at each age."""
        return np.sqrt(self.covariance.sum(axis=0).diagonal())

    def scaled(self, results: StrengthResults) -> StrengthResults:
        """The results at the ages that the backbone has a line for, with their inputs scaled."""
        results = results[~np.isnan(self.mean[results.age])]
        return replace(results, inputs=self.scaler.transform(results.inputs))

    def linear_part(self, scaled: StrengthResults) -> np.ndarray:
        """b[a]·x for each result."""
        return np.einsum("ij,ij->i", scaled.inputs, self.slopes[scaled.age])

    def residual(self, scaled: StrengthResults) -> np.ndarray:
        return scaled.value - self.mean[scaled.age] - self.linear_part(scaled)

    def clip_residual(
        self, residual: np.ndarray, age: np.ndarray, least: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Clip at five standard deviations, or `least` MPa, so that no result drags the rest."""
        most = np.maximum(5 * self.spread[age], least)
        return residual.clip(-most, most)

    def leftover(self, scaled: StrengthResults) -> np.ndarray:
        """The residuals less the two slower levels, r − K_slow K⁻¹ r. The boosters learn this."""
        left = self.clip_residual(self.residual(scaled), scaled.age)
        for block in blocks(scaled):
            root = cholesky(block.kernel(self.covariance, slice(SLOPES)), lower=True)
            slower = block.kernel(self.covariance, slice(2, SLOPES))
            left[block.rows] -= slower @ cho_solve((root, True), left[block.rows])
        return left


def fit_backbone(
    training: SampleArrays, covariance: np.ndarray | None = None, lent: Sequence[np.ndarray] = ()
) -> Backbone:
    """Fit the lines. Without a tuned `covariance`, use the prior one, scaled to the residuals.

    `lent` has other products' slopes (ages, p), as shares of the strength for one unit of input.
    """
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
    table = np.c_[design.reshape(len(value), -1), value]
    gram = _whitened_gram(table, replace(results, inputs=inputs), covariance)
    per_score = np.outer(np.nan_to_num(mean), np.where(scaler.used, scaler.scale, 0))
    centres = [share * slopes * per_score for slopes in lent for share in _LENT_SHARES]
    fits = [
        _best_ridge(gram, ages, total, centre, training.layout.is_crowded)
        for centre in (np.zeros_like(per_score), *centres)
    ]
    _, lines = max(fits, key=lambda fit: fit[0])
    return Backbone(scaler, mean + lines[:, 0], lines[:, 1:], covariance)


def clip_outliers(values: np.ndarray) -> np.ndarray:
    """Clip values to their 5–95% range, widened on each side by its own width."""
    low, high = np.quantile(values, [0.05, 0.95])
    return values.clip(2 * low - high, 2 * high - low)


def _rough_spread(inputs: np.ndarray, centred: np.ndarray) -> float:
    """The standard deviation of the leave-one-out errors of a plain ridge regression."""
    width = inputs.shape[1]
    to_slopes = np.linalg.solve(inputs.T @ inputs + 2 * width * np.eye(width), inputs.T)
    leverage = np.einsum("ij,ji->i", inputs, to_slopes)
    return float(np.std((centred - inputs @ (to_slopes @ centred)) / (1 - leverage)))


def _whitened_gram(table: np.ndarray, results: StrengthResults, parts: np.ndarray) -> np.ndarray:
    """tableᵀ K⁻¹ table, for a table with a row for each result and K made from these parts."""
    gram = np.zeros((table.shape[1],) * 2)
    for block in blocks(results):
        root = cholesky(block.kernel(parts, slice(SLOPES)), lower=True)
        white = solve_triangular(root, table[block.rows], lower=True, check_finite=False)
        gram += white.T @ white
    return gram


def _best_ridge(
    gram: np.ndarray, ages: Sequence[int], total: np.ndarray, centre: np.ndarray, crowded: bool
) -> tuple[float, np.ndarray]:
    """The highest marginal likelihood among a small grid of priors, and its θ as (ages, 1 + p).

    `gram` is [X y]ᵀ K⁻¹ [X y], and `total` is each age's standard deviation. An input's slopes are
    correlated across the ages, so that a rare test borrows from the others. Once the slopes at the
    prior's `centre` (ages, p) are taken out of y and θ, and up to a constant,

        2 log likelihood = θᵀ Xᵀ K⁻¹ y − yᵀ K⁻¹ y + log |P| − log |Xᵀ K⁻¹ X + P|

    Among `crowded` inputs, most of which may be idle, each then gets a prior size of its own.
    """
    width, start = centre.shape[1], np.c_[np.zeros(len(ages)), centre]
    take_out = np.eye(len(gram))
    take_out[:-1, -1] = -start.ravel()
    gram, fits = take_out.T @ gram @ take_out, []
    for size, correlation in product(_SLOPE_SIZES, _SLOPE_CORRELATIONS):
        across = np.linalg.inv(age_correlation(ages, correlation) * np.outer(total, total))
        precision = np.kron(across, block_diag(0.01, np.eye(width) / size**2))
        root = cholesky(gram[:-1, :-1] + precision, lower=True)
        lines = cho_solve((root, True), gram[:-1, -1])
        log_det = (width + 1) * np.linalg.slogdet(across)[1] - 2 * len(ages) * width * np.log(size)
        likelihood = lines @ gram[:-1, -1] + log_det - 2 * np.log(root.diagonal()).sum()
        fits.append((likelihood, lines, across, size))
    likelihood, lines, across, size = max(fits, key=lambda fit: fit[0])
    if crowded:
        sizes = slope_sizes(gram, across, np.r_[10, np.full(width, size)])
        precision = np.kron(across, np.diag(sizes**-2.0))
        lines = np.linalg.solve(gram[:-1, :-1] + precision, gram[:-1, -1])
    return likelihood - gram[-1, -1], start + lines.reshape(start.shape)
