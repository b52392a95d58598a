"""Which rows of a table belong to which samples: by number, or by day, mill and product."""

import numpy as np
import pandas as pd

from cemcast.records.joining.names import UNNAMED, mill_codes, number_codes, product_codes

MAX_DAYS_APART = 3
MIN_SHARE_NUMBERED = 0.5
NO_PAIRS = pd.DataFrame({"sample": [], "row": [], "apart": []}, dtype=int)


def keys_of(samples: pd.DataFrame, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `day`, `mill` and `product` of the samples and of the rows, as integers."""
    days = (table["sampled_at"].to_numpy("datetime64[D]").astype(int) for table in (samples, rows))
    parts = zip(days, mill_codes(samples, rows), product_codes(samples, rows), strict=True)
    ours, theirs = (pd.DataFrame({"day": d, "mill": m, "product": p}) for d, m, p in parts)
    return ours, theirs


def by_day(samples: pd.DataFrame, rows: pd.DataFrame, days_before: tuple[int, int]) -> pd.DataFrame:
    """Pair each `sample` with each `row` of its days, mill and product. Both are given as keys."""
    order = np.argsort(rows["day"].to_numpy(), kind="stable")
    days = rows["day"].to_numpy()[order]
    first = np.searchsorted(days, samples["day"].to_numpy() - max(days_before))
    count = np.searchsorted(days, samples["day"].to_numpy() - min(days_before), "right") - first
    sample = np.repeat(np.arange(len(samples)), count)
    row = order[np.arange(count.sum()) + np.repeat(first + count - count.cumsum(), count)]
    fit = _fit(samples, rows, sample, row)
    return pd.DataFrame({"sample": sample[fit], "row": row[fit], "apart": 0})


def by_number(
    records: pd.DataFrame, table: pd.DataFrame, samples: pd.DataFrame, rows: pd.DataFrame
) -> pd.DataFrame:
    """Pair each `row` with the nearest `sample` of its number, and say how far `apart` they are.

    A row that fits two samples equally is paired with neither.
    """
    ours, theirs = number_codes(records, table)
    samples = samples.assign(number=ours)
    # In a mill that no sample names, the two tables' names just can't be compared.
    mills = rows["mill"].where(rows["mill"].isin(samples["mill"]), UNNAMED)
    rows = rows.assign(number=theirs, mill=mills)
    numbered = samples[ours != UNNAMED].reset_index(names="sample")[["sample", "number", "day"]]
    gaps = range(-MAX_DAYS_APART, MAX_DAYS_APART + 1)
    nearby = pd.concat(numbered.assign(day=numbered["day"] + gap, gap=gap) for gap in gaps)
    pairs = nearby.merge(rows[np.isin(theirs, ours)].reset_index(names="row"), on=["number", "day"])
    pairs = pairs[_fit(samples, rows, pairs["sample"].to_numpy(), pairs["row"].to_numpy())]
    # Of two dates equally far, an analysis is more likely to follow its sample than to precede it.
    pairs = pairs.assign(apart=2 * pairs["gap"].abs() - (pairs["gap"] > 0))
    nearest = pairs[pairs["apart"] == pairs.groupby("row")["apart"].transform("min")]
    nearest = nearest.drop_duplicates("row", keep=False)[["sample", "row", "apart"]]
    return nearest if _is_one_series(samples, rows, pairs) else NO_PAIRS


def _is_one_series(samples: pd.DataFrame, rows: pd.DataFrame, pairs: pd.DataFrame) -> bool:
    """Whether the table's numbers are the samples', and not an instrument's own running ones.

    Running numbers meet the lab's now and then by chance. Shared ones pair most of the rows, or
    else most of the samples, and then not with a number that comes round every day.
    """
    if pairs.empty:
        return False
    samples, rows = samples[samples["number"] != UNNAMED], rows[rows["number"] != UNNAMED]
    paired_once = (pairs.groupby("sample")["day"].nunique() == 1).sum()
    return bool(
        pairs["row"].nunique() >= MIN_SHARE_NUMBERED * _count_during(rows, samples)
        or paired_once >= MIN_SHARE_NUMBERED * _count_during(samples, rows)
    )


def _count_during(counted: pd.DataFrame, other: pd.DataFrame) -> int:
    return max(counted["day"].between(other["day"].min(), other["day"].max()).sum(), 1)


def _fit(
    samples: pd.DataFrame, rows: pd.DataFrame, sample: np.ndarray, row: np.ndarray
) -> np.ndarray:
    """Mark the pairs that are of one mill and one product, where both sides name one."""
    fit = np.ones(len(sample), dtype=bool)
    for column in "mill", "product":
        ours, theirs = samples[column].to_numpy()[sample], rows[column].to_numpy()[row]
        fit &= (ours == theirs) | (ours == UNNAMED) | (theirs == UNNAMED)
    return fit
