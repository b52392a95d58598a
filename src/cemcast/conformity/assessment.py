"""A period's measured results against each of a product's limits. No forecast enters it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from cemcast.conformity.characteristic import MIN_RESULTS, bound, clearance, tolerance_factor
from cemcast.conformity.limits import margin
from cemcast.conformity.requirements import Limit, Requirements, en_197, fractile
from cemcast.conformity.samples import of_type
from cemcast.wording import count

NOT_MEASURED = "not measured in this period"


class Outcome(StrEnum):
    FAIL = "fail"
    NOT_ASSESSED = "not assessed"
    PARTLY = "pass where assessed"
    PASS = "pass"


@dataclass(frozen=True)
class Check:
    """One limit beside its results. `obstacle` says why it can't be assessed, if it can't.

    `value` is what is held to the limit: the worst result, or the characteristic value with the
    exact k. `outside` counts the results past the limit, of which a characteristic one allows some.
    """

    limit: Limit
    results: int
    mean: float
    deviation: float
    outside: int
    value: float = np.nan
    k: float = np.nan
    tabulated_k: float = np.nan
    tabulated_value: float = np.nan
    obstacle: str = ""

    @property
    def outcome(self) -> Outcome:
        return self._judge(self.value)

    @property
    def tabulated_outcome(self) -> Outcome:
        """The outcome for an auditor who takes k from the table."""
        return self.outcome if self.limit.single else self._judge(self.tabulated_value)

    def _judge(self, value: float) -> Outcome:
        if self.obstacle:
            return Outcome.NOT_ASSESSED
        is_past = clearance(value, self.limit.value, self.limit.side) < 0
        return Outcome.FAIL if is_past else Outcome.PASS


def assess(samples: pd.DataFrame, asked: Requirements, sample_type: str | None) -> list[Check]:
    """Hold one product's samples to each limit.

    As in the nightly watch, only those of `sample_type` count toward a characteristic value.
    """
    counting = of_type(samples, sample_type)
    checks = []
    for limit in asked.all:
        rows = samples if limit.single else counting
        results = rows.reindex(columns=[limit.column])[limit.column].dropna().astype(float)
        obstacle = _obstacle(limit, len(results), samples, asked, sample_type)
        checks.append(_check(limit, results, obstacle))
    return checks


def overall(checks: Sequence[Check], asked: Requirements) -> Outcome:
    """A product's outcome. It is no pass while the leading property, its strength, is open."""
    if any(check.outcome is Outcome.FAIL for check in checks):
        return Outcome.FAIL
    unassessed = {check.limit.column for check in checks if check.obstacle}
    if not checks or checks[0].limit.column in unassessed:
        return Outcome.NOT_ASSESSED
    return Outcome.PARTLY if unassessed or asked.gaps else Outcome.PASS


def tabulated_factor(results: int, beyond: float) -> float:
    """k for the band of the table into which a number of results falls.

    >>> tabulated_factor(29, 0.05), tabulated_factor(30, 0.10), tabulated_factor(900, 0.05)
    (2.4, 1.78, 1.84)
    """
    table = en_197()["k"]
    band = bisect_right(table["results"], results)
    return float(table[f"{beyond:g}"][band - 1]) if band else np.nan


def clinker_without_gypsum(samples: pd.DataFrame) -> pd.Series:
    """The % of clinker as the standard counts it, for each sample that states both parts."""
    parts = samples.reindex(columns=["clinker", "gypsum"]).astype(float)
    return (100 * parts["clinker"] / (100 - parts["gypsum"][parts["gypsum"] < 100])).dropna()


def _obstacle(
    limit: Limit, results: int, samples: pd.DataFrame, asked: Requirements, kind: str | None
) -> str:
    if limit.column not in samples or samples[limit.column].isna().all():
        return NOT_MEASURED
    if limit.single:
        return ""
    if not asked.statistical:
        return f"cemcast has no rule of {asked.standard} for a characteristic value"
    if results < MIN_RESULTS:
        among = f' of "{kind}" samples' if kind else ""
        return f"{count(results, 'result')}{among}, and a characteristic value needs {MIN_RESULTS}"
    return ""


def _check(limit: Limit, results: pd.Series, obstacle: str) -> Check:
    mean, deviation = float(results.mean()), float(results.std())
    known = limit, len(results), mean, deviation, int((margin(results, limit.bounds) < 0).sum())
    if obstacle:
        return Check(*known, obstacle=obstacle)
    if limit.single:
        return Check(*known, float(results.min() if limit.side == "lower" else results.max()))
    beyond = fractile(limit.column, limit.side)
    exact, tabulated = (k(len(results), beyond) for k in (tolerance_factor, tabulated_factor))
    values = [bound(mean, deviation, k, limit.side) for k in (exact, tabulated)]
    return Check(*known, values[0], exact, tabulated, values[1])
