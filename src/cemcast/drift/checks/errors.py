"""Signals about the issued forecasts: results that stay below or above them, or out of range."""

from collections.abc import Iterator
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from cemcast.drift import statistics
from cemcast.drift.checks.cement import LEAST_MPA, is_live, split
from cemcast.drift.episodes import Check
from cemcast.drift.series.daily import DailySeries, by_day, sampling_days
from cemcast.drift.signals import Move, Signal
from cemcast.drift.statistics import CURRENT, NOMINAL_MISSES, PERSISTENCE, SUSTAINED, threshold
from cemcast.records.columns import KEY
from cemcast.settings import Settings

_MISSES_CHANCE = 0.0002  # of a false detection in a night
_RANGE_SDS = 3.29  # the width of a 90% range
_WILD = 3.0  # standard deviations; a larger error counts as this
_SOUGHT = 1.0  # the lasting error that the evidence is weighed for, in standard deviations
# The share of an error's variance that one day's samples have in common, and the days in which
# that falls to 1/e. Both are about those of the one real plant that was measured.
_SHARED, _MEMORY = 0.4, 5
_LONGEST_GAP = 7  # days; the first sample after a pause counts for no more than a weekly one
_HALVES = np.repeat([1.0, -1.0], 6)  # days with a result, against as many that follow
_DENSE = 24  # calendar days that those may span
_SETTLED = 35  # days, after which an error counts toward the product's habit
_FIRST_GUESS, _GUESS_DAYS = 1.1, 60
_POWER, _MOST_CAUTION = 3, 3.0  # set on simulated plants


def error_signals(scored: pd.DataFrame, as_of: date, settings: Settings) -> Iterator[Signal]:
    """A lasting error in one product's issued forecasts, and too many results out of range."""
    scored = scored[scored["actual"].notna()].sort_values(["sampled_at", "stage"])
    outside = ~scored["actual"].between(scored["lower"], scored["upper"])
    missed = by_day(sampling_days(scored), outside.to_numpy(float))
    if len(missed) < PERSISTENCE or not is_live(missed, settings.target_age, as_of):
        return
    signal = partial(Signal, Check.STRENGTH, settings.target, age=settings.target_age)
    if len(missed) > CURRENT:
        limit, measure = threshold(_MISSES_CHANCE, 1), partial(_measure_misses, missed)
        yield signal(statistics.range_misses, *split(missed), limit, measure, missed)
    last = scored.drop_duplicates(KEY, keep="last")  # early strengths have checks of their own
    days, error = sampling_days(last), (last["actual"] - last["forecast"]).to_numpy(float)
    deviation = (last["upper"] - last["lower"]).to_numpy(float).clip(0.1) / _RANGE_SDS
    errors, scores = by_day(days, error), by_day(days, (error / deviation).clip(-_WILD, _WILD))
    weight = _SOUGHT / _variances(days) / _caution(days, scores.values)
    sides = (statistics.shortfall, -1, SUSTAINED), (statistics.surplus, 1, statistics.EXCESSIVE)
    for statistic, side, limit in sides:
        evidence = weight * (scores.values - side * _SOUGHT / 2)
        count = _run_length(side * evidence, limit)
        at = max(len(evidence) - max(count, PERSISTENCE), 1)
        lasting = partial(_measure_run, errors, count)
        yield signal(statistic, evidence[:at], evidence[at:], limit, lasting, errors)


def _variances(days: np.ndarray) -> np.ndarray:
    """What each day's mean score adds to the variance of a long sum of them.

    The shared part is the same in all of a day's samples, and much of it repeats the day before.
    So ten samples a day say little more than one, and a weekly sample says more than a daily one.
    """
    distinct, samples = np.unique(days, return_counts=True)
    gaps = np.diff(distinct).astype(int)
    gaps = np.concatenate([gaps[:1], gaps]).clip(max=_LONGEST_GAP)
    return (1 - _SHARED) / samples + _SHARED / np.tanh(gaps / (2 * _MEMORY))


def _caution(days: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """By how much each day's evidence is discounted, if earlier errors swung more than assumed.

    That happens where inputs are sluggish and the model fits them poorly. A swing is the change
    from six days to the next six, which an earlier shortfall barely touches. Its size understates
    the doubt about a sum over weeks, and so is raised to a power.
    """
    distinct, samples = np.unique(days.astype(int), return_counts=True)
    count, caution = len(_HALVES), np.ones(len(distinct))
    if len(distinct) < count:
        return caution
    windows = sliding_window_view(distinct, count)
    shared = np.exp(-np.abs(windows[:, :, None] - windows[:, None]) / _MEMORY) @ _HALVES @ _HALVES
    own = sliding_window_view(1 / samples, count).sum(axis=1)
    swings = (sliding_window_view(scores, count) @ _HALVES) ** 2
    dense = np.flatnonzero(np.ptp(windows, axis=1) <= _DENSE)
    ratios = (swings / (_SHARED * shared + (1 - _SHARED) * own))[dense].clip(max=6)
    ends = windows[dense, -1]
    seen = np.searchsorted(ends, ends - _SETTLED)
    total = np.concatenate([[0.0], np.cumsum(ratios)])[seen] + _FIRST_GUESS * _GUESS_DAYS
    caution[dense + count - 1] = (total / (seen + _GUESS_DAYS)) ** _POWER
    return caution.clip(1, _MOST_CAUTION)


def _run_length(evidence: np.ndarray, limit: float) -> int:
    """The number of latest days over which the evidence has built up."""
    empty = np.flatnonzero(statistics.cusum(evidence, statistics.CEILING * limit) == 0)
    return len(evidence) - 1 - int(empty[-1]) if len(empty) else len(evidence)


def _measure_run(errors: DailySeries, count: int, direction: int) -> Move | None:
    """The mean error of the latest days. One or two wild days are no lasting error."""
    run = errors.values[-count:]
    if count < PERSISTENCE or direction * np.median(run) < LEAST_MPA / 2:
        return None
    mean = float(run.mean())
    return Move(errors.day(-count), 0.0, mean, alarming=direction * mean >= LEAST_MPA)


def _measure_misses(missed: DailySeries, _: int) -> Move:
    share = float(missed.values[-CURRENT:].mean())
    return Move(missed.day(-CURRENT), NOMINAL_MISSES, share, gradual=True)
