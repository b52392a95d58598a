"""How wide a 90% range is: a model's own spread, scaled by the size of its out-of-time errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cemcast.forecast.models.arrays import ForecastRequests
from cemcast.learning.decay import decayed_sums

HALF_LIFE = 45  # days
LATEST = 150  # errors at a stage that set its starting scale
MOST_WEIGHT = 60  # errors that the starting scale counts for, beside the ones that come later
EARLY_SCALE, EARLY_WEIGHT = 1.05, 15
MIN_DEVIATION = 0.05  # MPa


def error_sizes(errors: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Absolute errors over their spreads, at most 6, and scaled so that normal ones average 1."""
    return np.abs(errors / spread).clip(max=6) * np.sqrt(np.pi / 2)


@dataclass(frozen=True)
class Ranges:
    """For each stage, the mean size of the errors seen in training and how many it counts for."""

    stages: tuple[int, ...]
    scale: np.ndarray
    weight: np.ndarray

    @classmethod
    def fit(cls, stages: Sequence[int], stage: np.ndarray, size: np.ndarray) -> Ranges:
        """Take each stage's scale from the latest of these error sizes, which are oldest first."""
        latest = [size[stage == s][-LATEST:] for s in stages]
        weight = np.array([min(len(found), MOST_WEIGHT) for found in latest], dtype=float)
        return cls(tuple(stages), np.array([found.mean() for found in latest]), weight)

    def for_early_ages(self) -> Ranges:
        """Training scores only the target age, so the others start from the model's own spread."""
        return Ranges(
            self.stages, *np.outer([EARLY_SCALE, EARLY_WEIGHT], np.ones(len(self.stages)))
        )

    def deviation(
        self, now: ForecastRequests, spread: np.ndarray, past: ForecastRequests, size: np.ndarray
    ) -> np.ndarray:
        """The standard deviation in MPa of each forecast of `now`, from its `spread`.

        The scale moves toward the `size` of the `past` forecasts' errors, as their results come in.
        """
        deviation, known = np.zeros(len(spread)), past.actual_known
        for stage, scale, weight in zip(self.stages, self.scale, self.weight, strict=True):
            rows, earlier = now.stage == stage, past.stage == stage
            total, count = decayed_sums(now.day[rows], known[earlier], size[earlier], HALF_LIFE)
            count += weight
            unsure = 1 + 1.5 / count  # as Student's t is wider than the normal
            deviation[rows] = spread[rows] * (total + weight * scale) / count * unsure
        return deviation.clip(MIN_DEVIATION)
