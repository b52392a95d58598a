"""A lab's second test of a sample. It has a row of its own, and tells of the testing error.

A row is a repeat if its sample type says so, or if its number is another's with a mark after it.
"""

import re
from functools import cache

import pandas as pd

from cemcast.records.parsing.vocabulary import spellings, words

MARK = "repeat"
MOST_DAYS = 180  # that a retained sample waits for its repeat


def pair_repeats(records: pd.DataFrame) -> pd.Series:
    """By the index of each repeat, the index of its sample; NA where that isn't in the records.

    The sample is its product's latest one with that number. Failing that, a row whose type says
    that it is a repeat belongs to the only sample of its date, product and mill.

    >>> numbers, day = ["7", "8", "7 dup"], pd.Timestamp("2024-03-04")
    >>> rows = pd.DataFrame({"product": "A", "sampled_at": day, "sample_id": numbers})
    >>> pair_repeats(rows).to_dict()
    {2: 0}
    """
    rows = records.reindex(columns=["product", "sampled_at", "sample_id", "mill"])
    is_typed = _are_typed(records)
    numbers = rows["sample_id"].astype("str")
    stems = numbers[numbers.str.contains(r"[^0-9].?$")].str.extract(_marked())["stem"].dropna()
    if stems.empty and not is_typed.any():
        return pd.Series(index=records.index[:0], dtype="Int64")
    rows = rows.assign(row=rows.index, number=_plain(stems.reindex(rows.index).fillna(numbers)))
    may_repeat = is_typed | rows.index.isin(stems.index)
    samples = rows[~may_repeat]
    by_number = _latest(rows[may_repeat].merge(samples, on=["product", "number"]))
    unplaced = rows[is_typed].drop(by_number.index, errors="ignore")
    paired = pd.concat([by_number, _only(unplaced.merge(samples, on=["product", "sampled_at"]))])
    return paired.reindex(rows.index[is_typed | rows.index.isin(paired.index)]).astype("Int64")


def with_marked_numbers(rows: pd.DataFrame) -> pd.DataFrame:
    """A table's rows, with a mark after each repeat's number.

    Under its sample's own number, a repeat would pass for a correction and replace that result.
    """
    if "sample_id" not in rows or not (is_typed := _are_typed(rows)).any():
        return rows
    numbers = rows["sample_id"]
    is_bare = is_typed & numbers.str.extract(_marked())["stem"].isna()
    return rows.assign(sample_id=numbers.mask(is_bare, numbers + f" {MARK}"))


def _are_typed(rows: pd.DataFrame) -> pd.Series:
    if "sample_type" not in rows:
        return pd.Series(False, rows.index)
    types = rows["sample_type"]
    return types.isin([name for name in types.dropna().unique() if _says_repeat(str(name))])


def _says_repeat(sample_type: str) -> bool:
    return any(w.table and w.meaning == "type" for w in words(sample_type[:200], "repeats"))


@cache
def _marked() -> str:
    """The pattern of a number with a mark, which stands apart from any letter before it."""
    marks = "|".join(map(re.escape, spellings("repeats", "type") + spellings("repeats", "mark")))
    return rf"(?i)^(?P<stem>.+?)(?:[\s_./(-]+|(?<=\d))(?:{marks})[\s.]?\d?\)?$"


def _plain(numbers: pd.Series) -> pd.Series:
    """A spreadsheet drops the zeros of 007, and keeps those of 007 R."""
    return numbers.str.casefold().str.lstrip("0")


def _latest(pairs: pd.DataFrame) -> pd.Series:
    wait = (pairs["sampled_at_x"] - pairs["sampled_at_y"]).dt.days
    pairs = pairs[wait.between(0, MOST_DAYS)].sort_values("sampled_at_y")
    return pairs.groupby("row_x")["row_y"].last()


def _only(pairs: pd.DataFrame) -> pd.Series:
    mills = pairs[["mill_x", "mill_y"]]
    pairs = pairs[mills.isna().any(axis=1) | (mills["mill_x"] == mills["mill_y"])]
    return pairs.drop_duplicates("row_x", keep=False).set_index("row_x")["row_y"]
