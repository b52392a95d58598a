import pandas as pd
import pytest

from cemcast.conformity.limits import margin, sample_bounds
from cemcast.forecast.risk import chance_outside, likely_to_miss
from cemcast.settings import Limits


def test_a_forecast_leaves_its_own_range_one_time_in_ten():
    forecast = pd.DataFrame({"forecast": [55.0], "lower": [52.0], "upper": [58.0]})
    assert chance_outside(forecast, (52, 58))[0] == pytest.approx(0.10)
    assert chance_outside(forecast, (52, None))[0] == pytest.approx(0.05)
    assert chance_outside(forecast, (None, None))[0] == 0


def test_only_samples_more_likely_than_not_to_miss_are_picked():
    forecasts = pd.DataFrame({"risk": [0.5, None, 0.49, 0.9]})
    assert list(likely_to_miss(forecasts).index) == [3, 0]


def test_a_margin_is_to_the_nearer_bound_and_blank_without_one():
    values = pd.Series([41.0, 61.0])
    assert margin(values, (42.5, 62.5)).tolist() == [-1.5, 1.5]
    assert margin(values, (None, None)).isna().all()


def test_a_sample_is_never_held_to_the_upper_characteristic_limit():
    assert sample_bounds(Limits(lower=42.5, upper=62.5)) == (42.5, None)
    assert sample_bounds(Limits(lower=42.5, single_lower=40, single_upper=65)) == (40, 65)
