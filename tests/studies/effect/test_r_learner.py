import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad
from scipy.signal import lfilter

from cemcast.records.parsing.tables import read_table
from cemcast.studies.effect import forest_r_learner, process, r_learner
from cemcast.studies.effect.adjustment import pose_question
from cemcast.studies.effect.checks import overlap


def confounded(rng):
    a, b, chance, noise = rng.normal(size=(4, 80))
    dose = a**2 + b + 0.8 * chance
    return pd.DataFrame({"a": a, "b": b, "dose": dose, "y": dose + 2 * a**2 + b + noise})


def aged(rng):
    water, chance, batch = rng.normal(size=(3, 25))
    mixes = pd.DataFrame({"water": water, "dose": water + chance, "y": 0.7 * batch - 2 * water})
    table = mixes.merge(pd.DataFrame({"age": [3, 7, 28]}), how="cross")
    noise = 0.2 * rng.normal(size=len(table))
    return table.assign(y=table["y"] + table["dose"] + np.log(table["age"]) + noise)


def drifting(rng):
    drift = lfilter([0.15], [1, -0.99], rng.normal(size=420))[300:]
    a, chance, noise = rng.normal(size=(3, 120))
    dose, days = drift + chance, pd.date_range("2024-01-01", periods=120)
    return pd.DataFrame({"date": days, "a": a, "dose": dose, "y": dose + a + 3 * drift + noise})


def estimated(table):
    return r_learner.estimate(pose_question(table, "y", "dose", None, None).dosing)


@pytest.mark.parametrize("simulate", [confounded, aged, drifting])
def test_the_range_covers_a_known_effect_nine_times_in_ten_and_still_says_something(simulate):
    found = [estimated(simulate(np.random.default_rng(seed))) for seed in range(30)]
    assert np.mean([each.lower <= 1 <= each.upper for each in found]) >= 0.9
    assert np.mean([each.average for each in found]) == pytest.approx(1, abs=0.12)
    assert np.median([each.upper - each.lower for each in found]) < 1


def test_the_average_counts_rows_alike_where_the_slope_favours_the_widely_dosed():
    a, chance, noise = np.random.default_rng(0).normal(size=(3, 250))
    dose = np.exp(a / 2) * chance
    table = pd.DataFrame({"a": a, "dose": dose, "y": (1 + a) * dose + 0.3 * noise})
    found = estimated(table)
    assert found.average == pytest.approx(1 + a.mean(), abs=0.1)
    assert found.slope > 1.5
    assert np.corrcoef(found.at(dose, table[["a"]]), a)[0, 1] > 0.95


def test_repeating_every_row_does_not_narrow_the_range():
    table = confounded(np.random.default_rng(0))
    once, thrice = estimated(table), estimated(pd.concat([table] * 3))
    assert thrice.upper - thrice.lower > 0.8 * (once.upper - once.lower)


def test_units_and_the_order_of_rows_change_nothing():
    table = aged(np.random.default_rng(0))
    other = table.assign(dose=table["dose"] * 1000 + 5, water=table["water"] / 7).iloc[::-1]
    assert estimated(other).average * 1000 == pytest.approx(estimated(table).average, rel=0.01)


@pytest.fixture
def terms():
    x = np.random.default_rng(0).normal(size=(30, 2))
    noises = [1000.0 * np.arange(30), np.arange(30) / 5]
    return process.Terms(x, process.curve_bases(x), x, 1 + x[:, 0] / 3, noises), np.sin(
        x.sum(axis=1)
    )


def test_the_written_gradient_is_the_numerical_one(terms):
    posterior = process._Posterior(*terms)
    cost, gradient = (lambda s: posterior.cost(s)[0]), (lambda s: posterior.cost(s)[1])
    assert check_grad(cost, gradient, posterior.prior + 0.3, epsilon=1e-6) < 1e-3


def test_a_held_out_residual_is_that_of_a_model_without_its_fold(terms):
    folds, y = np.arange(30) // 5, terms[1]
    fitted = process.fit_process(*terms, folds)
    covariance = np.linalg.inv(fitted.precision)
    predicted = covariance[:5, 5:] @ np.linalg.solve(covariance[5:, 5:], y[5:])
    assert fitted.held_out(y, folds)[:5] == pytest.approx(y[:5] - predicted, abs=1e-6)


@pytest.fixture(scope="module")
def yeh(reference_data):
    table = read_table(reference_data / "Concrete_Data.xls")
    return pose_question(table, "concrete", "cement", None, None).dosing


def test_the_published_protocol_gives_the_published_average_on_yehs_data(yeh):
    found = forest_r_learner.estimate(yeh, resamples=0)
    assert 0.1055 < found.average < 0.1433
    assert found.slope == pytest.approx(0.10, abs=0.02)


def test_the_quintiles_of_yehs_data_are_the_published_ones(yeh):
    fifths = overlap(yeh, np.zeros(len(yeh.dose)))
    assert fifths["rows"].tolist() == [210, 203, 207, 208, 202]
    assert fifths["Age (day) mean"].tolist() == pytest.approx(
        [33.75, 47.45, 41.12, 55.94, 50.32], abs=0.01
    )
