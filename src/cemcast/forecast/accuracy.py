"""How good the issued forecasts turned out to be."""

import numpy as np
import pandas as pd

from cemcast.forecast.issuing import RULES, nothing_issued
from cemcast.learning.bootstrap import gain
from cemcast.learning.estimate import Estimate
from cemcast.learning.folds import day_numbers
from cemcast.records.checks.screening import screen
from cemcast.records.columns import IDENTITY, KEY, ORDER
from cemcast.records.timeline import due_on
from cemcast.settings import Settings

# With less, one lucky spell makes a gain, and the bootstrap has no other spell to set against it.
FEWEST_RESULTS = 40
FEWEST_DAYS = 56


def actuals(records: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Each sample's `actual` result. A typing slip is left blank, since it would swamp a score."""
    strengths = [column for column in records if column.startswith("strength_")]
    screened = screen(records.filter([*IDENTITY, *strengths]), settings.delays)
    return records[KEY].assign(actual=screened[settings.target])


def score_issued(issued: pd.DataFrame, records: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The last forecast issued for each sample and stage before its result was due, and `actual`.

    A sample that has no result in `records` is left out.
    """
    if issued.empty or settings.target not in records:
        return nothing_issued().assign(actual=0.0)
    results = actuals(records, settings).assign(due=due_on(records, settings.target_age)).dropna()
    scored = issued.merge(results, on=KEY)
    scored = scored[scored["issued_on"] <= scored["due"]].drop(columns="due")
    last = scored.drop_duplicates([*KEY, "stage"], keep="last")
    return last.sort_values([*ORDER, "stage"], ignore_index=True)


def summarise(scored: pd.DataFrame) -> pd.DataFrame:
    """Per product and stage: RMSE, bias (forecast less result), coverage, and the rules' RMSE."""
    scored = scored[scored["actual"].notna()]
    actual = scored["actual"]
    errors = {"rmse": "forecast"} | {f"{rule}_rmse": rule for rule in RULES}
    groups = pd.DataFrame(
        {
            **{name: (scored[column] - actual) ** 2 for name, column in errors.items()},
            "bias": scored["forecast"] - actual,
            "coverage": actual.between(scored["lower"], scored["upper"]),
        }
    ).groupby([scored["product"], scored["stage"]])
    summary = groups.mean().assign(samples=groups.size())
    summary[list(errors)] **= 0.5
    return summary[["samples", "rmse", "bias", "coverage", *list(errors)[1:]]].reset_index()


def gain_over_rival(scored: pd.DataFrame) -> Estimate | None:
    """The share by which the RMSE lies below the plain regression's; None on too few results."""
    scored = scored.dropna(subset=["actual", "forecast", "spreadsheet"])
    days = day_numbers(scored["sampled_at"])
    if len(scored.drop_duplicates(KEY)) < FEWEST_RESULTS or np.ptp(days) + 1 < FEWEST_DAYS:
        return None
    ours, theirs = (scored[column] - scored["actual"] for column in ("forecast", "spreadsheet"))
    found = gain(ours, theirs, days)
    return None if np.isnan(found.lower) else found
