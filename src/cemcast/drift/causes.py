"""Which detections share a cause, so that one cause raises one alert and a new cause another."""

from collections.abc import Sequence
from datetime import date, timedelta

from cemcast.drift.episodes import Check, Episode
from cemcast.drift.series.chemistry import related
from cemcast.drift.series.daily import RecentSamples
from cemcast.drift.signals import Detection
from cemcast.drift.statistics import range_misses
from cemcast.records.moduli import oxides_of

_OXIDES = {"cao", "sio2", "al2o3", "fe2o3", "mgo", "na2o", "k2o"}  # SO3 is dosed by itself
_SAME_TIME = timedelta(days=7)  # how closely a step can be dated
_AFTERMATH = timedelta(days=60)  # how long after an episode its change can surface in slower checks
_ACCEPTED = timedelta(days=90)  # a fault of the feed that lasts this long is the lab's new way


def next_cause(
    detections: Sequence[Detection],
    episodes: Sequence[Episode],
    samples: RecentSamples,
    as_of: date,
) -> list[Detection]:
    """The detections for one new episode, its lead first; none if the episodes explain all."""
    news = [d for d in detections if not any(_explains(e, d, samples, as_of) for e in episodes)]
    drifted = [d for d in news if d.outcome.drifted and d.move.alarming]
    return _companions(min(drifted, key=_precedence), news) if drifted else []


def lasts(episode: Episode, detections: Sequence[Detection], as_of: date) -> bool:
    """Whether an episode's cause still shows."""
    if not episode.retrains and episode.opened_on + _ACCEPTED < as_of:
        return False
    alike = (d for d in detections if d.check == episode.check and _concerns(episode, d))
    return any(not _opposes(episode, detection) for detection in alike)


def agrees(episode: Episode, detection: Detection) -> bool:
    """Whether a detection says of one of an episode's columns what the episode does."""
    is_of_ranges = detection.statistic is range_misses
    if episode.columns[0] == detection.column and is_of_ranges != (episode.direction == 0):
        return False
    return detection.column in episode.columns and not _opposes(episode, detection)


def is_news(detection: Detection, last_checked: date) -> bool:
    """Whether it may open an episode. A feed's fault may not if it was old at the last check."""
    return detection.check.retrains or _tested_on(detection) + _ACCEPTED >= last_checked


def _precedence(detection: Detection) -> tuple[bool, ...]:
    """The key by which a lead is chosen: a feed's fault, then a step, then a measured column."""
    return detection.check.retrains, detection.move.gradual, bool(oxides_of(detection.column))


def _explains(episode: Episode, detection: Detection, samples: RecentSamples, as_of: date) -> bool:
    """Whether a detection shows the same change as an episode, open or closed."""
    column, since = detection.column, detection.move.since
    named, together = column in episode.columns, abs(since - episode.since) <= _SAME_TIME
    if episode.check == Check.UNIT and named and together:
        return True
    if detection.check != episode.check:
        return False
    if not episode.retrains:
        return together or (named and since <= episode.opened_on)
    if (episode.closed_on or as_of) + _AFTERMATH < as_of or _opposes(episode, detection):
        return False
    if _concerns(episode, detection):
        return detection.move.gradual or since <= episode.opened_on + _SAME_TIME
    if episode.since <= since <= episode.opened_on and _of_one_analysis(column, episode.columns):
        return True
    return together or (
        (detection.move.gradual or since <= episode.opened_on)
        and any(related(samples, column, other) for other in episode.columns)
    )


def _of_one_analysis(column: str, others: Sequence[str]) -> bool:
    """Oxides add up to 100%, so a new mix moves them all, and the minor ones show it last."""
    return column in _OXIDES and not _OXIDES.isdisjoint(others)


def _companions(lead: Detection, detections: Sequence[Detection]) -> list[Detection]:
    """The lead, then each other column that moved at the same time or in the same slow way."""
    chosen = {lead.column: lead}
    for detection in detections:
        if detection.check != lead.check or not detection.move.alarming:
            continue
        if lead.check == Check.STRENGTH and detection.direction != lead.direction:
            continue
        if (lead.move.gradual and detection.move.gradual) or _coincide(lead, detection):
            chosen.setdefault(detection.column, detection)
    return list(chosen.values())


def _opposes(episode: Episode, detection: Detection) -> bool:
    """Whether the episode's own series has turned the other way."""
    if not episode.retrains or detection.statistic is range_misses:
        return False
    way = -episode.direction if detection.column in episode.opposite else episode.direction
    return detection.direction == -way and _concerns(episode, detection)


def _concerns(episode: Episode, detection: Detection) -> bool:
    """Whether a detection is about an episode's columns. Strength at any age counts as one."""
    return episode.check == Check.STRENGTH or detection.column in episode.columns


def _coincide(one: Detection, other: Detection) -> bool:
    """Whether two changes began at about the same time, by sampling date or by test date."""
    apart = abs(one.move.since - other.move.since), abs(_tested_on(one) - _tested_on(other))
    return min(apart) <= _SAME_TIME


def _tested_on(detection: Detection) -> date:
    return detection.move.since + timedelta(days=detection.age)
