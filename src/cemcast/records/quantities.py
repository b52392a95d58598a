"""What each result measures: its units, and the values that a cement can have."""

from dataclasses import dataclass

from cemcast.records.columns import strength_age


@dataclass(frozen=True)
class Quantity:
    """`units` gives the factor to ours, which is the first. Outside `low` to `high` is impossible.

    A zero below `low` means "not tested". `evident` names another unit whose possible values don't
    overlap ours, so that a value's size alone shows it.
    """

    units: dict[str, float]
    low: float
    high: float
    evident: str | None = None

    @property
    def unit(self) -> str:
        return next(iter(self.units))


def _share(low: float, high: float) -> Quantity:
    return Quantity({"%": 1, "fraction": 100}, low, high)


STRENGTH = Quantity(
    {"MPa": 1, "psi": 0.00689475729, "kgf/cm2": 0.0980665, "ksi": 6.89475729, "kPa": 0.001},
    0.1,
    130,
)
_TIME = Quantity({"min": 1, "h": 60, "h:mm": 1440}, 10, 1440)  # Excel holds h:mm in days
_QUANTITIES = {
    "cao": _share(15, 80),
    "sio2": _share(5, 60),
    "al2o3": _share(0.5, 30),
    "fe2o3": _share(0.05, 20),
    "mgo": _share(0.01, 20),
    "so3": _share(0.1, 15),
    "na2o": _share(0.001, 5),
    "k2o": _share(0.001, 6),
    "loi": _share(0.01, 30),
    "free_lime": _share(0.001, 15),
    "insoluble": _share(0.001, 60),
    "lsf": Quantity({"%": 1, "fraction": 100}, 15, 200, evident="fraction"),
    "sm": Quantity({"": 1}, 0.3, 15),
    "am": Quantity({"": 1}, 0.1, 40),
    "c3s": _share(0.1, 100),
    "c2s": _share(0, 100),
    "c3a": _share(0, 30),
    "c4af": _share(0, 40),
    **dict.fromkeys(
        ["clinker", "limestone", "slag", "fly_ash", "pozzolan", "gypsum"], _share(0, 100)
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
    if strength_age(column):
        return STRENGTH
    if column.startswith("residue_") and column.removeprefix("residue_").isdecimal():
        return _share(0, 100)
    return _QUANTITIES.get(column)
