"""The samples still curing: those at risk, weak ones first, and then the rest, newest first."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cemcast.conformity.risks import early_ages
from cemcast.plant.concerns.forecasts import outside_samples
from cemcast.plant.product import ProductView
from cemcast.plant.risks import worst_first
from cemcast.plant.view import PlantView
from cemcast.records.columns import KEY
from cemcast.records.timeline import due_on
from cemcast.reports.drivers import drivers, measured_value

MOST_AT_RISK, MOST_LISTED = 500, 200
MOST_DRIVERS = 3
SMALLEST_DRIVER = 0.05  # MPa

Row = dict[str, Any]


@dataclass(frozen=True)
class Curing:
    """The rows at risk, the other rows that the page has room for, and the number in all."""

    at_risk: list[Row]
    others: list[Row]
    total: int


def curing_samples(plant: PlantView) -> Curing:
    forecast = [product for product in plant.products if len(product.forecasts)]
    if not forecast:
        return Curing([], [], 0)
    every = pd.concat(map(_with_due_days, forecast))
    threats = worst_first(pd.concat(map(_threats, forecast)))
    at_risk = threats[[*KEY, "level"]].drop_duplicates(KEY).merge(every)
    others = every.merge(at_risk[[*KEY, "level"]], "left").fillna({"level": ""})
    others = others[others["level"] == ""].sort_values(["sampled_at", "lower"], ascending=[0, 1])
    at_risk, others = at_risk[:MOST_AT_RISK], others[: max(MOST_LISTED - len(at_risk), 0)]
    listed = pd.concat([at_risk, others])
    reasons, risks = _reasons(plant.explanations, listed), _by_sample(threats.dropna(subset="age"))
    rows = listed.to_dict("records")
    for row in rows:
        key = _key(row)
        row.update(drivers=reasons.get(key, []), risks=risks.get(key, []), early=early(row))
    return Curing(rows[: len(at_risk)], rows[len(at_risk) :], len(every))


def early(row: Row) -> list[Row]:
    """Each early strength of a sample that is still to come, with its range and its risk."""
    return [
        {"age": age} | {n: row[f"{n}_{age}d"] for n in ("forecast", "lower", "upper", "risk")}
        for age in early_ages(row)
        if pd.notna(row[f"forecast_{age}d"])
    ]


def _with_due_days(product: ProductView) -> pd.DataFrame:
    due = due_on(product.records, product.plant.settings.target_age)
    return product.forecasts.merge(product.records[KEY].assign(due=due), on=KEY)


def _threats(product: ProductView) -> pd.DataFrame:
    """Its risks, and as weak cement of no `age` the samples that an odd input may have weakened."""
    odd = outside_samples(product)
    odd = odd.loc[odd["level"] != "note", [*KEY, "level"]]
    return pd.concat([product.risks, odd.assign(is_weak=True, is_limit=False, risk=0.0)])


def _key(row: Row) -> tuple:
    return tuple(row[name] for name in KEY)


def _by_sample(table: pd.DataFrame) -> dict[tuple, list[Row]]:
    rows: dict[tuple, list[Row]] = {}
    for row in table.to_dict("records"):
        rows.setdefault(_key(row), []).append(row)
    return rows


def _reasons(explanations: pd.DataFrame, listed: pd.DataFrame) -> dict[tuple, list[Row]]:
    if explanations.empty:
        return {}
    moves = drivers(explanations.merge(listed[KEY]))
    moves = moves[moves["mpa"].abs() >= SMALLEST_DRIVER].groupby(KEY).head(MOST_DRIVERS)
    return _by_sample(moves.assign(measured=list(map(measured_value, moves.itertuples()))))
