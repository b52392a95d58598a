"""What a calcium aluminate cement turns into at 25 °C, by mass balance.

The assemblage is that of "Predicting Compressive Strength and Hydration Products of Calcium
Aluminate Cement Using Data-Driven Approach". Silica goes to straetlingite, the other lime to
C4AH19, the other alumina to gibbsite, and iron to magnetite and hematite. Volumes are in cm³ per
100 g of cement, and water weighs 1 g/cm³.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cemcast.errors import InputError

PAPER_OXIDES = {"CaO": 40.2, "Al2O3": 39.0, "Fe2O3": 11.7, "FeO": 4.3, "SiO2": 1.9}
CEMENT_DENSITY = 3.15  # g/cm³

MOLAR_MASS = {"CaO": 56.077, "Al2O3": 101.961, "Fe2O3": 159.688, "FeO": 71.844, "SiO2": 60.084}
_WATER_MASS = 18.015
# cm³ and moles of bound water in a mole of each product
PRODUCTS = {
    "c4ah19": (369.0, 19),
    "straetlingite": (216.1, 8),
    "gibbsite": (31.96, 1.5),
    "hematite": (30.27, 0),
    "magnetite": (44.52, 0),
}


@dataclass(frozen=True)
class Cement:
    """100 g of a cement, in cm³.

    `volume` is its own. `products` and `water` are what it forms and binds once all has reacted.
    """

    volume: float
    products: dict[str, float]
    water: float

    @classmethod
    def of(cls, oxides: Mapping[str, float], density: float = CEMENT_DENSITY) -> Cement:
        moles = _products(oxides)
        products = {name: moles[name] * volume for name, (volume, _) in PRODUCTS.items()}
        water = sum(moles[name] * bound for name, (_, bound) in PRODUCTS.items()) * _WATER_MASS
        return cls(100 / density, products, water)

    def limit(self, water_cement: ArrayLike) -> np.ndarray:
        """Give the degree of hydration, in %, at which the water or the cement runs out."""
        return 100 * np.minimum(100 * np.asarray(water_cement) / self.water, 1)

    def assemblage(self, water_cement: ArrayLike, degree: ArrayLike) -> pd.DataFrame:
        """Give each phase's volume at degrees of hydration in %, and the porosity in %."""
        reacted, mixed = np.asarray(degree, dtype=float) / 100, 100 * np.asarray(water_cement)
        volumes = pd.DataFrame(
            {"unreacted": self.volume * (1 - reacted)}
            | {name: volume * reacted for name, volume in self.products.items()}
            | {"free_water": np.maximum(mixed - self.water * reacted, 0)}
        )
        paste = volumes.sum(axis=1, skipna=False)
        return volumes.assign(
            chemical_shrinkage=self.volume + mixed - paste,
            porosity=100 * volumes["free_water"] / paste,
        )

    def degree_at(self, water_cement: ArrayLike, porosity: ArrayLike) -> np.ndarray:
        """Give the degree of hydration that leaves this porosity, both in %, or else NaN."""
        pores, mixed = np.asarray(porosity) / 100, 100 * np.asarray(water_cement)
        shrinkage = self.volume + self.water - sum(self.products.values())
        degree = 100 * (mixed - pores * (self.volume + mixed)) / (self.water - pores * shrinkage)
        possible = (degree > -1e-9) & (degree < self.limit(water_cement) + 1e-9)
        return np.where(possible, np.abs(degree), np.nan)


def _products(oxides: Mapping[str, float]) -> dict[str, float]:
    """Moles of each product from 100 g, with the five oxides scaled to 100%."""
    total = sum(oxides.values()) or 1
    lime, alumina, ferric, ferrous, silica = (
        100 * oxides.get(name, 0) / total / mass for name, mass in MOLAR_MASS.items()
    )
    c4ah19 = (lime - 2 * silica) / 4
    gibbsite = 2 * (alumina - silica - c4ah19)
    for short_of, moles in (("CaO", c4ah19), ("Al2O3", gibbsite), ("Fe2O3", ferric - ferrous)):
        if moles < 0 or not lime:
            raise InputError(
                f"--oxides: there is too little {short_of if lime else 'CaO'} for the products of "
                "a calcium aluminate cement, the only kind that this balance fits. Check the "
                "analysis, and give all of CaO, Al2O3, Fe2O3, FeO and SiO2."
            )
    return dict(zip(PRODUCTS, (c4ah19, silica, gibbsite, ferric - ferrous, ferrous), strict=True))


def porosity_from_water(total: ArrayLike, bound: ArrayLike, density: ArrayLike) -> np.ndarray:
    """The paper's Equation 6, in %. Water is in g per 100 g ignited; density is the dry paste's.

    >>> float(porosity_from_water(30, 20, 2.4).round(2))
    16.67
    """
    free = np.asarray(total) - np.asarray(bound)
    return 100 * free / (np.add(100, bound) / density + free)
