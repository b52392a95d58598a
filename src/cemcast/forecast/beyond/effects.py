"""What a change in the inputs is assumed to do to strength, by `effects.toml` or by the plant."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_FIGURES = tomllib.loads(files(__package__).joinpath("effects.toml").read_text(encoding="utf-8"))
DOUBT: float = _FIGURES["doubt"]
EARLY_AGE, LATE_AGE = 2, 28
MOST_LOST = 0.9  # of the strength, to one cause
_OTHER_THAN_FILLER = ("fly_ash", "pozzolan", "slag")  # their own figures count for lost clinker

# By column, the plant's `effect` and `early_effect` in MPa a unit, and the lever's `range`.
Levers = Mapping[str, Mapping]
Measured = Mapping[str, Mapping[int, float]]  # by column and age, the MPa a unit


@dataclass(frozen=True)
class Effect:
    """One input's figures, as `effects.toml` describes them."""

    family: str
    late: float
    early: float
    power: bool = False
    sieve: int = 45  # µm, for a residue

    def curve(self, values: np.ndarray, usual: float, ages: Sequence[int]) -> np.ndarray:
        """The share of the usual strength (values, ages) that goes with each value.

        Only differences along this curve mean anything.
        """
        size = np.interp(np.log(ages), np.log([EARLY_AGE, LATE_AGE]), [self.early, self.late])
        if self.power:
            return (values[:, None].clip(0) / usual) ** size
        if self.sieve != 45:  # the 45 µm residue of a Rosin–Rammler distribution with slope 1
            values = 100 * (values.clip(0) / 100) ** (45 / self.sieve)
        return values[:, None] * size

    def slope(self, usual: float) -> float:
        """The share of the 28-day strength that one unit more than usual adds."""
        nudge = 0.01
        return np.diff(self.curve(usual + np.array([0, nudge]), usual, [LATE_AGE])[:, 0])[0] / nudge


@dataclass(frozen=True)
class Effects:
    """The effects on one product, whose usual inputs and strengths are given."""

    usual: Mapping[str, float]  # by input
    strengths: Mapping[int, float]  # by age
    levers: Levers

    def of(self, column: str) -> Effect | None:
        """An input's effect, if the plant gives one or one is assumed."""
        assumed, lever = assumed_effect(column), self.levers.get(column, {})
        late, early = lever.get("effect"), lever.get("early_effect")
        if late is None and (early is None or assumed is None):
            return assumed
        base = assumed or Effect(column, 1.0, 1.0)
        per_unit = 1 / self.usual.get(column, np.inf) if base.power else 1
        late = base.late * per_unit if late is None else late / self._strength(LATE_AGE)
        if early is None:
            return Effect(base.family, late, late * base.early / base.late)
        return Effect(base.family, late, early / self._strength(EARLY_AGE))

    def with_measured(self, measured: Measured) -> Effects:
        """The same with what trials have shown, which is met at its first and its last age."""
        levers = dict(self.levers)
        for column, by_age in measured.items():
            ages = [min(by_age), max(by_age)]
            along = np.interp(np.log(ages), np.log([EARLY_AGE, LATE_AGE]), [0, 1])
            first, last = (by_age[age] / self._strength(age) for age in ages)
            slope = (last - first) / np.ptp(along) if np.ptp(along) else 0
            early, late = last + slope * (np.array([0, 1]) - along[1])
            levers[column] = {
                "effect": late * self._strength(LATE_AGE),
                "early_effect": early * self._strength(EARLY_AGE),
            }
        return replace(self, levers=levers)

    def between(
        self, columns: Sequence[str], before: np.ndarray, after: np.ndarray, weight: ArrayLike = 1.0
    ) -> Changes:
        """What each column adds by going from one table's values to the other's, times `weight`."""
        ages, usual = list(self.strengths), np.array(list(self.strengths.values()))
        effects = {at: effect for at, column in enumerate(columns) if (effect := self.of(column))}
        weights = np.broadcast_to(weight, after.shape)
        mpa = np.zeros((len(after), len(effects), len(ages)))
        for position, (at, effect) in enumerate(effects.items()):
            centre = self.usual.get(columns[at], np.nan)
            then, now = (effect.curve(table[:, at], centre, ages) for table in (before, after))
            share = (now - then).clip(-MOST_LOST) * weights[:, at, None]
            mpa[:, position] = np.nan_to_num(share * usual)
        families = np.array([effect.family for effect in effects.values()])
        for family in set(families):
            mpa[:, families == family] = _only_the_largest(mpa[:, families == family])
        names, doubt = tuple(columns[at] for at in effects), DOUBT * np.linalg.norm(mpa, axis=1)
        return Changes(names, after[:, list(effects)], mpa, doubt, np.zeros_like(doubt))

    def readings(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """The inputs as the effects read them, so that no change counts twice.

        Clinker that slag, fly ash or pozzolan replaced is put back. Other sieves only stand in for
        the 45 µm one.
        """
        read = inputs.copy()
        if "clinker" in read:
            moved = read - pd.Series(self.usual, dtype=float).reindex(read.columns)
            replaced, gap = (
                -moved.filter(_OTHER_THAN_FILLER).sum(axis=1),
                moved["clinker"].fillna(0),
            )
            read["clinker"] -= replaced.clip(gap.clip(upper=0), gap.clip(lower=0))
        for column in read if "residue_45" in read else ():
            if (effect := self.of(column)) and effect.sieve != 45:
                read[column] = read[column].where(read["residue_45"].isna())
        return read

    def _strength(self, age: int) -> float:
        """The usual strength at an age, from the nearest that the lab tests."""
        tested = [days for days, mpa in self.strengths.items() if mpa > 0]
        nearest = min(tested, key=lambda days: abs(np.log(days / age)))
        ages, shares = _FIGURES["growth"]["ages"], _FIGURES["growth"]["shares"]
        wanted, there = np.interp(np.log([age, nearest]), np.log(ages), shares)
        return float(self.strengths[nearest] * wanted / there)


@dataclass(frozen=True)
class Changes:
    """The MPa that each of some columns is assumed to add to each sample."""

    columns: tuple[str, ...]
    values: np.ndarray  # (samples, columns)
    mpa: np.ndarray  # (samples, columns, ages)
    doubt: np.ndarray  # (samples, ages), the standard deviation of the total
    shown: np.ndarray  # (samples, ages), what the model's own slopes add for the same inputs

    @property
    def total(self) -> np.ndarray:
        return self.mpa.sum(axis=1)


def family(column: str) -> str:
    """What an input measures, such as "fineness". One with no assumed effect has its own name."""
    return effect.family if (effect := assumed_effect(column)) else column


@cache
def assumed_effect(column: str) -> Effect | None:
    if sieve := re.fullmatch(r"residue_([1-9]\d*)", column):
        return replace(Effect(**_FIGURES["effects"]["residue_45"]), sieve=int(sieve[1]))
    return Effect(**figures) if (figures := _FIGURES["effects"].get(column)) else None


def _only_the_largest(mpa: np.ndarray) -> np.ndarray:
    """Keep each sample's largest loss at each age or, where there is none, its largest gain."""
    loses = mpa.min(axis=1) < 0
    chosen = np.where(loses, mpa.argmin(axis=1), mpa.argmax(axis=1))
    return mpa * (np.arange(mpa.shape[1])[:, None] == chosen[:, None, :])
