"""The default estimator: a cross-fitted R-learner whose three models are Gaussian processes.

The dose and the outcome are each predicted from the other columns, with the row's own mix or
block of time held out. What is left of the outcome is then modelled as effect × what is left of
the dose. All arithmetic is on standardised values.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from cemcast.learning.kernels import Matern
from cemcast.studies.effect.dosing import Dosing, Estimate
from cemcast.studies.effect.process import FLAT, Smoother, Terms, curves, fit_smoother

RESAMPLES = 2000
APART = 1000.0  # on a noise's axis: far enough to share nothing
TIME_SCALES = (5, 60)  # of a passing and of a lasting disturbance, in usual gaps between dates
ROWS_AT_ONCE = 2000

# Two biases that no resampling shows widen the range. Their shares were set by simulation.
MISSED_CURVES = 0.35  # of the worst case that `_overlap` describes
SHRINKAGE = 0.1  # of the average's distance from the plain slope, toward which it is shrunk


@dataclass(frozen=True)
class _Effect:
    """The effect as a function, and its average as a weighted sum of the outcome's residuals."""

    at: Callable[[np.ndarray], np.ndarray]
    weights: np.ndarray
    errors: np.ndarray
    variance: float


def estimate(dosing: Dosing, seed: int = 0) -> Estimate:
    """The effect of the dose. The seed only draws the bootstrap's resamples."""
    encode = _encoder(dosing)
    points, folds = encode(dosing.dose, dosing.others), dosing.folds()
    t, x = points[:, 0], points[:, 1:]
    y = (dosing.outcome - dosing.outcome.mean()) / dosing.outcome.std()

    t_left, unlearned = _dose_residuals(dosing, t, x)
    terms = _surface(x, _noises(dosing))
    first = fit_smoother(terms, y, folds).held_out(y, folds)
    pilot = t_left @ first / (t_left @ t_left)
    # Learned without the dose's part, the outcome's model no longer has to relearn the dose's.
    rest = y - pilot * t
    outcome = fit_smoother(terms, (rest - rest.mean()) / max(rest.std(), 1e-6), folds)
    rest_left = outcome.held_out(rest - rest.mean(), folds)
    y_left = pilot * t_left + rest_left

    effect = _fit_effect(dosing, points, t_left, y_left)
    each = effect.at(points)
    error, freedom = _standard_error(dosing, effect, each, outcome, seed)
    slope = t_left @ y_left / (t_left @ t_left)
    margin = (
        stats.t.ppf(0.975, freedom) * error
        + MISSED_CURVES * unlearned * _overlap(x, t - t_left, rest - rest_left, t_left)
        + SHRINKAGE * abs(each.mean() - slope)
    )
    unit = dosing.outcome.std() / dosing.dose.std()
    average, lower, upper = unit * (each.mean() + np.array([0, -margin, margin]))
    return Estimate(
        float(average),
        float(lower),
        float(upper),
        at=lambda dose, others: unit * effect.at(encode(dose, others)),
        slope=float(unit * slope),
        explained=float(1 - np.mean(t_left**2)),
    )


def _encoder(dosing: Dosing) -> Callable[[np.ndarray, pd.DataFrame], np.ndarray]:
    """Standardise the dose and the other columns, with age as its logarithm."""

    def raw(dose: np.ndarray, others: pd.DataFrame) -> np.ndarray:
        if dosing.age and dosing.others[dosing.age].min() > 0:
            others = others.assign(**{dosing.age: np.log(others[dosing.age])})
        return np.column_stack([dose, others.to_numpy(float)])

    seen = raw(dosing.dose, dosing.others)
    centre, spread = seen.mean(axis=0), np.where(np.ptp(seen, axis=0), seen.std(axis=0), np.inf)
    return lambda dose, others: (raw(dose, others) - centre) / spread


def _noises(dosing: Dosing) -> list[np.ndarray]:
    """The row's own noise, its mix's, and last the two that neighbouring dates share."""
    noises = [APART * np.arange(len(dosing.dose))]
    if len(np.unique(dosing.mixes)) < len(dosing.mixes):
        noises.append(APART * dosing.mixes)
    if dosing.days is not None and len(gaps := np.diff(np.unique(dosing.days))):
        noises += [dosing.days / (scale * np.median(gaps)) for scale in TIME_SCALES]
    return noises


