"""The Gaussian process behind each stage of the R-learner.

Unlike in `learning.gaussian`, the noise may be shared by a mix or by neighbouring days, and the
signal may be multiplied by a known number in each row. For n rows, with the arrays of `Terms`, the
covariance K (n × n) is

    K = FLAT_PRIOR · lines linesᵀ + Σ size[b] · bases[b] bases[b]ᵀ
        + surface · (multiplier multiplierᵀ) ∘ Matérn(points / ℓ, points / ℓ)
        + Σ size[a] · exp(−|noises[a][i] − noises[a][j]|)

where ∘ multiplies cell by cell. The lengths ℓ, `surface` and the sizes are learned.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from cemcast.learning.kernels import Matern, invert

FLAT_PRIOR = 10.0  # a prior variance that is no constraint on standardised values
MOST_ROWS_TO_TUNE = 1100  # each step of the search costs the cube of this
MOST_COLUMNS_TO_PAIR = 15


@dataclass(frozen=True)
class Terms:
    """The parts that a standardised response of n rows is modelled as the sum of.

    `lines` (n × l) are columns with freely fitted coefficients. Each of `bases` (n × its width) is
    a block of columns whose coefficients share one learned variance. `points` (n × d) are the
    inputs of a Matérn surface, whose value in each row is multiplied by `multiplier` (n). Each of
    `noises` (n) gives the rows a position on an axis, along which that noise's correlation falls as
    exp(−distance). A `prior_discount` above zero makes the surface and the bases smaller unless the
    data insist.
    """

    lines: np.ndarray
    bases: Sequence[np.ndarray]
    points: np.ndarray
    multiplier: np.ndarray
    noises: Sequence[np.ndarray]
    prior_discount: float = 0.0

    def take(self, rows: np.ndarray) -> Terms:
        return replace(
            self,
            lines=self.lines[rows],
            bases=[basis[rows] for basis in self.bases],
            points=self.points[rows],
            multiplier=self.multiplier[rows],
            noises=[axis[rows] for axis in self.noises],
        )


@dataclass(frozen=True)
class Process:
    """The learned `lengths` (d), the learned variances, and `precision` (n × n), which is K⁻¹.

    `surface` is the Matérn surface's variance. `bases` and `noises` hold one for each of theirs.
    `settings` holds the logarithms of them all.
    """

    lengths: np.ndarray
    surface: float
    bases: np.ndarray
    noises: np.ndarray
    precision: np.ndarray
    settings: np.ndarray

    def held_out(self, values: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Give each of the values y (n) less its prediction from the rows of all other folds.

        With P = K⁻¹, the residuals of fold f are P[f, f]⁻¹ (P y)[f], so nothing is refitted.
        """
        return self._times_conditional_covariance(self.precision @ values, folds)

    def inflation(self, weights: np.ndarray, folds: np.ndarray) -> float:
        """Give the factor by which correlation between folds raises the variance of w · residuals.

        Folds are correlated because each is predicted from the others. With s[f] = P[f, f]⁻¹ w[f]
        for the weights w (n), the variance is sᵀP s, and it would be s · w for independent folds.
        """
        spread = self._times_conditional_covariance(weights, folds)
        return float(spread @ self.precision @ spread / (spread @ weights))

    def _times_conditional_covariance(self, values: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Multiply each fold's values by P[f, f]⁻¹, its covariance given all other folds."""
        product = np.empty(len(values))
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            product[rows] = np.linalg.solve(self.precision[np.ix_(rows, rows)], values[rows])
        return product


def curve_bases(x: np.ndarray) -> list[np.ndarray]:
    """Make a smooth and a jagged basis for each column of x (n × d), and one of their products.

    A few dozen rows can learn such curves, where a surface over all columns at once needs hundreds.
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
    """Make features F (n × knots) such that F Fᵀ approximates a kernel along one column.

    This is Nyström's method: F = k(column, knots) · k(knots, knots)^(−1/2), up to a rotation, with
    the knots at `count` quantiles. The kernel is exponential if `jagged`, and otherwise Matérn.
    """
    knots = np.unique(np.quantile(column, np.linspace(0, 1, count)))[:, None]
    points = np.vstack([knots, column[:, None]])
    kernel = np.exp(-cdist(points, knots) / 2) if jagged else Matern(points, knots).correlation
    sizes, directions = np.linalg.eigh(kernel[: len(knots)])
    return kernel[len(knots) :] @ directions / np.sqrt(sizes + 1e-6)


def fit_process(
    terms: Terms, values: np.ndarray, folds: np.ndarray, settings: np.ndarray | None = None
) -> Process:
    """Fit a process with these settings, or learn them if none are given that suit the terms."""
    whole = _Posterior(terms, values)
    if settings is None or len(settings) != len(whole.prior):
        settings = _search(terms, values, folds)
    lengths, surface, bases, noises = whole.unpack(settings)
    correlation = Matern(terms.points / lengths, terms.points / lengths).correlation
    precision, _ = invert(whole.covariance(correlation, settings))
    return Process(lengths, surface, bases, noises, precision, settings)


def _search(terms: Terms, values: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Find the most probable settings, from a sample of whole folds if the rows are many."""
    shuffled = np.random.default_rng(0).permutation(folds.max() + 1)[folds]
    some = np.argsort(shuffled, kind="stable")[:MOST_ROWS_TO_TUNE]
    search = _Posterior(terms.take(some), values[some])
    return minimize(
        search.cost,
        search.prior,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-12, 7)] * len(search.prior),
        options={"maxiter": 30, "ftol": 1e-4},
    ).x


