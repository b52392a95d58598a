"""A Gaussian process for regression: a straight-line trend, a smooth departure from it, and noise.

With standardised inputs x (n rows × d inputs) and a standardised target z (n), the covariance K (n
× n) of the rows is

    K[i, j] = signal · Matérn(x[i] / ℓ, x[j] / ℓ) + trend · (1 + x[i] · x[j])
              + shared · [i and j are of one batch] + noise · [i = j]

The settings (d + 4) are the logarithms of the d lengths ℓ, then of signal, trend, shared and noise.
They maximise the marginal likelihood under weak priors, which keep a table of ten rows from fitting
its noise. Without the shared noise, the lengths shrink until the process has memorised each batch.
The gradient is written out, since scikit-learn's needs n × n × d of memory and time.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.optimize import minimize

from cemcast.learning.cores import serial_algebra
from cemcast.learning.kernels import Matern, invert

MOST_ROWS_TO_TUNE = 500  # each step of the search costs the cube of this
ROWS_AT_ONCE = 2000
_PRIOR_SD = 1.5  # of each setting's logarithm


@dataclass(frozen=True)
class GaussianProcess:
    """A fitted process.

    `centre` and `spread` (d) standardise the inputs, and `offset` and `scale` the target. `rows` (n
    × d) are the standardised training inputs, `factor` (n × n) is the lower Cholesky factor L of K,
    and `weights` (n) are K⁻¹z.
    """

    centre: np.ndarray
    spread: np.ndarray
    offset: float
    scale: float
    settings: np.ndarray
    rows: np.ndarray
    factor: np.ndarray
    weights: np.ndarray

    def predict(self, inputs: ArrayLike) -> np.ndarray:
        """Predict each row as k · K⁻¹z, where k (n) is its covariance with the training rows."""
        parts = [
            _kernel(x, self.rows, self.settings) @ self.weights
            for x in self._standardised_chunks(inputs)
        ]
        return self.offset + self.scale * np.concatenate(parts)

    def deviation(self, inputs: ArrayLike) -> np.ndarray:
        """Give the standard deviation of a measurement on a new batch, for each new row x.

        Its square is k(x, x) − ‖L⁻¹k‖² + shared + noise, so it grows away from the data.
        """
        signal, trend, shared, noise = np.exp(self.settings[-4:])
        parts = []
        for x in self._standardised_chunks(inputs):
            known = solve_triangular(self.factor, _kernel(self.rows, x, self.settings), lower=True)
            prior = signal + trend * (1 + (x**2).sum(axis=1))
            parts.append(np.maximum(prior - (known**2).sum(axis=0), 0) + shared + noise)
        return self.scale * np.sqrt(np.concatenate(parts))

    def _standardised_chunks(self, inputs: ArrayLike) -> list[np.ndarray]:
        x = np.nan_to_num((np.asarray(inputs, dtype=float) - self.centre) / self.spread)
        return np.array_split(x, 1 + len(x) // ROWS_AT_ONCE)


@serial_algebra()
def fit_gaussian(
    inputs: ArrayLike, y: ArrayLike, batch: np.ndarray, settings: np.ndarray | None = None
) -> GaussianProcess:
    """Fit a process, the same on every call. A missing input counts as its column's mean.

    `batch` (n) is equal for the rows of one batch. Without `settings`, they are searched for.
    """
    given, target = np.ma.masked_invalid(np.asarray(inputs, dtype=float)), np.asarray(y, float)
    centre, spread = given.mean(axis=0).filled(0), given.std(axis=0).filled(0)
    spread = np.where(spread > 1e-9 * np.abs(centre), spread, np.inf)  # ignore what never varied
    offset, scale = float(target.mean()), float(target.std())
    x, z = ((given - centre) / spread).filled(0), (target - offset) / (scale or 1)
    settings = _tune(x, z, batch) if settings is None else settings
    same_batch = batch[:, None] == batch
    shared, noise = np.exp(settings[-2:])
    covariance = _kernel(x, x, settings) + shared * same_batch + noise * np.eye(len(x))
    factor = cholesky(covariance, lower=True, overwrite_a=True)
    weights = cho_solve((factor, True), z)
    return GaussianProcess(centre, spread, offset, scale, settings, x, factor, weights)


def _kernel(a: np.ndarray, b: np.ndarray, settings: np.ndarray) -> np.ndarray:
    """Give the covariance, without noise, between rows `a` (n × d) and `b` (m × d), as n × m."""
    lengths, (signal, trend) = np.exp(settings[:-4]), np.exp(settings[-4:-2])
    return signal * Matern(a / lengths, b / lengths).correlation + trend * (1 + a @ b.T)


def _tune(x: np.ndarray, z: np.ndarray, batch: np.ndarray) -> np.ndarray:
    """Find the most probable settings, from a sample of the rows if there are many."""
    some = np.random.default_rng(0).permutation(len(x))[:MOST_ROWS_TO_TUNE]
    inputs = x.shape[1]
    prior = np.log([*[np.sqrt(2 * inputs)] * inputs, 0.5, 0.5 / inputs, 0.025, 0.025])
    return minimize(
        _cost,
        prior,
        args=(
            x[some],
            z[some],
            1.0 * (batch[some, None] == batch[some]),
            prior,
        ),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-3, 7)] * inputs + [(-10, 5), (-10, 3), (-10, 1), (-10, 1)],
        options={"maxiter": 60, "ftol": 1e-5},
    ).x


def _cost(
    settings: np.ndarray,
    x: np.ndarray,
    z: np.ndarray,
    same_batch: np.ndarray,
    prior: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Give minus the log posterior of the settings θ, up to a constant, and its gradient (d + 4).

    With w = K⁻¹z and `off` = (θ − prior) / prior SD:

        cost = (z · w + log det K + off · off) / 2
        ∂cost/∂θ = Σ (K⁻¹ − wwᵀ)[i, j] / 2 · ∂K[i, j]/∂θ + off / prior SD

    For the logarithm of a variance, ∂K/∂θ is that variance's own term of K.
    """
    signal, trend, shared, noise = np.exp(settings[-4:])
    scaled = x / np.exp(settings[:-4])
    matern = Matern(scaled, scaled)
    covariance, linear = signal * matern.correlation, 1 + x @ x.T
    covariance += trend * linear + shared * same_batch
    covariance.flat[:: len(x) + 1] += noise
    by_covariance, log_determinant = invert(covariance)
    weights = by_covariance @ z
    by_covariance -= np.outer(weights, weights)
    by_length = signal / 2 * matern.length_gradient(by_covariance)
    sums = [np.vdot(by_covariance, part) for part in (matern.correlation, linear, same_batch)]
    by_size = np.exp(settings[-4:]) / 2 * [*sums, by_covariance.trace()]
    off = (settings - prior) / _PRIOR_SD
    cost = (z @ weights + log_determinant + off @ off) / 2
    return cost, np.append(by_length, by_size) + off / _PRIOR_SD
