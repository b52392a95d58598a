"""Signals about the cement: its inputs, and what they leave unexplained of its early strengths."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

import numpy as np

from cemcast.drift import statistics
from cemcast.drift.episodes import Check
from cemcast.drift.series.chemistry import design, unexplained
from cemcast.drift.series.daily import DailySeries, RecentSamples, by_day
from cemcast.drift.series.gaps import spread
from cemcast.drift.series.levels import levelled
from cemcast.drift.signals import Move, Signal
from cemcast.drift.statistics import CURRENT, WINDOWS, days_since_change, threshold
from cemcast.records.columns import strength_age
from cemcast.records.timeline import age_of
from cemcast.settings import Settings

MIN_DAYS = CURRENT + 26  # with results, before a series is judged
STALE = timedelta(days=45)  # a series with no newer result is not judged

# The chance a night of a false detection, from which each threshold follows.
_INPUT_CHANCE = 0.0025
_STRENGTH_CHANCE = 0.0016
_SLIDE_CHANCE = {Check.INPUT: 0.001, Check.STRENGTH: 0.0001}  # strength has slow swings of its own
_QUANTILES = np.array([0.05, 0.1, 0.5, 0.9, 0.95])  # a slide opens past the outer, ends inside
LEAST_MPA = 1.0  # about the repeatability of one strength test
# By how many percentage points two analyses of one cement may differ. These are assumed, after
# ASTM C114 from memory. A very steady plant would otherwise be told of moves that mean nothing.
_REPEATABILITY = {
    **dict.fromkeys(["cao", "al2o3"], 0.2),
    **dict.fromkeys(["sio2", "mgo"], 0.16),
    **dict.fromkeys(["fe2o3", "so3", "loi", "insoluble"], 0.1),
    **dict.fromkeys(["na2o", "k2o"], 0.03),
}


def cement_signals(
    samples: RecentSamples, as_of: date, settings: Settings, trained_through: date | None
) -> Iterator[Signal]:
    """Steps and slides in the inputs, and in what they leave unexplained of the early strengths."""
    series = {column: samples.daily(column) for column in samples.results}
    known = [c for c, daily in series.items() if len(daily) >= MIN_DAYS and c != settings.target]
    live = [c for c in known if is_live(series[c], age_of(c, settings.delays), as_of)]
    inputs = [column for column in live if not strength_age(column)]
    early = [column for column in live if strength_age(column)]
    for column in inputs:
        daily = series[column]
        slight = 1.5 * max(_last_digit(samples.results[column]), _REPEATABILITY.get(column, 0))
        limit = threshold(_INPUT_CHANCE, len(inputs))
        measure = partial(_measure_step, daily, slight)
        step = Signal(Check.INPUT, column, statistics.step, *split(daily), limit, measure, daily)
        yield step
        least = max(slight, 1.5 * spread(daily.values[:-CURRENT]))  # earlier levels were learned
        yield from _slide(step, least, len(inputs), trained_through)
    table = design(samples, [column for column in known if not strength_age(column)])
    for column in early:
        daily = by_day(samples.days, unexplained(samples.days, table, samples.results[column]))
        limit = threshold(_STRENGTH_CHANCE, len(early))
        measure = partial(_measure_unexplained, daily, series[column])
        statistic, age = statistics.local_step, age_of(column, settings.delays)
        step = Signal(Check.STRENGTH, column, statistic, *split(daily), limit, measure, daily, age)
        yield step
        if _strength_moved(series[column], daily, trained_through):
            yield from _slide(step, LEAST_MPA, len(early), trained_through)


def split(daily: DailySeries) -> tuple[np.ndarray, np.ndarray]:
    """A signal's reference and its current days."""
    return daily.values[:-CURRENT], daily.values[-CURRENT:]


def is_live(daily: DailySeries, age: int, as_of: date) -> bool:
    """Whether a series has a result recent enough to be judged."""
    return daily.day(-1) + timedelta(days=age) + STALE >= as_of


