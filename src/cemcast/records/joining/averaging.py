"""One value for each sample from its rows, and the day on which that value became known.

A value is made of all its rows, so it is known from the day on which the last of them was.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from cemcast.records.checks.screening import find_slips, first_slips
from cemcast.records.columns import KNOWN_AT
from cemcast.records.timeline import known_days

_SLIP = 1000  # added to the days by which a row's date is off, to rank it below all others


@dataclass(frozen=True)
class JoinedColumn:
    """A value for each sample, and the day on which it became known."""

    values: pd.Series
    known: np.ndarray

    def filled_from(self, other: Self) -> Self:
        there = self.values.notna().to_numpy()
        values = self.values.where(there, other.values)
        return type(self)(values, np.where(there, self.known, other.known))


@dataclass(frozen=True)
class Batches:
    """A table's rows, pooled where no sample could tell them apart. A day's 24 become one."""

    rows: pd.DataFrame
    slips: dict[str, np.ndarray]  # by column, the positions of its suspect cells
    batch: np.ndarray  # of each row
    first: np.ndarray  # each batch's first row

    @classmethod
    def of(
        cls, rows: pd.DataFrame, keys: pd.DataFrame, alone: pd.Series, delays: Mapping[str, int]
    ) -> Self:
        """Pool the rows of one day, mill and product, but for those at the positions `alone`."""
        slips = _slips(rows, keys, delays)
        single = np.full(len(rows), -1)
        for positions in (alone.to_numpy(), *slips.values()):
            single[positions] = positions
        differences = [*keys.to_numpy().T, single, *(c for _, c in _not_numbers(rows).items())]
        batch = rows.groupby(differences, sort=False, dropna=False).ngroup().to_numpy()
        return cls(rows, slips, batch, np.unique(batch, return_index=True)[1])

    def average(
        self, column: str, pairs: pd.DataFrame, due: np.ndarray, delays: Mapping[str, int]
    ) -> JoinedColumn:
        """Average a column over each `sample`'s batches, which `pairs` gives as `row`.

        Of names, take the commonest. A slip counts only where there is nothing else, so that the
        records' own screening sets it aside and lists it.
        """
        cells = self.rows[column]
        counts = np.bincount(self.batch, cells.notna().to_numpy())
        sample, batch, apart = (pairs[name].to_numpy() for name in ("sample", "row", "apart"))
        came = known_days(self.rows, column, delays)[self.first].astype("datetime64[D]").astype(int)
        day = np.maximum(came[batch], due.astype("datetime64[D]").astype(int)[sample])
        is_slip = np.isin(self.first, self.slips.get(column, []))
        rank = np.where(counts[batch] > 0, is_slip[batch] * _SLIP + apart, np.inf)
        best = np.full(len(due), np.inf)
        np.minimum.at(best, sample, rank)
        used = (rank == best[sample]) & np.isfinite(rank)
        sample, batch = sample[used], batch[used]
        known = due.copy()
        np.maximum.at(known, sample, day[used].astype("datetime64[D]").astype(known.dtype))
        if cells.dtype.kind != "f":
            names = cells.iloc[self.first[batch]].to_numpy()
            return JoinedColumn(_commonest(sample, names, counts[batch], len(due)), known)
        sums = np.bincount(self.batch, cells.fillna(0).to_numpy())
        total, count = (np.bincount(sample, part[batch], len(due)) for part in (sums, counts))
        # Rounded, so that the order of the rows can't change the last digit and look like news.
        return JoinedColumn(pd.Series(total / np.where(count, count, np.nan)).round(9), known)


def _not_numbers(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[[c for c in rows if c.endswith(KNOWN_AT) or rows[c].dtype.kind != "f"]]


def _commonest(sample: np.ndarray, names: np.ndarray, counts: np.ndarray, size: int) -> pd.Series:
    votes = pd.DataFrame({"sample": sample, "name": names, "count": counts})
    votes = votes.groupby(["sample", "name"], as_index=False).sum()
    winners = votes.sort_values("count", ascending=False, kind="stable").drop_duplicates("sample")
    return winners.set_index("sample")["name"].reindex(range(size)).astype("str")


def _slips(
    rows: pd.DataFrame, keys: pd.DataFrame, delays: Mapping[str, int]
) -> dict[str, np.ndarray]:
    """Each column's slips, judged by earlier rows of the same mill and product.

    The very first rows have none before them, and are judged by the rest of their day.
    """
    series = keys.groupby(["mill", "product"]).ngroup()
    found = [(s.column, s.rows) for s in find_slips(rows.assign(product=series), delays)]
    first_day = rows[keys["day"] == keys["day"].groupby(series).transform("min")]
    for _, own in first_day.groupby(series):
        late = {c: own[c].mask(own[c + KNOWN_AT].notna()) for c in own if c + KNOWN_AT in own}
        found += [(s.column, own.index[s.rows]) for s in first_slips(own.assign(**late))]
    slips: dict[str, np.ndarray] = {}
    for column, positions in found:
        slips[column] = np.append(slips.get(column, positions[:0]), positions)
    return slips
