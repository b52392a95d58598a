"""One product's advice on a day: estimate where each mill stands, and choose its set points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.advice.choosing import Choice
from cemcast.advice.estimating.analysis import analysis_score
from cemcast.advice.estimating.level import Levels, Movement
from cemcast.advice.estimating.positions import Positions
from cemcast.advice.estimating.samples import MillSamples
from cemcast.advice.estimating.trials import last_day, plan_trial, trials_of, tried
from cemcast.advice.levers import read_levers
from cemcast.advice.limits import rooms
from cemcast.advice.result import Advice, Lever, MillAdvice, SetPoint
from cemcast.conformity.requirements import Requirements, requirements
from cemcast.forecast.readiness import DORMANT_AFTER, MIN_LABELLED
from cemcast.learning.cores import serial_algebra
from cemcast.learning.estimate import Estimate, Z
from cemcast.records.labels import label
from cemcast.settings import Settings
from cemcast.wording import capital, day, listing
from cemcast.workspace.history.journal import Journal

HOLD = 0.3  # MPa from the target, within which nothing is moved
MOST_UNCONFIRMED = 2.0  # MPa of weakening that no result has borne out
CONFIRMING_AGE = 7
AHEAD = 2  # days, to the cement that today's move makes


@serial_algebra()
def advise(
    records: pd.DataFrame,
    product: str,
    as_of: date,
    settings: Settings,
    journal: Journal | None = None,
    *,
    safe_target: float | None = None,
    doubts: Mapping[str | None, str] | None = None,
    movement: Movement | None = None,
) -> Advice:
    """The set points that bring each running mill's cement to its target at the least cost.

    `doubts` forbid weakening, and give the reason by mill, or under None for all of them. A
    `movement` from an earlier day's advice saves learning it again.
    """
    aims = settings.product(product)
    advice = Advice(product, as_of, aims.target)
    if not aims.levers:
        return replace(
            advice, needs=("Advice needs a lever, which is an input that the mill sets.",)
        )
    samples = MillSamples.of(records, product, as_of, settings)
    if obstacle := _obstacle(samples):
        return replace(advice, needs=(obstacle,))
    levers, needs = read_levers(samples, product, settings)
    events = (journal or Journal()).events_of(product)
    positions = [Positions(lever.column, samples, events, lever.resolution) for lever in levers]
    for lever, own in list(zip(levers, positions, strict=True)):
        if unknown := [m for m in samples.running if np.isnan(own.on(as_of.toordinal(), m))]:
            where = f" on {listing(unknown)}" if any(unknown) else ""
            needs.append(f"The records don't show {label(lever.column)}{where}. Log its set point.")
            if unknown == samples.running:
                levers.remove(lever)
                positions = [other for other in positions if other is not own]
    if aims.target is None:
        needs.append("Advice needs a `target`, the mean strength to steer to.")
    if not levers:
        return replace(advice, needs=tuple(needs))

    mills = _Mills(samples, levers, positions, requirements(product, settings), movement).tried()
    advised = [
        mills.advised(mill, aims.target, safe_target, doubts or {})
        for mill in samples.running
        if aims.target is not None
    ]
    found = tuple(mills.levers), tuple(advised), tuple(needs), mills.levels.movement
    return Advice(product, as_of, aims.target, *found)


def _obstacle(samples: MillSamples) -> str:
    if samples.results < MIN_LABELLED:
        return (
            f"Advice needs {MIN_LABELLED} {samples.target_age}-day results, and there are "
            f"{samples.results}."
        )
    last = date.fromordinal(samples.day[-1])
    is_dormant = samples.as_of - last > DORMANT_AFTER
    return f"There has been no sample since {day(last, samples.as_of)}." if is_dormant else ""


@dataclass(frozen=True)
class _Mills:
    """A product's mills with their levers, each of which has its `positions`."""

    samples: MillSamples
    levers: Sequence[Lever]
    positions: Sequence[Positions]
    asked: Requirements
    movement: Movement | None

    @cached_property
    def usual(self) -> np.ndarray:
        return np.array([np.nanmean(own.of_samples) for own in self.positions])

    @cached_property
    def values(self) -> np.ndarray:
        """(samples, levers), each less its usual value."""
        return np.nan_to_num(np.transpose([own.of_samples for own in self.positions]) - self.usual)

    @cached_property
    def effects(self) -> np.ndarray:
        """(levers, ages)"""
        return np.array([list(lever.by_age.values()) for lever in self.levers])

    @cached_property
    def levels(self) -> Levels:
        samples, columns = self.samples, [lever.column for lever in self.levers]
        free = samples.strengths - self.values @ self.effects
        table = np.column_stack([analysis_score(samples, columns, self.values, free[:, -1]), free])
        return Levels(samples.day, samples.mill, samples.ages, table, self.movement)

    def tried(self) -> _Mills:
        """The same with what the trials show, and with a trial planned for each lever."""
        today, mill = self.samples.as_of, self.samples.running[0]
        levers = []
        for lever, own, values in zip(self.levers, self.positions, self.values.T, strict=True):
            lever = tried(lever, own.events, self.levels, values, today)
            now = np.nan_to_num(own.on(today.toordinal(), mill), nan=np.mean(lever.range))
            levers.append(replace(lever, plan=plan_trial(lever, self.levels, now)))
        return replace(self, levers=levers, movement=self.levels.movement)

    def advised(
        self, mill: str, target: float, safe: float | None, doubts: Mapping[str | None, str]
    ) -> MillAdvice:
        today = self.samples.as_of.toordinal()
        now = self._on(today, mill)
        known = np.flatnonzero(np.isfinite(now))
        means, deviations = self.levels.on(today + AHEAD, mill)
        means = means + np.nan_to_num(now - self.usual) @ self.effects
        scatters = np.array([own.scatter for own in self.positions])
        deviations = np.sqrt(deviations**2 + scatters**2 @ self.effects**2)
        by_age = dict(zip(self.samples.ages, zip(means, deviations, strict=True), strict=True))
        levers = [self.levers[at] for at in known]
        points = tuple(SetPoint(self.levers[at], float(now[at]), float(now[at])) for at in known)
        limits = rooms(self.asked, self.samples, mill, levers, now[known], by_age)

        standing = float(means[-1])
        unconfirmed = np.nan_to_num(now - self._confirmed(mill))
        weakened = -(unconfirmed * self.effects[:, -1]).clip(max=0).sum()
        doubt = doubts.get(mill) or doubts.get(None) or self._staleness(mill)
        above_safe = np.inf if safe is None else max(standing - safe, 0)
        allowed = 0 if doubt else max(MOST_UNCONFIRMED - weakened, 0)
        starts = {own.column: own.at_start_of(today, mill) for own in self.positions}
        choice = Choice(points, limits, starts, allowed, above_safe)
        if trial := self._trial_until(mill):
            choice, aim = replace(choice, most_weakening=0), max(standing, safe or standing)
        else:
            aim = target
        if abs(aim - standing) >= HOLD or choice.breach >= HOLD:
            points = choice.best(aim - standing)

        moves = np.zeros(len(now))
        moves[known] = [point.move for point in points]
        expected = standing + moves @ self.effects[:, -1]
        if trial:
            reason = f"A trial runs until {day(trial, self.samples.as_of)}."
        else:
            reason = _reason(choice, points, target - expected, standing - expected, doubt, safe)
        errors = np.array([(x.effect.upper - x.effect.value) / Z for x in self.levers])
        before, after = (
            np.hypot(deviations[-1], np.linalg.norm(errors * untested))
            for untested in (unconfirmed, unconfirmed + moves)
        )
        ranges = Estimate.normal(standing, before), Estimate.normal(expected, after)
        return MillAdvice(mill, points, *ranges, reason, limits)

    def _on(self, when: int, mill: str) -> np.ndarray:
        return np.array([own.on(when, mill) for own in self.positions])

    def _confirmed(self, mill: str) -> np.ndarray:
        """Where the levers stood for the mill's latest sample with a 7-day or later result."""
        samples = self.samples
        old_enough = np.array(samples.ages) >= min(CONFIRMING_AGE, samples.target_age)
        own = samples.mill == mill
        tested = samples.day[own & np.isfinite(samples.strengths[:, old_enough]).any(axis=1)]
        return self._on(tested[-1] if len(tested) else samples.day[own][0], mill)

    def _staleness(self, mill: str) -> str:
        samples = self.samples
        patience = samples.patience * len(samples.running)
        for what, last, days in (
            ("sample", date.fromordinal(samples.day[-1]), samples.patience),
            ("strength result", samples.last_tested(), samples.patience),
            ("sample of this mill", samples.last_sampled(mill), patience),
        ):
            if (samples.as_of - last).days > days:
                return f"the last {what} is of {day(last, samples.as_of)}"
        return ""

    def _trial_until(self, mill: str) -> date | None:
        today = self.samples.as_of
        trials = [event for own in self.positions for event in trials_of(own.column, own.events)]
        running = [e for e in trials if e.mill in (None, mill) and e.date <= today <= last_day(e)]
        return max(map(last_day, running), default=None)


