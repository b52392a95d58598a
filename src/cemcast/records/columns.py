"""The records table: one row per sample, oldest first, under these names.

Dates are `datetime64[ns]` at midnight, names and categories are text, and results are floats in
MPa, %, m²/kg, g/cm³, minutes and mm; `quantities` lists them. A column that the lab doesn't have is
absent. A result that arrived late has its day in `<column>_known_at`; see `timeline`.
"""

import re
from collections.abc import Iterable

from cemcast.settings import Settings

KEY = ["product", "sampled_at", "sample_id"]
ORDER = ["sampled_at", "product", "sample_id"]
IDENTITY = ["sampled_at", "cast_at", "sample_id", "product"]
CATEGORIES = ["mill", "sample_type"]
KNOWN_AT = "_known_at"
DAYS_LATE = "_days_late"  # of a test made after its age; the records show it as a `_known_at`

# One line of the cleaning log, or one cell for the lab to fix. `place` is file, sheet and row.
FINDING_COLUMNS = ["sampled_at", "sample_id", "product", "column", "value", "problem", "place"]


def strength(age: int) -> str:
    """The column of the compressive strength at an age in days."""
    return f"strength_{age}d"


def strength_age(column: str) -> int | None:
    """The age in days of a strength column, and None for any other."""
    match = re.fullmatch(r"strength_(\d+)d", column)
    return int(match[1]) if match else None


def strength_ages(columns: Iterable[str]) -> dict[str, int]:
    """The strength columns among these, each with its age in days."""
    return {column: age for column in columns if (age := strength_age(column))}


def category_columns(settings: Settings) -> list[str]:
    """The columns that hold names rather than numbers: ours, and the user's own."""
    return [*CATEGORIES, *(name for name, given in settings.inputs.items() if given.category)]


def value_columns(columns: Iterable[str]) -> list[str]:
    """The columns that say something about a sample, rather than which one it is."""
    return [c for c in columns if c not in IDENTITY and not c.endswith(KNOWN_AT)]
