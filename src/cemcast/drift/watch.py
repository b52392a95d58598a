"""The nightly drift check: open an episode for each new cause, and close those that are over."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from cemcast.drift import causes
from cemcast.drift.checks.silence import watch_source
from cemcast.drift.checks.survey import survey
from cemcast.drift.episodes import Check, Episode
from cemcast.drift.intended import unintended
from cemcast.drift.signals import Detection, Judge, detect, judge_directly
from cemcast.drift.statistics import range_misses
from cemcast.drift.traces import MOST_TRACES, trace_of
from cemcast.drift.wording import describe
from cemcast.settings import Settings
from cemcast.workspace.history.journal import Journal


def watch(
    records: pd.DataFrame,
    scored: pd.DataFrame,
    episodes: Sequence[Episode],
    as_of: date,
    settings: Settings,
    trained_through: Mapping[str, date],
    last_checked: date | None = None,
    *,
    feeds: Mapping[str, pd.Series] | None = None,
    judge: Judge = judge_directly,
    journal: Journal | None = None,
) -> tuple[Episode, ...]:
    """All episodes as they stand after a night: the given ones in order, then the new ones.

    `records` and `scored` hold what was known by `as_of`, and `trained_through` each champion's
    last training day. `feeds` has each source's sampling dates; without it the records count as
    one source. What the `journal` explains raises nothing. Only what is amiss tonight is reported,
    so a first import or a long break raises no stale alerts, and a second call on the same records
    changes nothing.
    """
    journal = journal or Journal()
    surveys = list(survey(records, scored, as_of, settings, trained_through, journal))
    detections = {
        own.product: unintended(
            detect(own.signals, judge), journal.events_of(own.product), own.samples, as_of
        )
        for own in surveys
    }
    if feeds is None:
        feeds = {} if records.empty else {"": records["sampled_at"]}
    updated = [
        replace(e, closed_on=as_of) if _ends(e, detections.get(e.product, ()), feeds, as_of) else e
        for e in episodes
    ]
    for own in surveys:
        known = [episode for episode in updated if episode.product == own.product]
        fresh = [d for d in detections[own.product] if causes.is_news(d, last_checked or as_of)]
        while named := causes.next_cause(fresh, known, own.samples, as_of):
            known.append(_open(own.product, named, describe(named, settings.target), as_of))
            updated.append(known[-1])
            fresh.remove(named[0])
    result = tuple(updated)
    for source, sampled_at in feeds.items():
        result = watch_source(result, source, sampled_at, as_of, last_checked)
    return result


def _ends(episode: Episode, found: Sequence[Detection], feeds: Container[str], as_of: date) -> bool:
    """Whether an open episode's cause no longer shows, or its silent source has been removed."""
    if episode.closed_on:
        return False
    if episode.check == Check.SILENCE:
        return episode.columns[0] not in feeds
    return episode.opened_on < as_of and not causes.lasts(episode, found, as_of)


def _open(product: str, named: Sequence[Detection], detail: str, as_of: date) -> Episode:
    lead = named[0]
    return Episode(
        product=product,
        check=lead.check,
        columns=tuple(detection.column for detection in named),
        direction=0 if lead.statistic is range_misses else lead.direction,
        since=lead.move.since,
        opened_on=as_of,
        detail=detail,
        opposite=tuple(d.column for d in named if d.direction != lead.direction),
        traces=tuple(map(trace_of, named[:MOST_TRACES])),
    )
