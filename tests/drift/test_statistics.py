import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from cemcast.drift import statistics
from cemcast.drift.statistics import CURRENT, absence, days_since_change, range_misses, threshold

LEVELS = [statistics.step, statistics.local_step, statistics.slide]


def steady(autocorrelation=0.5, seed=0, days=400):
    shocks = np.random.default_rng(seed).normal(size=days)
    return lfilter([np.sqrt(1 - autocorrelation**2)], [1, -autocorrelation], shocks)


def score(statistic, series):
    return statistic(series[:-CURRENT], series[-CURRENT:])


@pytest.mark.parametrize("statistic", LEVELS)
@pytest.mark.parametrize("autocorrelation", [0.0, 0.5, 0.8])
def test_steady_series_score_no_wider_than_normal_deviates(statistic, autocorrelation):
    scores = [score(statistic, steady(autocorrelation, seed)) for seed in range(400)]
    assert 1 < np.quantile(np.abs(scores), 0.95) < 2.3


@pytest.mark.parametrize("statistic", LEVELS)
@given(st.floats(0.01, 1000), st.floats(-1000, 1000))
def test_a_score_does_not_depend_on_the_unit(statistic, factor, offset):
    series = steady() + 3 * (np.arange(400) >= 366)
    expected = -score(statistic, series)
    assert score(statistic, offset - factor * series) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("statistic", LEVELS)
@pytest.mark.parametrize("wild", [[-1], [-2], [-2, -1], [-3, -2], [-3, -1], [-6, -5]])
def test_two_wild_days_are_no_drift(statistic, wild):
    series = steady()
    series[wild] += 100
    assert abs(score(statistic, series)) < 3


def test_an_earlier_step_does_not_blunt_the_test():
    series = steady(days=600) + 3 * (np.arange(600) >= 580)
    assert score(statistics.step, series + 10 * (np.arange(600) >= 300)) > threshold(0.0025, 18)


@pytest.mark.parametrize("statistic", LEVELS)
def test_a_constant_scores_zero_until_it_moves(statistic):
    series = np.full(200, 3.15)
    assert abs(score(statistic, series)) < 0.01
    series[-CURRENT:] = 3.0
    assert score(statistic, series) < -5


def test_the_threshold_rises_with_the_columns_watched():
    assert threshold(0.05, 1) == pytest.approx(1.96, abs=0.01)
    assert threshold(0.05, 10) == pytest.approx(2.81, abs=0.01)


def test_a_step_is_dated():
    assert days_since_change(steady() - 6 * (np.arange(400) >= 383), -1) == 17


def test_only_too_many_misses_count():
    usual = np.tile([1.0] + [0.0] * 9, 20)
    assert range_misses(usual, np.zeros(CURRENT)) == 0
    assert (
        range_misses(usual, usual[:CURRENT]) < 1 < 4 < range_misses(usual, np.tile([1.0, 0.0], 17))
    )


def test_an_occasional_test_is_given_longer_than_a_daily_one():
    weekly, gone = np.tile([1.0] + [0.0] * 6, 25), np.zeros(20)
    assert absence(weekly, gone) < 1 < absence(np.ones(175), gone)
