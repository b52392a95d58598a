"""The lab's words and units for each column."""

from cemcast.records.prefixes import split_prefix
from cemcast.records.quantities import quantity_of

_LABELS = {  # any other column that is no result reads as its name does
    "sampled_at": "sampling date",
    "cast_at": "casting date",
    "sample_id": "sample",
    "sample_type": "sample type",
}


def label(column: str) -> str:
    """A column's name as it reads inside a sentence. A user's own input keeps its name."""
    prefix, result = split_prefix(column)
    quantity = quantity_of(result)
    return prefix.replace("_", " ") + quantity.label if quantity else _LABELS.get(column, column)


def unit(column: str) -> str:
    """The unit that a column is stored in; empty for a ratio, a category or a user's own input."""
    result = split_prefix(column)[1]
    quantity = None if result == "lsf" else quantity_of(result)  # labs write that factor bare
    return quantity.unit.translate(str.maketrans("23", "²³")) if quantity else ""


def with_unit(number: str, column: str) -> str:
    """A number followed by its column's unit.

    >>> with_unit("412", "blaine"), with_unit("2.5", "loi"), with_unit("2.4", "sm")
    ('412 m²/kg', '2.5%', '2.4')
    """
    return f"{number} {unit(column)}".strip().replace(" %", "%")
