"""Finds the columns that only number, name or date the rows."""

import numpy as np
import pandas as pd

from cemcast.studies.tables.headers import means, mentions
from cemcast.studies.tables.mixes import equal_rows
from cemcast.studies.tables.table import blank, is_text, level_keys, to_floats

MAX_LEVELS = 12  # of a text input
FEWEST_TO_COUNT = 8  # fewer whole numbers in a row are as likely the levels of a factor
ROW_NUMBER = "a row number or label"


def why_bookkeeping(cells: pd.Series) -> str | None:
    """Say why a column can be no input, whatever the other columns hold; or give None."""
    header, cells = str(cells.name), cells[~blank(cells)]
    if cells.empty:
        return "empty"
    levels = (level_keys(cells) if is_text(cells) else to_floats(cells)).nunique()
    if levels == 1:
        return "the same in every row"
    if cells.dtype.kind == "M" or mentions(header, "date"):
        return "a date"
    if means(header, "remark"):
        return "a remark"
    if is_text(cells):
        return "a label" if levels > min(MAX_LEVELS, len(cells) / 2) else None
    if not _is_whole(to_floats(cells)):
        return None
    if means(header, "count") and to_floats(cells).between(1, 12).all():
        return "a count of specimens"
    return ROW_NUMBER if means(header, "label") else None


def _is_whole(values: pd.Series) -> bool:
    return bool((values.dropna() % 1 == 0).all())


def counts_rows(values: pd.Series) -> bool:
    """Tell whether a column gives each row a whole number of its own, as one counts.

    That is by ones in any order, since the table may have been sorted since; or down the table in
    steps of its first value, as 10, 20, 30. There may be gaps where rows were taken out.
    """
    values = values.dropna()
    if len(values) < FEWEST_TO_COUNT or not _is_whole(values) or not values.is_unique:
        return False
    steps = np.diff(np.sort(values))
    is_sorted = values.is_monotonic_increasing or values.is_monotonic_decreasing
    from_one = 0 <= values.min() <= 3 and np.median(steps) <= 3
    by_first = is_sorted and np.mean(steps == values.min()) > 0.5
    return bool(np.mean(steps == 1) > 0.5 or from_one or by_first)


def names_mixes(cells: pd.Series, amounts: pd.DataFrame) -> bool:
    """Tell whether a column is a name or a count for the mixes that `amounts` tell apart anyway."""
    if is_text(cells):
        fewest = 2 if means(str(cells.name), "label") else 5
        is_name = level_keys(cells).nunique() >= fewest
    else:
        distinct = to_floats(cells).drop_duplicates()
        is_name = counts_rows(distinct) and (distinct.min() <= 1 or distinct.min() > 99)
    if not is_name:
        return False
    names = pd.factorize(level_keys(cells), use_na_sentinel=False)[0]
    steady = amounts.loc[:, amounts.groupby(names).nunique().le(1).mean().to_numpy() > 0.9]
    return steady.shape[1] > 1 and equal_rows(steady).max() >= 0.75 * names.max()
