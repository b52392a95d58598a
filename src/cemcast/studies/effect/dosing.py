"""The data that both estimators of a dose's effect take, and the estimate that they return."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

TIME_FOLDS = 40
ROUNDING = 0.002  # of a column's variance
MIN_DAYS = 10  # with fewer, blocks of time would be too few to resample


@dataclass(frozen=True)
class Dosing:
    """The n rows of an effect study, without blanks.

    `outcome` and `dose` (n) are numbers, and `others` (n × d) holds the columns to hold fixed, of
    which `age` names one. `mixes` (n) is equal for rows that differ only in age. `days` (n) is None
    for an undated table.
    """

    outcome: np.ndarray
    dose: np.ndarray
    others: pd.DataFrame
    mixes: np.ndarray
    days: np.ndarray | None = None
    age: str | None = None

    def take(self, rows: np.ndarray) -> Dosing:
        return replace(
            self,
            outcome=self.outcome[rows],
            dose=self.dose[rows],
            others=self.others.iloc[rows],
            mixes=pd.factorize(self.mixes[rows])[0],
            days=None if self.days is None else self.days[rows],
        )

    @property
    def by_time(self) -> bool:
        """Tell whether the rows span enough days to be folded by blocks of time."""
        return self.days is not None and len(np.unique(self._first_days())) >= MIN_DAYS

    @property
    def dosed_by_mix(self) -> bool:
        """Tell whether every mix has a single dose, as it does unless the dose is the age."""
        return bool(self.steady(self.dose[:, None])[0])

    def steady(self, columns: np.ndarray) -> np.ndarray:
        """Mark the columns (n × k) that are the same in all rows of a mix, but for rounding."""
        first = np.unique(self.mixes, return_index=True)[1]
        return (columns - columns[first][self.mixes]).var(axis=0) <= ROUNDING * columns.var(axis=0)

    def folds(self, blocks: int = TIME_FOLDS) -> np.ndarray:
        """Number each row's fold: its mix, or a block of time that splits no day and no mix."""
        if not self.by_time:
            return self.mixes
        days = self._first_days()
        block = np.searchsorted(np.sort(days), days) * blocks // len(days)
        return np.unique(block, return_inverse=True)[1]

    def _first_days(self) -> np.ndarray:
        return pd.Series(self.days).groupby(self.mixes).transform("min").to_numpy()


@dataclass(frozen=True)
class Estimate:
    """The effect of one more unit of dose: its mean over the rows, and the mean's 95% range.

    `at(dose, others)` gives the effect for any rows. `slope` is the plain slope of the outcome's
    residuals on the dose's, and `explained` the dose's held-out R² from the other columns.
    `settings` has what each of the estimator's models learned, for the checks to reuse.
    """

    average: float
    at: Callable[[np.ndarray, pd.DataFrame], np.ndarray]
    slope: float
    explained: float
    lower: float = np.nan
    upper: float = np.nan
    settings: Mapping[str, np.ndarray] = field(default_factory=dict)
