"""The samples still curing, riskiest first, each with what drove its forecast."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cemcast.conformity import limits
from cemcast.forecast.risk import LIKELY, WORTH_WATCHING
from cemcast.plant.view import PlantView, ProductView
from cemcast.records.columns import KEY
from cemcast.records.timeline import due_on
from cemcast.reports.drivers import drivers, measured_value

FEWEST_OPEN, MOST_OPEN, MOST_LISTED = 8, 15, 250
MOST_DRIVERS = 3
SMALLEST_DRIVER = 0.05  # MPa


@dataclass(frozen=True)
class Curing:
    """The rows in plain view, those behind a click, and how many samples there are in all."""

    open: list[dict[str, Any]]
    folded: list[dict[str, Any]]
    total: int


def curing_samples(plant: PlantView) -> Curing:
    """A risk to the specification outranks one to the band. With neither, the weakest is first."""
    tables = [_judged(product) for product in plant.products if len(product.forecasts)]
    if not tables:
        return Curing([], [], 0)
    ranked = pd.concat(tables).sort_values(
        ["spec_risk", "risk", "weakness", "sampled_at"], ascending=False
    )
    listed = ranked.head(MOST_LISTED)
    reasons = _reasons(plant.explanations, listed)
    rows = [
        row | {"drivers": reasons.get(tuple(row[name] for name in KEY), [])}
        for row in listed.to_dict("records")
    ]
    shown = min(max(int((ranked["urgency"] != "").sum()), FEWEST_OPEN), MOST_OPEN)
    return Curing(rows[:shown], rows[shown:], len(ranked))


def _judged(product: ProductView) -> pd.DataFrame:
    forecasts, band = product.forecasts, product.aims.band
    records = product.records
    due = records[KEY].assign(due=due_on(records, product.plant.settings.target_age))
    threatened = forecasts["spec_risk"] >= limits.WORTH_WATCHING_IN_SPEC
    act, watch = threatened | (forecasts["risk"] >= LIKELY), forecasts["risk"] >= WORTH_WATCHING
    judged = forecasts.assign(
        spec_risk=forecasts["spec_risk"].where(threatened, 0.0),
        urgency=np.select([act, watch], ["act", "watch"], ""),
        weakness=forecasts["forecast"].median() - forecasts["lower"],
        side=[limits.nearer_bound(mpa, band)[0] if band else "" for mpa in forecasts["forecast"]],
    )
    return judged.merge(due[due["sampled_at"] >= forecasts["sampled_at"].min()], "left", KEY)


def _reasons(explanations: pd.DataFrame, listed: pd.DataFrame) -> dict[tuple, list[tuple]]:
    if explanations.empty:
        return {}
    moves = drivers(explanations.merge(listed[KEY]))
    moves = moves[moves["mpa"].abs() >= SMALLEST_DRIVER].groupby(KEY).head(MOST_DRIVERS)
    reasons: dict[tuple, list[tuple]] = {}
    for move in moves.itertuples():
        sample = tuple(getattr(move, name) for name in KEY)
        reasons.setdefault(sample, []).append((move.mpa, move.label, measured_value(move)))
    return reasons
