"""The room that a mill's levers have before the cement breaks a limit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cemcast.advice.estimating.mills import Mill
from cemcast.advice.estimating.samples import MillSamples
from cemcast.advice.levers import BLENDED
from cemcast.advice.result import Lever, Room
from cemcast.conformity.requirements import Limit, Requirements, clinker_share
from cemcast.forecast.beyond.effects import assumed_effect
from cemcast.records.columns import strength_age
from cemcast.records.labels import label

# Standard deviations by which a mean must clear a limit on the characteristic value, and one on
# each result. The first is the factor k at its largest, which is that of 20 results.
CLEARANCE, SINGLE_CLEARANCE = 2.4, 3.0
LATEST = 20  # samples that say where a chemical result stands
SO3_IN_GYPSUM = 0.465
MOST_GYPSUM = 6.0  # % of the cement, that records which don't report it may leave out


def rooms(asked: Requirements, mill: Mill, *, has_safe_target: bool) -> tuple[Room, ...]:
    """Every limit that a mill's levers bear on.

    The limits at the target age are left to the safe target. Where there is none they stand in for
    it: they stop a move toward weaker cement, and force none toward stronger.
    """
    samples, found = mill.samples, list(_composition(asked, mill))
    levers = [point.lever for point in mill.points]
    for limit in asked.all:
        age = strength_age(limit.column)
        is_final = age == samples.target_age
        if age is None:
            slopes = np.array([_slope(limit.column, lever, samples) for lever in levers])
            mean, deviation = _standing(limit.column, mill, slopes)
        elif age in mill.strengths and limit.side == "lower" and not (is_final and has_safe_target):
            slopes = np.array([lever.by_age[age] for lever in levers])
            mean, deviation = mill.strengths[age]
        else:
            continue
        if slopes.any() and np.isfinite(mean):
            room = _room(limit, mean, deviation, slopes)
            found.append(replace(room, left=max(room.left, 0)) if is_final else room)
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
    return float(np.nan_to_num(levers.slope(usual[lever.column]) / its.slope(usual[column])))


def _standing(column: str, mill: Mill, slopes: np.ndarray) -> tuple[float, float]:
    """A result's mean and deviation in the latest samples, had the levers stood as they do now."""
    samples, own = mill.samples, mill.samples.mill == mill.name
    stood = {positions.column: positions.of_samples[own] for positions in mill.mills.positions}
    moved = np.column_stack([point.now - stood[point.lever.column] for point in mill.points])
    values = _latest(samples.values(column)[own] + np.nan_to_num(moved) @ slopes)
    spread = _latest(samples.values(column)[own])
    return float(values.mean()), float(
        np.sqrt(np.mean(np.diff(spread, prepend=spread[0]) ** 2) / 2)
    )


def _composition(asked: Requirements, mill: Mill) -> Iterator[Room]:
    """The share of clinker that the cement's type allows, which is reckoned without gypsum.

    Records seldom give the whole recipe. What they leave out may stop a move, and forces none.
    """
    allowed = asked.cement and clinker_share(asked.cement)
    now = {point.lever.column: point.now for point in mill.points}
    slopes = np.array([(column == "clinker") - (column in BLENDED) for column in now], float)
    if not allowed or not slopes.any():
        return
    samples, own = mill.samples, mill.samples.mill == mill.name
    shares = {c: _latest(samples.values(c)[own]).mean() for c in ("clinker", "gypsum", *BLENDED)}
    whole, unreported = _without_gypsum(shares)
    least, most = (share * whole / 100 for share in allowed)
    clinker = now.get("clinker", _standing("clinker", mill, slopes)[0])
    if is_inferred := np.isnan(clinker):
        clinker = whole - np.nansum([(shares | now)[name] for name in BLENDED])
    above, below = clinker - least, most - clinker
    above = max(above, min(above + unreported * allowed[0] / 100, 0))
    yield Room("the least clinker that its type allows", tuple(-slopes), above)
    if not is_inferred:
        yield Room("the most clinker that its type allows", tuple(slopes), below)
    elif below > -MOST_GYPSUM:  # with more clinker than that, a constituent is not reported
        yield Room("the most clinker that its type allows", tuple(slopes), max(below, 0))


def _without_gypsum(shares: dict[str, float]) -> tuple[float, float]:
    """What the other constituents add up to, and by how much less they might."""
    total = np.nansum(list(shares.values()))
    if shares["gypsum"] > 0:
        return 100 - shares["gypsum"] if total < 101 else 100, 0
    is_listed = shares["clinker"] > 0 and total > shares["clinker"]
    return (total, 0) if is_listed and 100 - MOST_GYPSUM <= total < 101 else (100, MOST_GYPSUM)


def _latest(values: np.ndarray) -> np.ndarray:
    """The latest values that are there, or one NaN."""
    there = values[np.isfinite(values)][-LATEST:]
    return there if len(there) else np.array([np.nan])
