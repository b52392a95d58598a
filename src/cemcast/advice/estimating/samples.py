"""The samples that a product's mills are steered by."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.forecast.readiness import MIN_LABELLED
from cemcast.records.checks.screening import screen
from cemcast.records.columns import strength, strength_ages
from cemcast.records.repeats import pair_repeats
from cemcast.records.timeline import known_by
from cemcast.settings import Settings

HISTORY = timedelta(days=1100)
FEWEST_RESULTS = 10  # at an earlier age, before it counts
RUNNING_DAYS = 14  # a mill with no sample in these, before the latest of any mill, has stopped
FRESH_DAYS = 4  # covers a long weekend
MISSED_SAMPLES = 3  # where samples are rarer than that, so many may be missed
_AFTER_THE_MILL = re.compile(
    "silo|d[ei]spatch|ship|deliver|releas|pack|bag|bulk|load|despach|exp[eé]di|versand|sevk|силос"
    "|отгруз",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class MillSamples:
    """A product's samples as known on `as_of`, oldest first, without repeats and typing slips.

    Days are ordinals. `mill` is blank where the records name none.
    """

    table: pd.DataFrame
    day: np.ndarray
    mill: np.ndarray
    as_of: date
    target_age: int

    @classmethod
    def of(
        cls,
        records: pd.DataFrame,
        product: str,
        as_of: date,
        settings: Settings,
        since: date | None = None,
    ) -> MillSamples:
        is_recent = records["sampled_at"] >= pd.Timestamp(since or as_of - HISTORY)
        own = known_by(records[is_recent & (records["product"] == product)], as_of, settings.delays)
        own = own.sort_values("sampled_at", kind="stable")
        own = screen(own, settings.delays).drop(pair_repeats(own).index)
        own = from_the_mills(own, settings.product(product).sample_type, settings.target)
        day = ordinals(own["sampled_at"].to_numpy())
        return cls(own, day, _names(own, "mill").to_numpy(str), as_of, settings.target_age)

    def values(self, column: str) -> np.ndarray:
        """A numeric column, which is all NaN if the lab doesn't report it."""
        return self.numbers.get(column, np.full(len(self.day), np.nan))

    @cached_property
    def numbers(self) -> dict[str, np.ndarray]:
        numeric = self.table.select_dtypes("number")
        return dict(zip(numeric, numeric.to_numpy(float, na_value=np.nan).T, strict=True))

    @cached_property
    def ages(self) -> tuple[int, ...]:
        """The earlier ages that the lab tests often enough, and then the target age."""
        tested = strength_ages(self.table).items()
        often = [age for column, age in tested if self.table[column].count() >= FEWEST_RESULTS]
        return (*sorted(age for age in often if age < self.target_age), self.target_age)

    @cached_property
    def strengths(self) -> np.ndarray:
        """(samples, ages)"""
        return np.column_stack([self.values(strength(age)) for age in self.ages])

    @property
    def results(self) -> int:
        return int(np.isfinite(self.strengths[:, -1]).sum())

    @cached_property
    def running(self) -> list[str]:
        """The mills that make the product now. A sample with a blank among named mills is none."""
        within = max(RUNNING_DAYS, self.patience * len(set(self.mill[-60:])))
        lately = sorted(set(self.mill[self.day >= self.day.max(initial=0) - within].tolist()))
        return [mill for mill in lately if mill] or lately

    @cached_property
    def patience(self) -> int:
        """The days without a sample after which the records are stale."""
        return patience(self.day)


def patience(days: np.ndarray) -> int:
    """How many days may go by without what has come on these."""
    gaps = np.diff(np.unique(days))[-60:]
    return max(FRESH_DAYS, round(MISSED_SAMPLES * np.median(gaps))) if len(gaps) else FRESH_DAYS


def ordinals(days: np.ndarray) -> np.ndarray:
    return days.astype("datetime64[D]").astype(int) + date(1970, 1, 1).toordinal()


def from_the_mills(own: pd.DataFrame, released: str | None, target: str) -> pd.DataFrame:
    """Leave out the silo's samples, which mix days and mills, unless little else is tested."""
    kind, mill = _names(own, "sample_type"), _names(own, "mill")
    later = [name for name in {*kind.unique(), *mill.unique()} if _AFTER_THE_MILL.search(name)]
    is_later = kind.isin(later) | mill.isin(later)
    is_released = kind.str.casefold().isin([released.casefold()] if released else [])
    if not (is_later.any() or is_released.any()):
        return own
    for left_out in is_later | is_released, is_later:
        kept = own[~left_out]
        is_current = (own["sampled_at"].max() - kept["sampled_at"].max()).days <= RUNNING_DAYS
        if target in kept and kept[target].count() >= MIN_LABELLED and is_current:
            return kept
    return own


def _names(own: pd.DataFrame, column: str) -> pd.Series:
    names = own[column] if column in own else pd.Series("", own.index)
    return names.astype("str").fillna("")
