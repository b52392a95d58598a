import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import kernels

from cemcast.learning.kernels import Matern, invert

X = np.random.default_rng(0).normal(size=(12, 3))


def test_the_correlation_is_scikit_learns():
    assert Matern(X, X[:5]).correlation == pytest.approx(kernels.Matern(nu=2.5)(X, X[:5]))


def test_the_gradient_by_the_lengths_is_that_of_finite_differences():
    weights, at = np.cos(X @ X.T), np.array([-0.5, 0.2, 1.0])

    def matern(log_lengths):
        return Matern(X / np.exp(log_lengths), X / np.exp(log_lengths))

    slopes = approx_fprime(at, lambda point: np.vdot(weights, matern(point).correlation))
    assert matern(at).length_gradient(weights) == pytest.approx(slopes, abs=1e-5)


def test_the_inverse_and_the_determinant_are_numpys():
    covariance = X @ X.T + np.eye(12)
    inverse, log_determinant = invert(covariance.copy())
    assert inverse == pytest.approx(np.linalg.inv(covariance))
    assert log_determinant == pytest.approx(np.linalg.slogdet(covariance).logabsdet)
