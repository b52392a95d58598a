import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from cemcast.learning.forests import extra_trees


def test_the_extra_trees_are_scikit_learns():
    x = np.random.default_rng(0).random((40, 4))
    theirs = ExtraTreesRegressor(9, max_features=0.75, random_state=0).fit(x[:30], x[:30, 0])
    assert extra_trees(x[:30], x[:30, 0], 9, 0.75).predict(x) == pytest.approx(theirs.predict(x))
