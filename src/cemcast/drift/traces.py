"""What an alert keeps of the series behind it, for its charts."""

from datetime import date

import numpy as np

from cemcast.drift.episodes import Check, Shown, Trace
from cemcast.drift.series.daily import DailySeries
from cemcast.drift.signals import Detection, Move
from cemcast.drift.statistics import range_misses, shortfall, surplus

MOST_TRACES = 6  # of one alert
_BEFORE, _MOST = 45, 150  # days with a result


def trace_of(detection: Detection) -> Trace:
    move, daily, shown = detection.move, detection.series, _shown(detection)
    if shown is Shown.UNEXPLAINED:  # its zero is arbitrary, and the alert tells of the difference
        zero = move.before
        daily = DailySeries(daily.days, daily.values - zero)
        learned = move.learned and (move.learned[0] - zero, move.learned[1] - zero)
        move = Move(move.since, 0.0, move.after - zero, move.gradual, learned=learned)
    return _trace(detection.column, shown, daily, move)


def trace_of_silence(sampled: np.ndarray, as_of: date) -> Trace:
    """The samples of each calendar day, from the sampling days of a source that has gone quiet."""
    day = np.timedelta64(1, "D")
    since = sampled.max() + day
    days = np.arange(max(since - _BEFORE * day, sampled.min()), np.datetime64(as_of) + day, day)
    days = days[:_MOST]
    counts = np.bincount((sampled[sampled >= days[0]] - days[0]).astype(int), minlength=len(days))
    move = Move(since.item(), float(counts[days < since].mean()), 0.0)
    return _trace("", Shown.SAMPLES, DailySeries(days, counts.astype(float)), move)


def _shown(detection: Detection) -> Shown:
    if detection.check == Check.STOPPED:
        return Shown.TESTED
    if detection.check != Check.STRENGTH:
        return Shown.RESULT
    if detection.statistic is range_misses:
        return Shown.MISSED
    return Shown.ERROR if detection.statistic in (shortfall, surplus) else Shown.UNEXPLAINED


def _trace(column: str, shown: Shown, daily: DailySeries, move: Move) -> Trace:
    start = int(np.searchsorted(daily.days, np.datetime64(move.since)))
    kept = slice(max(start - (2 if move.learned else 1) * _BEFORE, len(daily) - _MOST, 0), None)
    days = (daily.days[kept] - np.datetime64(move.since)).astype(int).tolist()
    values = tuple(float(f"{value:.4g}") for value in daily.values[kept])
    levels = move.since, move.before, move.after
    return Trace(column, shown, *levels, tuple(days), values, move.gradual, move.learned)
