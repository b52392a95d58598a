"""The lab's words and units for each column."""

from cemcast.records.columns import strength_age
from cemcast.records.quantities import quantity_of

_LABELS = {  # any other column reads as its name does
    "sampled_at": "sampling date",
    "cast_at": "casting date",
    "sample_id": "sample",
    "sample_type": "sample type",
    **{oxide.lower(): oxide for oxide in ("CaO", "SiO2", "Al2O3", "Fe2O3", "MgO", "Na2O")},
    **{name.lower(): name for name in ("SO3", "K2O", "C3S", "C2S", "C3A", "C4AF")},
    "loi": "loss on ignition",
    "free_lime": "free lime",
    "insoluble": "insoluble residue",
    "lsf": "lime saturation factor",
    "sm": "silica modulus",
    "am": "alumina modulus",
    "fly_ash": "fly ash",
    "blaine": "Blaine fineness",
    "initial_set": "initial setting time",
    "final_set": "final setting time",
    "water_demand": "water demand",
}


def label(column: str) -> str:
    """A column's name as it reads inside a sentence. A user's own input keeps its name."""
    if age := strength_age(column):
        return f"{age}-day strength"
    if column.startswith("residue_") and quantity_of(column):
        return f"{column.removeprefix('residue_')} µm residue"
    return _LABELS.get(column, column)


def unit(column: str) -> str:
    """The unit that a column is stored in; empty for a ratio, a category or a user's own input."""
    quantity = None if column == "lsf" else quantity_of(column)  # labs write that factor bare
    return quantity.unit.translate(str.maketrans("23", "²³")) if quantity else ""


def with_unit(number: str, column: str) -> str:
    """A number followed by its column's unit.

    >>> with_unit("412", "blaine"), with_unit("2.5", "loi"), with_unit("2.4", "sm")
    ('412 m²/kg', '2.5%', '2.4')
    """
    return f"{number} {unit(column)}".strip().replace(" %", "%")
