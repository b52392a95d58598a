"""Strength tests as evidence about the lab: how far each lay from what its sample should give.

Strengths are taken as logarithms, so that a deviation is a share and products can be pooled.
"""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from cemcast.causes.inputs import causal_inputs
from cemcast.learning.folds import day_numbers
from cemcast.records.checks.scatter import robust_sd
from cemcast.records.checks.screening import screen
from cemcast.records.columns import strength_ages
from cemcast.records.repeats import pair_repeats
from cemcast.records.timeline import due_on, known_by
from cemcast.settings import Settings

CEMENT, REFERENCE, REPEAT = "cement", "reference", "repeat"
FEWEST = {CEMENT: 10, REFERENCE: 4, REPEAT: 4}  # results at an age, to know what is usual
USUAL_SCATTER = 0.02  # of one test; it counts as three results, which steadies a short series
RIDGE = 20  # samples that show no effect of the inputs
WILD = 3.5  # standard deviations from its neighbours, at which a lone result is clipped
_TYPES = {"product": "str", "kind": "str"} | dict.fromkeys(
    ["age", "cast", "first_cast", "deviation", "variance", "usual"], "float64"
)


def readings(records: pd.DataFrame, first: date, last: date, settings: Settings) -> pd.DataFrame:
    """A row for each strength test made from one day to another, as known on the latter.

    `cast` is a day number and `usual` is in MPa. A repeat's `deviation` is from its sample's own
    result, which was cast on `first_cast`. Any other is from what the sample's inputs explain.
    """
    oldest = max(settings.target_age, 28)
    recent = records[due_on(records, oldest) >= pd.Timestamp(first)]
    known = screen(known_by(recent, last, {}), settings.delays)
    ages = {column: age for column, age in strength_ages(known).items() if age <= oldest}
    known["cast"] = day_numbers(due_on(known, 1)) - 1
    for column, age in ages.items():
        known[column] = known[column].where(known[column] > 0)
        known[column] = known[column].where(due_on(known, age) >= pd.Timestamp(first))
    pairs = pair_repeats(known)
    tables = list(_repeats(known.loc[pairs.dropna().index], known.loc[pairs.dropna()], ages))
    for product, own in known.drop(pairs.index).sort_values("cast").groupby("product"):
        tables += _samples(own, REFERENCE if settings.product(product).reference else CEMENT, ages)
    table = pd.concat(tables or [pd.DataFrame(columns=list(_TYPES))], ignore_index=True)
    return table.astype(_TYPES)


def _samples(own: pd.DataFrame, kind: str, ages: dict[str, int]) -> Iterator[pd.DataFrame]:
    inputs = causal_inputs(own if kind == CEMENT else own[[]])
    scores = np.nan_to_num(((inputs - inputs.median()) / inputs.std()).to_numpy())
    for column, age in ages.items():
        if (tested := own[column].notna().to_numpy()).sum() < FEWEST[kind]:
            continue
        strengths = own[column].to_numpy()[tested]
        left, flattery = _unexplained(np.log(strengths), scores[tested])
        variance = _variance(np.diff(left) * flattery / np.sqrt(2))
        around = pd.Series(left).rolling(7, center=True, min_periods=1).median().to_numpy()
        left = around + (left - around).clip(-WILD * variance**0.5, WILD * variance**0.5)
        cast = own["cast"].to_numpy()[tested]
        yield pd.DataFrame(
            {"product": own["product"].iloc[0], "kind": kind, "age": age, "cast": cast}
            | {"first_cast": cast, "deviation": left - np.median(left), "variance": variance}
            | {"usual": np.median(strengths)}
        )


def _unexplained(logs: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, float]:
    """What the inputs leave unexplained, and the factor by which their fit understates its size.

    The slopes come from the differences between neighbours, which a step in the level hardly moves.
    """
    moves, changes = np.diff(scores, axis=0), np.diff(logs)
    limit = WILD * max(robust_sd(changes), USUAL_SCATTER)
    solved = np.linalg.solve(moves.T @ moves + RIDGE * np.eye(scores.shape[1]), moves.T)
    spent = (solved * moves.T).sum() / len(changes)
    return logs - scores @ solved @ changes.clip(-limit, limit), 1 / (1 - spent)


def _repeats(
    again: pd.DataFrame, first: pd.DataFrame, ages: dict[str, int]
) -> Iterator[pd.DataFrame]:
    """Only a repeat that was cast on another day than its sample can tell of a change."""
    if again.empty:
        return
    for column, age in ages.items():
        usual, first_cast = first[column].to_numpy(), first["cast"].to_numpy()
        table = again[["product", "cast"]].assign(
            kind=REPEAT, age=age, first_cast=first_cast, usual=usual
        )
        table["deviation"] = np.log(again[column] / usual)
        table = table[table["cast"] != table["first_cast"]].dropna()
        if len(table) >= FEWEST[REPEAT]:
            apart = (table["deviation"] - table["deviation"].median()).to_numpy()
            variance = _variance(apart)
            limit = WILD * variance**0.5
            yield table.assign(deviation=apart.clip(-limit, limit), variance=variance)


def _variance(deviations: np.ndarray) -> float:
    count = len(deviations)
    return float((count * robust_sd(deviations) ** 2 + 3 * USUAL_SCATTER**2) / (count + 3))
