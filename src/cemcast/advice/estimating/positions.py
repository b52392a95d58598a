"""Where a lever stands on a mill, by the journal and by the samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cemcast.advice.estimating.samples import MillSamples
from cemcast.records.checks.scatter import robust_sd
from cemcast.workspace.kept.journal import PlantEvent

LOOKED_AT = 30  # of the latest samples
AGREEING = 1.5  # standard errors, within which the means of fewer and of more samples agree
CONTRADICTING = 3.0  # standard errors, by which samples must miss a logged set point
UNSEEN_DAYS = 28  # of samples without it, after which a measured value tells nothing of today
SETTLING_DAYS = 2  # a mill may take so long to reach a new set point


@dataclass(frozen=True)
class Positions:
    """One lever's history. `events` are those of its product, in the order of their dates."""

    column: str
    samples: MillSamples
    events: Sequence[PlantEvent]
    resolution: float

    @cached_property
    def measured(self) -> np.ndarray:
        return self.samples.values(self.column)

    @cached_property
    def scatter(self) -> float:
        """Of one sample about its set point, from the differences between a mill's neighbours."""
        by_mill = (self.measured[self.samples.mill == mill] for mill in self.samples.running)
        steps = [np.diff(own[np.isfinite(own)][-4 * LOOKED_AT :]) for own in by_mill]
        return float(robust_sd(np.concatenate(steps)) / np.sqrt(2))

    def on(self, day: int, mill: str) -> float:
        """The last logged set point until the samples contradict it, or else what they show.

        It is NaN if neither tells.
        """
        own = (self.samples.mill == mill) & (self.samples.day <= day) & np.isfinite(self.measured)
        days, values = self.samples.day[own], self.measured[own]
        (logged,), (since,) = self._logged(np.array([day]), mill)
        if np.isnan(logged):
            if self._is_unseen(days, day, mill):
                return np.nan
            # Where a logged value has come to its end, the mill is back where it was before.
            after = days >= since
            return self._shown(
                values[after] if after.any() else self._unlogged(days, values, mill)
            )[0]
        shown, error = self._shown(values[days >= since + SETTLING_DAYS])
        is_contradicted = abs(shown - logged) > CONTRADICTING * error + self.resolution / 2
        return shown if is_contradicted else float(logged)

    def known_or_first(self, day: int, mill: str) -> float:
        """Where it stood on a day. Before anything told that, it was where it was first known.

        A logged value that has an end, as a trial's does, counts only if nothing else tells.
        """
        if np.isfinite(known := self.on(day, mill)):
            return known
        later = (self.samples.mill == mill) & (self.samples.day > day) & np.isfinite(self.measured)
        firsts = [
            ((bool(event.until), event.date.toordinal()), event.set_points[self.column])
            for event in self._events(mill)
            if day < event.date.toordinal() <= self.samples.as_of.toordinal()
        ]
        if later.any():
            firsts.append(((False, self.samples.day[later][0]), self.measured[later][0]))
        return float(min(firsts, key=lambda first: first[0])[1]) if firsts else np.nan

    def at_start_of(self, day: int, mill: str) -> float:
        """Where it stood before any set point that was logged for that day."""
        _, (since,) = self._logged(np.array([day]), mill)
        before = self.known_or_first(day - 1, mill) if since == day else np.nan
        return self.on(day, mill) if np.isnan(before) else before

    @cached_property
    def of_samples(self) -> np.ndarray:
        """Its value in each sample: as measured, or as logged, or else as in the one before."""
        values = self.measured.copy()
        for mill in set(self.samples.mill.tolist()):
            rows = np.flatnonzero(self.samples.mill == mill)
            logged, since = self._logged(self.samples.day[rows], mill)
            is_measured = np.isfinite(values[rows])
            last_measured = np.maximum.accumulate(self.samples.day[rows] * is_measured)
            own = np.where(~is_measured & (since >= last_measured), logged, values[rows])
            if np.isnan(own[0]):
                own[0] = self.known_or_first(self.samples.day[rows[0]], mill)
            values[rows] = own[np.maximum.accumulate(np.arange(len(rows)) * np.isfinite(own))]
        return values

    def _logged(self, days: np.ndarray, mill: str) -> tuple[np.ndarray, np.ndarray]:
        """The logged value on each day or NaN, and the day on which the journal last changed it."""
        values, since = np.full(len(days), np.nan), np.zeros(len(days), int)
        for event in self._events(mill):
            first = event.date.toordinal()
            ended = event.until.toordinal() + 1 if event.until else days.max() + 1
            values[(days >= first) & (days < ended)] = event.set_points[self.column]
            since = np.maximum(since, np.where(days >= ended, ended, first * (days >= first)))
        return values, since

    def _events(self, mill: str) -> list[PlantEvent]:
        return [e for e in self.events if self.column in e.set_points and e.mill in (None, mill)]

    def _is_unseen(self, measured_on: np.ndarray, day: int, mill: str) -> bool:
        """Whether the lab had stopped reporting it by a day."""
        last, days = measured_on.max(initial=0), self.samples.day[self.samples.mill == mill]
        since = days[(days > last) & (days <= day)]
        return len(since) > LOOKED_AT and since[-1] - since[0] > UNSEEN_DAYS

    def _unlogged(self, days: np.ndarray, values: np.ndarray, mill: str) -> np.ndarray:
        return values[np.isnan(self._logged(days, mill)[0])] if len(days) else values

    def _shown(self, values: np.ndarray) -> tuple[float, float]:
        """The mean of as many of the latest values as agree, and its standard error."""
        if not len(values):
            return np.nan, np.nan
        latest = values[::-1][:LOOKED_AT]
        counts = np.arange(1, len(latest) + 1)
        means, errors = latest.cumsum() / counts, self.scatter / np.sqrt(counts)
        highest_floor = np.maximum.accumulate(means - AGREEING * errors)
        lowest_ceiling = np.minimum.accumulate(means + AGREEING * errors)
        last = np.flatnonzero(highest_floor <= lowest_ceiling + 1e-9)[-1]
        digits = -int(np.floor(np.log10(self.resolution)))
        return round(float(means[last]), digits), float(errors[last])
