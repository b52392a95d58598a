import numpy as np
import pandas as pd
import pytest

from cemcast.api import read_records
from cemcast.forecast.known import known_records
from cemcast.forecast.models.arrays import ColumnLayout, SampleArrays
from cemcast.forecast.models.rival import plain_regression
from cemcast.records.checks.screening import screen
from cemcast.records.simulation import simulate
from cemcast.settings import Settings

STAGES = (0, 2, 7)


def arrays(records):
    own = screen(known_records(records, records["product"].iloc[0], None, {}), {})
    return SampleArrays.of(own, ColumnLayout.of(own, Settings()))


def errors(samples, rows):
    requests = samples.request_stages(rows, STAGES)
    missed = plain_regression(requests) - samples.actual[requests.rows]
    return np.sqrt((missed.reshape(-1, len(STAGES)) ** 2).mean(axis=0))


def test_it_is_a_ridge_regression_over_180_days_plus_its_recent_residuals():
    records = simulate(400).drop(columns="cao")
    inputs = records[["residue_45", "blaine", "loi", "so3", "k2o", "strength_2d"]].to_numpy()
    window = np.arange(399 + 2 - 28 - 179, 399 + 2 - 28 + 1)
    x, y = inputs - inputs[window].mean(axis=0), records["strength_28d"].to_numpy()[window]
    x /= x[window].std(axis=0)
    slopes = np.linalg.solve(x[window].T @ x[window] + 10 * np.eye(6), x[window].T @ y)
    age = window[-1] - window
    weights = 0.5 ** (age / 30) * (age <= 120)
    level = weights @ (y - y.mean() - x[window] @ slopes) / (weights.sum() + 3)
    found = plain_regression(arrays(records).request(np.array([399]), np.array([2])))
    assert found == pytest.approx(y.mean() + x[399] @ slopes + level)


@pytest.mark.parametrize("per_day", [1, 1 / 7])
def test_a_forecast_is_the_same_alone_and_without_what_came_later(per_day):
    records = simulate(400, per_day=per_day, missing=0.4)
    records.loc[::3, "loi"] = np.nan
    samples = arrays(records)
    requests = samples.request_stages(np.arange(len(samples)), STAGES)
    together = plain_regression(requests)
    assert np.isfinite(together).all()
    for at in range(0, len(together), 17):
        one = requests[at : at + 1]
        alone = samples.known_by(one.day[0]).request(one.rows, one.stage)
        assert plain_regression(alone) == pytest.approx(together[at])


def test_a_pause_in_the_results_does_not_shorten_its_window():
    records = simulate(600, truth="linear")
    records.loc[200:, "strength_28d"] = np.nan
    records.iloc[599, 3:] = records.iloc[399, 3:]
    soon, late = plain_regression(arrays(records).request(np.array([399, 599]), np.array([7, 7])))
    assert soon == pytest.approx(late)


def test_it_stays_sane_on_a_short_history_with_a_constant_input():
    samples = arrays(simulate(80, truth="linear").assign(so3=[3.0] * 79 + [3.2]))
    assert errors(samples, np.arange(30, 80)).max() < 2.5
    assert not len(plain_regression(samples.request_stages(np.arange(0), STAGES)))


def test_it_uses_the_analysis_and_each_early_strength():
    samples = arrays(simulate(500, truth="linear", missing=0.2))
    day_0, day_2, day_7 = errors(samples, np.arange(200, 500))
    assert day_7 < day_2 < day_0 < 0.85 * samples.actual[200:].std()


def test_on_the_real_plant_it_is_as_good_as_a_good_plants_regression(reference_data):
    samples = arrays(read_records(reference_data / "plant_cpn50.csv"))
    since = (samples.keys["sampled_at"] >= pd.Timestamp("2019-01-01")).to_numpy()
    found = errors(samples, np.flatnonzero(since & np.isfinite(samples.actual)))
    assert (found < np.array([1.97, 1.66, 1.52]) + 0.02).all()
