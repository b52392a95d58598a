"""The published protocol: an R-learner of random forests, on shuffled folds stratified by age.

From "Quantifying the Conditional Contribution of Cement Content to Concrete Strength Using
Interpretable Causal Machine Learning", which gives no forest settings. Its average depends on
the leaf size below, and its range misses known effects, so it is there to compare with.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from cemcast.learning.cores import on_all_cores
from cemcast.learning.folds import group_folds
from cemcast.learning.forests import random_forest
from cemcast.progress import track
from cemcast.studies.effect.dosing import Dosing, Estimate

FOLDS = 5
TREES = 100
LEAF = 10  # of the effect's forest
RESAMPLES = 80


def estimate(dosing: Dosing, seed: int = 0, resamples: int = RESAMPLES) -> Estimate:
    """Estimate the mean effect, and its range by refitting everything on resampled rows."""
    point = fit_forests(dosing, shuffled_folds(dosing, seed), seed)
    count = len(dosing.dose)

    def refit(rows: np.ndarray) -> float:
        drawn = dosing.take(rows)
        return fit_forests(drawn, shuffled_folds(drawn, seed), seed).average

    draws = np.random.default_rng(seed).integers(count, size=(resamples, count))
    batches = track(np.array_split(draws, -(-resamples // 4)), "Resampling") if resamples else []
    averages = [average for batch in batches for average in on_all_cores(refit, batch)]
    lower, upper = np.nanquantile(averages, [0.025, 0.975]) if averages else (np.nan, np.nan)
    return replace(point, lower=float(lower), upper=float(upper))


def shuffled_folds(dosing: Dosing, seed: int) -> np.ndarray:
    """Give each row a random fold, with ages spread evenly. Dated rows get blocks of time."""
    if dosing.by_time:
        return dosing.folds(FOLDS)
    shuffled = np.random.default_rng(seed).permutation(len(dosing.dose))
    ages = dosing.others[dosing.age].to_numpy() if dosing.age else np.zeros(len(shuffled))
    return np.argsort(shuffled[np.argsort(ages[shuffled], kind="stable")]) % FOLDS


def fit_forests(dosing: Dosing, folds: np.ndarray, seed: int = 0, leaf: int = LEAF) -> Estimate:
    """Make one estimate, without a range.

    Forests predict the dose and the outcome of each fold from the other folds, which leaves
    residuals t and y. A third forest learns the effect from y / t with weights t².
    """
    x = _matrix(dosing.others)
    t_left, y_left = dosing.dose.astype(float), dosing.outcome.astype(float)
    for train, held in group_folds(folds, len(folds)):
        for left, values in ((t_left, dosing.dose), (y_left, dosing.outcome)):
            forest = random_forest(x[train], values[train], TREES, seed)
            left[held] -= forest.predict(x[held])
    explained = 1 - np.mean(t_left**2) / dosing.dose.var()
    free = abs(t_left) > 1e-9 * dosing.dose.std()
    if not free.any():
        return Estimate(np.nan, lambda dose, _: dose * np.nan, np.nan, explained)
    effect = random_forest(
        x[free], (y_left[free] / t_left[free]), TREES, seed, leaf, t_left[free] ** 2
    )
    return Estimate(
        float(effect.predict(x).mean()),
        at=lambda _, others: effect.predict(_matrix(others)),
        slope=float(t_left @ y_left / (t_left @ t_left)),
        explained=float(explained),
    )


def _matrix(others: pd.DataFrame) -> np.ndarray:
    return others.to_numpy(float) if others.shape[1] else np.zeros((len(others), 1))
