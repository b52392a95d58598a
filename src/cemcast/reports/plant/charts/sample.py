"""Single forecasts drawn as ranges on one scale, and a sample's drivers as bars.

Places are in thousandths of the drawing's width.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cemcast.conformity.requirements import requirements
from cemcast.conformity.risks import held_to
from cemcast.plant.inquiries.story import Story
from cemcast.records.timeline import due_on
from cemcast.reports.drivers import drivers, in_words, measured_value
from cemcast.reports.plant.charts.frame import Frame, Mark, value_ticks
from cemcast.settings import Settings
from cemcast.wording import capital

MOST_DRIVERS = 8
NEAR = 4.0  # MPa, within which a limit is drawn


@dataclass(frozen=True)
class Scale:
    """Strengths from left to right, with the plant's aims and any limit that is near."""

    low: float
    high: float
    band: tuple[float, float] | None
    lines: dict[str, float]  # by style

    @classmethod
    def around(cls, values: Any, product: str, settings: Settings) -> Scale:
        aims = settings.product(product)
        lines = {} if aims.target is None else {"target": aims.target}
        shown = np.r_[np.ravel(values), aims.band or (), list(lines.values())]
        low, high = np.nanmin(shown), np.nanmax(shown)
        limit = held_to(requirements(product, settings), settings.target_age)[0]
        if limit is not None and low - NEAR <= limit <= high:
            lines["limit"], low = limit, min(low, limit)
        return cls(low - 1, high + 1, aims.band, lines)

    def at(self, mpa: float) -> float:
        return 1000 * (mpa - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> list[Mark]:
        upright = Frame(pd.NaT, pd.NaT, self.low, self.high)
        return [Mark(1000 - tick.place, tick.label) for tick in value_ticks(upright)]


@dataclass(frozen=True)
class Outcome:
    """A sample's forecasts, oldest first, and its result. One without `issued_on` is today's."""

    forecasts: list[dict[str, Any]]
    result: float | None
    due: pd.Timestamp
    scale: Scale | None


@dataclass(frozen=True)
class Bar:
    """What one input added. `size` is its share of the largest, and negative for a loss."""

    name: str
    measured: str
    mpa: float
    size: float


@dataclass(frozen=True)
class Drivers:
    typical: float
    bars: list[Bar]
    forecast: float
    stage: int


def outcome(story: Story) -> Outcome:
    settings, forecasts = story.view.settings, story.forecasts
    result = next((v.value for v in story.values if v.column == settings.target and v.counts), None)
    ends = forecasts[["lower", "upper"]].to_numpy(float).ravel()
    product = story.sample["product"].item()
    return Outcome(
        forecasts.astype(object).where(forecasts.notna(), None).to_dict("records"),
        None if result is None else float(result),
        due_on(story.record if len(story.record) else story.sample, settings.target_age).item(),
        Scale.around([*ends, result or np.nan], product, settings) if len(ends) else None,
    )


def driver_bars(explanation: pd.DataFrame) -> Drivers | None:
    """One sample's forecast as a sum: a typical sample, the largest drivers, and all the rest."""
    if explanation.empty:
        return None
    moves = drivers(explanation)
    rows = [
        (capital(in_words(move.label)), measured_value(move), move.mpa)
        for move in moves[:MOST_DRIVERS].itertuples()
    ]
    if len(rest := moves[MOST_DRIVERS:]):
        rows.append(("All other inputs", "", rest["mpa"].sum()))
    largest = max([1.0, *(abs(mpa) for *_, mpa in rows)])
    return Drivers(
        explanation.loc[explanation["part"] == "base", "mpa"].sum(),
        [Bar(name, measured, mpa, mpa / largest) for name, measured, mpa in rows],
        explanation["mpa"].sum(),
        int(explanation["stage"].iloc[0]),
    )
