"""Inputs measured on another material than the cement, such as `clinker_free_lime`."""

import re
from functools import lru_cache

from cemcast.records.columns import category_columns, strength_age
from cemcast.records.quantities import quantity_of
from cemcast.settings import Settings

# A name such as mpa_per_clinker ends like one of ours, but may have been made from the result.
_CALCULATED = re.compile(r"(^|_)(per|to|by|over|vs|ratio|mpa|strength\w*|[a-z]{0,2}28d?)_")


@lru_cache(maxsize=4096)
def split_prefix(column: str) -> tuple[str, str]:
    """A column's prefix, which is empty if it has none, and the result that it holds.

    >>> split_prefix("raw_meal_residue_90"), split_prefix("free_lime"), split_prefix("kiln_amps")
    (('raw_meal_', 'residue_90'), ('', 'free_lime'), ('', 'kiln_amps'))
    """
    if not quantity_of(column):
        for gap in re.finditer(r"(?<=.)_", column):
            prefix, result = column[: gap.end()], column[gap.end() :]
            if quantity_of(result) and not strength_age(result) and not _CALCULATED.search(prefix):
                return prefix, result
    return "", column


def with_prefix(column: str, prefix: str | None, settings: Settings) -> str:
    """The records' name for a column of a source that may have a `prefix`.

    An input that the user has named keeps that name, and so its settings.

    >>> with_prefix("so3", "clinker", Settings()), with_prefix("kiln_amps", "clinker", Settings())
    ('clinker_so3', 'kiln_amps')
    """
    is_ours = quantity_of(column) and column not in category_columns(settings)
    return f"{prefix}_{column}" if prefix and is_ours else column


def is_amount(column: str) -> bool:
    """Whether a column says how much was made. That may jump tenfold with nothing amiss."""
    return split_prefix(column)[1] == "tonnes"
