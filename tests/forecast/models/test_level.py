import numpy as np
import pytest

from cemcast.forecast.models import covariance, steps
from cemcast.forecast.models.arrays import StrengthResults
from cemcast.forecast.models.level import LevelRequests, recent_level

AGES = (2, 7, 28)
PRIOR = covariance.prior(AGES, np.array([1.2, 1.5, 1.8]))


def results_of(count, seed):
    random = np.random.default_rng(seed)
    rows, age = np.repeat(np.arange(count), 3), np.tile(np.arange(3), count)
    inputs = random.normal(size=(count, 4))[rows]
    day = rows.astype(float)
    return StrengthResults(rows, age, day, day + np.array(AGES)[age], np.zeros(len(rows)), inputs)


def kernel(results, parts):
    same = results.rows[:, None] == results.rows
    close = covariance.closeness(results.day, results.day)
    likeness = np.array([same, *close, results.inputs @ results.inputs.T / 4])
    return covariance.between(parts, results.age) * likeness


def test_the_level_is_the_gaussian_process_mean_given_what_each_day_knew(monkeypatch):
    monkeypatch.setattr(steps, "CHANCE", 1e-300)
    results = results_of(80, seed=0)
    residual = np.random.default_rng(1).normal(size=240)
    parts, samples = kernel(results, PRIOR), np.arange(50, 70)
    wanted = LevelRequests(samples * 1.0, samples + 7.0, np.tile([0.0, 0, 1], (20, 1)), AGES)
    level, slopes = recent_level(results, residual, PRIOR, wanted)
    for found, change, row, today in zip(level, slopes, 3 * samples + 2, wanted.day, strict=True):
        known = results.known <= today
        weights = np.linalg.solve(parts.sum(axis=0)[np.ix_(known, known)], residual[known])
        expected = parts[1:].sum(axis=0)[row, known] @ weights
        assert found + change @ results.inputs[row] == pytest.approx(expected)


def test_the_covariance_moves_from_its_prior_to_what_the_results_show():
    results, truth = results_of(400, seed=2), PRIOR * np.array([3, 0.3, 1, 1, 1])[:, None, None]
    root = np.linalg.cholesky(kernel(results, truth).sum(axis=0))
    residual = root @ np.random.default_rng(3).normal(size=1200)
    runs = covariance.blocks(results.rows, results.age, results.day, results.inputs)
    found = covariance.estimate(PRIOR, runs, residual)
    assert found[0].diagonal() == pytest.approx(truth[0].diagonal(), rel=0.25)
