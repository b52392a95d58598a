"""Every age that is still to come, and ranges and forecasts while the plant changes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cemcast.learning.metrics import rmse
from cemcast.records.simulation import Shift, simulate


def test_each_early_strength_is_forecast_until_it_is_in_or_overdue(champion, plant, day):
    records = plant.copy()
    records.loc[[396, 398], "strength_2d"] = np.nan  # one is overdue, and one is due today
    found = champion.forecast(records, day(400))
    assert found["forecast_2d"].notna().tolist() == [False] * 25 + [True] * 3
    assert found["forecast_7d"].notna().tolist() == [False] * 21 + [True] * 7


@pytest.mark.parametrize("age", [2, 7])
def test_early_forecasts_beat_the_mean_and_their_ranges_hold(champion, plant, day, age):
    found = champion.at_stages(plant).merge(plant.filter(regex="sample_id|strength"))
    found = found.query("stage < @age and sampled_at >= @day(300)")
    actual = found[f"strength_{age}d"]
    assert rmse(actual, found[f"forecast_{age}d"]) < 0.7 * actual.std()
    assert 0.85 <= actual.between(found[f"lower_{age}d"], found[f"upper_{age}d"]).mean() <= 0.97


def test_a_step_in_the_press_widens_the_ranges_of_samples_forecast_before_it(champion, plant, day):
    records = simulate(480, seed=1, drifts=[Shift("press", day(400), -4)])
    before, after = (champion.forecast(records, day(n)).set_index("sample_id") for n in (399, 410))
    actual = records.set_index("sample_id")["strength_28d"][after.index]
    assert actual.between(after["lower"], after["upper"]).mean() >= 0.85
    older = after.index[:8]
    assert after.loc[older, "forecast"].equals(before.loc[older, "forecast"])


def test_forecasts_do_not_fall_back_to_a_strength_that_the_plant_has_left(champion, plant, day):
    def bias(forecaster):
        lower = plant.assign(strength_28d=plant["strength_28d"] - 2)
        usual, found = (forecaster.at_stages(r).tail(300) for r in (plant, lower))
        return (found["forecast"] - usual["forecast"]).mean() + 2

    reverting = replace(champion, model=replace(champion.model, offsets=None))
    assert abs(bias(champion)) < 0.1 < bias(reverting)


def test_a_repeat_test_is_not_forecast(champion, plant, day):
    repeat = plant.loc[[395]].assign(sample_id=plant["sample_id"][395] + " repeat")
    assert len(champion.forecast(pd.concat([plant, repeat]), day(400))) == 28
