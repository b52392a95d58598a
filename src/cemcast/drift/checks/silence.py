"""A source that has sent no new sample for longer than it ever pauses."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from cemcast.drift.episodes import Check, Episode
from cemcast.drift.traces import trace_of_silence
from cemcast.wording import count

_MIN_DAYS = 10  # with samples, to know a source's pace
_SHORTEST_LIMIT = 5  # days: a long weekend is never a silence
_LOOK_BACK = np.timedelta64(730, "D")
_RECENT = timedelta(days=30)


def watch_source(
    episodes: Sequence[Episode],
    source: str,
    sampled_at: pd.Series,
    as_of: date,
    last_checked: date | None = None,
) -> tuple[Episode, ...]:
    """The episodes, with this source's silence opened or closed.

    `source` is "" for the records as a whole. A silence that was already old at the last check,
    or at the first, opens nothing: that is an archive, not a feed that broke.
    """
    sampled = sampled_at.dropna().to_numpy().astype("datetime64[D]")
    sampled = sampled[sampled <= np.datetime64(as_of)]
    days = np.unique(sampled)
    if not len(days):
        return tuple(episodes)
    latest, days = days[-1].item(), days[days >= days[-1] - _LOOK_BACK]
    own = [e for e in episodes if e.check == Check.SILENCE and e.columns[0] == source]
    ended = [e for e in own if e.closed_on is None and e.since < latest]
    updated = tuple(replace(e, closed_on=as_of) if e in ended else e for e in episodes)
    if len(days) < _MIN_DAYS or any(e.since >= latest for e in own):
        return updated
    usual, limit = _usual_and_longest_wait(days)
    overdue_on = latest + timedelta(days=int(limit) + 1)
    if not (last_checked or as_of) - _RECENT <= overdue_on <= as_of:
        return updated
    origin = f' from the source "{source}"' if source else ""
    detail = (
        f"No new sample has come{origin} since {latest}, {(as_of - latest).days} days ago; the "
        f"usual wait is at most {count(usual, 'day')}. Check that the export still runs."
    )
    silence = Episode("", Check.SILENCE, (source,), -1, latest, as_of, detail)
    return (*updated, replace(silence, traces=(trace_of_silence(sampled, as_of),)))


def _usual_and_longest_wait(days: np.ndarray) -> tuple[int, float]:
    """The longest ordinary wait between samples, and the wait that is too long.

    A feed that broke fills its gap once it is mended, so the gaps that remain are the plant's own
    pauses. A single long shutdown is ignored. The fewer pauses there were, the wider the margin
    that is allowed for the next.
    """
    waits = np.sort(np.diff(days).astype(int))
    usual = waits[-1] if waits[-1] <= 2 * waits[-2] else waits[-2]
    pauses = np.count_nonzero(waits >= usual / 2)
    return int(usual), max(usual * (1.25 + 2 / pauses), _SHORTEST_LIMIT)
