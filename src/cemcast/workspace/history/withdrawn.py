"""The strength tests that the journal withdraws, by the day on which each was made."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.records.columns import KEY, KNOWN_AT, strength_ages
from cemcast.records.timeline import known_on
from cemcast.workspace.history.changes import COLUMNS, as_text
from cemcast.workspace.history.days import TableOnDay
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import Entry, Undoing, Withdrawal
from cemcast.workspace.ledger.notes import DAY

_TYPES = {"product": "str", "sampled_at": DAY, "sample_id": "str", "column": "str", "value": float}
_TYPES |= {"age": int, "tested_on": DAY, "known_on": DAY}


@dataclass(frozen=True)
class WithdrawnTests:
    """The journal's withdrawals applied to the samples of a day, whenever their results came."""

    samples: TableOnDay
    journal: Journal

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each result that is withdrawn, with the day `since` which it has been."""
        since = pd.Series(pd.NaT, self._tests.index, DAY)
        for entry, is_gone, is_back in self._steps():
            since = since.mask(is_gone, pd.Timestamp(entry.day)).mask(is_back)
        return self._tests.assign(since=since)[since.notna()]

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
            if isinstance(entry, Withdrawal):
                tests = self._tests
                is_then = tests["tested_on"].between(*pd.to_datetime([entry.date, entry.until]))
                is_own = entry.product is None or tests["product"] == entry.product
                covered[entry.number] = (is_then & is_own).to_numpy()
            elif not isinstance(entry, Undoing) or covered.pop(entry.undoes, None) is None:
                continue
            now = np.any([nothing, *covered.values()], axis=0)
            yield entry, now & ~before, before & ~now
            before = now

    @cached_property
    def _tests(self) -> pd.DataFrame:
        """Every strength result, indexed by its sample. None is listed if no entry needs them."""
        view, tests = self.samples, [pd.DataFrame(columns=list(_TYPES)).astype(_TYPES)]
        is_needed = any(isinstance(entry, Withdrawal) for entry in self.journal.entries)
        for column, age in strength_ages(view.table if is_needed else ()).items():
            own = view.table[KEY].assign(column=column, value=view.table[column], age=age)
            own = own.assign(
                tested_on=view.tested_on(column), known_on=known_on(view.table, column, {})
            )
            tests.append(own.dropna(subset="value").astype(_TYPES))
        return pd.concat(tests)