class _Posterior:
    """The posterior of the settings θ, given the values y (n).

    θ holds the logarithms of the lengths, then of the variances of the surface, of each basis and
    of each noise. Each has a normal prior.
    """

    def __init__(self, terms: Terms, values: np.ndarray) -> None:
        self.terms, self.values = terms, values
        self.features = np.hstack([terms.lines, *terms.bases])
        self.widths = [block.shape[1] for block in (terms.lines, *terms.bases)]
        self.noises = [np.exp(-np.minimum(abs(a[:, None] - a), 50)) for a in terms.noises]
        self.multipliers = np.outer(terms.multiplier, terms.multiplier)
        self.counts = [terms.points.shape[1], 1, len(terms.bases), len(terms.noises)]
        length = np.log(4 * max(self.counts[0], 1)) / 2
        means = [length, -1 - terms.prior_discount, -4 - terms.prior_discount / 4, -2]
        self.prior = np.repeat(means, self.counts)
        self.prior_sd = np.repeat([1.2, 2, 2, 2], self.counts)

    def unpack(self, settings: np.ndarray) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
        lengths, surface, bases, noises = np.split(np.exp(settings), np.cumsum(self.counts)[:-1])
        return lengths, float(surface[0]), bases, noises

    def covariance(self, correlation: np.ndarray, settings: np.ndarray) -> np.ndarray:
        """Build K (n × n) from the surface's Matérn correlation and the settings."""
        _, surface, bases, noises = self.unpack(settings)
        scaled = self.features * np.sqrt(np.repeat([FLAT_PRIOR, *bases], self.widths))
        total = correlation * self.multipliers
        total *= surface
        total += scaled @ scaled.T
        for size, noise in zip(noises, self.noises, strict=True):
            total += size * noise
        return total

    def cost(self, settings: np.ndarray) -> tuple[float, np.ndarray]:
        """Give twice the negative log posterior, up to a constant, and its gradient.

        With w = K⁻¹y and `off` = (θ − prior) / prior SD:

            cost = y · w + log det K + off · off
            ∂cost/∂θ = Σ (K⁻¹ − wwᵀ)[i, j] · ∂K[i, j]/∂θ + 2 · off / prior SD

        For the logarithm of a variance, ∂K/∂θ is that variance's own term of K.
        """
        lengths, surface, bases, noises = self.unpack(settings)
        x = self.terms.points / lengths
        matern = Matern(x, x)
        precision, log_determinant = invert(self.covariance(matern.correlation, settings))
        weights = precision @ self.values
        by_covariance = np.subtract(precision, np.outer(weights, weights), out=precision)
        by_correlation = by_covariance * self.multipliers
        by_feature = ((by_covariance @ self.features) * self.features).sum(axis=0)
        gradient = np.concatenate([
            surface * matern.length_gradient(by_correlation),
            [surface * np.vdot(by_correlation, matern.correlation)],
            bases * np.add.reduceat(by_feature, np.cumsum([0, *self.widths[:-1]]))[1:],
            noises * [np.vdot(by_covariance, noise) for noise in self.noises],
        ])  # fmt: skip
        off = (settings - self.prior) / self.prior_sd
        cost = self.values @ weights + log_determinant + off @ off
        return cost, gradient + 2 * off / self.prior_sd
