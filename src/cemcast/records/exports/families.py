"""The name that a series of files or sheets shares."""

import re
from functools import lru_cache

from cemcast.records.parsing.vocabulary import words

_DIGITS = re.compile(r"\d+")


def family_of(name: str) -> str:
    """A name without its numbers and months.

    >>> family_of("XRF March 2024") == family_of("xrf_2024-04"), family_of("Clinker 12")
    (True, 'clinker')
    """
    return _without_months(_DIGITS.sub(" ", name[:200]))


@lru_cache(maxsize=1024)
def _without_months(name: str) -> str:
    return " ".join(word.meaning for word in words(name, "months") if not word.table)
