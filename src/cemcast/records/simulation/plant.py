"""A simulated plant, for the demo, the tests and the benchmarks.

One kiln feeds several cements. Each has chemistry and fineness that wander from day to day, and
a strength that follows from them, from a clinker quality that no test shows, and from the scatter
of casting and crushing. The levels are those of ordinary EN 197-1 cements; no plant's records
went into them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from cemcast.errors import InputError, suggest
from cemcast.records.columns import ORDER, strength, strength_ages

Truth = Literal["linear", "nonlinear"]
Columns = dict[str, np.ndarray]

START = date(2023, 1, 1)
MILLS = np.array(["Mill 1", "Mill 2"])

# Each product's mean 28-day strength in MPa, and the share of it reached at two days.
PRODUCTS = {
    "CEM I 52.5 N": (60.0, 0.50),
    "CEM II/A-L 42.5 R": (52.0, 0.52),
    "CEM II/B-L 32.5 R": (42.0, 0.47),
    "CEM III/A 42.5 N": (54.0, 0.34),
}

# Each input's standard deviation, the decimals that a lab reports, and its mean in each product.
_INPUTS = {
    "sio2": (0.30, 2, (20.2, 18.4, 16.2, 26.5)),
    "al2o3": (0.15, 2, (4.9, 4.5, 3.9, 7.6)),
    "fe2o3": (0.10, 2, (3.1, 2.8, 2.4, 1.9)),
    "mgo": (0.15, 2, (1.9, 1.8, 1.6, 4.3)),
    "so3": (0.15, 2, (3.1, 3.0, 2.7, 2.8)),
    "na2o": (0.02, 3, (0.20, 0.18, 0.16, 0.28)),
    "k2o": (0.06, 2, (0.75, 0.68, 0.60, 0.65)),
    "loi": (0.30, 2, (2.2, 6.3, 11.4, 1.8)),
    "cao": (0.52, 2, (63.1, 61.8, 60.5, 53.6)),
    "free_lime": (0.22, 2, (1.3, 1.2, 1.1, 1.0)),
    "insoluble": (0.10, 2, (0.6, 0.9, 1.4, 0.7)),
    "blaine": (12.0, 0, (395.0, 420.0, 445.0, 430.0)),
    "residue_45": (0.70, 1, (4.5, 7.0, 11.0, 4.0)),
    "initial_set": (12.0, 0, (165.0, 175.0, 190.0, 215.0)),
    "water_demand": (0.50, 1, (28.5, 27.5, 26.5, 30.0)),
}
SPREAD = {column: spread for column, (spread, _, _) in _INPUTS.items()}

# Correlations with inputs further up. Lime makes up what the other oxides leave of 100%.
_LINKS = {
    "k2o": {"na2o": 0.5},
    "cao": {
        "sio2": -0.58,
        "al2o3": -0.29,
        "fe2o3": -0.19,
        "mgo": -0.29,
        "so3": -0.29,
        "loi": -0.58,
    },
    "insoluble": {"loi": 0.4},
    "residue_45": {"blaine": -0.7},
    "initial_set": {"blaine": -0.4, "so3": 0.3},
    "water_demand": {"blaine": 0.5},
}

# MPa per standard deviation, at 2 and at 28 days. Alkalis speed the start and cost at the end.
_SLOPES = {
    "blaine": (0.60, 0.55),
    "residue_45": (-0.20, -0.35),
    "loi": (-0.35, -0.65),
    "sio2": (-0.45, -0.20),
    "al2o3": (0.20, -0.10),
    "so3": (0.35, 0.10),
    "k2o": (0.30, -0.45),
    "free_lime": (-0.10, -0.35),
}


@dataclass(frozen=True)
class Shift:
    """From `start` on, a column moves by `size` in its own unit, at once or `over` some days.

    An input takes the strength and the inputs linked to it along. The column "strength" moves
    every age of the samples taken from `start` on, and "press" every strength *tested* from then
    on; chemistry explains neither.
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


@dataclass(frozen=True)
class _Plant:
    start: date
    quality: np.ndarray  # of each day's clinker, in MPa at 28 days
    per_day: float
    autocorrelation: float
    truth: Truth
    noise: float
    ages: Sequence[int]


