from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError
from cemcast.records.columns import KEY
from cemcast.records.simulation import PRODUCTS, SPREAD, START, Shift, Stop, simulate

DAY_100 = START + timedelta(days=100)
OXIDES = ["cao", "sio2", "al2o3", "fe2o3", "mgo", "so3", "na2o", "k2o", "loi"]


def change(*drifts, **options):
    """What the drifts do to each number of the same plant."""
    moved, steady = simulate(200, drifts=drifts, **options), simulate(200, **options)
    return moved.select_dtypes(float) - steady.select_dtypes(float)


def test_a_seed_gives_the_same_records_however_long_the_plant_runs():
    options = {"per_day": 2, "missing": 0.2, "weekends": True}
    short, long = simulate(50, **options), simulate(80, **options)
    pd.testing.assert_frame_equal(short, long.head(100))
    assert not short.equals(simulate(50, seed=1, **options))


@pytest.mark.parametrize(("per_day", "count"), [(0.5, 30), (1, 60), (10, 600)])
def test_every_product_is_sampled_at_the_given_pace(per_day, count):
    records = simulate(60, products=3, per_day=per_day)
    assert records["product"].value_counts().tolist() == [count] * 3
    assert not records.duplicated(KEY).any()
    assert records["sampled_at"].is_monotonic_increasing


def test_oxides_add_up_and_cement_hardens():
    records = simulate(300, products=4)
    assert records[OXIDES].sum(axis=1).between(98.5, 100.5).all()
    means = records.groupby("product")[["strength_2d", "strength_7d", "strength_28d"]].mean()
    assert (means.diff(axis=1).iloc[:, 1:] > 5).all(axis=None)


@pytest.mark.parametrize("autocorrelation", [0.0, 0.8])
def test_inputs_have_the_stated_spread_and_autocorrelation(autocorrelation):
    records = simulate(20_000, autocorrelation=autocorrelation)
    for column, spread in SPREAD.items():
        assert records[column].std() == pytest.approx(spread, rel=0.05)
        assert records[column].autocorr() == pytest.approx(autocorrelation, abs=0.03)


def test_a_line_fits_the_nonlinear_truth_far_worse_even_with_the_7_day_result():
    def error(truth):
        records = simulate(3000, truth=truth)
        table = records[[*SPREAD, "strength_2d", "strength_7d"]].assign(constant=1)
        slopes, *_ = np.linalg.lstsq(table, records["strength_28d"])
        return (records["strength_28d"] - table @ slopes).std()

    assert error("nonlinear") > 1.3 * error("linear")


def test_a_shift_in_strength_leaves_chemistry_alone():
    moved = change(Shift("strength", DAY_100, -3))
    assert not moved.head(100).any(axis=None)
    assert not moved[list(SPREAD)].any(axis=None)
    assert np.allclose(moved.filter(like="strength").tail(100), -3)


def test_a_shift_of_the_press_goes_by_test_date():
    moved = change(Shift("press", DAY_100, -3))
    assert [moved[f"strength_{age}d"].ne(0).idxmax() for age in (2, 7, 28)] == [98, 93, 72]


def test_an_input_slides_and_takes_lime_and_strength_along():
    moved = change(Shift("loi", DAY_100, 1.0, over=50), truth="linear")
    assert moved["loi"][[99, 125, 199]].tolist() == pytest.approx([0, 0.5, 1], abs=0.02)
    assert moved["cao"][199] == pytest.approx(-1, abs=0.03)
    assert moved["strength_28d"][199] < -1


def test_a_stopped_test_is_blank_for_that_product_only():
    first, second = list(PRODUCTS)[:2]
    records = simulate(200, products=2, drifts=[Stop("so3", DAY_100, second)])
    assert records.groupby("product")["so3"].count().to_dict() == {first: 200, second: 100}


def test_no_early_test_falls_on_a_weekend_and_another_age_stands_in():
    records = simulate(70, weekends=True)
    for age in (1, 2, 3, 7):
        tested = records.dropna(subset=f"strength_{age}d")["sampled_at"] + timedelta(days=age)
        assert tested.dt.weekday.max() < 5
    assert records[["strength_1d", "strength_2d", "strength_3d"]].count(axis=1).eq(1).all()


def test_the_missing_share_is_of_early_tests_only():
    lacking = simulate(2000, missing=0.5).isna().mean()
    assert lacking[["strength_2d", "strength_7d"]].tolist() == pytest.approx([0.5, 0.5], abs=0.04)
    assert lacking["strength_28d"] == 0


def test_a_drift_in_an_unknown_column_is_refused():
    with pytest.raises(InputError, match=r'no "blain"\. Did you mean "blaine"'):
        simulate(drifts=[Shift("blain", START, 1)])
