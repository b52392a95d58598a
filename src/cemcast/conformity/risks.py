"""The chance that a forecast strength misses the limits of its age."""

import re
from collections.abc import Iterable

import pandas as pd

from cemcast.conformity.characteristic import forecasts_of
from cemcast.conformity.limits import sample_bounds
from cemcast.conformity.requirements import Requirements, requirements
from cemcast.forecast.risk import Bounds, chance_outside
from cemcast.records.columns import strength
from cemcast.settings import Settings


def held_to(asked: Requirements, age: int) -> Bounds:
    """The bounds on one strength. A plant's own `lower` outranks the standard's single limit."""
    column = strength(age)
    lower, upper = sample_bounds(given := asked.limits(column))
    own = {limit.setting for limit in asked.all if limit.column == column and limit.own}
    if "lower" in own and "single_lower" not in own:
        lower = max(bound for bound in (lower, given.lower) if bound is not None)
    return lower, upper


def early_ages(columns: Iterable[str]) -> list[int]:
    """The ages, before the target age, that a table of forecasts has columns for."""
    matches = (re.fullmatch(r"forecast_(\d+)d", column) for column in columns)
    return sorted(int(match[1]) for match in matches if match)


def with_risks(forecasts: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The forecasts with a last column `risk_<n>d` for each early age, blank without a limit."""
    table = forecasts.reset_index(drop=True)
    for age in early_ages(table):
        ahead, risk = forecasts_of(strength(age), table, settings), f"risk_{age}d"
        table[risk] = float("nan")
        for name, own in ahead.groupby("product"):
            if (bounds := held_to(requirements(str(name), settings), age)) != (None, None):
                table.loc[own.index, risk] = chance_outside(own, bounds).round(3)
    return table
