"""Sample numbers, products and mills as codes, which are equal however each table spells them."""

import re
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from cemcast.settings import product_key

UNNAMED = -1

_MILL_WORDS = re.compile(
    r"^(cement|finish|zement)?(mill|molino|moulin|mulino|moinho|mühle|[cfz]?m(?=\d))?(n[or°º]|#)?0*"
    r"(?=.)"
)
_NO_CEMENT_MILL = re.compile(r"raw|roh|cru|coal|kiln|horno|ofen|silo|^[rk]m?\d")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6"}

Codes = tuple[np.ndarray, np.ndarray]  # of the samples, and of the rows


def number_codes(samples: pd.DataFrame, rows: pd.DataFrame) -> Codes:
    """007 is 7, and a-07 is A7."""
    both = pd.concat([_texts(samples, "sample_id"), _texts(rows, "sample_id")]).str.lower()
    both = both.str.replace(r"^\s*(\d+)\.0+\s*$", r"\1", regex=True)
    both = both.str.replace(r"([a-z])[\s_./-]+(\d)", r"\1\2", regex=True)
    both = both.str.replace(r"(^|\D)0+(\d)", r"\1\2", regex=True).str.strip()
    codes = pd.factorize(both)[0]
    return codes[: len(samples)], codes[len(samples) :]


def product_codes(samples: pd.DataFrame, rows: pd.DataFrame) -> Codes:
    return _codes(_texts(samples, "product"), _texts(rows, "product"), product_key)


def mill_codes(samples: pd.DataFrame, rows: pd.DataFrame) -> Codes:
    """2, CM2 and Mill II are one mill."""
    theirs = _texts(samples, "mill")
    mills = {_mill_key(name) for name in theirs.dropna().unique()}
    return _codes(theirs, _texts(rows, "mill"), lambda name: _among(_mill_key(name), mills))


def mills_as_spelt_in(samples: pd.DataFrame, given: pd.Series) -> pd.Series:
    """Each name as the samples spell that mill. One that fits none of theirs, or several, stays.

    >>> list(mills_as_spelt_in(pd.DataFrame({"mill": ["Mill 2"]}), pd.Series(["CM2", "9"])))
    ['Mill 2', '9']
    """
    known = _texts(samples, "mill").dropna().drop_duplicates().to_frame("mill")
    ours, theirs = mill_codes(known, given.to_frame("mill"))
    spelling = known["mill"].set_axis(ours).loc[lambda own: ~own.index.duplicated(keep=False)]
    return pd.Series(theirs, given.index).map(spelling).astype("str").fillna(given)


def _mill_key(name: str) -> str:
    key = _MILL_WORDS.sub("", re.sub(r"\.0+$|[\s_.-]", "", name.casefold()))
    return _ROMAN.get(key, key)


def _among(key: str, mills: Collection[str]) -> str:
    """The one mill that a name can stand for, as BM2 does for 2. Raw mill 2 stands for none."""
    if key in mills or _NO_CEMENT_MILL.search(key):
        return key
    fitting = [mill for mill in mills if _digits(mill) == key or _digits(key) == mill]
    return fitting[0] if len(fitting) == 1 else key


def _digits(key: str) -> str:
    return re.sub(r"^\D+0*(?=\d)", "", key)


def _codes(one: pd.Series, other: pd.Series, key: Callable[[str], str]) -> Codes:
    spelt, spellings = pd.factorize(pd.concat([one, other]))
    keys = pd.factorize(np.array([key(name) for name in spellings], dtype=object))[0]
    codes = np.append(keys, UNNAMED)[spelt]
    return codes[: len(one)], codes[len(one) :]


def _texts(table: pd.DataFrame, column: str) -> pd.Series:
    return table[column].astype("str") if column in table else pd.Series(None, table.index, "str")
