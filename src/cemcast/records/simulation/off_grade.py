"""Cement far outside the simulated plant's experience: ground too coarse, or diluted.

The effects are assumed engineering figures. They are kept apart from the forecaster's own, and
each plant departs from them by up to half, so that a test of the forecaster can fail.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from cemcast.errors import InputError
from cemcast.records.simulation.cements import Columns

# Pairs are for 2 and for 28 days.
_BLAINE_POWER = np.array([0.7, 0.25])
_LOSS_PER_RESIDUE = np.array([0.008, 0.007])
_LOSS_PER_LOI = 2.3 * np.array([0.012, 0.011])  # a point of it is 2.3 points of limestone
_LIMESTONE = {"cao": 55.5, "loi": 43.5}
_DILUTED = "cao sio2 al2o3 fe2o3 mgo so3 na2o k2o loi free_lime insoluble"
_LARGEST = {"coarse": 220.0, "diluted": 15.0}  # beyond these it is hardly cement


@dataclass(frozen=True)
class OffGrade:
    """The samples of so many `days` from `start` on are off grade.

    "coarse" lowers Blaine by `size` m²/kg, and the residue rises with it. "diluted" adds limestone
    until the loss on ignition is `size` points higher. The strength loses the assumed effect times
    a factor, which is `early` at 2 days and `late` at 28. A factor that isn't given is drawn
    between 0.5 and 1.5, once for each seed and kind.
    """

    kind: Literal["coarse", "diluted"]
    start: date
    days: int
    size: float
    product: str | None = None  # all of them
    early: float | None = None
    late: float | None = None

    def __post_init__(self) -> None:
        if self.kind not in _LARGEST:
            raise InputError(f'An off-grade cement is "coarse" or "diluted", not "{self.kind}".')
        if not 0 <= self.size <= _LARGEST[self.kind]:
            raise InputError(
                f"The size of a {self.kind} cement can't be {self.size:g}. "
                f"Give one from 0 to {_LARGEST[self.kind]:g}."
            )

    def factors(self, seed: int) -> np.ndarray:
        """How many times the assumed effect this seed's plant loses, at 2 and at 28 days."""
        drawn = np.random.default_rng([seed, *self.kind.encode()]).uniform(0.5, 1.5, 2)
        given = self.early, self.late
        return np.array([d if g is None else g for g, d in zip(given, drawn, strict=True)])


def spoil(
    inputs: Columns, dates: np.ndarray, spells: Sequence[OffGrade], seed: int
) -> tuple[Columns, np.ndarray]:
    """The inputs as the spells leave them, and the share of strength left at 2 and at 28 days."""
    left = np.ones((len(dates), 2))
    for spell in spells:
        elapsed = (dates - np.datetime64(spell.start)) / np.timedelta64(1, "D")
        size = spell.size * ((elapsed >= 0) & (elapsed < spell.days))
        changed, loss = (_coarsen if spell.kind == "coarse" else _dilute)(inputs, size)
        inputs = inputs | changed
        left *= 1 - loss * spell.factors(seed)
    return inputs, left


def _coarsen(inputs: Columns, size: np.ndarray) -> tuple[Columns, np.ndarray]:
    ratio = (1 - size / inputs["blaine"]).clip(0.1)
    residue = 100 * (inputs["residue_45"] / 100) ** ratio  # Rosin–Rammler, with a slope of 1
    by_blaine = 1 - ratio[:, None] ** _BLAINE_POWER
    by_residue = (residue - inputs["residue_45"])[:, None] * _LOSS_PER_RESIDUE
    changed = {"blaine": ratio * inputs["blaine"], "residue_45": residue}
    return changed, np.maximum(by_blaine, by_residue)  # both measure one fineness


def _dilute(inputs: Columns, size: np.ndarray) -> tuple[Columns, np.ndarray]:
    share = size / (_LIMESTONE["loi"] - inputs["loi"])
    changed = {c: (1 - share) * inputs[c] + share * _LIMESTONE.get(c, 0) for c in _DILUTED.split()}
    return changed, size[:, None] * _LOSS_PER_LOI
