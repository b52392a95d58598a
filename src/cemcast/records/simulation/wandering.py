"""A simulated plant whose every law is known, so that its best steering is known too."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.records.columns import strength
from cemcast.records.simulation.cements import mean_strength, wander
from cemcast.records.simulation.lab import scale_at
from cemcast.records.simulation.plant import START
from cemcast.records.simulation.steered import Response, SteeredPlant

PRODUCT = "CEM II/A-L 42.5 R"
SET_POINTS = {"blaine": 420.0, "clinker": 87.0}
LEVER_SCATTER = {"blaine": 6.0, "clinker": 0.3}  # of a sample about its set point
EFFECTS = {"blaine": {2: 0.045, 28: 0.031}, "clinker": {2: 0.32, 28: 0.57}}
EARLY_SHARE = 0.52
OWN_MEMORY = 15.0  # days, of what shows at the first age alone or at the last alone


@dataclass(frozen=True)
class WanderingPlant:
    """One cement, sampled from each mill every `gap` days. All figures are MPa at 28 days.

    Its clinker wanders by `wander` with a `memory` in days, and steps by `step` on `step_day`.
    `early_only` wanders in the first age's results alone, and `late_only` in the last's. `scatter`
    is each sample's own, and `noise` each test's. From `step_day` the press reads `press` more, as
    a share.
    """

    days: int = 545
    seed: int = 0
    mean: float = 52.0
    wander: float = 2.0
    memory: float = 40.0
    early_only: float = 0.4
    late_only: float = 0.5
    scatter: float = 0.5
    noise: float = 1.0
    step: float = 0.0
    press: float = 0.0
    step_day: int = 400
    mills: int = 1
    gap: int = 1
    ages: tuple[int, ...] = (2, 7, 28)
    start: date = START

    def steered(self, response: Response | None = None) -> SteeredPlant:
        return SteeredPlant(self._simulated[0], EFFECTS, SET_POINTS, response, self.seed)

    @property
    def true_strength(self) -> np.ndarray:
        """Each sample's at the last age, if the mills are left alone."""
        return self._simulated[1]

    @cached_property
    def _simulated(self) -> tuple[pd.DataFrame, np.ndarray]:
        random = np.random.default_rng([self.seed, 14])
        day = np.repeat(np.arange(0, self.days, self.gap), self.mills)
        clinker, early, late = (
            size * wander(random.standard_normal(self.days), np.exp(-1 / memory))[day]
            for size, memory in (
                (self.wander, self.memory),
                (self.early_only, OWN_MEMORY),
                (self.late_only, OWN_MEMORY),
            )
        )
        quality = clinker + self.step * (day >= self.step_day)
        quality += self.scatter * random.standard_normal(len(day))
        off = {c: size * random.standard_normal(len(day)) for c, size in LEVER_SCATTER.items()}
        table = {
            "sampled_at": np.datetime64(self.start, "ns") + day * np.timedelta64(1, "D"),
            "sample_id": [f"W{number:06d}" for number in range(len(day))],
            "product": PRODUCT,
            "mill": [f"Mill {1 + number % self.mills}" for number in range(len(day))],
            **{column: (SET_POINTS[column] + off[column]).round(1) for column in off},
        }
        for age in self.ages:
            true = mean_strength(self.mean, EARLY_SHARE, age) + scale_at(age) * quality
            true += early * (age == self.ages[0]) + late * (age == self.ages[-1])
            for column, by_age in EFFECTS.items():
                true += off[column] * np.interp(np.log(age), np.log([*by_age]), [*by_age.values()])
            read = true + scale_at(age) * self.noise * random.standard_normal(len(day))
            table[strength(age)] = (read * (1 + self.press * (day + age >= self.step_day))).round(1)
        return pd.DataFrame(table), true
