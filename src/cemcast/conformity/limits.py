"""Single results beside their limits."""

import numpy as np
import pandas as pd

from cemcast.forecast.risk import Bounds
from cemcast.settings import Limits

WORTH_WATCHING_IN_SPEC = 0.1  # a miss of the specification costs more than one of the band


def sample_bounds(limits: Limits) -> Bounds:
    """The bounds on one result: the single-result limits, or else the lower characteristic one.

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


def nearer_bound(value: float, bounds: Bounds) -> tuple[str, float]:
    """The side on which a value is closer to leaving, "below" or "above", and that bound."""
    sides = [(value - bounds[0], "below", bounds[0])] if bounds[0] is not None else []
    sides += [(bounds[1] - value, "above", bounds[1])] if bounds[1] is not None else []
    return min(sides)[1:]
