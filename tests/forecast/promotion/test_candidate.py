import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cemcast.events import Kind
from cemcast.forecast.promotion.candidate import train_candidate
from cemcast.forecast.promotion.due import must_wait
from cemcast.forecast.promotion.history import History
from cemcast.forecast.training import train
from cemcast.learning.metrics import rmse
from cemcast.settings import Settings


@pytest.fixture(scope="module")
def novice(plant, product, day):
    return train(plant, product, day(70), Settings())


@pytest.fixture(scope="module")
def challenge(plant, product, day):
    def run(champion, today, records=plant, **settings):
        return train_candidate(
            records, History(product), champion, day(today), Settings(**settings)
        )

    return run


@pytest.fixture(scope="module")
def better(challenge, novice):
    return challenge(novice, 420)


def test_the_first_candidate_is_promoted_with_its_evidence(challenge):
    first = challenge(None, 200)
    assert first.verdict is Kind.PROMOTED
    assert first.metrics["validation_rmse"] < first.metrics["validation_rmse_line"]
    assert set(first.trials["learner"]) == {"catboost", "xgboost"}
    assert (
        rmse(first.errors["actual"], first.errors["forecast"]) == first.metrics["validation_rmse"]
    )
    assert {"backbone", "level", "boosters"} < set(first.shap["part"])


def test_a_better_candidate_is_promoted_and_refitted_on_everything_known(better, day):
    assert better.verdict is Kind.PROMOTED
    assert better.metrics["gate_samples"] == 120
    assert better.metrics["gate_difference_upper"] < 0
    assert better.forecaster.known_through == day(420)


def test_the_champion_is_scored_on_what_it_forecast_on_each_day(better, novice, plant, day):
    shown = novice.at_stages(plant).query("@day(273) <= sampled_at <= @day(392)")
    expected = rmse(shown["actual"], shown["forecast"])
    assert better.metrics["gate_champion_rmse"] == pytest.approx(expected, abs=0.001)


def test_a_worse_candidate_is_refused(challenge, champion, plant):
    mixed_up = plant.copy()  # after the champion was trained, the old results lost their rows
    mixed_up.loc[:250, "strength_28d"] = plant.loc[250::-1, "strength_28d"].to_numpy()
    worse = challenge(champion, 400, mixed_up)
    assert worse.verdict is Kind.REFUSED
    assert worse.metrics["gate_candidate_rmse"] > worse.metrics["gate_champion_rmse"]


def test_too_little_evidence_waits_and_spends_nothing_on_tuning(
    challenge, champion, plant, product, day
):
    early, in_time = challenge(champion, 347), challenge(champion, 348)
    foreseen = must_wait(plant, History(product), champion.known_through, day(347), Settings())
    assert (early.verdict, early.detail) == (Kind.WAITING, foreseen)
    assert "19 of the 20" in early.detail
    assert early.trials.empty
    assert in_time.verdict is not Kind.WAITING
    depths = in_time.trials.query("learner == 'catboost'")["depth"]
    assert depths.iloc[0] == champion.params["catboost"]["depth"]


def test_tuning_never_sees_the_window_and_the_gate_no_later_result(
    better, challenge, novice, plant, day
):
    noise = np.random.default_rng(0).normal(0, 2, len(plant)) * (plant.index >= 273)
    other = challenge(novice, 420, plant.assign(strength_28d=plant["strength_28d"] + noise))
    assert other.forecaster.params == better.forecaster.params
    blind = better.errors["sampled_at"] < pd.Timestamp(day(273 + 28 - 7))
    columns = ["sample_id", "stage", "forecast"]
    assert_frame_equal(other.errors.loc[blind, columns], better.errors.loc[blind, columns])


def test_a_candidate_with_other_stages_meets_what_the_champion_would_have_shown(challenge, novice):
    usual, other = challenge(novice, 150), challenge(novice, 150, stages=(0, 3))
    assert other.metrics["window_champion_rmse_day_3"] == pytest.approx(
        usual.metrics["window_champion_rmse_day_2"], rel=1e-12
    )


def test_a_champion_for_another_target_age_is_simply_replaced(challenge, novice):
    candidate = challenge(novice, 75, target_age=7)
    assert (candidate.verdict, candidate.forecaster.target_age) == (Kind.PROMOTED, 7)
