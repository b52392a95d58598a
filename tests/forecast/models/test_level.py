"""The level beside a plain Gaussian process, which is solved anew for each forecast."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from cemcast.forecast.models.arrays import Beyond, SampleArrays
from cemcast.forecast.models.layout import ColumnLayout
from cemcast.forecast.models.level import covariance, steps
from cemcast.forecast.models.level.kernel import Kernel, Points
from cemcast.forecast.models.level.posterior import LOOKBACK, PERIOD, first_neighbour, recent_level

AGES = (2, 7, 28)
INPUTS = ("cao", "so3", "blaine")
PARTS = covariance.prior(AGES, np.array([1.2, 1.5, 1.8]))
OFFSETS = covariance.age_correlation(AGES, 0.5)
WEIGHTS = np.array([-0.1, -0.4, 1.0])


def samples_of(days, per_day):
    """Samples whose inputs and strengths stand for scaled inputs and residuals."""
    random, layout = np.random.default_rng(0), ColumnLayout(INPUTS, (None,) * 3, AGES, {}, 50.0)
    day = np.repeat(np.arange(days, dtype=float), per_day)
    inputs, residuals = random.normal(size=(2, len(day), 3))
    keys, known = pd.DataFrame(index=range(len(day))), day[:, None] + AGES
    nothing = Beyond.nothing(len(day), layout)
    return SampleArrays(layout, keys, day, day, inputs, 0 * inputs, residuals, known, nothing)


def step_shapes(day, age, starts):
    none = np.zeros(len(day))
    return steps.shapes(
        Points(day, age, none > 0, none, none, none), Kernel(AGES, PARTS, OFFSETS), starts
    )


def shared(results, day, age, inputs):
    """The covariance of a sample's level and change in slopes with each result."""
    levels = zip(PARTS[1:4], covariance.MEMORIES, strict=True)
    slopes = PARTS[4][age, results.age] * (results.inputs @ inputs) / 3
    return (
        OFFSETS[age, results.age]
        + slopes
        + sum(c[age, results.age] * np.exp(-abs(day - results.day) / m) for c, m in levels)
    )


def plain_level(samples, row, today, starts):
    """The posterior mean, averaged over no step and over a step of each kind on each start."""
    results = samples.results(first_neighbour(today, 28), today)
    each = zip(results.day, results.age, results.inputs, strict=True)
    kernel = np.array([shared(results, *result) for result in each])
    kernel += PARTS[0][np.ix_(results.age, results.age)] * (results.rows[:, None] == results.rows)
    mean = pd.get_dummies(results.day * 3 + results.age, dtype=float).to_numpy().T
    mean = mean / mean.sum(axis=1, keepdims=True)
    day, inputs = samples.day[row], samples.inputs[row]
    cross = mean @ (WEIGHTS @ [shared(results, day, age, inputs) for age in range(3)])
    kernel, y = mean @ kernel @ mean.T, mean @ results.value

    shapes = steps.SIZE * mean @ step_shapes(results.day, results.age, starts)
    own = steps.SIZE * WEIGHTS @ step_shapes(np.full(3, day), np.arange(3), starts)
    options = [(1, kernel, cross)] + [
        (steps.CHANCE * steps.EVERY, kernel + np.outer(shape, shape), cross + moved * shape)
        for shape, moved in zip(shapes.T, own, strict=True)
    ]
    odds = [np.log(chance) + multivariate_normal.logpdf(y, cov=k) for chance, k, _ in options]
    return softmax(odds) @ [c @ np.linalg.solve(k, y) for _, k, c in options]


def level_of(samples, requests):
    results, weights = samples.results(), np.tile(WEIGHTS, (len(requests.rows), 1))
    found = recent_level(results, Kernel(AGES, PARTS, OFFSETS), requests, weights)
    return (
        found.level
        + found.settled @ WEIGHTS
        + (found.slopes * samples.inputs[requests.rows]).sum(axis=1)
    )


@pytest.mark.parametrize("per_day", [1, 3])
def test_the_level_is_the_gaussian_process_mean_given_what_each_day_knew(monkeypatch, per_day):
    monkeypatch.setattr(steps, "CHANCE", 1e-300)
    samples = samples_of(190, per_day)
    requests = samples.request_stages(per_day * np.array([50, 160, 161, 175]), [0, 7])
    days = zip(requests.rows, requests.day, strict=True)
    expected = [plain_level(samples, row, today, starts=np.empty(0)) for row, today in days]
    assert level_of(samples, requests) == pytest.approx(expected)


def test_each_possible_step_counts_by_its_probability(monkeypatch):
    samples = samples_of(40, 1)
    samples.strengths[24:] -= 6
    requests = samples.request_stages(np.array([27]), [7])
    starts = first_neighbour(34, 28) + np.arange(0, LOOKBACK + 28 + PERIOD, steps.EVERY)
    found = level_of(samples, requests)
    assert found == pytest.approx(plain_level(samples, 27, 34, starts))
    monkeypatch.setattr(steps, "CHANCE", 1e-300)
    assert found < level_of(samples, requests) - 0.1