def _reason(
    choice: Choice,
    points: Sequence[SetPoint],
    gap: float,
    loss: float,
    doubt: str,
    safe: float | None,
) -> str:
    """Why the advice leaves a `gap` to the target. It is blank if only the step is too short."""
    if abs(gap) < HOLD:
        is_forced = choice.breach >= HOLD and (names := choice.binding(points))
        return f"It keeps to {listing(names)}." if is_forced else ""
    if gap < 0 and doubt:
        return f"No move toward weaker cement is advised, since {doubt.rstrip('.')}."
    if gap < 0 and choice.most_loss - loss < HOLD:
        return f"Weaker cement would be below the safe target of {safe:.1f} MPa."
    weakening = -sum(min(point.move * point.lever.effect.value, 0) for point in points)
    if gap < 0 and choice.most_weakening - weakening < HOLD:
        return f"A further move waits for {CONFIRMING_AGE}-day results to confirm the last ones."
    ends = [
        label(point.lever.column)
        for point in points
        if max(
            np.sign(gap * point.lever.effect.value) * (np.array(point.lever.range) - point.advised)
        )
        < point.lever.resolution / 2
    ]
    if len(ends) == len(points):
        is_or_are = "is at the end of its" if len(ends) == 1 else "are at the ends of their"
        return capital(f"{listing(ends)} {is_or_are} range.")
    names = list(dict.fromkeys(choice.binding(points)))
    if names:
        return f"It goes no further, to keep to {listing(names)}."
    return "" if any(point.move for point in points) else "Today's step has been taken."
