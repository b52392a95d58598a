import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from cemcast.learning.extra_trees import fit_extra_trees


def test_the_trees_predict_as_scikit_learns_forest_does():
    x = np.random.default_rng(0).random((60, 4))
    y = 10 * x[:, 0] + 5 * x[:, 1]
    forest = ExtraTreesRegressor(800, max_features=0.75, random_state=0).fit(x[:40], y[:40])
    ours = fit_extra_trees(x[:40], y[:40])
    assert ours.predict(x[40:]) == pytest.approx(forest.predict(x[40:]), abs=0.25)
