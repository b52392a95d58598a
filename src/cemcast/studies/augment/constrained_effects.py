"""Measures each input's effect on a model, using only compositions that keep their total."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from cemcast.learning.metrics import rmse
from cemcast.studies.augment.compositions import with_amount

Predict = Callable[[pd.DataFrame], np.ndarray]

SHUFFLES = 10
ALE_STEPS = 12


def permutation_importance(
    predict: Predict, rows: pd.DataFrame, actual: np.ndarray, components: list[str], seed: int
) -> pd.DataFrame:
    """Measure how much the MSE rises when an input is shuffled and the others keep the total."""
    rng, before = np.random.default_rng(seed), rmse(actual, predict(rows)) ** 2
    rises = {}
    for column in rows:
        shuffles = (rng.permutation(rows[column].to_numpy()) for _ in range(SHUFFLES))
        shuffled = (with_amount(rows, column, values, components) for values in shuffles)
        rises[column] = [rmse(actual, predict(each)) ** 2 - before for each in shuffled]
    table = pd.DataFrame(rises).agg(["mean", "std"]).T.set_axis(["mse_rise", "sd"], axis=1)
    return table.sort_values("mse_rise", ascending=False).reset_index(names="input")


def local_effects(predict: Predict, rows: pd.DataFrame, components: list[str]) -> pd.DataFrame:
    """Give each input's curve of accumulated local effects.

    The input's range is cut into steps. Each step's effect is the mean change in the prediction
    across it, for the rows that lie in it, and the curve adds the steps up.
    """
    varied = rows.columns[rows.nunique() > 1]
    return pd.concat([_ale(predict, rows, c, components) for c in varied], ignore_index=True)


def _ale(predict: Predict, rows: pd.DataFrame, column: str, components: list[str]) -> pd.DataFrame:
    values = rows[column].to_numpy()
    above = values[values > values.min()]  # else a component's many zeros would take most steps
    shares = np.linspace(0, 1, ALE_STEPS)
    edges = np.unique([values.min(), *np.quantile(above, shares, method="nearest")])
    step = np.searchsorted(edges, values).clip(min=1)
    top, bottom = (
        predict(with_amount(rows, column, edges[s], components)) for s in (step, step - 1)
    )
    curve = np.append(0, pd.Series(top - bottom).groupby(step).mean().cumsum())
    centred = curve - np.interp(values, edges, curve).mean()
    return pd.DataFrame({"input": column, "value": edges, "effect": centred})
