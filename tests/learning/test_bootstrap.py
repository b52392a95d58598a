import numpy as np
import pytest

from cemcast.learning.bootstrap import bootstrap, gain
from cemcast.learning.metrics import mae, rmse
from cemcast.records.simulation.plant import wander


def errors(random, days, per_day):
    """Two equally good forecasters' errors: a shared test noise, and a slow error of their own."""
    slow = wander(random.normal(size=(days, 2)), 0.9).repeat(per_day, axis=0)
    return (random.normal(size=(len(slow), 1)) + 0.7 * slow).T


@pytest.mark.parametrize(("days", "per_day"), [(60, 1), (365, 1), (180, 8)])
def test_of_two_equal_forecasters_one_is_seldom_called_better(days, per_day):
    random, when = np.random.default_rng(0), np.arange(days).repeat(per_day)
    claims = [gain(*errors(random, days, per_day), when).excludes_zero for _ in range(200)]
    assert 0.02 < np.mean(claims) < 0.14


def test_a_real_gain_is_found_and_is_that_of_the_scores():
    ours, theirs = errors(np.random.default_rng(1), 365, 1) * [[0.7], [1]]
    for power, score in (2, rmse), (1, mae):
        found = gain(ours, theirs, np.arange(365), power=power)
        assert found.value == pytest.approx(1 - score(ours, 0) / score(theirs, 0))
        assert 0 < found.lower < found.value < found.upper


def test_copying_each_days_rows_does_not_narrow_the_range():
    values, days = np.random.default_rng(2).normal(size=100), np.arange(100)
    once, often = (bootstrap(np.negative, [np.tile(values, n)], np.tile(days, n)) for n in (1, 9))
    assert (often.lower, often.upper) == pytest.approx((once.lower, once.upper))


def test_a_few_days_or_a_faultless_rival_give_no_range():
    assert not gain([1, 1, 1], [2, 2, 2], [0, 1, 2]).excludes_zero
    assert not gain(np.ones(9), np.zeros(9), np.arange(9)).excludes_zero
