"""Forecasts and results beside the action band and the specification."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from cemcast.settings import Limits

LIKELY = 0.5
WORTH_WATCHING = 0.25
WORTH_WATCHING_IN_SPEC = 0.1  # a miss of the specification costs more than one of the band

_NORMAL = NormalDist()
_RANGE_IN_SDS = 2 * _NORMAL.inv_cdf(0.95)

Bounds = tuple[float | None, float | None]


def likely_to_miss(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The forecasts more likely than not to end outside their action band, riskiest first."""
    likely = forecasts[forecasts["risk"] >= LIKELY]
    return likely.sort_values("risk", ascending=False, kind="stable")


def spread(forecasts: pd.DataFrame) -> pd.Series:
    """The standard deviation of the normal error that has each forecast's 90% range."""
    return ((forecasts["upper"] - forecasts["lower"]) / _RANGE_IN_SDS).clip(lower=1e-6)


def sample_bounds(limits: Limits) -> Bounds:
    """What one sample is held to: the single-result limits, or else the lower characteristic one.

    The upper characteristic limit is no stand-in, since a tenth of the cement may exceed it.
    """
    return limits.lower if limits.single_lower is None else limits.single_lower, limits.single_upper


def margin(values: pd.Series, bounds: Bounds) -> pd.Series:
    """The MPa to the nearer bound, negative outside it; blank with no bounds.

    >>> margin(pd.Series([41.0, 50.0, 61.0]), (42.5, 62.5)).tolist()
    [-1.5, 7.5, 1.5]
    """
    lower, upper = np.array(bounds, dtype=float)
    return np.fmin(values - lower, upper - values)


def chance_outside(forecasts: pd.DataFrame, bounds: Bounds) -> pd.Series:
    """Each forecast's chance of ending outside the bounds."""
    lower, upper = bounds
    chance = pd.Series(0.0, index=forecasts.index)
    if lower is not None:
        chance += ((lower - forecasts["forecast"]) / spread(forecasts)).map(_NORMAL.cdf)
    if upper is not None:
        chance += ((forecasts["forecast"] - upper) / spread(forecasts)).map(_NORMAL.cdf)
    return chance


def nearer_bound(value: float, bounds: Bounds) -> tuple[str, float]:
    """The side on which a value is closer to leaving, "below" or "above", and that bound."""
    sides = [(value - bounds[0], "below", bounds[0])] if bounds[0] is not None else []
    sides += [(bounds[1] - value, "above", bounds[1])] if bounds[1] is not None else []
    return min(sides)[1:]
