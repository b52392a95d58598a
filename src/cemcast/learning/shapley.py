"""Estimates SHAP values for any model, by sampling the orders in which inputs are revealed.

`shap.PermutationExplainer` does the same, but first spends seconds compiling in every process, and
calls the model row by row. Here all predictions are made in one call.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd


def sampled_shap(
    predict: Callable[[pd.DataFrame], np.ndarray],
    rows: pd.DataFrame,
    background: pd.DataFrame,
    seed: int = 0,
) -> tuple[pd.DataFrame, float]:
    """Give each input's share of each row's prediction, and the base value that the shares add to.

    Each background row is turned into each row by replacing one input at a time, in a random order
    and in its reverse. An input's share is the mean change in the prediction when it is replaced,
    so the base and the shares add up exactly. That takes 2 × rows × background × (inputs + 1)
    predictions at most.
    """
    count, starts, inputs = len(rows), len(background), rows.shape[1]
    positions = np.random.default_rng(seed).random((count, starts, inputs)).argsort()
    # The axes are now row, start, direction and input.
    positions = np.stack([positions, inputs - 1 - positions], axis=2)
    revealed = positions[..., None, :] < np.arange(inputs + 1)[:, None]
    own = np.arange(count).reshape(-1, 1, 1, 1, 1)
    other = count + np.arange(starts).reshape(1, -1, 1, 1, 1)
    source = np.where(revealed, own, other).reshape(-1, inputs)
    both = pd.concat([rows, background[rows.columns]])
    walked = pd.DataFrame({c: both[c].to_numpy()[source[:, i]] for i, c in enumerate(both)})
    # Many of the rows recur: each walk's two ends, and any step between equal values.
    kinds = walked.groupby(list(walked), dropna=False, sort=False).ngroup().to_numpy()
    once = walked.iloc[np.unique(kinds, return_index=True)[1]].reset_index(drop=True)
    path = np.asarray(predict(once))[kinds].reshape(count, starts, 2, inputs + 1)
    shares = np.take_along_axis(np.diff(path), positions, axis=-1).mean(axis=(1, 2))
    return pd.DataFrame(shares, rows.index, rows.columns), float(path[..., 0].mean())
