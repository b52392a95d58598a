"""Single results beside their limits."""

import numpy as np
import pandas as pd

from cemcast.conformity.requirements import Requirements
from cemcast.forecast.risk import Bounds
from cemcast.records.columns import KEY
from cemcast.records.labels import unit
from cemcast.records.timeline import known_on
from cemcast.settings import Limits

WORTH_WATCHING_IN_SPEC = 0.1  # a miss of the specification costs more than one of the band


def sample_bounds(limits: Limits) -> Bounds:
    """The bounds on one result: the single-result limits, or else the lower characteristic one.

    The upper characteristic limit is no stand-in, since a tenth of the cement may exceed it.
    """
    lower = limits.lower if limits.single_lower is None else limits.single_lower
    return lower, limits.single_upper


def margin(values: pd.Series, bounds: Bounds) -> pd.Series:
    """The distance to the nearer bound, negative outside it; blank with no bounds.

    >>> margin(pd.Series([41.0, 50.0, 61.0]), (42.5, 62.5)).tolist()
    [-1.5, 7.5, 1.5]
    """
    lower, upper = np.array(bounds, dtype=float)
    return np.fmin(values - lower, upper - values).round(9)  # a unit's conversion fails nothing


def breaches(records: pd.DataFrame, asked: Requirements) -> pd.DataFrame:
    """Each result past a single-result limit, of any property, the first to be known first.

    After the sample's key come `column`, `value`, `side`, `limit` and `known_on`.
    """
    found = [records[KEY][:0].assign(column="", value=0.0, side="", limit=0.0, known_on=pd.NaT)]
    for limit in asked.of_each_result:
        if limit.column in records:
            past = records[margin(records[limit.column].astype(float), limit.bounds) < 0]
            facts = {"column": limit.column, "value": past[limit.column], "side": limit.side}
            days = known_on(past, limit.column, {})
            found.append(past[KEY].assign(**facts, limit=limit.value, known_on=days))
    table = pd.concat([part for part in found if len(part)] or found[:1], ignore_index=True)
    return table.sort_values("known_on", kind="stable", ignore_index=True)


def decimals(column: str) -> int:
    """How many decimals show where a column's results stand beside their limits."""
    return 3 if column == "chloride" else {"%": 2, "min": 0, "m²/kg": 0}.get(unit(column), 1)