def _last_digit(values: np.ndarray) -> float:
    """The step in which the lab writes a result. A move of one such step may be rounding."""
    recent = values[np.isfinite(values)][-100:]
    return next((10.0**-n for n in range(4) if (recent.round(n) == recent).all()), 1e-4)


def _slide(
    step: Signal, least: float, columns: int, trained_through: date | None
) -> Iterator[Signal]:
    """The test for a slide, if the series is leaving the range that the champion learned from."""
    daily = step.series
    trained, current = _split_at_training(daily, trained_through)
    if not len(trained):
        return
    low, lowish, before, highish, high = np.sort(trained)[(_QUANTILES * len(trained)).astype(int)]
    level = current.mean()
    if lowish <= level <= highish:
        return

    def measure(direction: int) -> Move | None:
        after = float(np.median(current[-WINDOWS[1] :]))
        since = daily.day(-days_since_change(daily.values, direction))
        move = Move(since, float(before), after, gradual=True, learned=(float(low), float(high)))
        if not _holds(daily, move, direction, least / 2):
            return None
        outside = not low <= level <= high
        return replace(move, alarming=outside and _holds(daily, move, direction, least))

    limit = threshold(_SLIDE_CHANCE[step.check], columns)
    series = statistics.slide, trained, current
    yield Signal(step.check, step.column, *series, limit, measure, daily, step.age)


def _split_at_training(
    daily: DailySeries, trained_through: date | None
) -> tuple[np.ndarray, np.ndarray]:
    """The values up to the champion's last day and the latest after it; empty if too few."""
    count = daily.count_through(trained_through) if trained_through else 0
    if count < MIN_DAYS or len(daily) - count < WINDOWS[1]:
        return daily.values[:0], daily.values[:0]
    return daily.values[:count], daily.values[count:][-CURRENT:]


def _strength_moved(strength: DailySeries, left: DailySeries, trained_through: date | None) -> bool:
    """Whether the strength has moved with its unexplained part, judged on 180 days or more."""
    splits = [_split_at_training(daily, trained_through) for daily in (strength, left)]
    if len(splits[0][0]) < 3 * MIN_DAYS:
        return False
    seen, moved = (current.mean() - trained.mean() for trained, current in splits)
    return bool(seen * moved >= moved**2 / 2)


def _holds(daily: DailySeries, move: Move, direction: int, least: float) -> bool:
    """Whether a move is large enough to matter, and the latest days have not come back."""
    size = direction * (move.after - move.before)
    latest = direction * (np.median(daily.values[-WINDOWS[0] :]) - move.before)
    return bool(size >= least and latest >= size / 2)


def _move(daily: DailySeries, count: int, clear: float = 0.0) -> Move:
    """The move in the latest `count` days. It is gradual if it is old or smaller than `clear`."""
    before, after = np.median(daily.values[:-count][-CURRENT:]), np.median(daily.values[-count:])
    gradual = bool(count > CURRENT or abs(after - before) < clear)
    return Move(daily.day(-count), float(before), float(after), gradual)


def _measure_step(daily: DailySeries, slight: float, direction: int) -> Move | None:
    """An input's step. One that barely counts may be an earlier step's noise, so is gradual."""
    least = max(slight, 1.5 * spread(levelled(daily.values[:-CURRENT])[0]))
    move = _move(daily, days_since_change(daily.values, direction), clear=1.4 * least)
    return move if _holds(daily, move, direction, least) else None


def _measure_unexplained(left: DailySeries, strength: DailySeries, direction: int) -> Move | None:
    """A step in the unexplained strength, if the strength itself shows at least half of it.

    Otherwise an input has moved without effect, and that input has an alert of its own.
    """
    count = days_since_change(left.values, direction)
    move, seen = _move(left, count), _move(strength, count)
    moved = direction * (seen.after - seen.before) >= abs(move.after - move.before) / 2
    return move if moved and _holds(left, move, direction, LEAST_MPA) else None
