"""The inputs that the plant has put where they are: its levers, and what moves along with them."""

import numpy as np

from cemcast.forecast.beyond.assumptions import Assumptions
from cemcast.forecast.beyond.effects import Changes, assumed_effect
from cemcast.records.checks.witnesses import witnesses_of
from cemcast.records.moduli import oxides_of
from cemcast.records.quantities import CONSTITUENTS

LEEWAY = 1.5  # times as far as a lever's move would take another input


def intended(values: np.ndarray, assumptions: Assumptions) -> np.ndarray:
    """Mark each lever within its range, and each input that such a lever has taken along.

    `values` are in the order of the experience's spans. Less clinker raises the loss on ignition,
    but only so far: what lies further out has another cause.
    """
    experience = assumptions.experience
    columns, usual = list(experience.usual), experience.usual
    excess, found = values - experience.within(values), np.zeros(values.shape, dtype=bool)
    for at, lever in enumerate(columns):
        if not (ends := assumptions.levers.get(lever, {}).get("range")):
            continue
        is_set = (ends[0] <= values[:, at]) & (values[:, at] <= ends[1])
        found[:, at] |= is_set
        move = np.where(is_set, values[:, at] - usual[lever], 0)
        for column, way in witnesses_of(lever, columns):
            own = excess[:, columns.index(column)] * way * np.sign(move)
            reach = LEEWAY * np.abs(move) * _per_unit(lever, column, usual)
            found[:, columns.index(column)] |= (own > 0) & (own <= reach)
        for column in filter(oxides_of, columns) if lever in CONSTITUENTS else ():
            own = np.abs(excess[:, columns.index(column)]) / usual[column]
            found[:, columns.index(column)] |= own < LEEWAY * np.abs(move) / 100
    return found


def unintended_share(changes: Changes, values: np.ndarray, assumptions: Assumptions) -> np.ndarray:
    """The share of what is assumed for each sample that is not due to `intended` inputs."""
    positions = [list(assumptions.experience.usual).index(column) for column in changes.columns]
    sizes = np.abs(changes.mpa[..., -1])
    meant = (sizes * intended(values, assumptions)[:, positions]).sum(axis=1)
    return 1 - meant / sizes.sum(axis=1).clip(1e-9)


def _per_unit(lever: str, column: str, usual: dict[str, float]) -> float:
    """The most that one unit of a lever moves another input by."""
    levers, its = assumed_effect(lever), assumed_effect(column)
    if levers and its:  # two measures of one thing, so they cost the same strength
        return float(abs(levers.slope(usual[lever]) / its.slope(usual[column])))
    return 1.0 if lever in CONSTITUENTS else usual[column] / max(usual[lever], 1e-9)
