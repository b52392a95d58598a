from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from cemcast.drift.checks.errors import error_signals
from cemcast.drift.signals import detect, judge_directly
from cemcast.forecast.training import train
from cemcast.records.simulation import PRODUCTS, START, Shift, simulate
from cemcast.records.simulation.cements import wander
from cemcast.settings import Settings

SETTINGS = Settings(stages=(0, 7))


def day(number):
    return START + timedelta(days=number)


def issued(days, per_day=1, seed=0, shortfall_from=np.inf):
    """Forecasts with honest ranges, whose errors of 1.1 MPa are partly shared over days."""
    random, number = np.random.default_rng(seed), (np.arange(days * per_day) / per_day).astype(int)
    shared = wander(random.normal(size=days), np.exp(-1 / 7))[number]
    errors = 1.1 * (np.sqrt(0.4) * shared + np.sqrt(0.6) * random.normal(size=len(number)))
    return pd.DataFrame(
        {
            "sampled_at": pd.Timestamp(START) + pd.to_timedelta(number, "D"),
            "sample_id": np.arange(len(number)),
            "actual": 60 + errors - 2 * (number >= shortfall_from),
        }
    ).assign(product="A", stage=7, forecast=60.0, lower=58.2, upper=61.8)


def alarm(scored, last):
    """The move that raises an alert on the day when the results of day `last` are in."""
    known = scored[scored["sampled_at"] <= pd.Timestamp(day(last))]
    found = detect(list(error_signals(known, day(last + 28), SETTINGS)), judge_directly)
    return next((d.move for d in found if d.outcome.drifted and d.move.alarming), None)


def test_a_shortfall_that_only_28_days_show_is_told_though_the_forecaster_adapts():
    starts = range(300, 1300, 200)
    drifts = [Shift("late_gain", day(t + n), mpa) for t in starts for n, mpa in ((0, -2), (40, 2))]
    records = simulate(1150, truth="linear", drifts=drifts)
    scored = train(records, next(iter(PRODUCTS)), day(200), SETTINGS).at_stages(records)
    scored = scored[scored["sampled_at"] > pd.Timestamp(day(200))]
    assert sum(any(alarm(scored, t + n) for n in range(5, 36, 3)) for t in starts) >= 4


@pytest.mark.parametrize("per_day", [1 / 7, 1, 8])
def test_a_shortfall_is_told_within_35_days_at_any_pace(per_day):
    plants = [issued(140, per_day, seed, shortfall_from=98) for seed in range(10)]
    assert sum(any(alarm(own, 98 + n) for n in range(7, 36, 7)) for own in plants) >= 8


@pytest.mark.parametrize("per_day", [1 / 7, 1, 8])
def test_errors_that_are_only_correlated_are_seldom_in_alarm(per_day):
    scored = issued(3000, per_day)
    assert sum(bool(alarm(scored, last)) for last in range(30, 3000, 60)) <= 2


def test_a_history_of_wide_swings_halves_the_false_alarms_that_they_would_raise(monkeypatch):
    swings = 1.3 * wander(np.random.default_rng(0).normal(size=3000), 0.8)
    scored = issued(3000).assign(actual=60 + swings)

    def alarms():
        return sum(bool(alarm(scored, last)) for last in range(200, 3000, 20))

    cautious = alarms()
    monkeypatch.setattr("cemcast.drift.checks.errors._MOST_CAUTION", 1)
    assert cautious <= alarms() / 2


def test_a_young_workspace_tells_of_a_shortfall_with_its_size_and_first_day():
    move = alarm(issued(20, shortfall_from=0), 19)
    assert move.since <= day(2) and move.after == pytest.approx(-2, abs=0.8)


def test_the_alarm_ends_within_weeks_of_a_long_shortfall():
    scored = issued(300, shortfall_from=0)
    scored.loc[200:, "actual"] += 2
    assert alarm(scored, 199) and not alarm(scored, 235)


@pytest.mark.parametrize("per_day", [1 / 7, 1])
def test_two_wild_results_are_no_shortfall(per_day):
    scored = issued(140, per_day).assign(actual=60.0)
    scored.loc[scored.index[-2:], "actual"] = 45.0
    assert not alarm(scored, 139)
