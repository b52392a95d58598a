"""The words for what lies beyond a model's experience."""

from collections import defaultdict

import numpy as np
import pandas as pd

from cemcast.forecast.beyond.assumptions import Assumptions
from cemcast.forecast.beyond.effects import Changes
from cemcast.forecast.beyond.intended import intended
from cemcast.forecast.models.layout import category_names
from cemcast.records.columns import value_columns
from cemcast.records.labels import label, with_unit
from cemcast.records.moduli import oxides_of


def outside(
    typed: pd.DataFrame, screened: pd.DataFrame, assumptions: Assumptions, changes: Changes
) -> pd.DataFrame:
    """For each sample, `outside` in the lab's words, and the names of those columns in `beyond`.

    The input that is assumed to cost the most comes first, and then the farthest. What the plant
    has `intended` is left out.
    """
    experience = assumptions.experience
    found: dict[int, list[tuple[float, float, str, str]]] = defaultdict(list)
    costs = dict(zip(changes.columns, changes.mpa[..., -1].T, strict=True))
    values, spans = experience.values_in(screened).to_numpy(), list(experience.spans.items())
    past = experience.margins_past(values)
    for row, position in np.argwhere((past > 0) & ~intended(values, assumptions)).tolist():
        value, (column, (_, low, high, _)) = values[row, position], spans[position]
        usual = f"{low:.3g}" if low == high else f"{low:.3g}–{high:.3g}"
        text = f"{_reading(column, value)} (usually {usual})"
        cost = costs[column][row] if column in costs else 0.0
        found[row].append((cost, -past[row, position], column, text))
    for row, column in set_aside(typed, screened):
        text = f"{_reading(column, typed[column].iloc[row])} (set aside as a slip)"
        found[row].append((0.0, -np.inf, column, text))
    if experience.mills and "mill" in typed:
        new = typed["mill"].notna() & ~category_names(typed["mill"]).isin(experience.mills)
        for row in np.flatnonzero(new).tolist():
            found[row].append((0.0, 0.0, "mill", f"the mill ({typed['mill'].iloc[row]}) is new"))
    named = [sorted(found[row]) for row in range(len(typed))]
    return pd.DataFrame(
        {
            "outside": ["; ".join(text for *_, text in own) for own in named],
            "beyond": [",".join(column for _, _, column, _ in own) for own in named],
        },
        dtype="str",
    )


def set_aside(typed: pd.DataFrame, screened: pd.DataFrame) -> list[tuple[int, str]]:
    """The position and column of each cell that screening blanked, but for the moduli."""
    columns = [column for column in value_columns(typed.columns) if not oxides_of(column)]
    blanked = typed[columns].notna().to_numpy() & screened[columns].isna().to_numpy()
    return [(row, columns[position]) for row, position in np.argwhere(blanked).tolist()]


def _reading(column: str, value: float) -> str:
    return f"{label(column)} {with_unit(f'{value:.4g}', column)}"
