"""Rows become samples: each gets a number, and the rows of one sample are merged."""

import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import KEY, ORDER
from cemcast.records.findings import findings

MIN_RESULTS_ALIKE = 3  # two samples of one day may well share fewer
MIN_CLASHES, MAX_CLASH_SHARE = 10, 0.3  # more rows than this are not corrections


def as_samples(
    rows: pd.DataFrame, columns: list[str], target: str
) -> tuple[pd.DataFrame, pd.DataFrame, list[pd.DataFrame]]:
    """Give the rows without duplicates and with sample numbers, the records, and the log."""
    values = [column for column in columns if column not in KEY]
    rows, repeats = _drop_repeats(rows, [*values, "_part"], target)
    rows = rows.assign(sample_id=_numbered(rows), sampled_at=rows["sampled_at"].dt.normalize())
    records, conflicts = _merge(rows, values)
    return rows, records[columns].sort_values(ORDER, ignore_index=True), [repeats, *conflicts]


def _drop_repeats(
    rows: pd.DataFrame, values: list[str], target: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows without true duplicates, and the log of those."""
    shared = rows[rows.duplicated(KEY, keep=False)]
    telling = shared[values].select_dtypes(float).count(axis=1) >= MIN_RESULTS_ALIKE
    certain = shared["sample_id"].notna() | telling | shared[target].notna()
    repeats = shared[shared.duplicated([*KEY, *values]) & certain]
    return rows.drop(repeats.index), findings(repeats, "the same as an earlier row, so left out")


def _numbered(rows: pd.DataFrame) -> pd.Series:
    """Sample numbers. Where the lab gave none: the date, the mill and the order within that day.

    Rows are counted apart for each `_part`, since all parts describe the same samples.
    """
    lacking = rows[rows["sample_id"].isna()].sort_values("sampled_at", kind="stable")
    if lacking.empty:
        return rows["sample_id"]
    stem = lacking["sampled_at"].dt.date.astype("str")
    if "mill" in lacking:
        stem += ("-" + lacking["mill"]).fillna("")
    order = lacking.groupby([lacking["product"], stem, lacking["_part"]]).cumcount() + 1
    return rows["sample_id"].fillna(stem + "-" + order.astype("str"))


def _merge(rows: pd.DataFrame, values: list[str]) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """One row per sample. Where two rows differ the lower wins, as a correction would."""
    is_shared = rows.duplicated(KEY, keep=False)
    shared = rows[is_shared]
    if shared.empty:
        return rows, []
    groups = shared.groupby(KEY, sort=False)
    log, overruled = [], pd.Series(False, shared.index)
    for column in values:
        final = groups[column].transform("last")
        lost = shared[column].notna() & (shared[column] != final)
        overruled |= lost
        problems = [
            f"a later row of this sample says {value}, which is kept" for value in final[lost]
        ]
        log.append(findings(shared[lost], problems, column, shared.loc[lost, column]))
    if overruled.sum() >= max(MIN_CLASHES, MAX_CLASH_SHARE * len(rows)):
        first = shared.loc[overruled.idxmax()]
        raise InputError(
            f'{first["place"]}: sample "{first["sample_id"]}" has another row with the same date '
            f"and product but other results, as do {overruled.sum() - 1} more. If they are "
            'different samples, map the product column, or set the sample number to "ignore", '
            "under [source.columns] in cemcast.toml."
        )
    return pd.concat([rows[~is_shared], groups.last().reset_index()], ignore_index=True), log
