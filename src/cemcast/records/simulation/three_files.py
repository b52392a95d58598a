"""A simulated plant whose records are in three tables: strengths, hourly analyses and clinker.

Two mills each give a daily composite for the strength tests, and an analysis every hour. The
clinker is analysed each shift, and is ground three to seven days after it leaves the kiln.
"""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from cemcast.records.columns import strength
from cemcast.records.simulation.cements import PRODUCTS, wander
from cemcast.records.simulation.plant import START

DAYS_IN_STORE = (3, 7)
MILLS, HOURS, SHIFTS = 2, 24, 3

# Each input's mean, its standard deviation from day to day, the decimals that a lab reports, and
# the MPa that one standard deviation adds at 2 and at 28 days.
_CEMENT = {
    "cao": (63.1, 0.5, 2, 0.1, 0.1),
    "sio2": (20.2, 0.3, 2, -0.3, -0.1),
    "al2o3": (4.9, 0.15, 2, 0.2, -0.1),
    "fe2o3": (3.1, 0.1, 2, 0.0, 0.0),
    "mgo": (1.9, 0.15, 2, 0.0, 0.0),
    "so3": (3.1, 0.15, 2, 0.4, 0.2),
    "loi": (2.2, 0.3, 2, -0.4, -0.7),
    "blaine": (395.0, 12.0, 0, 0.6, 0.6),
    "residue_45": (4.5, 0.7, 1, -0.3, -0.6),
}
_CLINKER = {
    "cao": (65.8, 0.4, 2, 0.4, 0.7),
    "sio2": (21.4, 0.25, 2, -0.4, -0.4),
    "al2o3": (5.2, 0.15, 2, 0.0, 0.0),
    "fe2o3": (3.3, 0.1, 2, 0.0, 0.0),
    "so3": (0.8, 0.1, 2, 0.0, 0.0),
    "k2o": (0.8, 0.07, 2, 0.3, -0.7),
    "free_lime": (1.4, 0.25, 2, -0.2, -0.9),
}
_SETTINGS = """\
[[source]]
name = "strengths"
path = "strengths.csv"

[[source]]
name = "xrf"
path = "xrf.csv"

[[source]]
name = "clinker"
path = "clinker.csv"
prefix = "clinker"
days_before = [{}, {}]
""".format(*DAYS_IN_STORE)

_Inputs = dict[str, tuple[float, float, int, float, float]]


@dataclass(frozen=True)
class ThreeFiles:
    """The lab's three tables, and the records that joining them by hand would give."""

    strengths: pd.DataFrame
    xrf: pd.DataFrame
    clinker: pd.DataFrame
    by_hand: pd.DataFrame

    def write(self, folder: Path) -> None:
        """Write the three CSV files, and a `cemcast.toml` that says how the clinker joins."""
        folder.mkdir(parents=True, exist_ok=True)
        for name in "strengths", "xrf", "clinker":
            getattr(self, name).to_csv(folder / f"{name}.csv", index=False)
        (folder / "cemcast.toml").write_text(_SETTINGS, encoding="utf-8")


def simulate_three_files(days: int = 730, *, start: date = START, seed: int = 0) -> ThreeFiles:
    """A simulated plant of one product, with every result in.

    The XRF numbers its rows by itself, and spells the mills differently from the physical lab.
    """
    milling, burning, testing = np.random.default_rng(seed).spawn(3)
    first, (shortest, longest) = pd.Timestamp(start).as_unit("ns"), DAYS_IN_STORE
    cement = wander(milling.normal(size=(days, MILLS, len(_CEMENT))), 0.5).reshape(days * MILLS, -1)
    burnt = wander(burning.normal(size=(days + longest, len(_CLINKER))), 0.7)

    def ground(daily: np.ndarray) -> np.ndarray:
        stored = sliding_window_view(daily, longest - shortest + 1, axis=0)
        return stored[:days].mean(axis=-1).repeat(MILLS, axis=0)

    day, mill = np.divmod(np.arange(days * MILLS), MILLS)
    strengths = pd.DataFrame(
        {
            "sampled_at": first + pd.to_timedelta(day, "D"),
            "sample_id": (np.arange(len(day)) + 1).astype(str),
            "product": next(iter(PRODUCTS)),
            "mill": np.char.add("Mill ", (mill + 1).astype(str)),
            **_strengths(_effects(cement, _CEMENT) + _effects(ground(burnt), _CLINKER), testing),
        }
    )
    hourly, by_shift = (
        _tests(cement, _CEMENT, HOURS, milling),
        _tests(burnt, _CLINKER, SHIFTS, burning),
    )
    hour = (day[:, None] * HOURS + np.arange(HOURS)).ravel()
    xrf = _table(first, hour, hourly, _CEMENT)
    xrf.insert(1, "mill", np.char.add("CM", (mill + 1).astype(str)).repeat(HOURS))
    xrf = xrf.sort_values("sampled_at", kind="stable", ignore_index=True)
    xrf.insert(1, "sample_id", (xrf.index + 1).astype("str"))
    shift = np.arange(-longest * SHIFTS, days * SHIFTS) * HOURS // SHIFTS
    by_hand = strengths.assign(
        **dict(zip(_CEMENT, hourly.mean(axis=1).T, strict=True)),
        **{
            f"clinker_{c}": v
            for c, v in zip(_CLINKER, ground(by_shift.mean(axis=1)).T, strict=True)
        },
    )
    return ThreeFiles(strengths, xrf, _table(first, shift, by_shift, _CLINKER), by_hand)


def _effects(scores: np.ndarray, inputs: _Inputs) -> np.ndarray:
    """The MPa that the inputs add at 2 and at 28 days: (samples, 2)."""
    return scores @ np.array([slopes for _, _, _, *slopes in inputs.values()])


def _strengths(effects: np.ndarray, stream: np.random.Generator) -> dict[str, np.ndarray]:
    quality = wander(stream.normal(size=len(effects) // MILLS), np.exp(-1 / 30)).repeat(MILLS)
    unseen = 0.7 * quality + 0.5 * stream.normal(size=len(effects))
    found = {}
    for age, mean, maturity in (2, 30.0, 0.0), (7, 46.5, 0.5), (28, 60.0, 1.0):
        scatter = (0.6 + 0.4 * maturity) * (unseen + 0.87 * stream.normal(size=len(effects)))
        found[strength(age)] = (mean + effects @ [1 - maturity, maturity] + scatter).round(1)
    return found


def _tests(
    scores: np.ndarray, inputs: _Inputs, count: int, stream: np.random.Generator
) -> np.ndarray:
    """So many analyses around each of the true values: (values, count, inputs)."""
    means, spreads, decimals, _, _ = np.array(list(inputs.values())).T
    seen = scores[:, None] + 0.5 * stream.normal(size=(len(scores), count, len(inputs)))
    return np.round((means + spreads * seen) * 10**decimals).clip(1) / 10**decimals


def _table(
    first: pd.Timestamp, hours: np.ndarray, tests: np.ndarray, inputs: _Inputs
) -> pd.DataFrame:
    table = pd.DataFrame(tests.reshape(len(hours), -1), columns=list(inputs))
    table.insert(0, "sampled_at", first + pd.to_timedelta(hours, "h"))
    return table
