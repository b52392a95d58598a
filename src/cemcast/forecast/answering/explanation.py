"""What each input added to each forecast, as a table in the lab's words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cemcast.forecast.beyond.effects import Changes
from cemcast.forecast.issuing import DECIMALS
from cemcast.forecast.models.arrays import ForecastRequests
from cemcast.forecast.models.model import Forecasts
from cemcast.records.columns import KEY
from cemcast.records.labels import label

EXPLANATION_COLUMNS = [*KEY, "stage", "part", "column", "label", "value", "mpa"]
LEVEL = "recent results, not explained by the analysis"


def explanation(
    requests: ForecastRequests, prediction: Forecasts, assumed: Sequence[Changes] = ()
) -> pd.DataFrame:
    """Rows for each request: a base, the recent level, and what each column adds in each part.

    They add up to the rounded forecast. `value` is what was measured, and is blank for a category
    and for a test that was filled in.
    """
    rows, layout = slice(len(requests.rows)), requests.samples.layout
    forecast, added = prediction.mean[rows].round(DECIMALS), prediction.explain(rows)
    blank, columns = np.full(len(forecast), np.nan), np.array([*layout.inputs, *layout.strengths])
    values = np.c_[np.where(layout.is_category, np.nan, requests.inputs), requests.strengths]
    lines = [] if added.level is None else [("level", "", LEVEL, blank, added.level)]
    for part, table in ("backbone", added.backbone), ("boosters", added.boosters):
        for column in layout.columns if table is not None else ():
            own = columns == column
            mpa = np.asarray(table)[:, own].sum(axis=1)
            lines.append((part, column, label(column), values[:, own.argmax()], mpa))
    for changes in assumed:
        for column, value, mpa in zip(
            changes.columns, changes.values.T, changes.mpa.T[-1], strict=True
        ):
            lines.append(("assumed", column, label(column), value, mpa))
    base = forecast - np.sum([mpa for *_, mpa in lines], axis=0)
    lines.insert(0, ("base", "", "usual strength", blank, base))

    parts, names, labels, measured, effects = zip(*lines, strict=True)
    table = requests.samples.keys.iloc[np.repeat(requests.rows, len(lines))].assign(
        stage=np.repeat(requests.stage, len(lines)),
        part=np.tile(parts, len(forecast)),
        column=np.tile(names, len(forecast)),
        label=np.tile(labels, len(forecast)),
        value=np.ravel(measured, "F"),
        mpa=np.ravel(effects, "F"),
    )
    matters = (table["mpa"] != 0) | (table["column"] == "")
    return table.loc[matters, EXPLANATION_COLUMNS].reset_index(drop=True)
