from datetime import date, timedelta

import pandas as pd

from cemcast.drift.checks.silence import watch_source
from cemcast.records.simulation import simulate

LAST = date(2024, 6, 28)
WEEKDAYS = pd.Series(pd.bdate_range("2023-01-02", LAST))


def without(days, *pauses):
    for start, length in pauses:
        days = days[~days.between(start, pd.Timestamp(start) + timedelta(days=length))]
    return days


def follow(sampled_at, nights=200):
    episodes = ()
    for today in pd.date_range(LAST, periods=nights).date:
        episodes = watch_source(episodes, "lims", sampled_at, today, today - timedelta(days=1))
    return episodes


def test_a_silent_source_alerts_once_and_closes_with_its_next_sample():
    (episode,) = follow(WEEKDAYS)
    assert episode.detail == (
        'No new sample has come from the source "lims" since 2024-06-28, 6 days ago; the usual '
        "wait is at most 3 days. Check that the export still runs."
    )
    assert episode.product == "" and not episode.retrains and not episode.closed_on
    back = date(2025, 2, 3)
    resumed = pd.concat([WEEKDAYS, pd.Series([pd.Timestamp(back)])])
    assert [e.closed_on for e in watch_source([episode], "lims", resumed, back)] == [back]


def test_a_plant_that_often_pauses_is_given_longer():
    (episode,) = follow(without(WEEKDAYS, *((f"2023-{month}-01", 24) for month in (3, 6, 9, 12))))
    assert 30 < (episode.opened_on - LAST).days < 55


def test_one_long_shutdown_does_not_deafen_the_check():
    (episode,) = follow(without(WEEKDAYS, ("2023-06-01", 120)))
    assert (episode.opened_on - LAST).days == 6


def test_an_archive_is_no_silent_feed_but_a_feed_that_died_unwatched_is():
    today = LAST + timedelta(days=180)
    assert not watch_source((), "lims", WEEKDAYS, today)
    assert watch_source((), "lims", WEEKDAYS, today, last_checked=LAST)


def test_a_busy_source_does_not_hide_a_silent_one(nights):
    records = simulate(50)
    feeds = {"xrf": records["sampled_at"], "press": records["sampled_at"].head(40)}
    episodes = nights(records, [49], feeds=feeds)
    assert [e.columns for e in episodes] == [("press",)]
    (removed,) = nights(records, [50], episodes=episodes, feeds={"xrf": feeds["xrf"]})
    assert removed.closed_on
