from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError
from cemcast.records.columns import KEY
from cemcast.records.simulation import (
    PRODUCTS,
    REFERENCE,
    SPREAD,
    START,
    Cement,
    OffGrade,
    Shift,
    Stop,
    simulate,
)

DAY_100 = START + timedelta(days=100)
FIRST, SECOND = list(PRODUCTS)[:2]
STRENGTHS = ["strength_2d", "strength_7d", "strength_28d"]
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
    records = simulate(200, products=2, drifts=[Stop("so3", DAY_100, SECOND)])
    assert records.groupby("product")["so3"].count().to_dict() == {FIRST: 200, SECOND: 100}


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


def day_7_errors(records):
    table = records[[*SPREAD, "strength_2d", "strength_7d"]].assign(constant=1)
    return records["strength_28d"] - table @ np.linalg.lstsq(table, records["strength_28d"])[0]


def test_what_no_early_strength_shows_is_shared_over_days():
    errors = day_7_errors(simulate(6000, per_day=2, truth="linear"))
    assert errors.std() == pytest.approx(1.0, abs=0.1)
    assert np.corrcoef(errors[::2], errors[1::2])[0, 1] == pytest.approx(0.42, abs=0.06)
    assert errors.autocorr(5) == pytest.approx(0.32, abs=0.06)


def test_a_shift_in_the_late_gain_shows_at_28_days_only():
    moved = change(Shift("late_gain", DAY_100, -2))
    assert not moved.drop(columns="strength_28d").any(axis=None)
    assert np.allclose(moved["strength_28d"], [0] * 100 + [-2] * 100)


@pytest.mark.parametrize(
    ("kind", "size", "column", "sign", "losses"),
    [
        ("coarse", 95, "blaine", -1, [1 - (300 / 395) ** 0.7, 1 - (300 / 395) ** 0.25]),
        ("diluted", 5, "loi", 1, [5 * 2.3 * 0.012, 5 * 2.3 * 0.011]),
    ],
)
def test_off_grade_cement_loses_the_assumed_share_times_its_factors(
    kind, size, column, sign, losses
):
    moved = change(OffGrade(kind, DAY_100, 50, size, early=0.5, late=1.5))
    spell, usual = moved[100:150], simulate(200)[100:150]
    assert not moved.drop(spell.index).any(axis=None)
    assert np.allclose(spell[column], sign * size)
    ends = ["strength_2d", "strength_28d"]
    lost = -spell[ends].mean() / usual[ends].mean()
    assert lost.tolist() == pytest.approx([0.5 * losses[0], 1.5 * losses[1]], abs=0.004)


def test_coarse_cement_has_more_residue_and_diluted_cement_still_adds_up():
    assert change(OffGrade("coarse", START, 200, 145))["residue_45"].mean() > 8
    diluted = simulate(200, drifts=[OffGrade("diluted", START, 200, 7)])
    assert diluted["sio2"].mean() < 17.5
    assert diluted[OXIDES].sum(axis=1).between(98.5, 100.5).all()


def test_each_plant_departs_from_the_assumed_effects_by_up_to_half():
    factors = np.array([OffGrade("coarse", START, 1, 100).factors(seed) for seed in range(100)])
    assert 0.5 <= factors.min() < 0.55 and 1.45 < factors.max() <= 1.5
    assert abs(np.corrcoef(factors.T)[0, 1]) < 0.3


@pytest.mark.parametrize(("kiln", "low", "high"), [(0, 0.3, 1), (1, -0.1, 0.1)])
def test_products_move_together_only_if_they_share_a_kiln(kiln, low, high):
    records = simulate(6000, truth="linear", products=[Cement(FIRST), Cement(SECOND, kiln=kiln)])
    both = records.pivot(index="sampled_at", columns="product", values="strength_28d")
    assert low < both[FIRST].corr(both[SECOND]) < high


def test_a_product_has_its_own_pace_and_first_day_and_leaves_the_others_alone():
    records = simulate(200, products=[Cement(FIRST), Cement(SECOND, 1 / 7, DAY_100)])
    first, second = (records[records["product"] == name] for name in (FIRST, SECOND))
    pd.testing.assert_frame_equal(first.reset_index(drop=True), simulate(200))
    assert (second["sampled_at"] - pd.Timestamp(START)).dt.days.tolist() == [*range(105, 200, 7)]


def test_only_the_press_moves_the_reference_cement():
    def reference(*drifts):
        records = simulate(700, reference=True, weekends=True, drifts=drifts)
        return records.loc[records["product"] == REFERENCE, STRENGTHS]

    steady = reference()
    assert steady.count().tolist() == [100] * 3
    assert steady["strength_28d"].std() == pytest.approx(0.78, abs=0.15)
    assert steady.equals(reference(Shift("strength", START, -3), Shift("late_gain", START, -3)))
    assert np.allclose(reference(Shift("press", START, -3)) - steady, -3)


def test_a_repeat_differs_from_its_sample_by_the_testing_error_alone():
    records = simulate(2000, repeats=0.2)
    routine = records[records["sample_type"] == "routine"].reset_index(drop=True)
    pd.testing.assert_frame_equal(routine.drop(columns="sample_type"), simulate(2000))
    results = records.set_index("sample_id")["strength_28d"]
    again = results[results.index.str.endswith("-R")]
    differences = again.to_numpy() - results[again.index.str.removesuffix("-R")].to_numpy()
    assert len(again) == pytest.approx(400, abs=50)
    assert differences.std() / np.sqrt(2) == pytest.approx(0.78, abs=0.08)


def test_a_later_repeat_meets_the_press_of_its_own_test_day():
    moved = change(Shift("press", DAY_100, -3), repeats=1, repeat_after=10)["strength_28d"]
    assert [moved[first::2].ne(0).idxmax() // 2 for first in (0, 1)] == [72, 62]
