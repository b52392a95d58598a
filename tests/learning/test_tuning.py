import numpy as np
import pytest

from cemcast.learning.folds import group_folds
from cemcast.learning.published import fit_published, tune_published
from cemcast.learning.tuning import Search, between, split, tune

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(150, 3))
Y = X[:, 0] * X[:, 1] + 0.1 * RANDOM.normal(size=150)
FOLDS = group_folds(range(150), 3)
SEARCH = Search("xgboost", {"max_depth": between(1, 4)}, {"n_estimators": 30}, trials=8)


def test_tuning_finds_the_depth_that_an_interaction_needs_and_repeats():
    first, again = (tune(SEARCH, split(X, Y, FOLDS), seed=3) for _ in range(2))
    assert first.params["max_depth"] > 1
    assert first.trials.equals(again.trials)


def test_a_trial_that_falls_behind_is_given_up():
    trials = tune(SEARCH, split(X, Y, FOLDS), start={"max_depth": 4}).trials
    assert set(trials.loc[trials["max_depth"] == 1, "state"]) == {"pruned"}


def test_a_warm_start_is_tried_first_and_kept_within_the_space():
    trials = tune(SEARCH, split(X, Y, FOLDS), start={"max_depth": 9, "gamma": 1}).trials
    assert trials["max_depth"][0] == 4


def test_noise_gets_few_rounds():
    noise = np.random.default_rng(1).normal(size=150)
    assert tune(SEARCH, split(X, noise, FOLDS)).params["n_estimators"] <= 5


def test_the_published_recipe_is_four_parts_catboost_to_one_of_xgboost():
    tuned = tune_published(X, Y, FOLDS[:1], trials=1)
    model = fit_published(X, Y, {learner: found.params for learner, found in tuned.items()})
    catboost, xgboost = (model.boosters[name].predict(X) for name in ("catboost", "xgboost"))
    assert model.predict(X) == pytest.approx(0.8 * catboost + 0.2 * xgboost)
