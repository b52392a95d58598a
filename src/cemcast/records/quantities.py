"""What each result measures: its units, and the values that a cement can have."""

from dataclasses import dataclass, replace

from cemcast.records.columns import strength_age


@dataclass(frozen=True)
class Quantity:
    """The units and the possible values of one kind of result.

    `units` gives each unit's factor to ours, which is the first. A value outside `low` to `high` is
    impossible, but a zero below `low` means "not tested". `evident` names another unit whose
    possible values don't overlap ours, so that a value's size alone shows it. A whole column below
    `tiny` is more likely in fractions than in %.
    """

    units: dict[str, float]
    low: float
    high: float
    evident: str | None = None
    tiny: float = 0

    @property
    def unit(self) -> str:
        return next(iter(self.units))


def _share(low: float, high: float, tiny: float = 0) -> Quantity:
    return Quantity({"%": 1, "fraction": 100}, low, high, tiny=tiny)


STRENGTH = Quantity(
    {"MPa": 1, "psi": 0.00689475729, "kgf/cm2": 0.0980665, "ksi": 6.89475729, "kPa": 0.001},
    0.1,
    130,
)
_EARLY_STRENGTH = replace(STRENGTH, high=80)  # up to two days; 120 would be kgf/cm²
_TIME = Quantity({"min": 1, "h": 60, "h:mm": 1440}, 10, 1440)  # Excel holds h:mm in days
_QUANTITIES = {
    "cao": _share(15, 80),
    "sio2": _share(5, 60),
    "al2o3": _share(0.5, 30),
    "fe2o3": _share(0.05, 20),
    "mgo": _share(0.01, 20, tiny=0.1),
    "so3": _share(0.1, 15),
    "na2o": _share(0.001, 5, tiny=0.01),
    "k2o": _share(0.001, 6, tiny=0.02),
    "loi": _share(0.01, 30, tiny=0.2),
    "free_lime": _share(0.001, 15, tiny=0.05),
    "insoluble": _share(0.001, 60, tiny=0.05),
    "lsf": Quantity({"%": 1, "fraction": 100}, 15, 200, evident="fraction"),
    "sm": Quantity({"": 1}, 0.3, 15),
    "am": Quantity({"": 1}, 0.1, 40),
    "c3s": _share(0.1, 100, tiny=1),
    "c2s": _share(0, 100, tiny=0.6),
    "c3a": _share(0, 30, tiny=0.15),
    "c4af": _share(0, 40, tiny=0.2),
    **dict.fromkeys(
        ["clinker", "limestone", "slag", "fly_ash", "pozzolan", "gypsum"], _share(0, 100, tiny=1)
    ),
    "blaine": Quantity({"m2/kg": 1, "cm2/g": 0.1}, 150, 1200, evident="cm2/g"),
    "density": Quantity({"g/cm3": 1, "kg/m3": 0.001}, 2, 4, evident="kg/m3"),
    "initial_set": _TIME,
    "final_set": _TIME,
    "soundness": Quantity({"mm": 1}, 0, 100),
    "water_demand": Quantity({"%": 1, "fraction": 100}, 15, 60, evident="fraction"),
}


def quantity_of(column: str) -> Quantity | None:
    """What one of our result columns measures, and None for any other name."""
    if age := strength_age(column):
        return STRENGTH if age > 2 else _EARLY_STRENGTH
    if column.startswith("residue_") and column.removeprefix("residue_").isdecimal():
        return _share(0, 100, tiny=0.25 if int(column.removeprefix("residue_")) <= 45 else 0)
    return _QUANTITIES.get(column)
