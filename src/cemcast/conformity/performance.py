"""How a product's strength stood beside the plant's own target and band."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cemcast.settings import Product


@dataclass(frozen=True)
class Performance:
    """Figures in MPa, blank where there are too few results, or no target or band.

    `expected` is the mean with each awaited result taken at its forecast, if any has one.
    """

    samples: int
    results: int
    mean: float
    deviation: float
    lowest: float
    highest: float
    target: float
    below_band: float
    above_band: float
    forecast: int
    expected: float

    @property
    def gap(self) -> float:
        return self.mean - self.target


def performance(results: pd.Series, forecasts: pd.Series, aims: Product) -> Performance:
    """The figures of some samples. Both series have a value or a blank for each of them."""
    measured, ahead = results.dropna(), forecasts[results.isna()].dropna()
    low, high = aims.band or (np.nan, np.nan)
    return Performance(
        samples=len(results),
        results=len(measured),
        mean=float(measured.mean()),
        deviation=float(measured.std()),
        lowest=float(measured.min()),
        highest=float(measured.max()),
        target=np.nan if aims.target is None else aims.target,
        below_band=int((measured < low).sum()) if aims.band else np.nan,
        above_band=int((measured > high).sum()) if aims.band else np.nan,
        forecast=len(ahead),
        expected=float(results.fillna(forecasts).mean()) if len(ahead) else np.nan,
    )
