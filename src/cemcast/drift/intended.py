"""The moves that a logged set point explains, which are no cause for alarm."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from cemcast.drift.episodes import Check
from cemcast.drift.series.chemistry import related
from cemcast.drift.series.daily import RecentSamples
from cemcast.drift.signals import Detection
from cemcast.drift.statistics import CURRENT
from cemcast.records.checks.witnesses import witnesses_of
from cemcast.records.moduli import oxides_of
from cemcast.workspace.kept.journal import PlantEvent

_LAG = timedelta(days=14)  # a silo delays a move, and its first day is only estimated
_LEARNED = timedelta(days=180)  # by when a model has learned a new level
_OVERSHOOT = 1.5  # times the distance to the set point


@dataclass(frozen=True)
class _Aim:
    """From `day` on, a column is meant to be at `level`, which is NaN if that isn't known."""

    column: str
    day: date
    level: float


def unintended(
    detections: Sequence[Detection],
    events: Sequence[PlantEvent],
    samples: RecentSamples,
    as_of: date,
) -> list[Detection]:
    """The detections, without the inputs that went toward a set point and those that followed."""
    aims = sorted((a for a in _aims(events, samples) if a.day <= as_of), key=lambda aim: aim.day)
    inputs = [d for d in detections if d.check == Check.INPUT]
    unmeasured = [aim for aim in aims if not _is_measured(aim.column, samples)]
    meant = [
        d
        for d in inputs
        if _is_meant(d, [aim for aim in aims if aim.column == d.column])
        or any(_shows(d, aim) for aim in unmeasured)
    ]
    astray = {d.column for d in inputs if d not in meant and d.outcome.drifted}
    leads = [d for d in meant if d.column not in astray]
    followers = [d for d in inputs if any(_follows(d, lead, samples) for lead in leads)]
    return [d for d in detections if d not in meant and d not in followers]


def _aims(events: Sequence[PlantEvent], samples: RecentSamples) -> Iterator[_Aim]:
    """Each set point, and for one that ends, the way back to the level before it."""
    for event in events:
        for column, level in event.set_points.items():
            yield _Aim(column, event.date, level)
            if event.until:
                back = _level_before(event.date, column, samples)
                yield _Aim(column, event.until + timedelta(days=1), back)


def _is_measured(column: str, samples: RecentSamples) -> bool:
    return column in samples.results and bool(np.isfinite(samples.results[column]).any())


def _level_before(day: date, column: str, samples: RecentSamples) -> float:
    if column not in samples.results:
        return np.nan
    daily = samples.daily(column)
    earlier = daily.values[: daily.count_through(day - timedelta(days=1))][-CURRENT:]
    return float(np.median(earlier)) if len(earlier) else np.nan


def _is_meant(detection: Detection, aims: Sequence[_Aim]) -> bool:
    """Whether a column went toward a set point of about that time, and not far past it."""
    move = detection.move
    timely = [aim for aim in aims if aim.day >= move.since - _LAG]
    if move.gradual:  # it has no clear first day, and may be an old step that no model has learned
        timely = list(aims[-len(timely) - 1 :])
    elif timely and timely[0].day > move.since + _LAG:
        return False
    size = abs(move.after - move.before)
    return any(size <= _OVERSHOOT * detection.direction * (a.level - move.before) for a in timely)


def _follows(detection: Detection, lead: Detection, samples: RecentSamples) -> bool:
    """Whether an input that ordinarily moves with another has done so."""
    column, move = detection.column, detection.move
    if column == lead.column:
        return False
    if not (move.gradual or lead.move.gradual or abs(move.since - lead.move.since) <= _LAG):
        return False
    if known := witnesses_of(lead.column, [column]):
        return (column, detection.direction * lead.direction) in known
    return related(samples, column, lead.column) or bool(
        witnesses_of(lead.column, oxides_of(column))
    )


def _shows(detection: Detection, aim: _Aim) -> bool:
    """Whether an input shows a lever that has no column, as loss on ignition shows limestone."""
    move, column = detection.move, detection.column
    timely = -_LAG <= move.since - aim.day <= (_LEARNED if move.gradual else _LAG)
    return timely and bool(witnesses_of(aim.column, [column, *oxides_of(column)]))
