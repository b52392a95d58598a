"""The results that the lab reported and a report doesn't count, since an auditor will ask."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from cemcast.records.columns import KEY, ORDER
from cemcast.reports.periodic.books import Books
from cemcast.reports.periodic.report import SAMPLE_HEADERS, named
from cemcast.settings import FILE_NAME

_CELL = [*KEY, "column", "value"]


def left_out(
    books: Books, product: str, columns: Sequence[str], name: Callable[[str], str] = named
) -> pd.DataFrame:
    """A row for each such result of the period in these columns, with its reason."""

    def own(table: pd.DataFrame) -> pd.DataFrame:
        within = books.period.of(table)
        return within[within["product"] == product]

    stored, withdrawn = books.records_of[product], own(books.store.withdrawn.entries)
    samples = own(stored.drop(books.repeats[product].index))
    slips = _lost(samples, books.samples[product], columns)
    excluded = _lost(own(books.store.joined.records), own(stored), columns)
    withdrawn = withdrawn[withdrawn["column"].isin(columns)].drop_duplicates(_CELL)
    parts = [
        slips.assign(reason="Taken for a typing slip"),
        excluded.assign(reason=[_exclusion(cell, books) for cell in excluded.itertuples()]),
        withdrawn[_CELL].assign(reason=[_withdrawal(t, books) for t in withdrawn.itertuples()]),
    ]
    table = pd.concat(parts).sort_values(ORDER, kind="stable")
    headers = {"column": "Property", "value": "Value", "reason": "Reason"}
    return table.assign(column=table["column"].map(name)).rename(columns=SAMPLE_HEADERS | headers)


def _lost(before: pd.DataFrame, after: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The cells that have a result before, and none after."""
    columns = [column for column in columns if column in before]
    then, now = (t.set_index(KEY).reindex(columns=columns).astype(float) for t in (before, after))
    lost = then.where(now.reindex(then.index).isna()).dropna(how="all").reset_index()
    return lost.melt(KEY, var_name="column").dropna(subset="value").astype({"value": float})


def _exclusion(cell: Any, books: Books) -> str:
    for entry in books.settings.exclude:
        is_named = entry.sample_id == cell.sample_id and entry.covers(cell.product)
        is_that_day = entry.date in (None, cell.sampled_at.date())
        if is_named and is_that_day and entry.column in (None, cell.column):
            return f"Excluded: {entry.reason}"
    return f"Excluded in {FILE_NAME}, under a former name"


def _withdrawal(test: Any, books: Books) -> str:
    entry = books.store.journal.numbered[test.number]
    return f"Withdrawn by {entry.who}: {entry.text}"
