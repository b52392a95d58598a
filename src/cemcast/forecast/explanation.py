"""Forecasts taken apart, as a table in the lab's words."""

import numpy as np
import pandas as pd

from cemcast.forecast.models.arrays import ForecastRequests, SampleArrays
from cemcast.forecast.models.model import Contributions
from cemcast.records.columns import KEY
from cemcast.records.labels import label

EXPLANATION_COLUMNS = [*KEY, "stage", "part", "column", "label", "value", "mpa"]


def explanation(
    samples: SampleArrays,
    requests: ForecastRequests,
    forecast: np.ndarray,
    contributions: Contributions,
) -> pd.DataFrame:
    """For each forecast a base, the recent level, and each column's share in each other part.

    `value` is what was measured: blank for a test that was filled in, and for a category.
    """
    layout, blank = samples.layout, np.full(len(forecast), np.nan)
    columns = np.array([*layout.inputs, *layout.strengths])
    values = np.c_[np.where(layout.is_category, np.nan, requests.inputs), requests.strengths]
    lines = (
        []
        if contributions.level is None
        else [("level", "", "recent level", blank, contributions.level)]
    )
    for part, table in ("backbone", contributions.backbone), ("boosters", contributions.boosters):
        for column in layout.columns if table is not None else ():
            own = columns == column
            mpa = np.asarray(table)[:, own].sum(axis=1)
            lines.append((part, column, label(column), values[:, own.argmax()], mpa))
    base = forecast - np.sum([mpa for *_, mpa in lines], axis=0)
    lines.insert(0, ("base", "", "usual strength", blank, base))

    parts, names, labels, measured, effects = zip(*lines, strict=True)
    table = samples.keys.iloc[np.repeat(requests.rows, len(lines))].assign(
        stage=np.repeat(requests.stage, len(lines)),
        part=np.tile(parts, len(forecast)),
        column=np.tile(names, len(forecast)),
        label=np.tile(labels, len(forecast)),
        value=np.ravel(measured, "F"),
        mpa=np.ravel(effects, "F"),
    )
    matters = (table["mpa"] != 0) | (table["column"] == "")
    return table.loc[matters, EXPLANATION_COLUMNS].reset_index(drop=True)
