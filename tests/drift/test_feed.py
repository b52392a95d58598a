from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from cemcast.drift.episodes import Check
from cemcast.records.simulation import START, Stop, simulate

DAY_400 = START + timedelta(days=400)


def plant(*stopped, days=700, **options):
    return simulate(days, truth="linear", drifts=[Stop(c, DAY_400) for c in stopped], **options)


@pytest.mark.parametrize(
    ("column", "words", "by"),
    [("blaine", "Blaine fineness", 412), ("strength_28d", "28-day strength", 440)],
)
def test_a_stopped_test_alerts_once_and_is_accepted_in_time(nights, column, words, by):
    (episode,) = nights(plant(column), range(400, 700, 4))
    assert episode.detail.startswith(f"No result for {words} has come for samples since 2024-02-05")
    assert episode.opened_on <= START + timedelta(days=by)
    assert episode.closed_on and not episode.retrains


def test_an_analyser_that_is_down_is_one_alert_that_closes_when_it_is_back(nights):
    records = plant()
    records.loc[400:429, ["cao", "sio2", "al2o3", "fe2o3", "mgo", "so3", "k2o"]] = np.nan
    (episode,) = nights(records, range(400, 460, 2))
    assert len(episode.columns) == 7 and "3 more" in episode.detail
    assert 430 <= (episode.closed_on - START).days < 436  # once both mills have been tested


def test_a_test_that_one_mill_stopped_names_the_mill(nights):
    records = plant()
    records.loc[(records.index >= 400) & (records["mill"] == "Mill 2"), "strength_7d"] = np.nan
    (episode,) = nights(records, range(400, 480, 4))
    assert 'from mill "Mill 2"' in episode.detail


def test_a_test_that_stopped_long_before_the_first_import_is_no_news(nights):
    assert not nights(plant("blaine"), [600, 601])


def test_tests_that_are_often_skipped_have_not_stopped(nights):
    episodes = nights(plant(missing=0.5, weekends=True), range(100, 700, 4))
    assert not [e for e in episodes if e.check == Check.STOPPED]


def test_results_typed_in_once_a_month_have_not_stopped(nights):
    records = plant()
    entered = records["sampled_at"] + pd.Timedelta(days=28) + pd.offsets.MonthEnd(0)
    assert not nights(records.assign(strength_28d_known_at=entered), range(400, 470, 2))


def test_a_dead_feed_is_one_silence_and_no_stopped_tests(nights):
    records = plant(days=400)
    for age in (2, 7, 28):
        records.loc[400 - age :, f"strength_{age}d"] = np.nan
    assert [e.check for e in nights(records, range(400, 480, 2))] == [Check.SILENCE]


@pytest.mark.parametrize(
    ("column", "factor", "words"),
    [
        ("blaine", 10, "Blaine fineness has read about 10 times too high since 2024-02-05"),
        ("cao", 0.01, "CaO has read about 100 times too low"),
        ("initial_set", 1 / 60, "Initial setting time has read about 60 times too low"),
        ("strength_7d", 145, "7-day strength has read about 145 times too high"),
    ],
)
def test_a_changed_unit_is_a_feed_alert_and_no_drift(nights, column, factor, words):
    records = plant()
    records.loc[400:, column] *= factor
    (episode,) = nights(records, [*range(400, 412), *range(412, 560, 6)])
    assert episode.detail.startswith(words) and not episode.retrains
