"""The usual simulated plant, with every kind of input and drift.

A kiln feeds several cements. Each has chemistry and fineness that wander from day to day. Its
strength follows from them, from a clinker quality that no analysis shows, from a late gain that
no early strength shows either, and from the scatter of casting and crushing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import ORDER
from cemcast.records.simulation.cements import (
    INPUTS,
    PRODUCTS,
    Cement,
    Columns,
    Truth,
    chemistry_effect,
    input_scores,
    maturity_at,
    mean_strength,
    wander,
)
from cemcast.records.simulation.drifts import Drift, check_drifts, check_name, moved
from cemcast.records.simulation.lab import LATE_AGE, LATE_GAIN, Lab, scale_at
from cemcast.records.simulation.off_grade import OffGrade, spoil

START = date(2023, 1, 1)
MILLS = np.array(["Mill 1", "Mill 2"])
REFERENCE = "Reference"
_REFERENCE_STRENGTH = (55.0, 0.50)  # as in PRODUCTS
_WEDNESDAY = 2  # no test of a cement cast then falls on a weekend
_QUALITY_DAYS, _LATE_GAIN_DAYS = 30, 10  # in which their correlation falls to 1/e


@dataclass(frozen=True)
class _Plant:
    start: date
    days: int
    seed: int
    per_day: float
    autocorrelation: float
    truth: Truth
    lab: Lab
    repeats: float
    repeat_after: int

    def stream(self, *key: int) -> np.random.Generator:
        """Random numbers for one purpose, which no other draw disturbs."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))

    def clinker(self, kiln: int) -> tuple[np.ndarray, np.ndarray]:
        """Each day's quality and late gain, in MPa at 28 days."""
        first = self.stream(0, kiln) if kiln else self.stream(0)
        second = self.stream(0, kiln, 1)
        quality = wander(first.standard_normal(self.days), np.exp(-1 / _QUALITY_DAYS))
        gain = wander(second.standard_normal(self.days), np.exp(-1 / _LATE_GAIN_DAYS))
        return quality, LATE_GAIN * self.lab.noise * gain

    def dates(self, day: np.ndarray) -> np.ndarray:
        return (np.datetime64(self.start) + day * np.timedelta64(1, "D")).astype("datetime64[ns]")


def simulate(
    days: int = 730,
    *,
    products: int | Sequence[Cement] = 1,
    per_day: float = 1.0,
    start: date = START,
    seed: int = 0,
    autocorrelation: float = 0.5,
    truth: Truth = "nonlinear",
    noise: float = 1.0,
    ages: Sequence[int] = (2, 7, 28),
    missing: float = 0.0,
    weekends: bool = False,
    drifts: Sequence[Drift] = (),
    reference: bool = False,
    repeats: float = 0.0,
    repeat_after: int = 0,
) -> pd.DataFrame:
    """The records of a simulated plant, with every result in; `known_by` cuts them to a day.

    `products` is a count, or a list of `Cement`. `per_day` is each product's samples a day, and may
    be a fraction. `autocorrelation` is an input's from one day to the next. `noise` is the scatter
    of a 28-day result in MPa, about 40% of whose variance is a late gain that lasts for days.
    `missing` is the share of early strength tests left out; with `weekends`, one that falls on a
    Saturday or Sunday is left out too, and a 2-day test moves to the Friday or Monday.

    `reference` adds the product "Reference", which never changes and is cast every Wednesday.
    `repeats` is the share of samples that are cast again, `repeat_after` days later. A repeat is a
    row of strengths with its sample's date, its number and "-R", and the sample type "repeat".

    More days, more products, repeats or a drift leave the rest of a seed's records as they were.
    """
    cements = _cements(products)
    check_drifts(drifts, ages)
    if not 0 <= repeats <= 1 or repeat_after < 0:
        raise InputError("`repeats` is a share from 0 to 1, and `repeat_after` can't be negative.")
    lab = Lab(ages, noise, missing, weekends)
    plant = _Plant(start, days, seed, per_day, autocorrelation, truth, lab, repeats, repeat_after)
    tables = [
        _product(cement, plant, [d for d in drifts if d.product in (None, cement.name)])
        for cement in cements
    ]
    if reference:
        tables.append(_reference(plant, [d for d in drifts if d.product is None]))
    return pd.concat(tables).sort_values(ORDER, ignore_index=True)


def as_export(records: pd.DataFrame) -> pd.DataFrame:
    """The records as a lab would export them, ready for `to_csv(index=False)`."""
    dates = [column for column in ("sampled_at", "cast_at") if column in records]
    return records.assign(**{column: records[column].dt.strftime("%Y-%m-%d") for column in dates})


