"""The default estimator: a cross-fitted R-learner whose three models are Gaussian processes.

The dose t (n) and the outcome y (n) are each predicted from the other columns x (n × d), with the
row's own mix or block of time held out. Their residuals are then modelled as

    y_left = constant + τ(t, x) · t_left + noise

where τ is the effect of one more unit of dose. All arithmetic is on standardised values.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from cemcast.learning.kernels import Matern
from cemcast.studies.effect.dosing import Dosing, Estimate
from cemcast.studies.effect.process import FLAT_PRIOR, Process, Terms, curve_bases, fit_process

RESAMPLES = 2000
UNRELATED = 1000.0  # on a noise's axis: far enough to share nothing
TIME_SCALES = (5, 60)  # of a passing and of a lasting disturbance, in usual gaps between dates
ROWS_AT_ONCE = 2000

# Two biases that no resampling shows widen the range. Their shares were set by simulation.
MISSED_CURVES = 0.35  # of the worst case that `_curve_slope` describes
SHRINKAGE = 0.1  # of the average's distance from the plain slope, toward which it is shrunk

type Fitter = Callable[[Terms, np.ndarray, np.ndarray], Process]


@dataclass(frozen=True)
class _EffectModel:
    """The fitted effect τ.

    `at` gives it for points (m × (1 + d)) of dose and other columns. Its average over the rows is
    `weights` · y_left, with the posterior variance `variance`. `errors` (n) are the held-out
    residuals of this last model.
    """

    at: Callable[[np.ndarray], np.ndarray]
    weights: np.ndarray
    errors: np.ndarray
    variance: float


def estimate(
    dosing: Dosing, seed: int = 0, reuse: Mapping[str, np.ndarray] | None = None
) -> Estimate:
    """Estimate the effect of the dose. The seed only draws the bootstrap's resamples.

    Nearly all the time goes into learning the models' settings, so a check on much the same rows
    may `reuse` some of an earlier estimate's.
    """
    settings = dict(reuse or {})

    def fit(name: str, terms: Terms, values: np.ndarray, folds: np.ndarray) -> Process:
        model = fit_process(terms, values, folds, settings.get(name))
        settings[name] = model.settings
        return model

    encode = _encoder(dosing)
    points, folds = encode(dosing.dose, dosing.others), dosing.folds()
    t, x = points[:, 0], points[:, 1:]
    y = (dosing.outcome - dosing.outcome.mean()) / dosing.outcome.std()

    t_left, unlearned = _dose_residuals(dosing, t, x, partial(fit, "dose"))
    terms = _adjusting_terms(x, _noises(dosing))
    first = fit("outcome", terms, y, folds).held_out(y, folds)
    pilot = t_left @ first / (t_left @ t_left)
    # With a first estimate of the dose's part taken out, the outcome is easier to predict.
    rest = y - pilot * t
    outcome = fit("rest", terms, (rest - rest.mean()) / max(rest.std(), 1e-6), folds)
    rest_left = outcome.held_out(rest - rest.mean(), folds)
    y_left = pilot * t_left + rest_left

    effect = _fit_effect(dosing, points, t_left, y_left, partial(fit, "effect"))
    each = effect.at(points)
    error, freedom = _standard_error(dosing, effect, each, outcome, seed)
    slope = t_left @ y_left / (t_left @ t_left)
    margin = (
        stats.t.ppf(0.975, freedom) * error
        + MISSED_CURVES * unlearned * _curve_slope(x, t - t_left, rest - rest_left, t_left)
        + SHRINKAGE * abs(each.mean() - slope)
    )
    unit = dosing.outcome.std() / dosing.dose.std()
    average, lower, upper = unit * (each.mean() + np.array([0, -margin, margin]))
    return Estimate(
        float(average),
        lower=float(lower),
        upper=float(upper),
        at=lambda dose, others: unit * effect.at(encode(dose, others)),
        slope=float(unit * slope),
        explained=float(1 - np.mean(t_left**2)),
        settings=settings,
    )


def _encoder(dosing: Dosing) -> Callable[[np.ndarray, pd.DataFrame], np.ndarray]:
    """Make a function that standardises the dose and other columns, with age as its logarithm."""

    def raw(dose: np.ndarray, others: pd.DataFrame) -> np.ndarray:
        if dosing.age and dosing.others[dosing.age].min() > 0:
            others = others.assign(**{dosing.age: np.log(others[dosing.age])})
        return np.column_stack([dose, others.to_numpy(float)])

    seen = raw(dosing.dose, dosing.others)
    centre, spread = seen.mean(axis=0), np.where(np.ptp(seen, axis=0), seen.std(axis=0), np.inf)
    return lambda dose, others: (raw(dose, others) - centre) / spread


def _noises(dosing: Dosing) -> list[np.ndarray]:
    """List the axes of `Terms.noises`: the row's own noise, its mix's, and two shared over time."""
    noises = [UNRELATED * np.arange(len(dosing.dose))]
    if len(np.unique(dosing.mixes)) < len(dosing.mixes):
        noises.append(UNRELATED * dosing.mixes)
    if dosing.days is not None and len(gaps := np.diff(np.unique(dosing.days))):
        noises += [dosing.days / (scale * np.median(gaps)) for scale in TIME_SCALES]
    return noises


def _adjusting_terms(x: np.ndarray, noises: list[np.ndarray]) -> Terms:
    """Model dose or outcome as lines, curves and a surface in the other columns, plus noise."""
    ones = np.ones(len(x))
    return Terms(np.column_stack([ones, x]), curve_bases(x), x, ones, noises)


def _dose_residuals(
    dosing: Dosing, t: np.ndarray, x: np.ndarray, fit: Fitter
) -> tuple[np.ndarray, float]:
    """Give the dose's held-out residuals, and the share of their variance that is not noise.

    That share is what more rows would have explained. A mix was dosed once, however many ages it
    was tested at, so it counts once here.
    """
    rows = back = np.arange(len(t))
    if dosing.dosed_by_mix:
        _, rows, back = np.unique(dosing.mixes, return_index=True, return_inverse=True)
        x = x[:, dosing.steady(x)]
    folds, noises = dosing.folds()[rows], _noises(dosing.take(rows))
    model = fit(_adjusting_terms(x[rows], noises), t[rows], folds)
    left = model.held_out(t[rows], folds)
    chance = model.noises[:-1] if len(noises) > 2 else model.noises
    return left[back], float(max(0, 1 - chance.sum() / np.mean(left**2)))


def _fit_effect(
    dosing: Dosing, points: np.ndarray, t_left: np.ndarray, y_left: np.ndarray, fit: Fitter
) -> _EffectModel:
    """Fit τ to the residuals, as a constant plus whatever variation the rows bear out.

    τ is a Gaussian process whose covariance k is a constant, a trend along each column, and a
    Matérn surface. With g the scaled dose residuals (n), y the scaled outcome residuals (n) and K
    their covariance, the estimate at a point p is

        τ(p) = Σ k(p, middle[i]) · g[i] · (K⁻¹y)[i]
    """
    used = slice(int(len(np.unique(dosing.dose)) < 3), None)  # two doses can show no curve
    # A row's residuals show the slope between its expected and its real dose, so place it halfway.
    middle = np.column_stack([points[:, 0] - t_left / 2, points[:, 1:]])[:, used]
    t_size, y_size = np.sqrt(np.mean(t_left**2)), np.sqrt(np.mean(y_left**2))
    multiplier, y, folds = t_left / t_size, y_left / y_size, dosing.folds()
    lines = np.column_stack([np.ones(len(y)), multiplier])
    trends = [(multiplier * column)[:, None] for column in middle.T]
    terms = Terms(lines, trends, middle, multiplier, _noises(dosing), prior_discount=2)
    model = fit(terms, y, folds)

    def covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        surface = model.surface * Matern(a / model.lengths, b / model.lengths).correlation
        return FLAT_PRIOR + (a * model.bases) @ b.T + surface

    rows, unit = points[:, used], y_size / t_size
    link = multiplier * covariance(rows, middle).mean(axis=0)
    weights, coefficients = model.precision @ link, multiplier * (model.precision @ y)

    def at(new: np.ndarray) -> np.ndarray:
        parts = np.array_split(new[:, used], 1 + len(new) // ROWS_AT_ONCE)
        return unit * np.concatenate([covariance(part, middle) @ coefficients for part in parts])

    return _EffectModel(
        at=at,
        weights=weights / t_size,
        errors=y_size * model.held_out(y, dosing.mixes),
        variance=unit**2 * max(covariance(rows, rows).mean() - link @ weights, 0),
    )


def _standard_error(
    dosing: Dosing, effect: _EffectModel, each: np.ndarray, outcome: Process, seed: int
) -> tuple[float, float]:
    """Give the average's standard error, and its degrees of freedom.

    Whole mixes or blocks of time are resampled. A small table's bootstrap is often too narrow by
    chance, so the model's own posterior variance is the least that counts.
    """
    blocks = dosing.folds(round(np.sqrt(len(each))))
    shares = np.bincount(blocks, effect.weights * effect.errors + (each - each.mean()) / len(each))
    drawn = np.random.default_rng(seed).choice(shares, (RESAMPLES, len(shares))).sum(axis=1)
    inflation = max(outcome.inflation(effect.weights, dosing.folds()), 1)
    leverage = np.bincount(blocks, effect.weights**2)
    freedom = max(leverage.sum() ** 2 / (leverage**2).sum(), 3)
    return float(np.sqrt(max(drawn.var(), effect.variance) * inflation)), freedom


def _curve_slope(x: np.ndarray, t_fit: np.ndarray, y_fit: np.ndarray, t_left: np.ndarray) -> float:
    """Give the slope of the outcome's fitted curves on the dose's, with straight lines taken out.

    If both models miss part of a curve that they share, that part looks like an effect. At worst
    the bias is this slope times the unlearned share of the dose's residuals, and resampling can't
    show it.
    """
    lines, fits = np.column_stack([np.ones(len(x)), x]), np.column_stack([t_fit, y_fit])
    t_curve, y_curve = (fits - lines @ np.linalg.lstsq(lines, fits)[0]).T
    return float(abs(t_curve @ y_curve) / (t_curve @ t_curve + t_left @ t_left / 10))
