"""What the journal withdraws: the strength tests that were made in a period, and single results."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.records.columns import KEY, KNOWN_AT, strength_ages
from cemcast.records.timeline import age_of, known_on
from cemcast.workspace.history.changes import COLUMNS, as_text
from cemcast.workspace.history.days import TableOnDay
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import Entry, ResultWithdrawal, Undoing, Withdrawal
from cemcast.workspace.ledger.notes import DAY

_TYPES = {"product": "str", "sampled_at": DAY, "sample_id": "str", "column": "str", "value": float}
_TYPES |= {"age": int, "tested_on": DAY, "known_on": DAY}
_CELL = [*KEY, "column", "value"]


def singles_in(journal: Journal) -> pd.DataFrame:
    """The result that each entry for a single one names, with the entry's `number` and day."""
    entries = (e for e in journal.entries if isinstance(e, ResultWithdrawal))
    table = pd.DataFrame([dict(entry) for entry in entries], columns=[*_CELL, "number", "day"])
    return table.astype({"day": DAY, "number": int} | {name: _TYPES[name] for name in _CELL})


@dataclass(frozen=True)
class WithdrawnTests:
    """The journal's withdrawals applied to the samples of a day, whenever their results came.

    `singles` are those of `singles_in`, under their samples' present names.
    """

    samples: TableOnDay
    journal: Journal
    singles: pd.DataFrame

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each result that is withdrawn, with the day `since` which it has been."""
        since = pd.Series(pd.NaT, self._tests.index, DAY)
        for entry, is_gone, is_back in self._steps():
            since = since.mask(is_gone, pd.Timestamp(entry.day)).mask(is_back)
        return self._tests.assign(since=since)[since.notna()]

    @cached_property
    def entries(self) -> pd.DataFrame:
        """A row for each withdrawn result and each entry that withdraws it, by its `number`."""
        standing = {n: rows for n, rows in self._covered.items() if n not in self.journal.undone}
        tables = (self._tests[rows].assign(number=number) for number, rows in standing.items())
        return pd.concat([self._tests[:0].assign(number=0), *tables], ignore_index=True)

    @property
    def remaining(self) -> pd.DataFrame:
        """The samples without those results."""
        table = self.samples.table.copy(deep=False)
        for column, own in self.results.groupby("column"):
            for hidden in {column, f"{column}{KNOWN_AT}"}.intersection(table.columns):
                table[hidden] = table[hidden].mask(table.index.isin(own.index))
        return table

    @property
    def changes(self) -> Iterator[pd.DataFrame]:
        """What each entry withdrew or gave back. A result that came later left on its arrival."""
        leaving: list[tuple[Entry, np.ndarray]] = []
        for entry, is_gone, is_back in self._steps():
            day = pd.Timestamp(entry.day)
            is_unseen = is_back & (self._tests["known_on"] > day).to_numpy()
            leaving = [(earlier, rows & ~is_unseen) for earlier, rows in leaving]
            leaving.append((entry, (is_gone | is_back) & ~is_unseen))
        for entry, rows in leaving:
            own = self._tests[rows]
            sides = own["value"].map(as_text).astype("str"), ""
            before, after = reversed(sides) if isinstance(entry, Undoing) else sides
            day = own["known_on"].clip(lower=pd.Timestamp(entry.day))
            origin = f"journal, entry {entry.number}"
            yield own.assign(date=day, before=before, after=after, origin=origin)[COLUMNS]
        yield from self._overtaken()

    def marks(self, rows: pd.DataFrame, column: str) -> np.ndarray:
        """Mark the rows of samples whose stored result in a column is withdrawn."""
        gone = self.results.loc[self.results["column"] == column, KEY]
        return pd.MultiIndex.from_frame(rows[KEY]).isin(pd.MultiIndex.from_frame(gone))

    def without_misled(self, issued: pd.DataFrame) -> pd.DataFrame:
        """Issued forecasts, but for those that read a result of their sample which is withdrawn."""
        if issued.empty or self.results.empty:
            return issued
        rows = issued[[*KEY, "stage", "issued_on"]].assign(row=np.arange(len(issued)))
        pairs = rows.merge(self.results, on=KEY)
        has_read = pairs["issued_on"].between(pairs["known_on"], pairs["since"], inclusive="left")
        return issued[~rows["row"].isin(pairs.loc[has_read & (pairs.age <= pairs.stage), "row"])]

    def _steps(self) -> Iterator[tuple[Entry, np.ndarray, np.ndarray]]:
        """Each entry, with the tests that it withdrew and gave back. Periods may overlap."""
        covered: dict[int, np.ndarray] = {}
        before = nothing = np.zeros(len(self._tests), bool)
        for entry in self.journal.entries:
            if entry.number in self._covered:
                covered[entry.number] = self._covered[entry.number]
            elif not isinstance(entry, Undoing) or covered.pop(entry.undoes, None) is None:
                continue
            now = np.any([nothing, *covered.values()], axis=0)
            yield entry, now & ~before, before & ~now
            before = now

    def _overtaken(self) -> Iterator[pd.DataFrame]:
        """A single withdrawal stays in the history after the lab has corrected its value."""
        for single in self.singles.itertuples():
            if not self._covered[single.number].any():
                told = {"before": as_text(single.value), "after": "", "date": single.day}
                origin = f"journal, entry {single.number}"
                yield self.singles.loc[[single.Index]].assign(**told, origin=origin)[COLUMNS]

    @cached_property
    def _covered(self) -> dict[int, np.ndarray]:
        """By the number of each withdrawal, undone or not, the tests that it is of."""
        tests, covered = self._tests, {}
        is_strength = tests["column"].isin(strength_ages(self.samples.table))
        for entry in self.journal.entries:
            if isinstance(entry, Withdrawal):
                is_then = tests["tested_on"].between(*pd.to_datetime([entry.date, entry.until]))
                is_own = entry.product is None or tests["product"] == entry.product
                covered[entry.number] = (is_strength & is_then & is_own).to_numpy()
        rows = np.arange(len(tests))
        named = self.singles.merge(tests[_CELL].assign(row=rows), "left", _CELL)
        return covered | {single.number: rows == single.row for single in named.itertuples()}

    @cached_property
    def _tests(self) -> pd.DataFrame:
        """The results that an entry could be of, each indexed by its sample."""
        view, tests = self.samples, [pd.DataFrame(columns=list(_TYPES)).astype(_TYPES)]
        is_needed = any(isinstance(entry, Withdrawal) for entry in self.journal.entries)
        named = view.table.columns.intersection(self.singles["column"])
        for column in dict.fromkeys([*strength_ages(view.table if is_needed else ()), *named]):
            age = age_of(column, delays := view.settings.delays)
            own = view.table[KEY].assign(column=column, value=view.table[column], age=age)
            own = own.assign(
                tested_on=view.tested_on(column), known_on=known_on(view.table, column, delays)
            )
            tests.append(own.dropna(subset="value").astype(_TYPES))
        return pd.concat(tests)