def simulate(
    days: int = 730,
    *,
    products: int = 1,
    per_day: float = 1.0,
    start: date = START,
    seed: int = 0,
    autocorrelation: float = 0.5,
    truth: Truth = "nonlinear",
    noise: float = 1.0,
    ages: Sequence[int] = (2, 7, 28),
    missing: float = 0.0,
    weekends: bool = False,
    drifts: Sequence[Shift | Stop] = (),
) -> pd.DataFrame:
    """The records of a simulated plant, with every result in; `known_by` cuts them to a day.

    `per_day` is each product's samples a day, and may be a fraction. `autocorrelation` is an
    input's from one day to the next, and `noise` the scatter of a 28-day test in MPa. `missing`
    is the share of early strength tests left out; with `weekends`, one that falls on a Saturday
    or Sunday is left out too, and a 2-day test moves to the Friday or Monday.

    More days, more products or a drift leave the rest of a seed's records as they were.
    """
    if not 1 <= products <= len(PRODUCTS):
        raise InputError(f"The simulated plant makes 1 to {len(PRODUCTS)} products.")
    _refuse_unknown(drifts, ages)
    kiln, *streams = np.random.default_rng(seed).spawn(1 + products)
    quality = wander(kiln.standard_normal(days), np.exp(-1 / 30))
    made = sorted({*ages, 1, 3} if weekends and 2 in ages else ages)
    plant = _Plant(start, quality, per_day, autocorrelation, truth, noise, made)
    tables = []
    for name, stream in zip(PRODUCTS, streams, strict=False):
        own = [drift for drift in drifts if drift.product in (None, name)]
        table = _product(name, plant, [d for d in own if isinstance(d, Shift)], stream)
        _skip_tests(table, ages, missing, weekends, stream)
        for stop in (d for d in own if isinstance(d, Stop)):
            table.loc[table["sampled_at"] >= pd.Timestamp(stop.start), stop.column] = np.nan
        tables.append(table)
    return pd.concat(tables).sort_values(ORDER, ignore_index=True)


def as_export(records: pd.DataFrame) -> pd.DataFrame:
    """The records as a lab would export them, ready for `to_csv(index=False)`."""
    return records.assign(sampled_at=records["sampled_at"].dt.strftime("%Y-%m-%d"))


def _refuse_unknown(drifts: Sequence[Shift | Stop], ages: Sequence[int]) -> None:
    for drift in drifts:
        more = ["strength", "press"] if isinstance(drift, Shift) else map(strength, ages)
        for name, choices in (drift.column, [*_INPUTS, *more]), (drift.product, [*PRODUCTS]):
            if name is not None and name not in choices:
                raise InputError(f'The simulated plant has no "{name}". {suggest(name, choices)}')


def wander(shocks: np.ndarray, autocorrelation: float) -> np.ndarray:
    """Series of unit variance down the rows, steady from the first row on."""
    scaled = shocks * np.sqrt(1 - autocorrelation**2)
    scaled[:1] = shocks[:1]
    return lfilter([1.0], [1.0, -autocorrelation], scaled, axis=0)


def _product(
    name: str, plant: _Plant, shifts: Sequence[Shift], stream: np.random.Generator
) -> pd.DataFrame:
    position = list(PRODUCTS).index(name)
    chemistry, milling, casting, crushing = stream.spawn(4)
    count = int(np.ceil(len(plant.quality) * plant.per_day - 1e-9))
    day = (np.arange(count) / plant.per_day + 1e-9).astype(int)
    dates = (np.datetime64(plant.start) + day).astype("datetime64[ns]")
    mill = milling.integers(len(MILLS), size=count)
    scores = _scores(chemistry, dates, plant, shifts)
    table: dict[str, object] = {
        "sampled_at": dates,
        "sample_id": [f"{'ABCD'[position]}{number:06d}" for number in range(1, count + 1)],
        "product": name,
        "mill": MILLS[mill],
    }
    for column, (spread, decimals, means) in _INPUTS.items():
        table[column] = (means[position] + spread * scores[column]).clip(0).round(decimals)
    unseen = (
        plant.quality[day] + 0.5 * (mill - 0.5) + 0.5 * plant.noise * casting.normal(size=count)
    )
    press_seed = int(crushing.integers(2**32))
    for age in plant.ages:
        maturity = np.log(age / 2) / np.log(14)  # 0 at two days, 1 at 28
        level, early_share = PRODUCTS[name]
        mean = level * (early_share + (1 - early_share) * (1.3 - 0.3 * maturity) * maturity)
        scatter = np.random.default_rng([age, press_seed])
        table[strength(age)] = np.round(
            mean
            + _chemistry_effect(scores, maturity, plant.truth)
            + (0.6 + 0.4 * maturity) * (unseen + 0.87 * plant.noise * scatter.normal(size=count))
            + _moved(shifts, "strength", dates)
            + _moved(shifts, "press", dates + np.timedelta64(age, "D")),
            1,
        ).clip(0.5)
    return pd.DataFrame(table)


