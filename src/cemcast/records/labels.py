"""The lab's words and units for each column."""

from cemcast.records.columns import strength_age

_WORDS = {
    "sampled_at": ("sampling date", ""),
    "cast_at": ("casting date", ""),
    "sample_id": ("sample", ""),
    "sample_type": ("sample type", ""),
    "cao": ("CaO", "%"),
    "sio2": ("SiO2", "%"),
    "al2o3": ("Al2O3", "%"),
    "fe2o3": ("Fe2O3", "%"),
    "mgo": ("MgO", "%"),
    "so3": ("SO3", "%"),
    "na2o": ("Na2O", "%"),
    "k2o": ("K2O", "%"),
    "loi": ("loss on ignition", "%"),
    "free_lime": ("free lime", "%"),
    "insoluble": ("insoluble residue", "%"),
    "lsf": ("lime saturation factor", ""),
    "sm": ("silica modulus", ""),
    "am": ("alumina modulus", ""),
    "c3s": ("C3S", "%"),
    "c2s": ("C2S", "%"),
    "c3a": ("C3A", "%"),
    "c4af": ("C4AF", "%"),
    "clinker": ("clinker", "%"),
    "limestone": ("limestone", "%"),
    "slag": ("slag", "%"),
    "fly_ash": ("fly ash", "%"),
    "pozzolan": ("pozzolan", "%"),
    "gypsum": ("gypsum", "%"),
    "blaine": ("Blaine fineness", "m²/kg"),
    "density": ("density", "g/cm³"),
    "initial_set": ("initial setting time", "min"),
    "final_set": ("final setting time", "min"),
    "soundness": ("soundness", "mm"),
    "water_demand": ("water demand", "%"),
}


def label(column: str) -> str:
    """A column's name as it reads inside a sentence. A user's own input keeps its name."""
    return _words(column)[0]


def unit(column: str) -> str:
    """The unit that a column is stored in; empty for a ratio, a category or a user's own input."""
    return _words(column)[1]


def _words(column: str) -> tuple[str, str]:
    if age := strength_age(column):
        return f"{age}-day strength", "MPa"
    if (sieve := column.removeprefix("residue_")) != column and sieve[:1].isdigit():
        return f"{sieve} µm residue", "%"
    return _WORDS.get(column, (column, ""))
