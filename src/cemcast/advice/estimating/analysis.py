"""One figure for what a sample's analysis says of its strength, apart from the levers."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from cemcast.advice.estimating.samples import MillSamples
from cemcast.forecast.beyond.effects import family
from cemcast.records.checks.witnesses import witnesses_of
from cemcast.records.columns import strength_age, value_columns
from cemcast.records.prefixes import is_amount

FEWEST_RESULTS = 60
NEIGHBOURS = 15  # samples
# Two series that drift look related by chance, so most of what neighbours share is taken out.
SHARED = 0.8
EXPLAINED = 0.3  # the share of the variance that an analysis is expected to explain
EVIDENT = 2.5  # standard deviations, by which it must explain more than chance would
WILDEST = 5.0  # standard deviations


def analysis_score(
    samples: MillSamples, columns: Sequence[str], levers: np.ndarray, strength: np.ndarray
) -> np.ndarray:
    """Each sample's score, which rises with strength and has unit variance, or else NaN.

    `levers` (samples, columns) are taken out of the inputs as they are out of `strength`, so that
    following the advice does not move the score. No score is given unless it explains something.
    """
    nothing, tested = np.full(len(strength), np.nan), np.isfinite(strength)
    inputs = _inputs(samples, columns)
    if tested.sum() < FEWEST_RESULTS or not inputs.size:
        return nothing
    is_analysed = np.isfinite(inputs).any(axis=1)
    scaled = (inputs - np.nanmean(inputs, axis=0)) / np.nanstd(inputs, axis=0)
    scaled = np.nan_to_num(scaled).clip(-WILDEST, WILDEST)
    scaled -= levers @ np.linalg.lstsq(_quick(levers), _quick(scaled))[0]

    x, y = _quick(scaled[tested]), _quick(strength[tested])
    count = x.shape[1]
    slopes = np.linalg.solve(x.T @ x + count / EXPLAINED * np.eye(count), x.T @ y)
    explained = slopes @ x.T @ y / max(y.var(), 1e-9)  # chi-squared, if the inputs say nothing
    if explained < count + EVIDENT * np.sqrt(2 * count):
        return nothing
    score = scaled @ slopes
    return np.where(is_analysed, score / score.std(), np.nan)


def _inputs(samples: MillSamples, levers: Sequence[str]) -> np.ndarray:
    """The inputs that vary and are mostly there, without those that only show a lever."""
    numeric = value_columns(samples.numbers)
    shown = {other for lever in levers for other, _ in witnesses_of(lever, numeric)}
    families = {family(lever) for lever in levers}
    kept = [
        values
        for column in numeric
        if not (strength_age(column) or is_amount(column))
        and column not in shown
        and family(column) not in families
        and np.isfinite(values := samples.values(column)).mean() > 0.5
        and np.nanstd(values) > 1e-9
    ]
    return np.transpose(kept)


def _quick(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    return centred - SHARED * uniform_filter1d(centred, NEIGHBOURS, axis=0)
