import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.training import train
from cemcast.records.columns import KEY, value_columns
from cemcast.records.simulation import as_export, simulate
from cemcast.records.timeline import known_by, known_on
from cemcast.settings import Settings


def change(records, row, **values):
    changed = records.copy()
    for column, value in values.items():
        changed.loc[row, column] = value
    return changed


def of_sample(forecasts, records, row):
    return forecasts.set_index("sample_id").loc[records["sample_id"][row]]


def width(forecast):
    return forecast["upper"] - forecast["lower"]


def test_each_curing_sample_is_forecast_at_the_latest_stage_it_has_reached(champion, plant, day):
    forecasts = champion.forecast(plant, day(400))
    assert forecasts["stage"].tolist() == [7] * 21 + [2] * 5 + [0] * 2
    assert forecasts["forecast"].between(forecasts["lower"], forecasts["upper"]).all()
    assert forecasts["risk"].isna().all()


def test_a_result_that_never_came_is_not_curing(champion, plant, day):
    lost = change(plant, 360, strength_28d=np.nan)
    assert plant["sample_id"][360] not in set(champion.forecast(lost, day(400))["sample_id"])


def test_a_day_with_nothing_curing_gives_an_empty_table_of_the_same_types(champion, plant, day):
    usual = champion.forecast(plant, day(400))
    for records, number in (plant, 2000), (plant[:0], 400), (plant, -5):
        assert_frame_equal(champion.forecast(records, day(number)), usual[:0])
        assert champion.curing(records, day(number)).explanation.empty


@given(today=st.integers(305, 470), seed=st.integers(0, 99))
def test_changing_any_result_not_yet_known_changes_no_forecast(champion, plant, day, today, seed):
    random, records = np.random.default_rng(seed), plant.copy()
    for column in "blaine", "strength_7d", "strength_28d":
        delay = pd.to_timedelta(random.integers(1, 15, len(plant)), "D")
        late = known_on(plant, column, {}) + delay
        records[f"{column}_known_at"] = late.where(random.random(len(plant)) < 0.2)
    changed = records.copy()
    for column in set(value_columns(plant.columns)) - {"mill"}:
        unknown = known_on(records, column, {}) > pd.Timestamp(day(today))
        changed.loc[unknown, column] *= random.uniform(0.05, 3, unknown.sum())
    assert_frame_equal(
        champion.forecast(changed, day(today)),
        champion.forecast(records, day(today)),
        check_exact=True,
    )


def test_a_forecast_stands_from_its_stage_day_whatever_comes_later(champion, plant, day):
    on_stage_days = champion.at_stages(plant).drop(columns="actual")
    for today in 333, 400, 401, 455:
        tonight = champion.forecast(plant, day(today))
        expected = tonight[[*KEY, "stage"]].merge(on_stage_days)[tonight.columns]
        assert_frame_equal(tonight, expected, check_exact=True)


def test_a_test_typed_in_late_still_counts(champion, plant, day):
    weak = change(plant, 390, strength_7d=plant["strength_7d"][390] - 6)
    late = change(weak, 390, strength_7d_known_at=pd.Timestamp(day(400)))
    without, having = (of_sample(champion.forecast(late, day(n)), plant, 390) for n in (399, 400))
    assert without["stage"] == having["stage"] == 7
    assert having["forecast"] < without["forecast"] - 0.5


def test_a_really_weak_early_result_puts_its_sample_at_risk(champion, plant, day):
    weak = change(plant, 390, strength_2d=18.0, strength_7d=30.0)
    usual = of_sample(champion.forecast(plant, day(400)), plant, 390)
    band = (usual["forecast"] - 4, usual["forecast"] + 4)
    assert of_sample(champion.forecast(plant, day(400), band), plant, 390)["risk"] < 0.05
    assert of_sample(champion.forecast(weak, day(400), band), plant, 390)["risk"] > 0.6


@pytest.mark.parametrize(
    "values",
    [{"strength_2d": np.nan, "strength_7d": np.nan}, {"free_lime": np.nan}, {"blaine": 520.0}],
    ids=["early tests missing", "an input missing", "an input never seen"],
)
def test_the_range_is_wider_where_less_is_known(champion, plant, day, values):
    usual, other = (champion.forecast(r, day(400)) for r in (plant, change(plant, 390, **values)))
    assert width(of_sample(other, plant, 390)) > width(of_sample(usual, plant, 390))


