"""Results over a period, placed in percent of the chart, so that its text keeps its size."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, floor, log10

import numpy as np
import pandas as pd

from cemcast.conformity.period import Period
from cemcast.wording import day

MOST_STEPS = 5


@dataclass(frozen=True)
class Trend:
    """`results` has `sampled_at`, `value`, and `moving` if there is a line to draw through them.

    `levels` are horizontal lines by name. They are named in a key, where they can't overlap.
    """

    title: str
    period: Period
    results: pd.DataFrame
    levels: Mapping[str, float] = field(default_factory=dict)
    line_name: str = ""

    @property
    def dots(self) -> str:
        """A path of steps without length, whose round ends are the dots."""
        return "".join(f"M{point}h0" for point in dict.fromkeys(self._points("value")))

    @property
    def line(self) -> str:
        return " ".join(self._points("moving")) if self.line_name else ""

    @property
    def ticks(self) -> dict[str, float]:
        """The height of each round value, by its label."""
        return {f"{value:,g}": self.height(value) for value in self._scale}

    @property
    def days(self) -> list[str]:
        """The labels of the first, the middle and the last day."""
        first, last = self.period.first, self.period.last
        middle = [first + (last - first) / 2] if self.period.days > 14 else []
        return list(dict.fromkeys(map(day, [first, *middle, last])))

    def height(self, value: float) -> float:
        low, high = self._scale[0], self._scale[-1]
        return round(100 * (high - value) / (high - low), 1)

    @cached_property
    def _scale(self) -> list[float]:
        values = [*self.results["value"], *self.levels.values()]
        low, high = min(values), max(values)
        room = max((high - low) / 20, abs(high) / 100, 0.1)
        least = (high - low + 2 * room) / MOST_STEPS
        step = next(s for m in (1, 2, 5, 10) if (s := m * 10 ** floor(log10(least))) >= least)
        return [n * step for n in range(floor((low - room) / step), ceil((high + room) / step) + 1)]

    def _points(self, column: str) -> list[str]:
        rows = self.results.dropna(subset=column)
        days = (rows["sampled_at"] - pd.Timestamp(self.period.first)).dt.days
        across = np.round(100 * (days + 0.5) / self.period.days, 1)
        return [f"{x:g},{self.height(y):g}" for x, y in zip(across, rows[column], strict=True)]
