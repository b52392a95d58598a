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
        r = cdist(np.sqrt(5) * a, np.sqrt(5) * b)
        decay = np.exp(-r)
        self._slope = (1 + r) * decay
        r *= r  # in place from here: on large tables, new arrays cost as much as the arithmetic
        r *= decay
        r /= 3
        self.correlation = np.add(r, self._slope, out=r)

    def length_gradient(self, weights: np.ndarray) -> np.ndarray:
        """Give the gradient (d) of Σ W[i, j] · C[i, j] by the logarithms of the lengths.

        `a` and `b` must be the same points x, and the weights W (n × n) symmetric. Since

            ∂C[i, j] / ∂log ℓ[k] = 5/3 · (1 + r) · exp(−r) · (x[i, k] − x[j, k])²,

        the square can be multiplied out, which needs no array of n × n × d.
        """
        x, pairs = self._points, weights * self._slope
        return 10 / 3 * (pairs.sum(axis=1) @ x**2 - (x * (pairs @ x)).sum(axis=0))


def invert(covariance: np.ndarray) -> tuple[np.ndarray, float]:
    """Give a covariance's inverse and the logarithm of its determinant. It may be overwritten."""
    # The transpose is the same matrix, in the order of memory that spares LAPACK a copy.
    factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    log_determinant = 2 * np.log(factor.diagonal()).sum()
    half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = np.add(half, half.T, order="C")
    inverse.flat[:: len(half) + 1] /= 2
    return inverse, log_determinant
