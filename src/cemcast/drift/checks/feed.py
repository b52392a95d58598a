"""Signals about a product's records rather than its cement: a test stopped, a unit changed."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta

import numpy as np
import pandas as pd

from cemcast.drift.episodes import Check
from cemcast.drift.series.daily import DailySeries, RecentSamples, by_day
from cemcast.drift.signals import Move, Signal
from cemcast.drift.statistics import PERSISTENCE, absence, rescaling
from cemcast.records.columns import KNOWN_AT, strength_age
from cemcast.records.timeline import age_of, due_on
from cemcast.settings import Settings

# Between cm²/g and m²/kg or kgf/cm² and MPa, hours and minutes, shares and %, psi and MPa, and
# kg/m³ and g/cm³.
_FACTORS = np.array([10, 60, 100, 145, 1000])
_FACTOR_TOLERANCE = 0.12  # in powers of ten
_UNIT_THRESHOLD = 0.6
_MIN_RESULTS = 20  # days with the test, before it counts as a habit
_MIN_RUN = 4
_GRACE_DAYS = 4  # a long weekend between the test and its entry
_HABIT_DAYS = 180


def unit_signals(samples: RecentSamples, settings: Settings) -> Iterator[Signal]:
    """A signal for each column whose latest results differ from the usual by a unit's factor."""
    for column, values in samples.results.items():
        positive = values[values > 0]
        if len(positive) < _MIN_RESULTS or 0.2 < positive[-1] / np.median(positive) < 5:
            continue
        daily = by_day(samples.days, np.where(values > 0, values, np.nan))
        powers = np.log10(daily.values / np.median(daily.values))
        unlike = np.flatnonzero(np.abs(powers - powers[-1]) > 0.5)
        start = unlike[-1] + 1 if len(unlike) else 0
        if start < _MIN_RESULTS or len(daily) - start < PERSISTENCE:
            continue
        reference, current = daily.values[:start], daily.values[start:]
        before = float(np.median(reference[-_HABIT_DAYS:]))
        move = Move(daily.day(start), before, float(np.median(current)))
        if unit_factor(move):
            series, age = (rescaling, reference, current), age_of(column, settings.delays)
            yield Signal(Check.UNIT, column, *series, _UNIT_THRESHOLD, _always(move), daily, age)


def unit_factor(move: Move) -> int | None:
    """The factor between two units that a move looks like, if any."""
    distance = np.abs(np.log10(_FACTORS) - abs(np.log10(move.after / move.before)))
    return int(_FACTORS[distance.argmin()]) if distance.min() < _FACTOR_TOLERANCE else None


def stopped_signals(
    records: pd.DataFrame,
    samples: RecentSamples,
    as_of: date,
    settings: Settings,
    withdrawn: Callable[[pd.Series], pd.Series],
) -> Iterator[Signal]:
    """A signal for each result that the latest samples lack, of all mills or else of one.

    `withdrawn` marks the days whose strength tests don't count.
    """
    as_of = _last_heard(samples, as_of, settings)
    groups = {None: np.ones(len(records), dtype=bool)} | _mills(records, samples)
    for column, values in samples.results.items():
        present, age = np.isfinite(values), age_of(column, settings.delays)
        old_enough = samples.days <= np.datetime64(as_of - timedelta(days=age + _GRACE_DAYS))
        for mill, rows in groups.items():
            if present[rows & old_enough][-_MIN_RUN:].any():
                continue
            missed = _overdue(records, column, age, as_of)
            if strength_age(column):
                missed = missed & ~withdrawn(due_on(records, age)).to_numpy()
            judged = rows & (present | missed)
            made = by_day(samples.days[judged], present[judged].astype(float))
            if signal := _stopped(column, made, age, mill):
                yield signal
                if mill is None:
                    break


def _last_heard(samples: RecentSamples, as_of: date, settings: Settings) -> date:
    """The day of the newest result of any kind. If all tests stop at once, that is a silence."""
    latest = [
        tested[-1].item() + timedelta(days=age_of(column, settings.delays))
        for column, values in samples.results.items()
        if len(tested := samples.days[np.isfinite(values)])
    ]
    return min(as_of, max([samples.days[-1].item(), *latest]))


def _mills(records: pd.DataFrame, samples: RecentSamples) -> dict[str | None, np.ndarray]:
    """The rows of each mill that has enough samples, if there are several mills."""
    codes = samples.categories.get("mill")
    if codes is None or codes.max() < 1:
        return {}
    rows = [codes == code for code in np.unique(codes[codes >= 0])]
    return {records["mill"].iloc[own.argmax()]: own for own in rows if own.sum() >= _MIN_RESULTS}


def _overdue(records: pd.DataFrame, column: str, age: int, as_of: date) -> np.ndarray:
    """The samples whose result should be in, even at a lab that types results in by the batch."""
    due, wait = due_on(records, age), pd.Timedelta(days=_GRACE_DAYS)
    if column + KNOWN_AT in records:
        late = (records[column + KNOWN_AT] - due).dropna()
        if len(late) >= _MIN_RUN:
            wait += late.tail(_HABIT_DAYS).quantile(0.9)
    return (due <= pd.Timestamp(as_of) - wait).to_numpy()


def _stopped(column: str, made: DailySeries, age: int, mill: str | None) -> Signal | None:
    """The signal for a stopped test, from the share of each day's samples that had it."""
    tested = np.flatnonzero(made.values)
    if len(tested) < _MIN_RESULTS or len(made) - tested[-1] <= _MIN_RUN:
        return None
    start = tested[-1] + 1
    reference = np.ceil(made.values[tested[0] : start][-_HABIT_DAYS:])
    move = Move(made.day(start), float(reference.mean()), 0.0)
    series = absence, reference, made.values[start:]
    return Signal(Check.STOPPED, column, *series, 1.0, _always(move), made, age, mill)


def _always(move: Move) -> Callable[[int], Move]:
    """A signal's `measure` for a move that is already known."""
    return lambda _: move
