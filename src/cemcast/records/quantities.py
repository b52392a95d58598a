"""The results that cemcast knows: their names in the lab, units, and possible values."""

from collections.abc import Iterable
from dataclasses import dataclass

from cemcast.records.columns import CATEGORIES, IDENTITY, KNOWN_AT, strength_age


@dataclass(frozen=True)
class Quantity:
    """One kind of result: how it reads inside a sentence, its units and its possible values.

    `units` gives each unit's factor to ours, which is the first. A value outside `low` to `high` is
    impossible, but a zero below `low` means "not tested". `evident` names another unit whose
    possible values don't overlap ours, so that a value's size alone shows it. A whole column below
    `tiny` is more likely in a larger unit, as fractions are for %.
    """

    label: str
    units: dict[str, float]
    low: float
    high: float
    evident: str | None = None
    tiny: float = 0

    @property
    def unit(self) -> str:
        return next(iter(self.units))


_SHARE = {"%": 1.0, "fraction": 100}
_TIME = {"min": 1.0, "h": 60, "h:mm": 1440}  # Excel holds h:mm in days
STRENGTH = {"MPa": 1, "psi": 0.00689475729, "kgf/cm2": 0.0980665, "ksi": 6.89475729, "kPa": 0.001}

CONSTITUENTS = ("clinker", "limestone", "slag", "fly_ash", "pozzolan", "gypsum")
_SIZE = {"µm": 1.0}
_DOSE = {"g/t": 1.0, "ppm": 1, "kg/t": 1000, "%": 10_000}
_PHASES = """alite belite aluminate aluminate_cubic aluminate_ortho ferrite periclase portlandite
calcite dolomite quartz anhydrite bassanite syngenite arcanite aphthitalite langbeinite thenardite
mullite magnetite hematite amorphous"""

# Results that few labs have. They give way: to an input of the user's own by the same name, and to
# the rest of a file, which is never refused because a header happens to sound like one of them.
EXTRAS = {
    "na2o_eq": Quantity("Na2O equivalent", _SHARE, 0.001, 8, tiny=0.02),
    "chloride": Quantity("chloride", _SHARE | {"ppm": 0.0001}, 0, 2),
    "moisture": Quantity("moisture", _SHARE, 0, 30),
    **{name: Quantity(name, _SHARE, 0, 100) for name in _PHASES.split()},
    "alite": Quantity("alite", _SHARE, 0.1, 100, tiny=1),
    "aluminate_cubic": Quantity("cubic aluminate", _SHARE, 0, 30),
    "aluminate_ortho": Quantity("orthorhombic aluminate", _SHARE, 0, 30),
    "amorphous": Quantity("amorphous content", _SHARE, 0, 100),
    "d10": Quantity("particle size d10", _SIZE, 0.1, 30),
    "d50": Quantity("particle size d50", _SIZE, 1, 100),
    "d90": Quantity("particle size d90", _SIZE, 3, 300),
    "rr_position": Quantity("Rosin–Rammler position", _SIZE, 2, 150),
    "rr_slope": Quantity("Rosin–Rammler slope", {"": 1}, 0.3, 3),
    "grinding_aid": Quantity("grinding aid", _DOSE, 0, 10_000, tiny=5),
    "mill_temperature": Quantity("mill temperature", {"°C": 1}, 10, 180),
    "tonnes": Quantity("tonnage", {"t": 1}, 0, 1_000_000),
}

RESULTS = {  # in the order of the records' columns, and then residue_<µm> and strength_<days>d
    "cao": Quantity("CaO", _SHARE, 15, 80),
    "sio2": Quantity("SiO2", _SHARE, 5, 60),
    "al2o3": Quantity("Al2O3", _SHARE, 0.5, 30),
    "fe2o3": Quantity("Fe2O3", _SHARE, 0.05, 20),
    "mgo": Quantity("MgO", _SHARE, 0.01, 20, tiny=0.1),
    "so3": Quantity("SO3", _SHARE, 0.1, 15),
    "na2o": Quantity("Na2O", _SHARE, 0.001, 5, tiny=0.01),
    "k2o": Quantity("K2O", _SHARE, 0.001, 6, tiny=0.02),
    "loi": Quantity("loss on ignition", _SHARE, 0.01, 30, tiny=0.2),
    "free_lime": Quantity("free lime", _SHARE, 0.001, 15, tiny=0.05),
    "insoluble": Quantity("insoluble residue", _SHARE, 0.001, 60, tiny=0.05),
    "lsf": Quantity("lime saturation factor", _SHARE, 15, 200, evident="fraction"),
    "sm": Quantity("silica modulus", {"": 1}, 0.3, 15),
    "am": Quantity("alumina modulus", {"": 1}, 0.1, 40),
    "c3s": Quantity("C3S", _SHARE, 0.1, 100, tiny=1),
    "c2s": Quantity("C2S", _SHARE, 0, 100, tiny=0.6),
    "c3a": Quantity("C3A", _SHARE, 0, 30, tiny=0.15),
    "c4af": Quantity("C4AF", _SHARE, 0, 40, tiny=0.2),
    **{name: Quantity(name.replace("_", " "), _SHARE, 0, 100, tiny=1) for name in CONSTITUENTS},
    "blaine": Quantity("Blaine fineness", {"m2/kg": 1, "cm2/g": 0.1}, 150, 1200, evident="cm2/g"),
    "density": Quantity("density", {"g/cm3": 1, "kg/m3": 0.001}, 2, 4, evident="kg/m3"),
    "initial_set": Quantity("initial setting time", _TIME, 10, 1440),
    "final_set": Quantity("final setting time", _TIME, 10, 1440),
    "soundness": Quantity("soundness", {"mm": 1}, 0, 100),
    "water_demand": Quantity("water demand", _SHARE, 15, 60, evident="fraction"),
    **EXTRAS,
}


def quantity_of(column: str) -> Quantity | None:
    """What one of our result columns measures, and None for any other name."""
    if age := strength_age(column):  # up to two days, 120 would be kgf/cm²
        return Quantity(f"{age}-day strength", STRENGTH, 0.1, 130 if age > 2 else 80)
    if column.startswith("residue_") and (size := column.removeprefix("residue_")).isdecimal():
        return Quantity(f"{size} µm residue", _SHARE, 0, 100, tiny=0.25 if int(size) <= 45 else 0)
    return RESULTS.get(column)


def in_order(columns: Iterable[str]) -> list[str]:
    """Columns in one fixed order, so that the lab's order makes no difference."""
    fixed = [*IDENTITY, *CATEGORIES, *(name for name in RESULTS if name not in EXTRAS)]

    def position(column: str) -> tuple[bool, int, int, str]:
        at = fixed.index(column) if column in fixed else len(fixed)
        return column.endswith(KNOWN_AT), at, strength_age(column) or 0, column

    return sorted(columns, key=position)
