"""The simulated plant's cements: their inputs, and what those do to the strength.

The levels are those of ordinary EN 197-1 cements; no plant's records went into them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
from scipy.signal import lfilter

Truth = Literal["linear", "nonlinear"]
Columns = dict[str, np.ndarray]

# Each product's mean 28-day strength in MPa, and the share of it reached at two days.
PRODUCTS = {
    "CEM I 52.5 N": (60.0, 0.50),
    "CEM II/A-L 42.5 R": (52.0, 0.52),
    "CEM II/B-L 32.5 R": (42.0, 0.47),
    "CEM III/A 42.5 N": (54.0, 0.34),
}

# Each input's standard deviation, the decimals that a lab reports, and its mean in each product.
INPUTS = {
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
SPREAD = {column: spread for column, (spread, _, _) in INPUTS.items()}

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
class Cement:
    """One of `PRODUCTS`, made otherwise than the plant's others.

    It is sampled `per_day` times a day, from `start` on; both are the plant's by default. A later
    start only leaves out the earlier samples. Cements of different `kiln` numbers share nothing
    but the lab.
    """

    name: str
    per_day: float | None = None
    start: date | None = None
    kiln: int = 0


def wander(shocks: np.ndarray, autocorrelation: float) -> np.ndarray:
    """Series of unit variance down the rows, steady from the first row on."""
    scaled = shocks * np.sqrt(1 - autocorrelation**2)
    scaled[:1] = shocks[:1]
    return lfilter([1.0], [1.0, -autocorrelation], scaled, axis=0)


def maturity_at(age: int) -> float:
    """0 at two days, and 1 at 28."""
    return np.log(age / 2) / np.log(14)


def mean_strength(level: float, early_share: float, age: int) -> float:
    """The strength at an age, of a cement that has `level` at 28 days."""
    maturity = maturity_at(age)
    return level * (early_share + (1 - early_share) * (1.3 - 0.3 * maturity) * maturity)


def input_scores(
    stream: np.random.Generator, count: int, autocorrelation: float, moves: Mapping[str, np.ndarray]
) -> Columns:
    """Each input's distance from its mean, in standard deviations. `moves` are in its own unit."""
    own = wander(stream.standard_normal((count, len(INPUTS))), autocorrelation)
    scores: Columns = {}
    for column, series in zip(INPUTS, own.T, strict=True):
        links = _LINKS.get(column, {})
        scores[column] = (
            np.sqrt(1 - sum(weight**2 for weight in links.values())) * series
            + sum(weight * scores[other] for other, weight in links.items())
            + moves[column] / SPREAD[column]
        )
    return scores


def chemistry_effect(scores: Columns, maturity: float, truth: Truth) -> np.ndarray:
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
