"""The days that a report covers. A sample belongs to the day on which it was taken."""

from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from cemcast.wording import day

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Period:
    """From `first` to `last`, both included."""

    first: date
    last: date

    @classmethod
    def month_of(cls, when: date) -> Period:
        first = when.replace(day=1)
        return cls(first, _months_on(first, 1) - _DAY)

    @classmethod
    def year_to(cls, last: date) -> Period:
        """The 12 months that end on a day."""
        return cls(_months_on(last, -12) + _DAY, last)

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def before(self) -> Period:
        """As many whole months just before it, or else as many days.

        >>> str(Period.month_of(date(2024, 3, 9)).before)
        'February 2024'
        """
        after = self.last + _DAY
        if self.first.day == after.day == 1:
            months = 12 * (after.year - self.first.year) + after.month - self.first.month
            return Period(_months_on(self.first, -months), self.first - _DAY)
        return Period(self.first - self.days * _DAY, self.first - _DAY)

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows whose samples were taken in it."""
        return table[table["sampled_at"].between(pd.Timestamp(self.first), pd.Timestamp(self.last))]

    def overlaps(self, first: date, last: date) -> bool:
        return first <= self.last and last >= self.first

    def __str__(self) -> str:
        if self == Period.month_of(self.first):
            return f"{self.first:%B %Y}"
        return day(self.first) if self.days == 1 else f"{day(self.first)} to {day(self.last)}"


def _months_on(when: date, months: int) -> date:
    return (pd.Timestamp(when) + pd.DateOffset(months=months)).date()