def _cements(products: int | Sequence[Cement]) -> Sequence[Cement]:
    count = len(products) if isinstance(products, Sequence) else products
    if not 1 <= count <= len(PRODUCTS):
        raise InputError(f"The simulated plant makes 1 to {len(PRODUCTS)} products.")
    if not isinstance(products, Sequence):
        return [Cement(name) for name in list(PRODUCTS)[:count]]
    for cement in products:
        check_name(cement.name, [*PRODUCTS])
    if len({cement.name for cement in products}) < count:
        raise InputError("A product is listed twice. Give each `Cement` once.")
    return products


def _product(cement: Cement, plant: _Plant, drifts: Sequence[Drift]) -> pd.DataFrame:
    position = list(PRODUCTS).index(cement.name)
    stream = plant.stream(1 + position)
    chemistry, milling, casting, crushing, repeating = stream.spawn(5)
    per_day = cement.per_day or plant.per_day
    count = int(np.ceil(plant.days * per_day - 1e-9))
    day = (np.arange(count) / per_day + 1e-9).astype(int)
    dates = plant.dates(day)
    mill = milling.integers(len(MILLS), size=count)
    moves = {column: moved(drifts, column, dates) for column in INPUTS}
    scores = input_scores(chemistry, count, plant.autocorrelation ** (1 / per_day), moves)
    inputs, left = spoil(
        {c: (means[position] + sd * scores[c]).clip(0) for c, (sd, _, means) in INPUTS.items()},
        dates,
        [drift for drift in drifts if isinstance(drift, OffGrade)],
        plant.seed,
    )
    quality, late_gain = plant.clinker(cement.kiln)
    true = {}
    for age in plant.lab.tested_ages:
        maturity = maturity_at(age)
        ordinary = (
            mean_strength(*PRODUCTS[cement.name], age)
            + chemistry_effect(scores, maturity, plant.truth)
            + scale_at(age) * (quality[day] + 0.5 * (mill - 0.5))
            + moved(drifts, "strength", dates)
            + (age >= LATE_AGE) * (late_gain[day] + moved(drifts, "late_gain", dates))
        )
        matured = min(maturity, 1.0)
        true[age] = ordinary * (left[:, 0] + matured * (left[:, 1] - left[:, 0]))
    table = _samples(cement.name, "ABCD"[position], dates).assign(
        mill=MILLS[mill],
        **{column: inputs[column].round(decimals) for column, (_, decimals, _) in INPUTS.items()},
        **plant.lab.results(true, dates, drifts, casting, crushing),
    )
    plant.lab.skip_tests(table, drifts, stream)
    if plant.repeats:
        table = _with_repeats(table, true, plant, drifts, repeating)
    return table[table["sampled_at"] >= pd.Timestamp(cement.start or plant.start)]


def _samples(product: str, letter: str, dates: np.ndarray) -> pd.DataFrame:
    numbers = [f"{letter}{number:06d}" for number in range(1, len(dates) + 1)]
    return pd.DataFrame({"sampled_at": dates, "sample_id": numbers, "product": product})


def _with_repeats(
    table: pd.DataFrame,
    true: dict[int, np.ndarray],
    plant: _Plant,
    drifts: Sequence[Drift],
    stream: np.random.Generator,
) -> pd.DataFrame:
    choosing, casting, crushing = stream.spawn(3)
    cast = table["sampled_at"] + pd.Timedelta(days=plant.repeat_after)
    results: Columns = plant.lab.results(true, cast.to_numpy(), drifts, casting, crushing)
    again = table[["sampled_at", "product", "mill"]].assign(
        sample_id=table["sample_id"] + "-R", sample_type="repeat", **results
    )
    table = table.assign(sample_type="routine")
    if plant.repeat_after:
        table["cast_at"], again["cast_at"] = table["sampled_at"], cast
    plant.lab.skip_tests(again, drifts, stream)
    return pd.concat([table, again[choosing.random(len(again)) < plant.repeats]])


def _reference(plant: _Plant, drifts: Sequence[Drift]) -> pd.DataFrame:
    stream = plant.stream(1 + len(PRODUCTS))
    dates = plant.dates(np.arange((_WEDNESDAY - plant.start.weekday()) % 7, plant.days, 7))
    true = {
        age: np.full(len(dates), mean_strength(*_REFERENCE_STRENGTH, age))
        for age in plant.lab.tested_ages
    }
    results = plant.lab.results(true, dates, drifts, *stream.spawn(2))
    table = _samples(REFERENCE, "R", dates).assign(**results)
    plant.lab.skip_tests(table, drifts, stream)
    return table
