"""The nightly drift check: open an episode for each new cause, and close those that are over."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from cemcast.drift import causes
from cemcast.drift.episodes import Check, Episode
from cemcast.drift.signals import Detection, Judge, detect, judge_directly
from cemcast.drift.silence import watch_source
from cemcast.drift.statistics import Statistic
from cemcast.drift.survey import survey
from cemcast.drift.wording import LAB_NOTE, describe
from cemcast.settings import Settings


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
) -> tuple[Episode, ...]:
    """All episodes as they stand after a night: the given ones in order, then the new ones.

    `records` and `scored` hold what was known by `as_of`, and `trained_through` each champion's
    last training day. `feeds` has each source's sampling dates; without it the records count as
    one source. Only what is amiss tonight is reported, so a first import or a long break raises
    no stale alerts, and a second call on the same records changes nothing.
    """
    surveys = list(survey(records, scored, as_of, settings, trained_through))
    detections = {own.product: detect(own.signals, judge) for own in surveys}
    updated = [_close(episode, detections.get(episode.product, ()), as_of) for episode in episodes]
    for own in surveys:
        known = [episode for episode in updated if episode.product == own.product]
        fresh = [f for f in detections[own.product] if causes.is_news(f, last_checked or as_of)]
        while named := causes.next_cause(fresh, known, own.samples, as_of):
            known.append(_open(own.product, named, as_of, settings))
            fresh.remove(named[0])
            witnesses = [
                detections[other.product] for other in surveys if other.witnesses(named[0])
            ]
            updated.append(_with_lab_note(known[-1], named[0], witnesses))
    if feeds is None:
        feeds = {} if records.empty else {"": records["sampled_at"]}
    return _watch_sources(updated, feeds, as_of, last_checked)


def _close(episode: Episode, detections: Sequence[Detection], as_of: date) -> Episode:
    if episode.closed_on or episode.check == Check.SILENCE or episode.opened_on >= as_of:
        return episode
    return (
        episode if causes.lasts(episode, detections, as_of) else replace(episode, closed_on=as_of)
    )


def _open(product: str, named: Sequence[Detection], as_of: date, settings: Settings) -> Episode:
    lead = named[0]
    return Episode(
        product=product,
        check=lead.signal.check,
        columns=tuple(detection.signal.column for detection in named),
        direction=0 if lead.signal.statistic == Statistic.MISSES else lead.direction,
        since=lead.move.since,
        opened_on=as_of,
        detail=describe(named, settings.target),
        opposite=tuple(f.signal.column for f in named if f.direction != lead.direction),
    )


def _with_lab_note(
    episode: Episode, lead: Detection, products: Sequence[Sequence[Detection]]
) -> Episode:
    if episode.retrains and causes.in_every_product(lead, products):
        return replace(episode, detail=f"{episode.detail} {LAB_NOTE}")
    return episode


def _watch_sources(
    episodes: Sequence[Episode],
    feeds: Mapping[str, pd.Series],
    as_of: date,
    last_checked: date | None,
) -> tuple[Episode, ...]:
    """Judge each source's silence, and end that of a source which is no longer configured."""
    updated = tuple(
        replace(e, closed_on=as_of)
        if e.check == Check.SILENCE and not e.closed_on and e.columns[0] not in feeds
        else e
        for e in episodes
    )
    for source, sampled_at in feeds.items():
        updated = watch_source(updated, source, sampled_at, as_of, last_checked)
    return updated
