"""Exact SHAP values from the boosters' own code, which spares the import of `shap`."""

import numpy as np
from numpy.typing import ArrayLike

from cemcast.learning.learners import Booster, as_matrix


def shap_values(booster: Booster, inputs: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Give the SHAP values (rows × inputs) and the base values (rows) of a booster's predictions.

    A row's SHAP values and base value add up to its prediction.
    """
    matrix = as_matrix(inputs)
    if booster.constant or not len(matrix):
        return np.zeros(matrix.shape), booster.predict(matrix)
    if booster.learner == "catboost":
        from catboost import Pool

        pool = Pool(matrix, thread_count=1)
        shares = booster.model.get_feature_importance(pool, type="ShapValues", thread_count=1)
    else:
        import xgboost

        shares = booster.model.predict(xgboost.DMatrix(matrix, nthread=1), pred_contribs=True)
    return shares[:, :-1].astype(float), shares[:, -1].astype(float)
