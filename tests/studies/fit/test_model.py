"""Predictions and designs from a saved model, written here as format 1 has it."""

import json

import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError
from cemcast.reports.studies.design import render_design
from cemcast.studies.design.study import design_study
from cemcast.studies.fit.model import StudyModel, predict_study

SHARES = ["opc", "slag", "ash"]
CO2 = "opc=9,slag=1,ash=0.5"


def strength(mixes):
    binder = 0.6 * mixes["opc"] + 0.4 * mixes["slag"] + 0.1 * mixes["ash"]
    return binder * np.log(mixes["age"]) / np.log(28) + 4 * mixes["cure"].eq("wet")


@pytest.fixture(scope="module")
def saved():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(100 * random.dirichlet([3, 2, 2], 40), columns=SHARES)
    rows["cure"] = ["wet", "air"] * 20
    rows = rows.merge(pd.DataFrame({"age": [7, 28]}), how="cross")
    rows["strength"] = strength(rows) + random.normal(0, 0.5, 80)
    rows["heat"] = 3 * rows["opc"] + 2 * rows["slag"] + random.normal(0, 2, 80)
    tuning = {"catboost_tuned": {"iterations": 50}, "xgboost_tuned": {"n_estimators": 30}}
    return {
        "format": 1,
        "training": rows.to_dict("list"),
        "inputs": {"columns": [*SHARES, "cure", "age"], "levels": {"cure": ["air", "wet"]}},
        "age": "age",
        "derived": {"age": "age", "youngest": 7, "water": None, "binders": []},
        "choices": {
            "strength": {"learner": "blend", "tuning": tuning, "reach": 2, "rmse": 0.6},
            "heat": {"learner": "gaussian_process", "tuning": tuning, "reach": 2},
        },
    }


@pytest.fixture(scope="module")
def model(saved, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (folder / "model.json").write_text(json.dumps(saved), encoding="utf-8")
    return StudyModel.load(folder)


def mix(**changes):
    return pd.DataFrame([{"opc": 45, "slag": 30, "ash": 25, "cure": "Wet", "age": 28} | changes])


def test_a_model_saved_again_predicts_the_same(model, tmp_path):
    (tmp_path / "model.json").write_text(model.to_json(), encoding="utf-8")
    predicted = predict_study(tmp_path, mix())
    pd.testing.assert_frame_equal(predicted, model.predict(mix()))
    assert predicted["strength"][0] == pytest.approx(45.5, abs=1)
    assert not predicted["outside"][0]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"age": 90}, "age is above 28"),
        ({"age": 0}, "age is below 7"),
        ({"ash": None}, "ash is blank"),
        ({"cure": "steam"}, "cure has a value that no training row has"),
        ({"ash": 15}, "the inputs don't add up as they do in every training row"),
    ],
)
def test_a_row_outside_the_data_is_predicted_and_marked(model, changes, reason):
    row = model.predict(mix(**changes)).iloc[0]
    assert (row["outside"], row["outside_reason"]) == (True, reason)
    assert 0 <= row["strength_lower"] <= row["strength"] < row["strength_upper"]


def test_ranges_widen_away_from_the_data(model):
    rows = model.predict(pd.concat([mix(), mix(opc=100, slag=0, ash=0, age=365)]))
    near, far = rows["strength_upper"] - rows["strength_lower"]
    assert far > 2 * near


def test_the_users_own_columns_are_kept(model):
    row = model.predict(mix(strength=44.0, note="trial")).iloc[0]
    assert (row["strength_given"], row["note"]) == (44, "trial")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "has no model.json"),
        ('{"format": 1, "trai', "is damaged"),
        ('{"format": 1}', "is damaged"),
        ('{"format": 2}', "from a newer cemcast"),
    ],
)
def test_a_model_that_cannot_be_opened_says_why(tmp_path, content, message):
    if content:
        (tmp_path / "model.json").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        StudyModel.load(tmp_path)


def test_designs_truly_meet_the_target_add_up_and_beat_every_tested_mix(model):
    design = design_study(model, CO2, {"str": 40}, bounds="age=28,cure=AIR")
    mixes = design.tables["mixes"]
    assert (mixes["strength_lower"] >= 40).all()
    assert (strength(mixes) >= 40).all()
    assert mixes[SHARES].sum(axis=1).to_numpy() == pytest.approx(100)
    assert not model.predict(mixes[model.inputs.columns])["outside"].any()
    tested = model.training.query("cure == 'air' and age == 28 and strength >= 42")
    assert mixes["total"][0] < (tested[SHARES] @ [9, 1, 0.5]).min()
    page = render_design(design)
    assert all(text in page for text in ("Factor", ">0.5<", "blend", "40 mixes", "mixes is 0.6"))


def test_designs_keep_to_bounds_and_to_a_ceiling(model):
    bounds = {"age": 28, "ash": 20, "slag": (None, 35)}
    mixes = design_study(model, CO2, "strength=42", "heat=215", bounds).tables["mixes"]
    assert mixes["ash"].eq(20).all()
    assert (mixes["slag"] <= 35).all()
    assert (mixes["heat_upper"] <= 215).all()
    assert mixes[SHARES].sum(axis=1).to_numpy() == pytest.approx(100)


@pytest.mark.parametrize(
    ("goal", "bounds", "message"),
    [
        ("strength=90", "age=28", "No mix near the data meets the target"),
        ("strength=40", None, "at which age"),
        ("strength=40", "age=90", "runs from 7 to 28"),
        ("strength=40", "age=28,opc=60:,slag=50:", "No mix within these bounds"),
        (None, "age=28", "Say what the mix must reach"),
    ],
)
def test_an_impossible_design_is_refused_with_the_cause(model, goal, bounds, message):
    with pytest.raises(InputError, match=message):
        design_study(model, CO2, goal, bounds=bounds)
