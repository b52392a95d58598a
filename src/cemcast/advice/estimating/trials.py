"""What a logged mill trial shows of a lever's effect, and which trial would halve the doubt.

A trial's days are chosen by people and not by the cement, so they serve as an instrument. The
effect is the change in strength that goes with those days, over the change in the lever that goes
with them. That holds while advice is followed, and also if the mill missed the logged value.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from cemcast.advice.estimating.level import Levels, Results
from cemcast.advice.estimating.samples import HISTORY
from cemcast.advice.result import Basis, Lever, Trial, TrialPlan
from cemcast.forecast.models.level.covariance import age_correlation
from cemcast.learning.estimate import Estimate, Z
from cemcast.wording import day
from cemcast.workspace.kept.journal import EventKind, PlantEvent

AROUND = 28  # days before and after a trial that it is compared with
UNSTATED_LENGTH = timedelta(days=13)
FEWEST_RESULTS = 3
EARLY_WITH_LATE = 0.7  # the correlation of an assumed effect's errors at 2 and 28 days
LARGEST_MPA = 3.0  # that a planned trial moves the strength by
_PLANS = ((7, 1), (14, 1), (7, 2), (14, 2), (7, 3), (7, 4), (7, 6), (7, 8))  # days, times


@dataclass(frozen=True)
class _Reading:
    """By how much a trial finds the effect at each age to be larger than was taken out."""

    excess: np.ndarray
    precision: np.ndarray  # (ages, ages)


def last_day(event: PlantEvent) -> date:
    return event.until or event.date + UNSTATED_LENGTH


def trials_of(column: str, events: Sequence[PlantEvent]) -> list[PlantEvent]:
    return [e for e in events if e.kind is EventKind.TRIAL and column in e.set_points]


def tried(
    lever: Lever, every: Sequence[PlantEvent], levels: Levels, values: np.ndarray, as_of: date
) -> Lever:
    """The lever with its trials read into its effect.

    `values` are its own in each sample, and `every` has the trials of all the levers.
    """
    start = np.array(list(lever.by_age.values()))
    doubt = _doubt(lever) * np.abs(start / start[-1]).clip(0.2)
    precision = np.linalg.inv(
        age_correlation(levels.ages, EARLY_WITH_LATE) * np.outer(doubt, doubt)
    )
    pull, trials = np.zeros(len(start)), []
    for event in trials_of(lever.column, every):
        during = _during(levels.results, event, levels.mills)
        results = int(levels.results.count[during & (levels.results.channel == len(start))].sum())
        trial = Trial(event.number, event.mill, event.date, last_day(event), results, None)
        if remark := _confounded(event, every) or _too_few(event, results, levels, as_of):
            trials.append(replace(trial, remark=remark))
        elif reading := _read(event, levels, values, lever.resolution):
            precision, pull = (
                precision + reading.precision,
                pull + reading.precision @ reading.excess,
            )
            error = np.sqrt(np.linalg.pinv(reading.precision)[-1, -1])
            effect = Estimate.normal(start[-1] + reading.excess[-1], error)
            trials.append(replace(trial, effect=effect))
        else:
            trials.append(replace(trial, remark="The samples show no move on those days."))
    if not any(trial.effect for trial in trials):
        return replace(lever, trials=tuple(trials))
    covariance = np.linalg.inv(precision)
    found = start + covariance @ pull
    error = np.sqrt(covariance[-1, -1])
    return replace(
        lever,
        effect=Estimate.normal(found[-1], error),
        is_refuted=bool(found[-1] * np.sign(start[-1]) < error),
        by_age=dict(zip(lever.by_age, found.tolist(), strict=True)),
        basis=Basis.TRIAL,
        trials=tuple(trials),
    )


def plan_trial(lever: Lever, levels: Levels, down: float, up: float) -> TrialPlan | None:
    """The shortest trial that would halve the effect's doubt, or None if none would.

    The lever has room to go so far `down` and `up`. It goes toward stronger cement if that has half
    as much room. The mill is taken to be sampled as often as lately.
    """
    stronger, most = np.sign(lever.effect.value), LARGEST_MPA / abs(lever.effect.value)
    sizes = {way: min(up if way > 0 else down, most) for way in (stronger, -stronger)}
    way = max(sizes, key=lambda way: sizes[way] * (2 if way == stronger else 1))
    move = float(way * lever.resolution * np.floor(sizes[way] / lever.resolution + 1e-9))
    final = levels.results[levels.results.channel == len(levels.ages)][-60:]
    gap = max(1, round((np.ptp(final.day) + 1) * len(set(final.mill)) / len(final.day)))
    for days, times in _PLANS if move else ():
        when = np.arange(-AROUND, (2 * times - 1) * days + AROUND, gap)
        ones = np.ones_like(when)
        planned = Results(when, 0 * ones, len(levels.ages) * ones, ones, 0.0 * ones)
        is_moved = (when >= 0) & (when // days % 2 == 0) & (when < 2 * times * days)
        shape = move * is_moved
        precision = shape @ np.linalg.solve(levels.movement.between(planned, planned), shape)
        if precision * _doubt(lever) ** 2 >= 3:  # with what is known, four times the precision
            return TrialPlan(move, days, times)
    return None


def _doubt(lever: Lever) -> float:
    return (lever.effect.upper - lever.effect.value) / Z


def _confounded(event: PlantEvent, every: Sequence[PlantEvent]) -> str:
    """Of two trials of one lever on the same days, the one that was logged later counts."""
    if len(event.set_points) > 1:
        return "It moved several levers at once, so their effects can't be told apart."
    for other in every:
        shared = min(last_day(event), last_day(other)) - max(event.date, other.date)
        is_same_mill = None in (event.mill, other.mill) or event.mill == other.mill
        if is_same_mill and shared >= (last_day(event) - event.date) / 2:
            if other.set_points.keys() != event.set_points.keys():
                return "Another lever was tried on those days, so the effects can't be told apart."
            if other.number > event.number:
                return f"The trial in entry {other.number} has the same days, and counts instead."
    return ""


def _too_few(event: PlantEvent, results: int, levels: Levels, as_of: date) -> str:
    due = last_day(event) + timedelta(days=levels.ages[-1])
    if results >= FEWEST_RESULTS:
        return ""
    if last_day(event) < as_of - HISTORY:
        return "It is over three years old. To go on using what it found, enter that as the effect."
    if due >= as_of:
        return f"Its last {levels.ages[-1]}-day results are due on {day(due, as_of)}."
    return f"Fewer than {FEWEST_RESULTS} of its samples have a {levels.ages[-1]}-day result."


def _during(results: Results, event: PlantEvent, mills: list[str]) -> np.ndarray:
    tried_on = [number for number, mill in enumerate(mills) if event.mill in (None, mill)]
    days = (results.day >= event.date.toordinal()) & (results.day <= last_day(event).toordinal())
    return days & np.isin(results.mill, tried_on)


def _read(event: PlantEvent, levels: Levels, values: np.ndarray, least: float) -> _Reading | None:
    """None if the lever did not move. The score is left out, since the lever may move it."""
    every = levels.results
    first, last = event.date.toordinal() - AROUND, last_day(event).toordinal() + AROUND
    near = (every.day >= first) & (every.day <= last) & (every.channel > 0)
    results = every[near]
    lever = levels.daily(np.broadcast_to(values[:, None], levels.table.shape)).value[near]
    during = _during(results, event, levels.mills)
    by_age = np.eye(levels.table.shape[1])[results.channel, 1:]
    # Each mill's mean at each age is left free, so that only the changes count.
    same = (results.mill[:, None] == results.mill) & (results.channel[:, None] == results.channel)
    kernel = levels.movement.between(results, results) + 1e3 * same
    instrument = by_age * during[:, None]
    weights = np.linalg.solve(kernel, instrument).T
    own, moved = weights @ instrument, weights @ (by_age * lever[:, None])
    if during.all() or abs(moved[-1, -1]) < least * own[-1, -1]:
        return None
    excess = np.linalg.pinv(moved) @ weights @ results.value
    return _Reading(excess, moved.T @ np.linalg.pinv(own) @ moved)
