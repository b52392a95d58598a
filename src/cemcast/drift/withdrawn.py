"""Alerts that rested on tests which have since been withdrawn."""

from dataclasses import replace

import pandas as pd

from cemcast.drift.episodes import Check, Episode
from cemcast.records.columns import strength_age
from cemcast.workspace.history.journal import Journal

MOST = 0.75  # not all, since a change is dated only to within a few days


def unless_withdrawn(episode: Episode, journal: Journal) -> Episode:
    """The episode, closed from the day on which most of the results behind it were withdrawn."""
    if episode.check != Check.STRENGTH or not journal.withdrawals:
        return episode
    tested_on = pd.Series(
        pd.Timestamp(trace.since) + pd.Timedelta(days=day + (strength_age(trace.column) or 0))
        for trace in episode.traces
        for day in trace.days
        if day >= 0
    )
    for number, entry in enumerate(journal.withdrawals if len(tested_on) else (), 1):
        by_then = Journal(tuple(journal.withdrawals[:number]))
        if by_then.withdraws(episode.product, tested_on).mean() >= MOST:
            day = max(entry.day, episode.opened_on)
            return replace(episode, closed_on=min(day, episode.closed_on or day))
    return episode
