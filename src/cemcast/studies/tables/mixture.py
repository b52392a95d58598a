"""What a header says about a mix, and the inputs that follow from it: log age, water/binder."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cemcast.studies.tables.table import words

USUAL_RATIOS = (0.1, 2.0)  # of water to binder; outside them the columns are in different units

_UNITS = r"\b(kg|g|l|m3|m³|m|3|per|pct|percent|wt|mass|content|amount|dosage|dose|ratio|kgm3)\b"
_ROLES = {
    "water": r"(mixing |free |effective )?water|w",
    "cement": r"(ordinary )?(portland )?cement|o?pc|cem( i)?|c|cac|binder",
    "addition": r"(ground )?(granulated )?(blast ?furnace )?slag|gg?bf?s|bfs|fly ?ash|pfa"
    r"|silica ?fume|micro ?silica|metakaolin|calcined clay|(natural )?pozzolana?",
    "ratio": r"(water|w) ?(to )?(cement|binder|cm|c|b)( ?ratio)?",
    "additive": r"li2co3|li₂co₃|li|lithium( carbonate)?",
    "hydration": r"degree( of hydration)?|hydration degree|alpha|α|doh",
    "porosity": r"(total )?porosity",
    "total water": r"total water|tw",
    "bound water": r"bound water|bw",
    "paste density": r"(dried |dry )?(paste |solid )?density|rho( s)?",
}


def headed_as(role: str, headers: Iterable[str]) -> list[str]:
    """The headers that mean this role and nothing more, whatever their units.

    >>> headed_as("water", ["Water (kg/m3)", "water_reducer", "w/c"])
    ['Water (kg/m3)']
    """
    return [header for header in headers if re.fullmatch(_ROLES[role], _name(header))]


def _name(header: str) -> str:
    return " ".join(re.sub(_UNITS, " ", words(re.split(r"[(\[,]", header)[0])).split())


def water_and_binders(values: pd.DataFrame) -> tuple[str | None, list[str]]:
    """The columns of water and of the binders, if they are there and in the same unit."""
    water, cement = headed_as("water", values), headed_as("cement", values)
    if len(water) != 1 or len(cement) != 1:
        return None, []
    is_total = _name(cement[0]) == "binder"
    binders = cement if is_total else [*cement, *headed_as("addition", values)]
    usual = water_to_binder(values, water[0], binders).dropna()
    if usual.empty or not USUAL_RATIOS[0] <= usual.median() <= USUAL_RATIOS[1]:
        return None, []
    return water[0], binders


def water_to_binder(values: pd.DataFrame, water: str, binders: list[str]) -> pd.Series:
    """The ratio by mass, blank where an amount is blank or there is no binder."""
    binder = values[binders].sum(axis=1, skipna=False)
    return values[water] / binder.where(binder > 0)


@dataclass(frozen=True)
class Derived:
    """Strength goes with the logarithm of age and with water/binder, so learners get those."""

    age: str | None = None
    youngest: float = 1.0
    water: str | None = None
    binders: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, values: pd.DataFrame, age: str | None) -> "Derived":
        water, binders = (None, []) if headed_as("ratio", values) else water_and_binders(values)
        if age is None or not (values[age] > 0).any():
            return cls(water=water, binders=binders)
        return cls(age, float(values[age][values[age] > 0].min()), water, binders)

    def matrix(self, values: pd.DataFrame) -> np.ndarray:
        """What the learners see."""
        if self.age:
            values = values.copy()
            values[self.age] = np.log(values[self.age].clip(lower=self.youngest / 2))
        ratio = [water_to_binder(values, self.water, self.binders)] if self.water else []
        return np.column_stack([values.to_numpy(float), *ratio])

    def describe(self) -> list[str]:
        made = [f"the logarithm of {short(self.age)}"] if self.age else []
        if self.water:
            made.append(f"{short(self.water)} / ({' + '.join(map(short, self.binders))})")
        return [f"The learners are given {' and '.join(made)}."] if made else []


def short(header: str) -> str:
    """A header without the long remark in brackets that some have."""
    return (header.split("(")[0] if len(header) > 30 else header).strip() or header
