import subprocess
import sys

import numpy as np
import pytest
import shap

from cemcast.learning.cores import on_all_cores
from cemcast.learning.learners import LEARNERS, ROUNDS, Booster, fit_booster
from cemcast.learning.metrics import r2
from cemcast.learning.shap_values import shap_values

X = np.random.default_rng(0).normal(size=(200, 3))
Y = 50 + 2 * np.abs(X[:, 0])
X[5, 1] = np.nan

pytestmark = pytest.mark.parametrize("learner", LEARNERS)


def fit(learner, inputs=X, y=Y):
    return fit_booster(learner, inputs, y, {ROUNDS[learner]: 40, "learning_rate": 0.2})


def test_a_saved_booster_predicts_the_same(learner, tmp_path):
    booster = fit(learner)
    booster.save(tmp_path / "día 7")
    assert r2(Y, booster.predict(X)) > 0.9
    assert np.array_equal(Booster.load(learner, tmp_path / "día 7").predict(X), booster.predict(X))


@pytest.mark.parametrize(("inputs", "y"), [(X, Y * 0 + 42), (X * 0, Y), (X[:, :0], Y)])
def test_with_nothing_to_learn_it_predicts_the_mean(learner, inputs, y, tmp_path):
    fit(learner, inputs, y).save(tmp_path / "model")
    assert Booster.load(learner, tmp_path / "model").predict(inputs) == pytest.approx(y.mean())


def test_shap_values_add_up_and_name_the_input_that_matters(learner):
    booster = fit(learner)
    values, base = shap_values(booster, X)
    assert values.sum(axis=1) + base == pytest.approx(booster.predict(X), abs=1e-3)
    assert np.abs(values).mean(axis=0).argmax() == 0


def test_the_boosters_own_shap_values_are_those_of_shaps_tree_explainer(learner):
    booster = fit(learner)
    values, base = shap_values(booster, X)
    explainer = shap.TreeExplainer(booster.model)
    assert values == pytest.approx(explainer.shap_values(X), abs=1e-6)
    assert base == pytest.approx(explainer.expected_value, abs=1e-4)


def test_fits_side_by_side_are_equal_and_leave_no_trace(learner, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    first, *others = on_all_cores(lambda _: fit(learner).predict(X), range(4))
    assert all(np.array_equal(first, other) for other in others)
    assert not any(capfd.readouterr())
    assert not list(tmp_path.iterdir())


def test_a_booster_that_is_still_cached_when_the_program_ends_prints_no_traceback(learner):
    program = f"""
import gc, sys
from cemcast.learning import learners

learners.rows = learners.Quantised({learner!r}, [[0], [1], [2]], [0, 1, 2], {{}})
learners.cached = learners.rows.fit({{learners.ROUNDS[{learner!r}]: 2}})
garbage = list(sys.modules.values())  # Python clears the globals of the modules that outlive it
garbage.append(garbage)
gc.freeze()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
