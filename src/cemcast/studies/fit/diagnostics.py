"""The hydration-heat paper's checks on a model's errors."""

import warnings

import numpy as np
import pandas as pd
from scipy import stats

from cemcast.learning.metrics import scores

_BY = ["target", "model"]


def score_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Compute RMSE, MAE, MAPE in % and R² for each target and model."""
    rows = [
        {"target": target, "model": model, **scores(part["actual"], part["predicted"])}
        for (target, model), part in predictions.groupby(_BY, sort=False)
    ]
    return pd.DataFrame(rows, columns=[*_BY, "rmse", "mae", "mape", "r2"])


def residual_tests(predictions: pd.DataFrame) -> pd.DataFrame:
    """Test whether the errors are normal (Shapiro–Wilk, D'Agostino) and centred on zero (t)."""
    return pd.DataFrame(
        {
            "target": target,
            "model": model,
            **_tests((part["actual"] - part["predicted"]).to_numpy()),
        }
        for (target, model), part in predictions.groupby(_BY, sort=False)
    )


def _tests(errors: np.ndarray) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore"):  # SciPy's, on few rows or equal errors
        return {
            "mean": errors.mean(),
            "sd": errors.std(ddof=1),
            "shapiro_wilk_p": stats.shapiro(errors).pvalue,
            "dagostino_p": stats.normaltest(errors).pvalue,
            "t_test_p": stats.ttest_1samp(errors, 0).pvalue,
        }
