"""A plant that responds to its set points, late and imperfectly."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from cemcast.records.columns import strength_ages
from cemcast.records.timeline import known_by


@dataclass(frozen=True)
class Response:
    """A mill starts to move `delay` days after a set point, and closes `speed` of the gap a day.

    It then misses by `error`, a standard deviation as a share of the move.
    """

    delay: int = 1
    speed: float = 0.7
    error: float = 0.15


class SteeredPlant:
    """Any records, as they would have been had the mills followed the set points given to `set`.

    `effects` are the true MPa for one unit more, by lever and age. `standing` is where each lever
    was set in the records: one figure, or one for each sample. A lever needs no column. With a
    `product`, the others are left as they are.
    """

    def __init__(
        self,
        records: pd.DataFrame,
        effects: Mapping[str, Mapping[int, float]],
        standing: Mapping[str, float | np.ndarray],
        response: Response | None = None,
        seed: int = 0,
        product: str | None = None,
    ) -> None:
        self._unsteered, self._effects = records.reset_index(drop=True), effects
        self._response, self._random = response or Response(), np.random.default_rng(seed)
        self._days = self._unsteered["sampled_at"].to_numpy("datetime64[D]")
        self._mills = records.reindex(columns=["mill"])["mill"].astype("str").fillna("").to_numpy()
        self._is_steered = (records["product"] == product).to_numpy() | (product is None)
        self._standing = {c: np.broadcast_to(standing[c], len(records)) for c in effects}
        self.levers = {c: values.astype(float) for c, values in self._standing.items()}

    def set(self, day: date, mill: str, column: str, value: float) -> None:
        """Give a mill a set point. Call this in the order of the days."""
        response = self._response
        since = (self._days - np.datetime64(day)).astype(int) - response.delay
        rows = np.flatnonzero(self._is_steered & (self._mills == mill) & (since >= 0))
        if not len(rows):
            return
        was = self.levers[column][rows[0]]
        reached = value + response.error * abs(value - was) * self._random.standard_normal()
        left = (1 - response.speed) ** (since[rows] + 1)
        self.levers[column][rows] = reached + (was - reached) * left

    def added(self, age: int) -> np.ndarray:
        """The MPa that the steering has added to each sample at an age."""
        total = np.zeros(len(self._days))
        for column, by_age in self._effects.items():
            ages = sorted(by_age)
            effect = np.interp(np.log(age), np.log(ages), [by_age[each] for each in ages])
            total += effect * (self.levers[column] - self._standing[column])
        return total

    def records(self, day: date | None = None) -> pd.DataFrame:
        """The records as the lab knows them on a day, or with every result in."""
        before = self._unsteered
        strengths = {c: self.added(age).round(1) for c, age in strength_ages(before).items()}
        moved = {c: (self.levers[c] - self._standing[c]).round(2) for c in self.levers}
        changes = {c: before[c] + more for c, more in (strengths | moved).items() if c in before}
        records = before.assign(**changes)
        return known_by(records, day, {}) if day else records
