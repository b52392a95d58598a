"""What the page's charts share: a frame of days and values, its ticks, and dots in it.

The page draws a chart as SVG that stretches to any width while its text and dots keep their size.
Places are in thousandths of the plot, from its top left corner.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

DAY = pd.Timedelta(days=1)
_YEARS_SHOWN = 250  # days in a frame
_DAY_STEPS = (50, "W-MON"), (125, "SMS"), (_YEARS_SHOWN, "MS"), (450, "2MS"), (900, "4MS")


@dataclass(frozen=True)
class Mark:
    """A line across the chart, or a tick."""

    place: float
    label: str
    style: str = ""


@dataclass(frozen=True)
class Frame:
    first: pd.Timestamp
    last: pd.Timestamp
    low: float
    high: float

    def x(self, days: pd.Series) -> pd.Series:
        """Samples of one day stand side by side, in up to three places."""
        shift = np.array([0, 0.33, -0.33])[days.groupby(days).cumcount() % 3]
        return 1000 * ((days - self.first) / DAY + shift + 1) / ((self.last - self.first).days + 2)

    def y(self, values: pd.Series) -> pd.Series:
        return 1000 * (self.high - values) / (self.high - self.low)


def dots(x: pd.Series, y: pd.Series) -> str:
    return once(f"M{at:.0f} {height:.0f}h.1" for at, height in zip(x, y // 4 * 4 + 2, strict=True))


def once(strokes: Iterable[str]) -> str:
    return "".join(dict.fromkeys(strokes))


def day_ticks(frame: Frame) -> list[Mark]:
    """Every other tick is `minor`, which a phone leaves out."""
    span = (frame.last - frame.first).days
    step = next((freq for longest, freq in _DAY_STEPS if span < longest), f"{span // 2500 + 1}YS")
    days = pd.Series(pd.date_range(frame.first + 2 * DAY, frame.last - 2 * DAY, freq=step))
    return [
        Mark(
            x,
            f"{at.day} {at:%b}" if span < _YEARS_SHOWN else f"{at:%b %Y}",
            "minor" if (at.day > 1 if step == "SMS" else n % 2) else "",
        )
        for n, (x, at) in enumerate(zip(frame.x(days), days, strict=True))
    ]


def value_ticks(frame: Frame, most: int = 7) -> list[Mark]:
    rough = (frame.high - frame.low) / most
    unit = 10 ** np.floor(np.log10(rough))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough)
    ticks = np.arange(np.ceil(frame.low / step), frame.high / step) * step
    return [Mark(frame.y(tick), f"{tick + 0:g}") for tick in ticks]
