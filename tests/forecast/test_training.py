from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.known import known_records
from cemcast.forecast.models.arrays import MOST_TRAINING_ROWS
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.forecast.training import ModelChoice, Trainer, train
from cemcast.forecast.validation import folds_of
from cemcast.learning import published
from cemcast.learning.metrics import rmse
from cemcast.records.columns import KEY
from cemcast.records.simulation import Shift, Stop, simulate
from cemcast.records.timeline import known_by
from cemcast.settings import Settings


def trainer(records, product, as_of):
    return Trainer.of(known_records(records, product, as_of, {}), product, Settings())


def errors(forecaster, records, since, column="forecast"):
    """The RMSE at each stage, of the samples taken from a day on."""
    table = forecaster.at_stages(records).dropna(subset="actual")
    table = table[table["sampled_at"] >= pd.Timestamp(since)]
    return np.array([rmse(rows["actual"], rows[column]) for _, rows in table.groupby("stage")])


def beats_the_spreadsheet(forecaster, records, since, by=1.0):
    ours, rule = (errors(forecaster, records, since, c) for c in ("forecast", "spreadsheet"))
    return (ours < by * rule).all()


def test_what_was_known_and_the_seed_decide_the_model(champion, plant, product, day):
    again = train(known_by(plant, day(300), {}), product, day(300), Settings())
    assert again.params == champion.params
    assert_frame_equal(again.at_stages(plant), champion.at_stages(plant), check_exact=True)


def test_a_fold_learns_only_from_results_known_when_it_began(plant, product, day):
    late = plant["sampled_at"].where(plant.index % 5 == 0) + pd.Timedelta(days=70)
    samples = trainer(plant.assign(strength_28d_known_at=late), product, day(400)).samples
    folds = folds_of(samples, 3)
    assert len(folds) == 3
    assert all(f.training.actual_known.max() <= samples.day[f.rows].min() for f in folds)


def test_on_a_nonlinear_plant_the_boosters_clearly_beat_the_backbone(champion, plant, day):
    bare = replace(champion, model=Hybrid(champion.model.backbone))
    ratios = errors(champion, plant, day(300)) / errors(bare, plant, day(300))
    assert ratios.mean() < 0.9 and ratios.max() < 1
    assert beats_the_spreadsheet(champion, plant, day(300), by=0.8)


def test_a_step_is_followed_without_retraining_whichever_ages_it_moves(product, day):
    steady = simulate(450, seed=3, truth="linear")
    forecaster = train(steady, product, day(300), Settings())
    late_gain = steady.assign(strength_28d=steady["strength_28d"] - 3 * (steady.index >= 320))
    for records in (
        late_gain,
        *(
            simulate(450, seed=3, truth="linear", drifts=[Shift(kind, day(320), -3)])
            for kind in ("strength", "press")
        ),
    ):
        assert beats_the_spreadsheet(forecaster, records, day(300))
        usual = errors(forecaster, steady, day(365))
        assert (errors(forecaster, records, day(365)) < 1.15 * usual).all()


def test_little_history_gets_a_simple_rule_and_says_so(product, day):
    records = simulate(150, seed=4, truth="linear")
    forecaster = train(records, product, day(67), Settings())
    assert forecaster.description.startswith("A simple rule from 40 results")
    assert beats_the_spreadsheet(forecaster, records, day(67))


def test_too_few_results_are_refused_with_the_number_needed(plant, product, day):
    with pytest.raises(InputError, match=r"has 12 samples .* needs 30"):
        train(plant, product, day(39), Settings())


def test_a_recipe_that_loses_in_validation_gives_way_to_the_simple_rule(
    product, day, monkeypatch, tmp_path
):
    monkeypatch.setattr(published, "TRIALS", 1)
    slide = simulate(200, seed=5, truth="linear", drifts=[Shift("strength", day(0), 12, over=200)])
    records = slide[[*KEY, "strength_2d", "strength_28d"]]
    forecaster = train(records, product, day(200), Settings(recipe="eyd-aibe", stages=(2,)))
    assert "did better than the full model" in forecaster.description
    forecaster.save(tmp_path)
    found = Forecaster.load(tmp_path).forecast(records, day(200))
    assert found["forecast"].to_numpy() == pytest.approx(found["spreadsheet"].to_numpy(), abs=1.5)
    totals = forecaster.curing(records, day(200)).explanation.groupby("sample_id")["mpa"].sum()
    assert totals.to_numpy() == pytest.approx(found["forecast"].to_numpy())


