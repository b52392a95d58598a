"""The algebra that the Gaussian processes share: the Matérn kernel, and a covariance's inverse."""

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.spatial.distance import cdist


class Matern:
    """The Matérn 5/2 correlation between points `a` (n × d) and points `b` (m × d).

    Each input must already be divided by its length ℓ. `correlation` (n × m) is then

        C[i, j] = (1 + r + r²/3) · exp(−r),   where r = √5 · ‖a[i] − b[j]‖.
    """

    def __init__(self, a: np.ndarray, b: np.ndarray) -> None:
        self._points = a
        self._r = r = np.sqrt(5) * cdist(a, b)
        self._decay = np.exp(-r)
        self.correlation = (1 + r + r * r / 3) * self._decay

    def length_gradient(self, weights: np.ndarray) -> np.ndarray:
        """Give the gradient (d) of Σ W[i, j] · C[i, j] by the logarithms of the lengths.

        `a` and `b` must be the same points x, and the weights W (n × n) symmetric. Since

            ∂C[i, j] / ∂log ℓ[k] = 5/3 · (1 + r) · exp(−r) · (x[i, k] − x[j, k])²,

        the square can be multiplied out, which needs no array of n × n × d.
        """
        x, pairs = self._points, weights * (1 + self._r) * self._decay
        return 10 / 3 * (pairs.sum(axis=1) @ x**2 - (x * (pairs @ x)).sum(axis=0))


def invert(covariance: np.ndarray) -> tuple[np.ndarray, float]:
    """Give a covariance's inverse and the logarithm of its determinant. It may be overwritten."""
    factor = cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
    half = lapack.dpotri(factor, lower=True)[0]
    return half + np.tril(half, -1).T, 2 * np.log(factor.diagonal()).sum()
