from datetime import date

import numpy as np
import pandas as pd
import pytest

from cemcast.conformity.characteristic import characteristics, shared_error, tolerance_factor
from cemcast.settings import parse_settings

TODAY = date(2024, 12, 31)
SPEC = {28: {"lower": 50, "upper": 60}}


def samples(results, **columns):
    """One a day, ending today."""
    days = pd.date_range(end=TODAY, periods=len(results))
    ids = {"sampled_at": days, "sample_id": days.astype(str), "product": "A"}
    return pd.DataFrame({**ids, "strength_28d": results, **columns})


def forecasts_of(records, mpa, deviation=1.5):
    half = 1.6449 * deviation
    return records.assign(stage=7, forecast=mpa, lower=mpa - half, upper=mpa + half)


def scored_with(errors):
    return forecasts_of(samples(errors), 0.0, 1.0).assign(actual=errors)


def found(records, forecast=55.0, errors=(), **aims):
    settings = parse_settings({"products": {"A": {"spec": SPEC} | aims}})
    curing = forecasts_of(records[records["strength_28d"].isna()], forecast)
    return characteristics(records, curing, scored_with(np.array(errors)), "A", TODAY, settings)


@pytest.mark.parametrize(
    ("count", "below", "above"), [(20, 2.40, 1.93), (50, 2.07, 1.65), (100, 1.93, 1.53)]
)
def test_the_tolerance_factor_matches_the_standard_tables(count, below, above):
    assert tolerance_factor(count, 0.05) == pytest.approx(below, abs=0.006)
    assert tolerance_factor(count, 0.10) == pytest.approx(above, abs=0.006)


def test_the_tolerance_factor_nears_the_normal_fractile_for_a_busy_plant():
    assert 1.645 < tolerance_factor(200_000, 0.05) < 1.652


def test_measured_results_give_mean_less_and_plus_k_deviations():
    results = np.random.default_rng(0).normal(55, 2, 100)
    lower, upper = found(samples(results))
    assert lower.measured == pytest.approx(results.mean() - 1.927 * results.std(ddof=1), abs=0.01)
    assert upper.measured == pytest.approx(results.mean() + 1.527 * results.std(ddof=1), abs=0.01)
    assert (lower.margin, upper.margin) == pytest.approx((lower.measured - 50, 60 - upper.measured))


def test_only_the_last_year_and_the_named_type_count():
    results = np.r_[np.full(300, 10.0), np.full(338, 55.0), np.full(28, np.nan)]
    records = samples(results, sample_type=["mill", "Dispatch"] * 333)
    lower, _ = found(records, sample_type="dispatch")
    assert (lower.results, lower.curing, lower.measured) == (169, 14, 55)


def test_too_few_results_or_an_absent_type_give_no_value():
    assert found(samples(np.full(19, 55.0))) == []
    assert found(samples(np.full(99, 55.0)), sample_type="dispatch") == []


def test_weak_curing_samples_warn_before_any_result_does():
    records = samples(np.r_[np.random.default_rng(0).normal(55, 2, 100), np.full(28, np.nan)])
    (steady, _), (weak, _) = found(records, 55.0), found(records, 48.0)
    assert steady.measured == weak.measured > 50
    assert steady.chance_of_missing < 0.01 and weak.chance_of_missing > 0.99


def test_errors_that_move_together_widen_the_outlook():
    random = np.random.default_rng(0)
    apart, together = random.normal(size=360), np.repeat(random.normal(size=6), 60)
    assert shared_error(scored_with(apart), 28) < 0.1
    assert shared_error(scored_with(together), 28) > 0.6
    records = samples(np.r_[random.normal(55, 2, 60), np.full(28, np.nan)])
    narrow, wide = (np.ptp(found(records, 52.0, e)[0].outlook_range) for e in (apart, together))
    assert wide > 1.7 * narrow


def test_the_outlooks_range_holds_nine_outcomes_in_ten():
    random = np.random.default_rng(0)
    results = random.normal(55, 2, 60)
    low, high = found(samples(np.r_[results, np.full(28, np.nan)]), 52.0)[0].outlook_range
    covariance = 1.5**2 * (0.25 + 0.75 * np.eye(28))
    later = random.multivariate_normal(np.full(28, 52.0), covariance, 4000)
    years = np.c_[np.tile(results, (4000, 1)), later]
    outcomes = years.mean(axis=1) - tolerance_factor(88, 0.05) * years.std(axis=1, ddof=1)
    assert np.mean((low <= outcomes) & (outcomes <= high)) == pytest.approx(0.9, abs=0.025)


def test_a_measured_failure_stands_whatever_the_outlook():
    records = samples(np.r_[np.tile([52.0, 55.0], 15), np.full(28, np.nan)])
    lower, _ = found(records, 55.0, spec={28: {"lower": 50.2, "upper": 60}})
    assert lower.measured < 50.2 < lower.outlook
    assert lower.failed and lower.margin == pytest.approx(lower.measured - 50.2)


def test_other_properties_take_the_tenth_fractile_and_other_standards_none():
    records = samples(np.full(20, 55.0), initial_set=np.tile([100.0, 120.0], 10))
    spec = {"initial_set": {"lower": 95}}
    _, setting = found(records, spec=spec)
    assert setting.measured == pytest.approx(110 - 1.926 * 10.26, abs=0.01) and setting.failed
    assert setting.name == "lower characteristic value of initial setting time"
    assert found(records, spec=spec, standard="ASTM C150") == []
