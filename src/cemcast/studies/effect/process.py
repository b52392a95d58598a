"""The Gaussian process behind each stage of the R-learner.

Unlike `learning.gaussian`, its noise may be shared by a mix or by neighbouring days, and its
signal may be multiplied by a known gain. Any fold's held-out residuals follow from one fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from cemcast.learning.kernels import Matern, invert

FLAT = 10.0  # a prior variance that is no constraint on standardised values
MOST_ROWS_TO_TUNE = 1100  # each step of the search costs the cube of this
MOST_COLUMNS_TO_PAIR = 15


@dataclass(frozen=True)
class Terms:
    """What a standardised response is the sum of. Every array has a row per observation.

    `lines` get free coefficients, each of `bases` a learned size, and `smooth` a Matérn surface
    that is multiplied by `gain`. Each of `noises` places the rows on an axis along which that
    noise's correlation falls as exp(−distance). `caution` lowers the prior size of the signal.
    """

    lines: np.ndarray
    bases: Sequence[np.ndarray]
    smooth: np.ndarray
    gain: np.ndarray
    noises: Sequence[np.ndarray]
    caution: float = 0.0

    def take(self, rows: np.ndarray) -> "Terms":
        return replace(
            self,
            lines=self.lines[rows],
            bases=[basis[rows] for basis in self.bases],
            smooth=self.smooth[rows],
            gain=self.gain[rows],
            noises=[axis[rows] for axis in self.noises],
        )


@dataclass(frozen=True)
class Smoother:
    """The learned lengths and variances, and the inverse of the covariance that they give."""

    lengths: np.ndarray
    surface: float
    bases: np.ndarray
    noises: np.ndarray
    precision: np.ndarray

    def held_out(self, values: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Each value less its prediction from the rows of all other folds."""
        return self._within(self.precision @ values, folds)

    def inflation(self, weights: np.ndarray, folds: np.ndarray) -> float:
        """How much more a weighted sum of held-out residuals varies than if folds were unrelated.

        They are related because each fold is predicted from the others.
        """
        spread = self._within(weights, folds)
        return float(spread @ self.precision @ spread / (spread @ weights))

    def _within(self, values: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Multiply each fold's values by its covariance given all other folds."""
        product = np.empty(len(values))
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            product[rows] = np.linalg.solve(self.precision[np.ix_(rows, rows)], values[rows])
        return product


def curves(x: np.ndarray) -> list[np.ndarray]:
    """Bases for a smooth and a jagged curve along each standardised column, and for products.

    A few dozen rows can learn these, where a surface over all columns at once needs hundreds.
    """
    bases = []
    for column in x.T:
        if len(np.unique(column)) > 2:
            bases += [_curve(column, 10, jagged=False), _curve(column, 24, jagged=True)]
    if 0 < x.shape[1] <= MOST_COLUMNS_TO_PAIR:
        first, second = np.triu_indices(x.shape[1])
        bases.append(x[:, first] * x[:, second] / x.shape[1])
    return bases


def _curve(column: np.ndarray, count: int, jagged: bool) -> np.ndarray:
    """Features whose products approximate a kernel, exactly so at `count` quantiles."""
    knots = np.unique(np.quantile(column, np.linspace(0, 1, count)))[:, None]
    points = np.vstack([knots, column[:, None]])
    kernel = np.exp(-cdist(points, knots) / 2) if jagged else Matern(points, knots).correlation
    sizes, directions = np.linalg.eigh(kernel[: len(knots)])
    return kernel[len(knots) :] @ directions / np.sqrt(sizes + 1e-6)


def fit_smoother(terms: Terms, values: np.ndarray, folds: np.ndarray) -> Smoother:
    """Learn the most probable settings, from whole folds if the rows are too many to use all."""
    shuffled = np.random.default_rng(0).permutation(folds.max() + 1)[folds]
    some = np.argsort(shuffled, kind="stable")[:MOST_ROWS_TO_TUNE]
    search = _Posterior(terms.take(some), values[some])
    settings = minimize(
        search.cost,
        search.prior,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-12, 7)] * len(search.prior),
        options={"maxiter": 30, "ftol": 1e-4},
    ).x
    whole = _Posterior(terms, values)
    lengths, surface, bases, noises = whole.split(settings)
    correlation = Matern(terms.smooth / lengths, terms.smooth / lengths).correlation
    precision, _ = invert(whole.covariance(correlation, settings))
    return Smoother(lengths, surface, bases, noises, precision)


class _Posterior:
    """The settings' posterior. They are the logarithms of the lengths, then of the variances."""

    def __init__(self, terms: Terms, values: np.ndarray) -> None:
        self.terms, self.values = terms, values
        self.features = np.hstack([terms.lines, *terms.bases])
        self.widths = [block.shape[1] for block in (terms.lines, *terms.bases)]
        self.noises = [np.exp(-np.minimum(abs(a[:, None] - a), 50)) for a in terms.noises]
        self.gains = np.outer(terms.gain, terms.gain)
        self.counts = [terms.smooth.shape[1], 1, len(terms.bases), len(terms.noises)]
        length = np.log(4 * max(self.counts[0], 1)) / 2
        means = [length, -1 - terms.caution, -4 - terms.caution / 4, -2]
        self.prior = np.repeat(means, self.counts)
        self.prior_sd = np.repeat([1.2, 2, 2, 2], self.counts)

    def split(self, settings: np.ndarray) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
        lengths, surface, bases, noises = np.split(np.exp(settings), np.cumsum(self.counts)[:-1])
        return lengths, float(surface[0]), bases, noises

    def covariance(self, correlation: np.ndarray, settings: np.ndarray) -> np.ndarray:
        _, surface, bases, noises = self.split(settings)
        scaled = self.features * np.sqrt(np.repeat([FLAT, *bases], self.widths))
        total = scaled @ scaled.T + surface * correlation * self.gains
        for size, noise in zip(noises, self.noises, strict=True):
            total += size * noise
        return total

    def cost(self, settings: np.ndarray) -> tuple[float, np.ndarray]:
        """Twice the negative log posterior, and its gradient."""
        lengths, surface, bases, noises = self.split(settings)
        x = self.terms.smooth / lengths
        matern = Matern(x, x)
        precision, log_determinant = invert(self.covariance(matern.correlation, settings))
        weights = precision @ self.values
        by_covariance = precision - np.outer(weights, weights)
        by_correlation = surface * by_covariance * self.gains
        by_feature = ((by_covariance @ self.features) * self.features).sum(axis=0)
        gradient = np.concatenate([
            matern.length_gradient(by_correlation),
            [np.vdot(by_correlation, matern.correlation)],
            bases * np.add.reduceat(by_feature, np.cumsum([0, *self.widths[:-1]]))[1:],
            noises * [np.vdot(by_covariance, noise) for noise in self.noises],
        ])  # fmt: skip
        off = (settings - self.prior) / self.prior_sd
        cost = self.values @ weights + log_determinant + off @ off
        return cost, gradient + 2 * off / self.prior_sd
