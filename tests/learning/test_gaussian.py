import numpy as np
import pytest
from scipy.optimize import check_grad
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern, WhiteKernel

from cemcast.learning.gaussian import _cost, fit_gaussian

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(40, 3)), 2 * RANDOM.normal(size=(10, 3))
Y = np.sin(X[:, 0]) + X[:, 1] + RANDOM.normal(0, 0.1, 40)
APART = np.arange(40)  # each row is a batch of its own


def test_it_agrees_with_scikit_learn_at_the_same_settings():
    ours = fit_gaussian(X, Y, APART)
    *lengths, signal, trend, shared, noise = np.exp(ours.settings)
    kernel = signal * Matern(lengths, nu=2.5) + trend * DotProduct() + WhiteKernel(shared + noise)
    theirs = GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True).fit(ours.rows, Y)
    mean, deviation = theirs.predict((NEW - ours.centre) / ours.spread, return_std=True)
    assert ours.predict(NEW) == pytest.approx(mean)
    assert ours.deviation(NEW) == pytest.approx(deviation)


def test_the_written_gradient_is_the_slope_of_the_cost():
    at, rest = np.linspace(-1, 1, 7), (X, Y, np.kron(np.eye(20), np.ones((2, 2))), np.zeros(7))
    assert check_grad(lambda s: _cost(s, *rest)[0], lambda s: _cost(s, *rest)[1], at) < 1e-4


def test_constant_and_empty_inputs_do_no_harm():
    idle = np.column_stack([X, np.full(40, 0.1), np.full(40, np.nan)])
    new = np.column_stack([X, np.full((40, 2), 9)])
    assert fit_gaussian(idle, Y, APART).predict(new) == pytest.approx(Y, abs=0.3)
    assert fit_gaussian(X, np.full(40, 7.0), APART).predict(NEW) == pytest.approx(7)


def test_knowing_the_batches_keeps_their_luck_out_of_new_predictions():
    random, batches = np.random.default_rng(1), np.arange(160) // 4
    x = np.column_stack([random.random((40, 3))[batches], random.random(160)])
    y = 5 * x[:, 0] + 5 * x[:, 3] + random.normal(size=40)[batches]
    new = random.random((300, 4))
    told, untold = (
        np.std(fit_gaussian(x, y, known).predict(new) - 5 * new[:, 0] - 5 * new[:, 3])
        for known in (batches, np.arange(160))
    )
    assert told < 0.9 * untold
