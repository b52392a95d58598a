"""The room that a mill's levers have before the cement breaks a limit."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cemcast.advice.estimating.samples import MillSamples
from cemcast.advice.levers import BLENDED
from cemcast.advice.result import Lever, Room
from cemcast.conformity.requirements import Limit, Requirements, clinker_share
from cemcast.forecast.beyond.effects import assumed_effect
from cemcast.records.columns import strength_age
from cemcast.records.labels import label

# Standard deviations by which a mean must clear a limit on the characteristic value, and one on
# each result.
CLEARANCE, SINGLE_CLEARANCE = 2.0, 3.0
LATEST = 20  # samples that say where a chemical result stands
SO3_IN_GYPSUM = 0.465


def rooms(
    asked: Requirements,
    samples: MillSamples,
    mill: str,
    levers: Sequence[Lever],
    now: np.ndarray,
    strengths: Mapping[int, tuple[float, float]],
) -> tuple[Room, ...]:
    """Every limit that the levers bear on. `strengths` has each age's mean and deviation.

    The limits at the target age are left to the target and the safe target.
    """
    found = list(_composition(asked, samples, mill, levers, now))
    for limit in asked.all:
        age = strength_age(limit.column)
        if age is None:
            slopes = np.array([_slope(limit.column, lever, samples) for lever in levers])
            mean, deviation = _standing(limit.column, samples, mill, levers, now, slopes)
        elif age in strengths and age != samples.target_age and limit.side == "lower":
            slopes = np.array([lever.by_age[age] for lever in levers])
            mean, deviation = strengths[age]
        else:
            continue
        if slopes.any() and np.isfinite(mean):
            found.append(_room(limit, mean, deviation, slopes))
    return tuple(found)


def _room(limit: Limit, mean: float, deviation: float, slopes: np.ndarray) -> Room:
    toward = 1 if limit.side == "upper" else -1
    clearance = (SINGLE_CLEARANCE if limit.single else CLEARANCE) * deviation
    name = f"the {limit.side} limit on {label(limit.column)}"
    return Room(name, tuple(toward * slopes), toward * (limit.value - mean) - clearance)


def _slope(column: str, lever: Lever, samples: MillSamples) -> float:
    """What one unit more of a lever adds to another result, as gypsum does to SO3."""
    if column == lever.column:
        return 1.0
    if (column, lever.column) == ("so3", "gypsum"):
        return SO3_IN_GYPSUM
    its, levers = assumed_effect(column), assumed_effect(lever.column)
    if not its or not levers or its.family != levers.family:
        return 0.0
    usual = {name: _latest(samples.values(name)).mean() for name in (column, lever.column)}
    if np.isnan(usual[lever.column]):
        usual[lever.column] = np.mean(lever.range)
    shares = [
        np.diff(effect.curve(usual[name] + np.array([0, 0.01]), usual[name], [28])[:, 0]).item()
        for name, effect in ((lever.column, levers), (column, its))
    ]
    return float(np.nan_to_num(shares[0] / shares[1]))


def _standing(
    column: str,
    samples: MillSamples,
    mill: str,
    levers: Sequence[Lever],
    now: np.ndarray,
    slopes: np.ndarray,
) -> tuple[float, float]:
    """A result's mean and deviation in the latest samples, had the levers stood as they do now."""
    own = samples.mill == mill
    then = np.column_stack([samples.values(lever.column)[own] for lever in levers])
    values = _latest(samples.values(column)[own] + np.nan_to_num(now - then) @ slopes)
    spread = _latest(samples.values(column)[own])
    return float(values.mean()), float(
        np.sqrt(np.mean(np.diff(spread, prepend=spread[0]) ** 2) / 2)
    )


def _composition(
    asked: Requirements, samples: MillSamples, mill: str, levers: Sequence[Lever], now: np.ndarray
) -> Iterator[Room]:
    """The share of clinker that the cement's type allows, which is reckoned without gypsum."""
    allowed = asked.cement and clinker_share(asked.cement)
    slopes = np.array([(x.column == "clinker") - (x.column in BLENDED) for x in levers], float)
    if not allowed or not slopes.any():
        return
    own = samples.mill == mill
    shares = {c: _latest(samples.values(c)[own]).mean() for c in ("clinker", "gypsum", *BLENDED)}
    has_gypsum_within = shares["gypsum"] > 0 and np.nansum(list(shares.values())) < 101
    whole = 100 - shares["gypsum"] if has_gypsum_within else 100
    shares |= {lever.column: value for lever, value in zip(levers, now, strict=True)}
    if any(lever.column == "clinker" for lever in levers):
        clinker = shares["clinker"]
    elif np.isnan(clinker := _standing("clinker", samples, mill, levers, now, slopes)[0]):
        clinker = whole - np.nansum([shares[name] for name in BLENDED])
    least, most = (share * whole / 100 for share in allowed)
    yield Room("the least clinker that its type allows", tuple(-slopes), clinker - least)
    yield Room("the most clinker that its type allows", tuple(slopes), most - clinker)


def _latest(values: np.ndarray) -> np.ndarray:
    """The latest values that are there, or one NaN."""
    there = values[np.isfinite(values)][-LATEST:]
    return there if len(there) else np.array([np.nan])
