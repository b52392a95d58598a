"""SHAP values for any model, by sampling the orders in which inputs are revealed."""

from collections.abc import Callable

import numpy as np
import pandas as pd


def sampled_shap(
    predict: Callable[[pd.DataFrame], np.ndarray],
    rows: pd.DataFrame,
    background: pd.DataFrame,
    seed: int = 0,
) -> tuple[pd.DataFrame, float]:
    """Each input's share of each row's prediction, and the base that they add to, exactly.

    Every row is reached from every background row one input at a time, in a random order and in
    its reverse. That takes 2 × rows × background × (inputs + 1) predictions.
    """
    count, starts, inputs = len(rows), len(background), rows.shape[1]
    turns = np.random.default_rng(seed).random((count, starts, inputs)).argsort()
    turns = np.stack([turns, inputs - 1 - turns], axis=2)  # row, start, direction, input
    revealed = turns[..., None, :] < np.arange(inputs + 1)[:, None]
    own = np.arange(count).reshape(-1, 1, 1, 1, 1)
    other = count + np.arange(starts).reshape(1, -1, 1, 1, 1)
    source = np.where(revealed, own, other).reshape(-1, inputs)
    both = pd.concat([rows, background[rows.columns]])
    walked = pd.DataFrame({c: both[c].to_numpy()[source[:, i]] for i, c in enumerate(both)})
    path = np.asarray(predict(walked)).reshape(count, starts, 2, inputs + 1)
    shares = np.take_along_axis(np.diff(path), turns, axis=-1).mean(axis=(1, 2))
    return pd.DataFrame(shares, rows.index, rows.columns), float(path[..., 0].mean())
