"""Which findings share a cause, so that one cause raises one alert and a new cause another."""

from collections.abc import Sequence
from datetime import date, timedelta

from cemcast.drift.episodes import Check, Episode
from cemcast.drift.series.chemistry import related
from cemcast.drift.series.daily import Samples
from cemcast.drift.signals import Finding
from cemcast.drift.statistics import Statistic
from cemcast.records.moduli import OXIDES_OF

_STEPS = {Statistic.STEP, Statistic.LOCAL_STEP}
_SAME_TIME = timedelta(days=7)  # how well the day of a step can be told
_ECHO = timedelta(days=60)  # how long after an episode its change can surface in slower checks
_ACCEPTED = timedelta(days=90)  # a fault of the feed that lasts this long is the lab's new way


def next_cause(
    findings: Sequence[Finding], episodes: Sequence[Episode], samples: Samples, as_of: date
) -> list[Finding]:
    """The findings for one new episode, its lead first; none if the episodes explain all drift."""
    news = [f for f in findings if not any(_explains(e, f, samples, as_of) for e in episodes)]
    drifted = [finding for finding in news if finding.verdict.drifted and finding.move.alarming]
    return _companions(min(drifted, key=_precedence), news) if drifted else []


def lasts(episode: Episode, findings: Sequence[Finding], as_of: date) -> bool:
    """Whether an episode's cause still shows."""
    if not episode.retrains and episode.opened_on + _ACCEPTED < as_of:
        return False
    return any(
        finding.signal.check == episode.check
        and (episode.check == Check.STRENGTH or finding.signal.column in episode.columns)
        and not _opposes(episode, finding)
        for finding in findings
    )


def is_news(finding: Finding, last_checked: date) -> bool:
    """False for a fault of the feed that was long established before anyone was watching."""
    if finding.signal.check.retrains:
        return True
    return _tested_on(finding) + _ACCEPTED >= last_checked


def in_every_product(lead: Finding, findings: Sequence[Sequence[Finding]]) -> bool:
    """Whether several products are being made, and all show this step on the same test dates."""

    def alike(finding: Finding) -> bool:
        return (
            finding.signal.check == lead.signal.check
            and (lead.signal.check == Check.STRENGTH or finding.signal.column == lead.signal.column)
            and finding.direction == lead.direction
            and {finding.signal.statistic, lead.signal.statistic} <= _STEPS
            and abs(_tested_on(finding) - _tested_on(lead)) <= _SAME_TIME
        )

    return len(findings) > 1 and all(any(map(alike, own)) for own in findings)


def _precedence(finding: Finding) -> tuple[bool, ...]:
    """Sorts first what best names a cause: the feed, then a dated step in a measured result."""
    return finding.signal.check.retrains, finding.gradual, finding.signal.column in OXIDES_OF


def _explains(episode: Episode, finding: Finding, samples: Samples, as_of: date) -> bool:
    """Whether a finding is the same news as an episode, open or closed."""
    signal, since = finding.signal, finding.move.since
    named, together = signal.column in episode.columns, abs(since - episode.since) <= _SAME_TIME
    if episode.check == Check.UNIT and named and together:
        return True
    if signal.check != episode.check:
        return False
    if not episode.retrains:
        return together or (named and since <= episode.opened_on)
    if (episode.closed_on or as_of) + _ECHO < as_of or _opposes(episode, finding):
        return False
    if named or signal.check == Check.STRENGTH:
        return finding.gradual or since <= episode.opened_on + _SAME_TIME
    return together or (
        (finding.gradual or since <= episode.opened_on)
        and any(related(samples, signal.column, column) for column in episode.columns)
    )


def _companions(lead: Finding, findings: Sequence[Finding]) -> list[Finding]:
    """The lead, then each other column that moved at the same time or in the same slow way."""
    chosen = {lead.signal.column: lead}
    for finding in findings:
        if finding.signal.check != lead.signal.check or not finding.move.alarming:
            continue
        if lead.signal.check == Check.STRENGTH and finding.direction != lead.direction:
            continue
        if (lead.gradual and finding.gradual) or _coincide(lead, finding):
            chosen.setdefault(finding.signal.column, finding)
    return list(chosen.values())


def _opposes(episode: Episode, finding: Finding) -> bool:
    """Whether the episode's own series has turned the other way."""
    if not episode.retrains or finding.signal.statistic == Statistic.MISSES:
        return False
    column = finding.signal.column
    way = -episode.direction if column in episode.opposite else episode.direction
    return finding.direction == -way and (
        episode.check == Check.STRENGTH or column in episode.columns
    )


def _coincide(one: Finding, other: Finding) -> bool:
    apart = abs(one.move.since - other.move.since), abs(_tested_on(one) - _tested_on(other))
    return min(apart) <= _SAME_TIME


def _tested_on(finding: Finding) -> date:
    return finding.move.since + timedelta(days=finding.signal.age)
