"""The simulated lab: what casting and crushing add to a true strength, and the tests left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cemcast.records.columns import strength, strength_ages
from cemcast.records.simulation.cements import Columns, maturity_at
from cemcast.records.simulation.drifts import Drift, Stop, moved

LATE_AGE = 28
# Shares of `noise`. From 28 days on, much of the scatter is the cement's own late gain.
CASTING, CRUSHING, LATE_CRUSHING, LATE_GAIN = 0.5, 0.87, 0.6, 0.63


@dataclass(frozen=True)
class Lab:
    ages: Sequence[int]
    noise: float
    missing: float
    weekends: bool

    @property
    def tested_ages(self) -> Sequence[int]:
        """The ages asked for, and those that stand in for a 2-day test at a weekend."""
        return sorted({*self.ages, 1, 3}) if self.weekends and 2 in self.ages else self.ages

    def results(
        self,
        true: Mapping[int, np.ndarray],
        cast: np.ndarray,
        drifts: Sequence[Drift],
        casting: np.random.Generator,
        crushing: np.random.Generator,
    ) -> Columns:
        """What the press reads at each age, for cement of these true strengths."""
        mortar = CASTING * casting.normal(size=len(cast))
        press_seed = int(crushing.integers(2**32))
        found = {}
        for age, strengths in true.items():
            own = np.random.default_rng([age, press_seed]).normal(size=len(cast))
            scatter = mortar + (LATE_CRUSHING if age >= LATE_AGE else CRUSHING) * own
            press = moved(drifts, "press", cast + np.timedelta64(age, "D"))
            read = strengths + scale_at(age) * self.noise * scatter + press
            found[strength(age)] = read.round(1).clip(0.5)
        return found

    def skip_tests(
        self, table: pd.DataFrame, drifts: Sequence[Drift], stream: np.random.Generator
    ) -> None:
        """Blank the tests that the lab did not make."""
        made = [age for age in strength_ages(table).values() if age < max(self.ages)]
        skipped = stream.random((len(table), len(made))) < self.missing
        weekday = table.get("cast_at", table["sampled_at"]).dt.weekday.to_numpy()
        for age, skip in zip(made, skipped.T, strict=True):
            if self.weekends:
                skip |= (weekday + age) % 7 >= 5
            if age not in self.ages:  # stands in for a 2-day test due on Saturday or Sunday
                skip |= (weekday + 2) % 7 != (5 if age == 1 else 6)
            table.loc[skip, strength(age)] = np.nan
        for stop in (d for d in drifts if isinstance(d, Stop)):
            table.loc[table["sampled_at"] >= pd.Timestamp(stop.start), stop.column] = np.nan


def scale_at(age: int) -> float:
    """The share of a 28-day deviation that shows at an age."""
    return 0.6 + 0.4 * maturity_at(age)
