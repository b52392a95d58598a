"""Where each mill stands today: its levers, its next cement, and the moves that no result shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from cemcast.advice.estimating.analysis import analysis_score
from cemcast.advice.estimating.level import Levels, Movement
from cemcast.advice.estimating.positions import Positions
from cemcast.advice.estimating.samples import MillSamples
from cemcast.advice.estimating.trials import last_day, trials_of, tried
from cemcast.advice.result import Lever, SetPoint
from cemcast.learning.estimate import Estimate, Z
from cemcast.workspace.kept.journal import PlantEvent


@dataclass(frozen=True)
class Mills:
    """A product's mills with their levers, each of which has its `positions`."""

    samples: MillSamples
    levers: Sequence[Lever]
    positions: Sequence[Positions]
    movement: Movement | None = None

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

    @cached_property
    def trials(self) -> list[PlantEvent]:
        by_number = {
            e.number: e for own in self.positions for e in trials_of(own.column, own.events)
        }
        return list(by_number.values())

    def tried(self) -> Mills:
        """The same with what the trials show."""
        if not self.trials:
            return self
        levers = [
            tried(lever, self.trials, self.levels, values, self.samples.as_of)
            for lever, values in zip(self.levers, self.values.T, strict=True)
        ]
        return replace(self, levers=levers, movement=self.levels.movement)


@dataclass(frozen=True)
class Mill:
    """One running mill. Its arrays have a place for each of the product's levers.

    Its next cement is that of some days `ahead`. A result confirms a move from the age `confirms`.
    """

    mills: Mills
    name: str
    ahead: int
    confirms: int

    @property
    def samples(self) -> MillSamples:
        return self.mills.samples

    @cached_property
    def points(self) -> tuple[SetPoint, ...]:
        """The levers that can be steered here, each held where it is."""
        return tuple(
            SetPoint(lever, now, now)
            for lever, now in zip(self.mills.levers, self._now.tolist(), strict=True)
            if np.isfinite(now) and not lever.is_refuted
        )

    @cached_property
    def starts(self) -> dict[str, float]:
        """Where each lever stood this morning."""
        return {own.column: own.at_start_of(self._today, self.name) for own in self.mills.positions}

    @cached_property
    def strengths(self) -> dict[int, tuple[float, float]]:
        """By age, the mean and the deviation of a sample of the next cement, if nothing moves."""
        mills = self.mills
        means, deviations = mills.levels.on(self._today + self.ahead, self.name)
        means = means + np.nan_to_num(self._now - mills.usual) @ mills.effects
        scatters = np.array([own.scatter for own in mills.positions])
        deviations = np.sqrt(deviations**2 + scatters**2 @ mills.effects**2)
        return dict(zip(self.samples.ages, zip(means, deviations, strict=True), strict=True))

    @property
    def standing(self) -> float:
        return float(self.strengths[self.samples.target_age][0])

    def expected(self, points: Sequence[SetPoint]) -> Estimate:
        """A sample at these set points. Each untested move adds its effect's doubt to the range."""
        moved, levers = {point.lever.column: point.move for point in points}, self.mills.levers
        moves = np.array([moved.get(lever.column, 0.0) for lever in levers])
        errors = np.array([(lever.effect.upper - lever.effect.value) / Z for lever in levers])
        doubt = np.linalg.norm(errors * (self._unconfirmed + moves))
        mean, deviation = self.strengths[self.samples.target_age]
        return Estimate.normal(mean + moves @ self.mills.effects[:, -1], np.hypot(deviation, doubt))

    @property
    def weakened(self) -> float:
        """The MPa of the moves toward weaker cement that no result has confirmed."""
        return float(-(self._unconfirmed * self.mills.effects[:, -1]).clip(max=0).sum())

    @property
    def confirming_age(self) -> int:
        """The age of the results that do confirm this mill's moves, as the lab now tests it."""
        return self._confirmation[1]

    @cached_property
    def trial_until(self) -> date | None:
        today, trials = self.samples.as_of, self.mills.trials
        own = [e for e in trials if e.mill in (None, self.name) and e.date <= today <= last_day(e)]
        return max(map(last_day, own), default=None)

    @property
    def _today(self) -> int:
        return self.samples.as_of.toordinal()

    @cached_property
    def _now(self) -> np.ndarray:
        return np.array([own.on(self._today, self.name) for own in self.mills.positions])

    @cached_property
    def _unconfirmed(self) -> np.ndarray:
        then = [
            own.known_or_first(self._confirmation[0], self.name) for own in self.mills.positions
        ]
        return np.nan_to_num(self._now - then)

    @cached_property
    def _confirmation(self) -> tuple[int, int]:
        """The day of the latest sample with a result that confirms a move, and that one's age."""
        samples, ages = self.samples, np.array(self.samples.ages)
        is_old_enough = ages >= min(self.confirms, samples.target_age)
        is_own = samples.mill == self.name
        rows, columns = np.nonzero(np.isfinite(samples.strengths) & is_old_enough & is_own[:, None])
        if not len(rows):
            return int(samples.day[is_own][0]), int(ages[is_old_enough][0])
        return int(samples.day[rows[-1]]), int(ages[columns[rows == rows[-1]][0]])
