"""Which rows of an export belong to one sample, and those rows merged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.findings import RowProblems

MIN_RESULTS_ALIKE = 3  # two samples of one day may well share fewer
MIN_CLASHES, MAX_CLASH_SHARE = 10, 0.3  # more rows than this are not corrections
LEFT_OUT = -1
_SAME_NUMBER = "a row with quite other results has this number too, so neither goes by it"
_UNCLEAR = (
    "several samples have this date, product and mill, and nothing says which of them this "
    "result belongs to"
)


@dataclass(frozen=True)
class Merged:
    """A row for each sample, which of them each given row went into, and the log of those rows."""

    samples: pd.DataFrame
    sample_of: np.ndarray
    log: list[RowProblems]


def merge_rows(rows: pd.DataFrame, values: list[str], target: str, are_samples: bool) -> Merged:
    """Merge the rows that have one number, or else one time and mill and different tests.

    `rows` are indexed by position. Each has its `_export`, its `place`, and its `_part`: the test
    in a table with a row per result. A row's place never decides which sample it belongs to.
    """
    numbered = rows["sample_id"].notna() & are_samples
    when = rows["sampled_at"].mask(numbered, rows["sampled_at"].dt.normalize())
    keys = [rows["_export"], rows["product"], when, rows["sample_id"]]
    keys += [rows["mill"].mask(numbered)] if "mill" in rows else []
    group = rows.groupby(keys, dropna=False, sort=False).ngroup()
    shared = rows.assign(_group=group)[group.duplicated(keep=False)]
    if shared.empty:
        return Merged(rows, np.arange(len(rows)), [])

    repeats = _repeats(shared, values, target)
    shared = shared.drop(repeats)
    alone, unclear = _crowded(shared[~numbered[shared.index]])
    if not are_samples:  # measurements are averaged, so it matters little which rows go together
        alone, unclear = alone.union(unclear), unclear[:0]
    _refuse_unclear(rows, unclear)
    strangers = _strangers(shared[numbered[shared.index]], values, rows)
    alone, typed = alone.union(strangers), rows["sample_id"]
    rows = rows.assign(sample_id=typed.mask(rows.index.isin(strangers)))
    first_row = rows.index.to_series().groupby(group).transform("first")
    first_row[alone] = alone
    together, log = _last_values(shared.drop(alone.union(unclear)), values, rows)
    samples = rows[(first_row == rows.index) & ~rows.index.isin(unclear)]
    samples = pd.concat([samples.drop(together.index), together]).sort_index()
    log += [
        RowProblems(repeats, "the same as an earlier row, so left out"),
        RowProblems(strangers, _SAME_NUMBER, "sample_id", typed),
        RowProblems(unclear, f"{_UNCLEAR}, so it is left out"),
    ]
    return Merged(samples, samples.index.get_indexer(pd.Index(first_row)), log)


def _repeats(shared: pd.DataFrame, values: list[str], target: str) -> pd.Index:
    """The true duplicates."""
    telling = shared[values].select_dtypes(float).count(axis=1) >= MIN_RESULTS_ALIKE
    certain = shared["sample_id"].notna() | telling | shared.get(target, telling[:0]).notna()
    return shared.index[shared.duplicated(["_group", "_part", *values]) & certain]


def _crowded(shared: pd.DataFrame) -> tuple[pd.Index, pd.Index]:
    """Where a test stands twice: the rows that are whole samples, and those that are parts."""
    twice = shared.duplicated(["_group", "_part"]).groupby(shared["_group"]).transform("any")
    in_parts = shared.groupby("_group")["_part"].transform("nunique") > 1
    return shared.index[twice & ~in_parts], shared.index[twice & in_parts]


def _strangers(shared: pd.DataFrame, values: list[str], rows: pd.DataFrame) -> pd.Index:
    """The rows that share a number although most of their results differ. Many are refused."""
    groups = shared[values].select_dtypes(float).groupby(shared["_group"])
    compared, differ = (groups.count() > 1).sum(axis=1), (groups.nunique() > 1).sum(axis=1)
    is_whole = shared.groupby("_group")["_part"].nunique() == 1
    is_mixed = is_whole & (differ >= MIN_RESULTS_ALIKE) & (2 * differ > compared)
    found = shared[shared["_group"].isin(is_mixed.index[is_mixed])]
    later = found.index[found.duplicated("_group")]
    return found.index[:0] if _are_many(rows, later) else found.index


def _refuse_unclear(rows: pd.DataFrame, unclear: pd.Index) -> None:
    if _are_many(rows, unclear):
        raise InputError(
            f"{rows['place'][unclear[0]]}: {_UNCLEAR}, as with {len(unclear) - 1} more. Export the "
            "samples' numbers or times too, or name that column under [source.columns] in "
            "cemcast.toml."
        )


def _last_values(
    shared: pd.DataFrame, values: list[str], rows: pd.DataFrame
) -> tuple[pd.DataFrame, list[RowProblems]]:
    """One row per group, under its first row's index. The lower row wins, as a correction would."""
    groups = shared.groupby("_group", sort=False)
    final = groups[values].transform("last") if values else shared[[]]
    lost = shared[values].notna() & (shared[values] != final)
    if _are_many(rows, overruled := shared.index[lost.any(axis=1)]):
        first = shared.loc[overruled[0]]
        raise InputError(
            f'{first["place"]}: sample "{first["sample_id"]}" has another row with the same date '
            f"and product but other results, as do {len(overruled) - 1} more. If they are "
            'different samples, map the product column, or set the sample number to "ignore", '
            "under [source.columns] in cemcast.toml."
        )
    log = [
        RowProblems(shared.index[at], kept.map(_overruled), column, shared[column])
        for column, at in lost.items()
        if len(kept := final.loc[at, column])
    ]
    firsts = shared.assign(**final)[~shared["_group"].duplicated()]
    return firsts.drop(columns="_group"), log


def _overruled(value: object) -> str:
    return f"a later row of this sample says {value}, which is kept"


def _are_many(rows: pd.DataFrame, some: pd.Index) -> bool:
    """Whether these are a large share of any one export's rows."""
    counts = rows["_export"][some].value_counts()
    sizes = rows["_export"].value_counts()[counts.index]
    return bool((counts >= np.maximum(MIN_CLASHES, MAX_CLASH_SHARE * sizes)).any())