def _scores(
    stream: np.random.Generator, dates: np.ndarray, plant: _Plant, shifts: Sequence[Shift]
) -> Columns:
    """Each input's distance from its mean, in standard deviations."""
    shocks = stream.standard_normal((len(dates), len(_INPUTS)))
    own = wander(shocks, plant.autocorrelation ** (1 / plant.per_day))
    scores: Columns = {}
    for column, series in zip(_INPUTS, own.T, strict=True):
        links = _LINKS.get(column, {})
        scores[column] = (
            np.sqrt(1 - sum(weight**2 for weight in links.values())) * series
            + sum(weight * scores[other] for other, weight in links.items())
            + _moved(shifts, column, dates) / SPREAD[column]
        )
    return scores


def _moved(shifts: Sequence[Shift], column: str, dates: np.ndarray) -> np.ndarray:
    total = np.zeros(len(dates))
    for shift in (s for s in shifts if s.column == column):
        elapsed = (dates - np.datetime64(shift.start)) / np.timedelta64(1, "D")
        total += shift.size * np.clip((elapsed + 1) / (shift.over + 1), 0, 1)
    return total


def _chemistry_effect(scores: Columns, maturity: float, truth: Truth) -> np.ndarray:
    """What the inputs add to the strength, in MPa."""
    effect = np.sum(
        [(early + (late - early) * maturity) * scores[c] for c, (early, late) in _SLOPES.items()],
        axis=0,
    )
    if truth == "linear":
        return effect
    off_optimum = scores["so3"] - 0.4 * scores["al2o3"]  # more aluminate needs more sulfate
    sulfate = 3.5 * (np.exp(-(off_optimum**2) / 1.5) - 0.63)
    underburnt = -2.5 * (_above(scores["free_lime"], 0.7) - 0.25)
    # These two act after the first week, so a 7-day result does not give them away.
    alkalis = -3.0 * (_above(scores["k2o"], 0.5) - 0.32)
    filler = 1.6 * np.tanh(1.5 * scores["blaine"]) * np.tanh(1.5 * scores["loi"])
    late = np.clip(2 * maturity - 1, 0, 1)
    return effect + (0.3 + 0.7 * maturity) * (sulfate + underburnt) + late * (alkalis + filler)


def _above(score: np.ndarray, threshold: float) -> np.ndarray:
    return (1 + np.tanh(3 * (score - threshold))) / 2


def _skip_tests(
    table: pd.DataFrame,
    ages: Sequence[int],
    missing: float,
    weekends: bool,
    stream: np.random.Generator,
) -> None:
    """Blank the early strength tests that the lab did not make."""
    made = [age for age in strength_ages(table).values() if age < max(ages)]
    skipped = stream.random((len(table), len(made))) < missing
    weekday = table["sampled_at"].dt.weekday.to_numpy()
    for age, skip in zip(made, skipped.T, strict=True):
        if weekends:
            skip |= (weekday + age) % 7 >= 5
        if age not in ages:  # stands in for a 2-day test due on Saturday (1) or Sunday (3)
            skip |= (weekday + 2) % 7 != (5 if age == 1 else 6)
        table.loc[skip, strength(age)] = np.nan