def test_the_published_recipe_forecasts_incomplete_samples_too(product, day, tmp_path):
    records = simulate(260, seed=6, missing=0.3)
    records.loc[::7, "blaine"] = np.nan
    quick = {"catboost": {"iterations": 30, "depth": 4}, "xgboost": {"n_estimators": 20}}
    choice = ModelChoice("eyd-aibe", {f"day_{stage}": quick for stage in (0, 2, 7)})
    trainer(records, product, day(230)).finish(choice).save(tmp_path)
    forecaster = Forecaster.load(tmp_path)
    assert forecaster.description.startswith("The published recipe")
    assert (errors(forecaster, records, day(230)) < records["strength_28d"].std()).all()
    totals = forecaster.curing(records, day(250)).explanation.groupby("sample_id")["mpa"].sum()
    forecasts = forecaster.forecast(records, day(250))["forecast"]
    assert totals.to_numpy() == pytest.approx(forecasts.to_numpy())


def test_dates_and_results_alone_are_enough(plant, product, day):
    records = plant[[*KEY, "strength_28d"]]
    forecaster = train(records, product, day(300), Settings())
    assert forecaster.stages == (0,)
    assert errors(forecaster, records, day(300)) < 1.1 * records["strength_28d"][300:].std()
    assert set(forecaster.curing(records, day(300)).explanation["part"]) == {"base", "level"}


@pytest.mark.parametrize("today", [70, 200])
def test_a_constant_result_is_forecast_as_that(plant, product, day, today):
    records = plant.assign(strength_28d=52.5)
    found = train(records, product, day(today), Settings()).forecast(records, day(today), (50, 55))
    assert found["forecast"].to_numpy() == pytest.approx(52.5, abs=0.1)
    assert (found["risk"] == 0).all()


def test_tests_that_stop_or_start_drop_no_sample(product, day):
    stops = [Stop("strength_7d", day(230)), Stop("blaine", day(150)), Stop("mgo", day(20))]
    records = simulate(340, seed=7, truth="linear", weekends=True, drifts=stops)
    records.loc[:180, ["loi", "strength_2d"]] = np.nan
    records.loc[:215, "so3"] = np.nan
    forecaster = train(records, product, day(250), Settings(stages=(0, 2, 7)))
    assert forecaster.at_stages(records)[["forecast", "upper"]].notna().all(axis=None)
    assert beats_the_spreadsheet(forecaster, records, day(250))


def test_a_users_input_counts_from_its_day_and_not_before(plant, product, day):
    noise = np.random.default_rng(0).normal(0, 0.3, len(plant))
    silo = np.where(plant.index % 3, "north", "south")
    result = plant["strength_28d"] + 4 * (silo == "south")
    records = plant.assign(strength_28d=result, heat=result + noise, silo=silo)
    settings = Settings(inputs={"heat": {"day": 3}, "silo": {"day": 0, "category": True}})
    forecaster = train(records, product, day(300), settings)
    day_0, day_2, day_7 = errors(forecaster, records, day(300))
    assert day_7 < 0.8 < 1.2 < day_2 <= day_0 < 2.4
    table = forecaster.at_stages(records).query("stage == 0")["forecast"].to_numpy()
    assert table[silo == "south"].mean() - table[silo == "north"].mean() > 3


def test_a_column_that_nobody_mapped_stays_out(plant, product, day):
    records = plant.assign(gain=plant["strength_28d"] / plant["strength_7d"], remark="fine")
    assert "gain" not in train(records, product, day(70), Settings()).layout.columns


def test_ages_count_from_casting(plant, product, day):
    records = plant.assign(cast_at=plant["sampled_at"] + pd.Timedelta(days=3))
    forecasts = train(records, product, day(100), Settings()).forecast(records, day(100))
    assert forecasts["stage"].tolist() == [7] * 21 + [2] * 5 + [0] * 5


@pytest.mark.parametrize(("age", "stages"), [(7, (0, 2)), (56, (0, 2, 7, 28))])
def test_another_target_age_reads_only_earlier_ones(product, day, age, stages):
    records = simulate(660, seed=8, truth="linear", ages=(2, 7, 28, 56))
    forecaster = train(records, product, day(260), Settings(target_age=age))
    assert forecaster.stages == stages
    assert forecaster.layout.columns[-1] == f"strength_{age}d"
    assert len(forecaster.forecast(records, day(300))) == age
    assert beats_the_spreadsheet(forecaster, records, day(260), by=1.05)  # a line is the truth


def test_a_busy_product_trains_on_a_bounded_number_of_rows_that_span_a_year(product, day):
    training = trainer(simulate(500, per_day=20), product, day(500)).samples.training()
    assert len(training) == MOST_TRAINING_ROWS
    assert np.ptp(training.day) == 364
