"""A table as it stood on a day.

A value shows from the day on which it was due, unless a run was made from that day on without it.
Then it shows from its arrival, so a day with a run always looks as it did.
"""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.records.columns import DAYS_LATE, KEY, KNOWN_AT
from cemcast.records.timeline import age_of, due_on
from cemcast.settings import Settings
from cemcast.workspace.ledger.notes import DAY, VOID, Word, cell_columns, last_of_each


class TableOnDay:
    """One table's entries as seen from a day. Its samples are indexed by their identities."""

    def __init__(self, entries: pd.DataFrame, day: date, settings: Settings) -> None:
        is_echo = entries["_word"] == Word.ECHO
        self.entries = entries[~is_echo].reset_index(drop=True) if is_echo.any() else entries
        self.day, self.settings = np.datetime64(day, "D").astype(DAY), settings
        self.sample = self.entries["_sample"].to_numpy()
        self.arrived = self.entries["_arrived_on"].to_numpy()
        self.sources = _by_rising_priority(self.entries["_source"].unique(), settings)
        rank = self.entries["_source"].map({s: n for n, s in enumerate(self.sources)})
        listed = [source.name for source in settings.source]
        self._is_removed = np.array([name not in listed for name in self.sources], bool)
        self.voice = self.sample * len(self.sources) + rank.to_numpy(int)

        pulls = self.entries["_pull"].to_numpy()
        births = len(pulls) - 1 - last_of_each(self.sample[::-1])
        self.is_birth = pulls == pulls[births][self.sample]  # it came in the sample's first pull
        named = last_of_each(self.sample, self.is_birth | (self.arrived <= self.day))
        self.names = self.entries[KEY].iloc[named].reset_index(drop=True)
        self._dated = self.names[["sampled_at"]]
        self._due: dict[int, np.ndarray] = {}  # by age

    @cached_property
    def table(self) -> pd.DataFrame:
        """The samples that were then known and not withdrawn, each with its values."""
        cells: dict[str, pd.Series] = {}
        is_history = self.is_birth & (self._lacking > self.due(self.settings.target_age))
        for column in shown_columns(self.entries):
            used, due = self.used(column), self.due_of(column)
            cells[column] = self._cells(column, used)
            # A sample that had cured before it was first heard of is imported history. Were its
            # results late, no time-ordered fold could train on older years that are added later.
            is_late = (self._lacking[used] > due[used]) & ~is_history[used]
            known = np.where(is_late, self.arrived[used], due[used])
            late = known > self.due(age_of(column, self.settings.delays))[used]
            if late.any() and column != "cast_at":
                cells[column + KNOWN_AT] = pd.Series(known[late], self.sample[used[late]])
        return pd.DataFrame({**self.names.iloc[self.live], **cells}, index=self.live)

    @cached_property
    def live(self) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.sample[self._is_live]))

    def due(self, age: int) -> np.ndarray:
        """For each entry, the day on which its sample reaches an age."""
        if age not in self._due:
            self._due[age] = due_on(self._cast if age else self._dated, age).to_numpy()[self.sample]
        return self._due[age]

    def due_of(self, column: str) -> np.ndarray:
        """For each entry, the day of its sample's test, which may have been made a day late."""
        due = self.due(age_of(column, self.settings.delays))
        if (late := column + DAYS_LATE) not in self.entries:
            return due
        days = self._cells(late, self.used(late)).reindex(self.names.index, fill_value=0)
        return due + days.to_numpy(int).astype("timedelta64[D]")[self.sample]

    def tested_on(self, column: str) -> pd.Series:
        """By sample, the day of the test that gave its value."""
        used = self.used(column)
        return pd.Series(self.due_of(column)[used], self.sample[used])

    def shown_from(self, column: str) -> np.ndarray:
        """For each entry, the first day on which its cell in this column shows."""
        due = self.due_of(column)
        return np.where(self._last_run >= due, self.arrived, due)

    def standing(self, column: str) -> np.ndarray:
        """The entries with each source's value of each sample, by sample and rising priority."""
        cells = self.entries[column]
        is_shown = cells.notna().to_numpy() & (self.shown_from(column) <= self.day) & self._is_live
        last = last_of_each(self.voice, is_shown)
        return self._unless_denied(last, is_value(cells)[last])

    def used(self, column: str) -> np.ndarray:
        """The entry that gives each sample its value."""
        standing = self.standing(column)
        return standing[last_of_each(self.sample[standing])]

    def _cells(self, column: str, used: np.ndarray) -> pd.Series:
        cells = self.entries[column].iloc[used].set_axis(self.sample[used])
        return as_days(cells) if column == "cast_at" else cells

    @cached_property
    def _is_live(self) -> np.ndarray:
        """Mark the entries of each source that had then given their sample and kept it."""
        last = last_of_each(self.voice, self.shown_from("sampled_at") <= self.day)
        is_live = np.zeros(self.voice.max(initial=0) + 1, bool)
        kept = self._unless_denied(last, ~self.entries["_is_withdrawn"].to_numpy()[last])
        is_live[self.voice[kept]] = True
        return is_live[self.voice]

    def _unless_denied(self, entries: np.ndarray, affirms: np.ndarray) -> np.ndarray:
        """Those that affirm. A source that has been removed yields to one that withdraws."""
        is_removed = self._is_removed[self.voice[entries] % max(len(self.sources), 1)]
        if is_removed.any():
            denied = self.sample[entries[~affirms & ~is_removed]]
            affirms = affirms & ~(is_removed & np.isin(self.sample[entries], denied))
        return entries[affirms]

    @cached_property
    def _cast(self) -> pd.DataFrame:
        if "cast_at" not in self.entries:
            return self._dated
        return self._dated.assign(cast_at=self._cells("cast_at", self.used("cast_at")))

    @cached_property
    def _last_run(self) -> np.ndarray:
        return self.entries["_last_run"].to_numpy()

    @cached_property
    def _lacking(self) -> np.ndarray:
        return self.entries["_lacking_on"].to_numpy()


def shown_columns(entries: pd.DataFrame) -> list[str]:
    return [column for column in cell_columns(entries) if not column.endswith(DAYS_LATE)]


def is_value(cells: pd.Series) -> np.ndarray:
    """Mark the cells that are neither blank nor withdrawn."""
    return (cells.notna() & (cells != (VOID if cells.dtype.kind == "f" else ""))).to_numpy()


def as_days(numbers: pd.Series) -> pd.Series:
    """The dates of days that are counted from 1970."""
    return pd.to_datetime(numbers.where(np.isfinite(numbers)), unit="D").astype(DAY)


def _by_rising_priority(sources: Sequence[str], settings: Settings) -> list[str]:
    """A source that is no longer in the settings comes before all that are."""
    listed = [source.name for source in reversed(settings.source)]
    return sorted(sources, key=lambda name: listed.index(name) if name in listed else -1)
