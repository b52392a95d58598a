"""What can go wrong at the simulated plant, and from when."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from cemcast.errors import InputError, suggest
from cemcast.records.columns import strength
from cemcast.records.simulation.cements import INPUTS, PRODUCTS
from cemcast.records.simulation.off_grade import OffGrade


@dataclass(frozen=True)
class Shift:
    """From `start` on, a column moves by `size` in its own unit, at once or `over` some days.

    An input takes the strength and the inputs linked to it along. The column "strength" moves
    every age of the samples taken from `start` on, "late_gain" only their strength from 28 days
    on, and "press" every strength *tested* from then on. Chemistry explains none of the three.
    """

    column: str
    start: date
    size: float
    over: int = 0
    product: str | None = None  # all of them


@dataclass(frozen=True)
class Stop:
    """The lab drops a test for the samples taken from `start` on."""

    column: str
    start: date
    product: str | None = None  # all of them


Drift = Shift | Stop | OffGrade


def moved(drifts: Sequence[Drift], column: str, dates: np.ndarray) -> np.ndarray:
    """How far the shifts have moved a column on each of the dates."""
    total = np.zeros(len(dates))
    for shift in (d for d in drifts if isinstance(d, Shift) and d.column == column):
        elapsed = (dates - np.datetime64(shift.start)) / np.timedelta64(1, "D")
        total += shift.size * np.clip((elapsed + 1) / (shift.over + 1), 0, 1)
    return total


def check_drifts(drifts: Sequence[Drift], ages: Sequence[int]) -> None:
    """Refuse a drift in a column or a product that the plant doesn't have."""
    for drift in drifts:
        if isinstance(drift, Shift):
            check_name(drift.column, [*INPUTS, "strength", "late_gain", "press"])
        elif isinstance(drift, Stop):
            check_name(drift.column, [*INPUTS, *map(strength, ages)])
        if drift.product is not None:
            check_name(drift.product, [*PRODUCTS])


def check_name(name: str, choices: Sequence[str]) -> None:
    if name not in choices:
        raise InputError(f'The simulated plant has no "{name}". {suggest(name, choices)}')
