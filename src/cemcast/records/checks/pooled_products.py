"""Refuses to pool strengths that a column which isn't read divides into separate groups."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import strength_ages
from cemcast.records.parsing.fields import Field, holds_dates, texts
from cemcast.records.parsing.headers import vague_kinds
from cemcast.records.parsing.layout import is_number
from cemcast.records.parsing.vocabulary import meaning
from cemcast.records.products import strength_class
from cemcast.settings import IGNORE

MIN_RESULTS = 4  # in a group
MAX_GROUPS = 30
MIN_GAP = 0.10  # of the stronger group's mean
SPREADS = 2  # standard deviations within the groups, beyond the doubt about their means


class PooledProductsError(InputError):
    """It holds for all files that were read together, though each may be too short to show it."""


def refuse_pooled(rows: pd.DataFrame, fields: Iterable[Field]) -> None:
    """Refuse a table in which a label that the user hasn't ignored seems to name products."""
    ages = strength_ages(rows)
    tested = [column for column in ages if rows[column].count() >= 2 * MIN_RESULTS]
    if not tested or "sampled_at" not in rows:
        return
    column = min(tested, key=lambda column: abs(ages[column] - 28))
    results = rows.reindex(columns=["sampled_at", "product", column]).dropna(subset=column)
    results = results.sort_values("sampled_at", kind="stable")
    for field in fields:
        if (labels := _labels(field, results.index)) is None:
            continue
        for _, own in results.assign(label=labels).groupby("product", dropna=False):
            own = own.dropna(subset="label")
            if found := _separate(own[column], own["label"]):
                (weak, low), (strong, high) = found
                raise PooledProductsError(
                    f"{field.place}: it isn't read, but the strengths are near {low:.0f} MPa for "
                    f'"{weak}" and near {high:.0f} MPa for "{strong}", as if they were two '
                    f'products. Under [source.columns] in cemcast.toml, set "{field.header}" = '
                    '"product" if they are, "age" if it gives the age at test, or else "ignore".'
                )


def _labels(field: Field, rows: pd.Index) -> pd.Series | None:
    """An unread field's cells if they are a few labels, which tell of neither time nor results."""
    if field.column != IGNORE or field.is_by_hand or field.is_test:
        return None
    if not 1 < field.cells.loc[rows].nunique() <= MAX_GROUPS:
        return None
    labels = texts(field.cells.loc[rows])
    names = labels.dropna().unique()
    kinds = vague_kinds(field.header).union(*map(vague_kinds, names))
    is_time = holds_dates(field.cells) or any(meaning(name, "months") for name in names)
    numbers = [name for name in names if is_number(name)]
    are_codes = not field.unit and all(n.isdecimal() or strength_class(n) for n in numbers)
    if is_time or (numbers and not are_codes) or kinds & {"year", "month", "verdict"}:
        return None
    return labels


def _separate(results: pd.Series, labels: pd.Series) -> list[tuple[str, float]] | None:
    """The weakest and the strongest label with their means, if nothing but they explain the gap."""
    groups = results.groupby(labels).agg(["mean", "count"]).query(f"count >= {MIN_RESULTS}")
    if len(groups) < 2 or groups["count"].sum() < len(results) / 2:
        return None
    level = labels.map(groups["mean"]).dropna()
    results = results[level.index]
    spread = np.sqrt(((results - level) ** 2).sum() / (len(level) - len(groups)))
    ends = groups.loc[[groups["mean"].idxmin(), groups["mean"].idxmax()]]
    low, high = ends["mean"]
    doubt = 1.5 * (ends["count"] ** -0.5).sum()
    if high - low < max(MIN_GAP * high, (SPREADS + doubt) * spread):
        return None
    # Under a slow drift, a label that changes with time has such groups too, but with no jump.
    side = (level > (low + high) / 2).astype(int).diff()
    jumps = (results.diff() * side)[side.abs() == 1]
    return list(ends["mean"].items()) if jumps.median() >= 0.8 * MIN_GAP * high else None
