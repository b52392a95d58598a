import math

import pytest
from sklearn import metrics as oracle

from cemcast.learning.metrics import mape, r2, scores

ACTUAL, PREDICTED = [50.0, 55.0, 61.0, 47.5], [52.0, 54.0, 58.5, 47.0]


def test_scores_agree_with_scikit_learn():
    assert scores(ACTUAL, PREDICTED) == pytest.approx(
        {
            "rmse": oracle.root_mean_squared_error(ACTUAL, PREDICTED),
            "mae": oracle.mean_absolute_error(ACTUAL, PREDICTED),
            "mape": 100 * oracle.mean_absolute_percentage_error(ACTUAL, PREDICTED),
            "r2": oracle.r2_score(ACTUAL, PREDICTED),
        }
    )


def test_a_zero_is_left_out_of_the_percentage_error():
    assert mape([0, 10], [3, 11]) == pytest.approx(10)


def test_a_constant_target_has_no_r2():
    assert math.isnan(r2([5, 5, 5], [5, 5, 6]))
