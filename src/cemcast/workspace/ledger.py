"""Every value that a source ever gave, and the records table that follows from them.

A ledger row is one arrival: a sample's KEY, the cells that were new or different, the `_source`,
the day it `_arrived_on`, and `_lacking_on`, the day of the last pull that lacked it. Rows are
only ever added, so a blank erases nothing and a correction keeps the earlier value.
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import date
from operator import add

import pandas as pd

from cemcast.records.columns import FINDING_COLUMNS, KEY, KNOWN_AT, ORDER, value_columns
from cemcast.records.exclusions import withdraw
from cemcast.records.moduli import add_moduli
from cemcast.records.products import one_spelling
from cemcast.records.quantities import in_order
from cemcast.records.timeline import age_of, due_on
from cemcast.settings import Settings

DAY = "datetime64[ns]"
ARRIVAL = {"_source": "str", "_arrived_on": DAY, "_lacking_on": DAY}


@dataclass(frozen=True)
class Changes:
    """What a pull brought: new samples, new results for stored ones, and corrected values."""

    samples: int = 0
    results: int = 0
    corrections: int = 0

    def __add__(self, other: "Changes") -> "Changes":
        return Changes(*map(add, astuple(self), astuple(other)))


def empty_ledger() -> pd.DataFrame:
    types = {"product": "str", "sampled_at": DAY, "sample_id": "str", **ARRIVAL}
    return pd.DataFrame({column: pd.Series(dtype=kind) for column, kind in types.items()})


def enter(
    ledger: pd.DataFrame,
    export: pd.DataFrame,
    source: str,
    arrived_on: date,
    lacking_on: date | None = None,
) -> tuple[pd.DataFrame, Changes]:
    """Add the cells of an export that differ from what that source last gave."""
    products = one_spelling(export["product"], preferred=ledger["product"].unique())
    same_days = ledger[ledger["sampled_at"].isin(export["sampled_at"].unique())]
    numbers = _as_stored(export["sample_id"], same_days["sample_id"])
    given = export.assign(product=products, sample_id=numbers).set_index(KEY)
    stored = same_days[same_days["_source"] == source].groupby(KEY).last()
    before = stored.reindex(index=given.index, columns=given.columns)
    fresh = given.notna() & given.ne(before)
    is_new = ~given.index.isin(stored.index)

    arrivals = given.where(fresh)[fresh.any(axis=1) | is_new].reset_index()
    arrivals = arrivals.assign(_source=source, _arrived_on=arrived_on, _lacking_on=lacking_on)
    changes = Changes(
        samples=int((~given.index.isin(same_days.set_index(KEY).index)).sum()),
        results=int((fresh & before.isna())[~is_new].to_numpy().sum()),
        corrections=int((fresh & before.notna()).to_numpy().sum()),
    )
    return pd.concat([ledger, arrivals.astype(ARRIVAL)], ignore_index=True), changes


def records_on(ledger: pd.DataFrame, day: date, settings: Settings) -> pd.DataFrame:
    """The records as they stood on a day, with the value that was then the latest in each cell."""
    rows = _by_rising_priority(ledger, settings)
    heard_of = _arrival_day(rows, rows["sampled_at"]) <= pd.Timestamp(day)
    if not heard_of.all():
        rows = rows[heard_of.groupby([rows[column] for column in KEY]).transform("any")]
    samples = rows.groupby(ORDER)
    sample = samples.ngroup()
    records = samples.size().index.to_frame(index=False)
    if "cast_at" in rows:
        rows = rows.assign(cast_at=samples["cast_at"].transform("last"))
        records["cast_at"] = rows["cast_at"].groupby(sample).last()

    ages = {column: age_of(column, settings.delays) for column in _cell_columns(rows)}
    due = {age: due_on(rows, age) for age in set(ages.values())}
    known = {age: _arrival_day(rows, due[age]) for age in due}
    is_history = _is_imported_history(rows, sample, settings.target_age)
    late_days = {}
    for column, age in ages.items():
        with_value = sample[rows[column].notna() & (known[age] <= pd.Timestamp(day))]
        latest = with_value.drop_duplicates(keep="last")
        records[column] = rows[column][latest.index].set_axis(latest)
        late = latest[((known[age] > due[age]) & ~is_history)[latest.index]]
        if len(late):
            late_days[column + KNOWN_AT] = known[age][late.index].set_axis(late)
    records = add_moduli(withdraw(records.assign(**late_days), settings.exclude))
    return records[in_order(records.columns)]


def conflicts(ledger: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The cells in which a source disagrees with one that is configured before it."""
    found = []
    if ledger["_source"].nunique() > 1:
        rows = _by_rising_priority(ledger, settings)
        columns = _cell_columns(rows)
        used = rows.groupby(KEY)[columns].last()
        for source, own in rows.groupby("_source"):
            given = own.groupby(KEY)[columns].last()
            differs = (given.notna() & given.ne(used.reindex(given.index))).stack()
            found += [
                dict(
                    zip(KEY, key, strict=True),
                    column=column,
                    value=str(given.at[tuple(key), column]),
                    problem=f"a source listed before this one gives {used.at[tuple(key), column]}",
                    place=source,
                )
                for *key, column in differs.index[differs]
            ]
    return pd.DataFrame(found, columns=FINDING_COLUMNS)


def oldest_first(exports: Mapping[str, pd.DataFrame], delays: Mapping[str, int]) -> Sequence[str]:
    """Order exports by their newest result, since copying a file changes its time. Ties stay."""

    def newest(name: str) -> pd.Timestamp:
        export = exports[name]
        days = [
            due_on(export, age_of(column, delays))[export[column].notna()]
            for column in ["sampled_at", *value_columns(export.columns)]
        ]
        return max((found.max() for found in days if len(found)), default=pd.Timestamp.min)

    return sorted(exports, key=newest)


def _as_stored(numbers: pd.Series, stored: pd.Series) -> pd.Series:
    """Sample 100 keeps the number "100.000" if it is stored so, and is thus not stored twice."""
    padded = stored[stored.str.fullmatch(r"\d+\.0+") & ~stored.isin(numbers)].unique()
    spellings = {number.partition(".")[0]: number for number in padded}
    return numbers.map(spellings).fillna(numbers).astype("str") if spellings else numbers


def _cell_columns(ledger: pd.DataFrame) -> list[str]:
    return [column for column in value_columns(ledger.columns) if column not in ARRIVAL]


def _arrival_day(rows: pd.DataFrame, due: pd.Series) -> pd.Series:
    """The day from which each row counts: its due day, unless a later pull still lacked it."""
    return rows["_arrived_on"].where(rows["_lacking_on"] > due, due)


def _is_imported_history(rows: pd.DataFrame, sample: pd.Series, target_age: int) -> pd.Series:
    """The rows that brought a sample which had finished curing before we first heard of it.

    Were they late, older years added to a young workspace would all be known on one day, and no
    time-ordered fold could train on them.
    """
    first_arrival = rows["_arrived_on"] == rows["_arrived_on"].groupby(sample).transform("min")
    return first_arrival & (rows["_lacking_on"] > due_on(rows, target_age))


def _by_rising_priority(ledger: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    rank_of = {source.name: rank for rank, source in enumerate(reversed(settings.source))}
    return ledger.sort_values("_source", key=lambda s: s.map(rank_of).fillna(-1), kind="stable")