def test_ranges_hold_nine_in_ten_and_widen_when_the_errors_grow(champion, plant, day):
    later = champion.at_stages(plant).query("sampled_at >= @day(300)")
    assert 0.85 <= later["actual"].between(later["lower"], later["upper"]).mean() <= 0.96
    noise = np.random.default_rng(0).normal(0, 3, len(plant)) * (plant.index >= 300)
    noisy = plant.assign(strength_28d=plant["strength_28d"] + noise)
    calm, rough = (width(champion.forecast(r, day(450))).mean() for r in (plant, noisy))
    assert rough > 1.4 * calm


@pytest.mark.parametrize("factor", [0.1, 10])
def test_a_slipped_point_in_a_result_leaves_the_level_alone(champion, plant, day, factor):
    slipped = change(plant, 360, strength_28d=plant["strength_28d"][360] * factor)
    usual, found = (champion.forecast(records, day(400)) for records in (plant, slipped))
    for column in "forecast", "upper", "spreadsheet":
        assert found[column].to_numpy() == pytest.approx(usual[column].to_numpy(), abs=0.3)


def test_the_explanation_adds_up_to_the_forecast(champion, plant, day):
    records = change(plant, 395, blaine=np.nan, mill="a new one")
    parts, forecasts = (
        champion.curing(records, day(400)).explanation,
        champion.forecast(records, day(400)),
    )
    totals = parts.groupby("sample_id")["mpa"].sum()
    assert totals.to_numpy() == pytest.approx(forecasts["forecast"].to_numpy())
    assert set(parts["part"]) == {"base", "backbone", "level", "boosters"}
    assert np.ptp(parts.loc[parts["part"] == "base", "mpa"]) < 0.3


def test_the_explanation_blames_the_input_that_moved(champion, plant, day):
    parts = champion.curing(change(plant, 400, free_lime=1.95), day(400)).explanation
    own = parts[(parts["sample_id"] == plant["sample_id"][400]) & (parts["part"] != "base")]
    assert own.groupby("label")["mpa"].sum().idxmin() == "free lime"


def test_a_saved_forecaster_gives_the_same_without_pickle_or_tuning(champion, plant, day, tmp_path):
    champion.save(tmp_path)
    loaded = Forecaster.load(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".cbm", ".ubj"}
    assert loaded.known_through == champion.known_through == day(300)
    assert_frame_equal(loaded.at_stages(plant), champion.at_stages(plant), check_exact=True)
    code = "import sys, cemcast.forecast.forecaster; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert not {"optuna", "shap", "sklearn", "mlflow", "evidently"} & set(modules)


@pytest.mark.parametrize("kind", [None, object], ids=["as guessed", "as objects"])
def test_a_table_from_another_programs_csv_reader_gives_the_same(product, day, kind):
    records = simulate(130, products=2, seed=2)
    records["mill"] = records["mill"].str.replace("Mill ", "0").mask(records.index % 9 == 0)
    records["sample_id"] = (records.index + 1000).astype(str)
    forecaster = train(records, product, day(120), Settings())
    text = as_export(known_by(records, day(125), {})).to_csv(index=False, float_format="%g")
    read = pd.read_csv(io.StringIO(text)).sample(frac=1, random_state=0)
    assert (read["mill"].dtype.kind, read["blaine"].dtype.kind) == ("f", "i")
    found = forecaster.forecast(read.astype(kind) if kind else read, day(125))
    expected = forecaster.forecast(records, day(125))
    assert_frame_equal(found.drop(columns="mill"), expected.drop(columns="mill"), check_exact=True)


def test_an_absent_column_is_a_missing_test(champion, plant, day):
    gone = ["blaine", "mill", "strength_7d", "strength_28d"]
    blank = plant.assign(**dict.fromkeys(gone, np.nan))
    found = champion.forecast(plant.drop(columns=gone), day(400))
    assert_frame_equal(found, champion.forecast(blank, day(400)))
    assert found["forecast"].notna().all()


def test_a_table_that_is_not_records_is_refused_with_the_remedy(champion, plant, day):
    with pytest.raises(InputError, match=r'no column "sampled_at".*cemcast read'):
        champion.forecast(plant.drop(columns="sampled_at"), day(400))
    with pytest.raises(InputError, match=r'"blaine".*cemcast read'):
        champion.forecast(plant.assign(blaine="fine"), day(400))