def _surface(x: np.ndarray, noises: list[np.ndarray]) -> Terms:
    ones = np.ones(len(x))
    return Terms(np.column_stack([ones, x]), curves(x), x, ones, noises)


def _dose_residuals(dosing: Dosing, t: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, float]:
    """The dose's held-out residuals, and the share of them that more rows would have explained.

    A mix was dosed once, however many ages it was tested at, so it counts once here.
    """
    rows = back = np.arange(len(t))
    if dosing.dosed_by_mix:
        _, rows, back = np.unique(dosing.mixes, return_index=True, return_inverse=True)
        x = x[:, (x == x[rows][back]).all(axis=0)]
    folds, noises = dosing.folds()[rows], _noises(dosing.take(rows))
    model = fit_smoother(_surface(x[rows], noises), t[rows], folds)
    left = model.held_out(t[rows], folds)
    chance = model.noises[:-1] if len(noises) > 2 else model.noises
    return left[back], float(max(0, 1 - chance.sum() / np.mean(left**2)))


def _fit_effect(
    dosing: Dosing, points: np.ndarray, t_left: np.ndarray, y_left: np.ndarray
) -> _Effect:
    """Minimise the R-loss, with the effect a constant plus whatever variation the rows show."""
    used = slice(int(len(np.unique(dosing.dose)) < 3), None)  # two doses can show no curve
    # A residual pair gives the slope from the expected dose to the real one: that of their middle.
    middle = np.column_stack([points[:, 0] - t_left / 2, points[:, 1:]])[:, used]
    t_size, y_size = np.sqrt(np.mean(t_left**2)), np.sqrt(np.mean(y_left**2))
    gain, y, folds = t_left / t_size, y_left / y_size, dosing.folds()
    lines = np.column_stack([np.ones(len(y)), gain])
    trends = [(gain * column)[:, None] for column in middle.T]
    model = fit_smoother(Terms(lines, trends, middle, gain, _noises(dosing), caution=2), y, folds)

    def covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        surface = model.surface * Matern(a / model.lengths, b / model.lengths).correlation
        return FLAT + (a * model.bases) @ b.T + surface

    rows, unit = points[:, used], y_size / t_size
    link = gain * covariance(rows, middle).mean(axis=0)
    weights, coefficients = model.precision @ link, gain * (model.precision @ y)

    def at(new: np.ndarray) -> np.ndarray:
        parts = np.array_split(new[:, used], 1 + len(new) // ROWS_AT_ONCE)
        return unit * np.concatenate([covariance(part, middle) @ coefficients for part in parts])

    return _Effect(
        at=at,
        weights=weights / t_size,
        errors=y_size * model.held_out(y, dosing.mixes),
        variance=unit**2 * max(covariance(rows, rows).mean() - link @ weights, 0),
    )


def _standard_error(
    dosing: Dosing, effect: _Effect, each: np.ndarray, outcome: Smoother, seed: int
) -> tuple[float, float]:
    """The average's standard error, and its degrees of freedom.

    Whole mixes or blocks of time are resampled. A small table's bootstrap is often too narrow by
    chance, so the model's own error is a floor.
    """
    blocks = dosing.folds(round(np.sqrt(len(each))))
    shares = np.bincount(blocks, effect.weights * effect.errors + (each - each.mean()) / len(each))
    drawn = np.random.default_rng(seed).choice(shares, (RESAMPLES, len(shares))).sum(axis=1)
    inflation = max(outcome.inflation(effect.weights, dosing.folds()), 1)
    leverage = np.bincount(blocks, effect.weights**2)
    freedom = max(leverage.sum() ** 2 / (leverage**2).sum(), 3)
    return float(np.sqrt(max(drawn.var(), effect.variance) * inflation)), freedom


def _overlap(x: np.ndarray, t_fit: np.ndarray, y_fit: np.ndarray, t_left: np.ndarray) -> float:
    """How far the outcome follows the curves of the dose's model, per unit of dose.

    What both models missed of a shared curve passes for an effect. At worst the bias is this
    slope times the unlearned share of the dose's residuals, and no resampling would show it.
    """
    lines, fits = np.column_stack([np.ones(len(x)), x]), np.column_stack([t_fit, y_fit])
    t_curve, y_curve = (fits - lines @ np.linalg.lstsq(lines, fits)[0]).T
    return float(abs(t_curve @ y_curve) / (t_curve @ t_curve + t_left @ t_left / 10))
