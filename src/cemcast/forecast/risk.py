"""The chance that a forecast sample ends outside some bounds."""

from statistics import NormalDist

import pandas as pd

LIKELY = 0.5
WORTH_WATCHING = 0.25

_NORMAL = NormalDist()
HALF_WIDTH = _NORMAL.inv_cdf(0.95)  # of a 90% range, in standard deviations

Bounds = tuple[float | None, float | None]


def likely_to_miss(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The forecasts more likely than not to end outside their action band, riskiest first."""
    likely = forecasts[forecasts["risk"] >= LIKELY]
    return likely.sort_values("risk", ascending=False, kind="stable")


def spread(forecasts: pd.DataFrame) -> pd.Series:
    """The standard deviation of the normal error that has each forecast's 90% range."""
    return ((forecasts["upper"] - forecasts["lower"]) / (2 * HALF_WIDTH)).clip(lower=1e-6)


def chance_outside(forecasts: pd.DataFrame, bounds: Bounds) -> pd.Series:
    """Each forecast's chance of ending outside the bounds."""
    lower, upper = bounds
    chance = pd.Series(0.0, index=forecasts.index)
    if lower is not None:
        chance += ((lower - forecasts["forecast"]) / spread(forecasts)).map(_NORMAL.cdf)
    if upper is not None:
        chance += ((forecasts["forecast"] - upper) / spread(forecasts)).map(_NORMAL.cdf)
    return chance
