"""Derives the inputs that strength is known to follow: the logarithm of age, and water/binder."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cemcast.studies.tables.headers import headed_as, mentions, short
from cemcast.studies.tables.units import split_unit
from cemcast.wording import listing

USUAL_RATIOS = (0.1, 2.0)  # of water to binder; outside them the columns are in different units


def water_and_binders(values: pd.DataFrame) -> tuple[str | None, list[str]]:
    """Find the columns of water and of the binders, if they are there and in the same unit."""
    water, cement = headed_as("water", values), headed_as("cement", values)
    total = headed_as("binder", cement)
    cement = total or cement
    if len(water) != 1 or len(cement) != 1:
        return None, []
    additions = [c for c in values if _is_addition(c, split_unit(cement[0])[1])]
    binders = cement if total else [*cement, *additions]
    usual = water_to_binder(values, water[0], binders).dropna()
    if usual.empty or not USUAL_RATIOS[0] <= usual.median() <= USUAL_RATIOS[1]:
        return None, []
    return water[0], binders


def _is_addition(header: str, cement_unit: str) -> bool:
    """Tell whether a header names an amount of slag, fly ash or the like, in the cement's unit."""
    unit = split_unit(header)[1]
    if unit and cement_unit and unit != cement_unit:
        return False
    is_amount = unit == "kg/m³" and mentions(header, "addition")
    return bool(headed_as("addition", [header])) or (
        is_amount and not mentions(header, "aggregate")
    )


def water_to_binder(values: pd.DataFrame, water: str, binders: list[str]) -> pd.Series:
    """Divide water by the sum of the binders. The ratio is blank if an amount is, or the sum 0."""
    binder = values[binders].sum(axis=1, skipna=False)
    return values[water] / binder.where(binder > 0)


@dataclass(frozen=True)
class DerivedInputs:
    """The columns from which the logarithm of age and water/binder are computed, if any.

    `youngest` is the lowest training age above zero. An age counts as at least half of it, so that
    zero has a logarithm.
    """

    age: str | None = None
    youngest: float = 1.0
    water: str | None = None
    binders: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, values: pd.DataFrame, age: str | None) -> DerivedInputs:
        water, binders = (None, []) if headed_as("ratio", values) else water_and_binders(values)
        if age is None or not (values[age] > 0).any():
            return cls(water=water, binders=binders)
        return cls(age, float(values[age][values[age] > 0].min()), water, binders)

    def matrix(self, values: pd.DataFrame) -> np.ndarray:
        """Give the inputs as an array, with age as its logarithm and water/binder added last."""
        if self.age:
            values = values.copy()
            values[self.age] = np.log(values[self.age].clip(lower=self.youngest / 2))
        ratio = [water_to_binder(values, self.water, self.binders)] if self.water else []
        return np.column_stack([values.to_numpy(float), *ratio])

    def describe(self) -> list[str]:
        made = [f"the logarithm of {short(self.age)}"] if self.age else []
        if self.water:
            made.append(f"{short(self.water)} / ({' + '.join(map(short, self.binders))})")
        return [f"The learners are given {listing(made)}."] if made else []
