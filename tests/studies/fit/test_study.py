import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError
from cemcast.learning.metrics import rmse
from cemcast.records.parsing.tables import read_table
from cemcast.reports.studies.fit import render_fit
from cemcast.studies.fit.contenders import BLEND, PROCESS, WEIGHTS, fit_contenders
from cemcast.studies.fit.study import fit_study, prepare_model
from cemcast.studies.fit.validation import TargetRows, choose, folds_of, validate

TARGET = "<b>strength</b> (MPa, cube)"


def concrete(mixes, seed):
    """Simulated mixes at three ages. Each mix has its own luck, which only a leak could learn."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "cement": random.uniform(280, 450, mixes),
            "water": random.uniform(160, 200, mixes),
            "sand": random.uniform(600, 800, mixes),
            "cure": random.choice(["wet", "air"], mixes),
            "luck": random.normal(0, 2, mixes),
        }
    ).merge(pd.DataFrame({"age": [3, 28, 90]}), how="cross")
    truth = 130 / 7 ** (table["water"] / table["cement"]) * np.exp(-1.5 / table["age"] ** 0.5)
    table[TARGET] = truth + 3 * table["cure"].eq("wet") + table.pop("luck")
    return table


@pytest.fixture(scope="module")
def fit():
    table = concrete(40, 0)
    table["z"] = table[TARGET] * np.random.default_rng(0).normal(0.7, 0.01, 120)  # a leak
    table.loc[:2, "sand"] = np.nan
    table.loc[4, TARGET] = np.nan
    return fit_study(table, TARGET, test=concrete(100, 1).rename(columns=str.upper))


def chosen(scores):
    return scores.set_index("model").loc["chosen"]


def test_the_claimed_error_is_the_error_on_new_mixes(fit):
    claimed, real = (chosen(fit.tables[name])["rmse"] for name in ("metrics", "test_metrics"))
    assert real < 2.8  # the luck alone is 2
    assert claimed == pytest.approx(real, rel=0.25)


def test_about_nine_in_ten_new_results_are_in_range(fit):
    new = concrete(400, 2)
    predicted = fit.model.predict(new.drop(columns=TARGET))
    inside = new[TARGET].between(predicted[f"{TARGET}_lower"], predicted[f"{TARGET}_upper"])
    assert 0.8 < inside.mean() < 0.98


def test_the_test_score_is_that_of_the_saved_model(fit):
    scored = fit.tables["test_predictions"].query("model == 'chosen'")["predicted"]
    assert fit.model.predict(concrete(100, 1))[TARGET].to_numpy() == pytest.approx(scored, abs=0.01)


def test_a_blank_input_keeps_its_row_and_a_blank_target_does_not(fit):
    rows = fit.tables["predictions"].query("model == 'chosen'")["row"]
    assert set(range(1, 121)) - set(rows) == {5}


def test_shap_adds_up_to_the_prediction_and_finds_the_idle_input(fit):
    shap = fit.tables["shap"].groupby("row").agg({"shap": "sum", "base": "first"})
    expected = fit.model.expected(TARGET, fit.model.training.loc[shap.index - 1])
    assert shap.sum(axis=1).to_numpy() == pytest.approx(expected)
    importance = fit.tables["importance"].set_index("input")["importance"]
    assert (importance.idxmax(), importance.idxmin()) == ("age", "sand")


def test_the_page_has_the_diagnostics_and_shows_headers_as_text(fit):
    page = render_fit(fit)
    assert "<b>strength" not in page
    assert all(word in page for word in ("Shapiro", "Q-Q", "SHAP", "Correlations", "Test rows"))
    assert f">{fit.model.choices[TARGET].learner}</td>" not in page  # its one figure is `chosen`
    assert "RMSE, MPa" in page


def test_the_specimens_behind_a_mean_and_the_mixes_names_are_no_inputs(reference_data):
    table = read_table(reference_data.parent / "inputs/study-specimens-as-inputs.csv")
    fit = fit_study(table, "Mean")
    assert fit.model.inputs.columns == ["Cement", "Water", "Fly ash", "Age"]
    assert "(24 rows, 12 mixes)" in str(fit.summary)
    assert chosen(fit.tables["metrics"])["rmse"] == pytest.approx(450, rel=0.15)


def test_yehs_mixes_count_once_however_they_are_rounded_so_the_blend_misses_by_five_and_a_half(
    reference_data,
):
    table = read_table(reference_data / "Concrete_Data.xls")
    target = table.columns[-1]
    model, _ = prepare_model(table, [target], None, None)
    x, y, mixes = model.matrix(table), table[target].to_numpy(), model.mixes_of(target)
    assert 310 <= len(set(mixes)) <= 325
    rows, predicted = TargetRows(x, y, mixes, x), np.empty(len(y))
    like = rows.part(np.flatnonzero(mixes % 4 == 0), []).processes()  # a short cut, as is this:
    tuning = {"catboost_tuned": {"iterations": 100}, "xgboost_tuned": {"n_estimators": 50}}
    for a, b in folds_of(mixes):
        fitted = fit_contenders(x[a], y[a], rows.part(a, b).processes(like), tuning, trees=30)
        predicted[b] = fitted.predict(BLEND, x[b])
    assert rmse(y, predicted) == pytest.approx(5.5, abs=0.3)


def test_a_mix_has_no_say_in_its_own_prediction():
    random = np.random.default_rng(0)
    inputs, mixes = random.random((15, 2)), np.arange(15) // 3
    y = 10 + 5 * inputs[:, 0] + random.normal(0, 0.3, 15)
    spoilt = np.where(mixes == 0, -100, y)
    before, after = validate([TargetRows(inputs, each, mixes, inputs[:0]) for each in (y, spoilt)])
    pd.testing.assert_frame_equal(before.held_out[:3], after.held_out[:3])
    assert not np.allclose(before.held_out["chosen"][3:], after.held_out["chosen"][3:])


@pytest.mark.parametrize(("rows", "folds"), [(60, 20), (300, 10), (900, 5)])
def test_folds_hold_whole_mixes(rows, folds):
    mixes = np.arange(rows) // 3
    assert len(folds_of(mixes)) == folds
    assert all(set(mixes[a]).isdisjoint(mixes[b]) for a, b in folds_of(mixes))


def test_the_blend_is_left_for_a_clear_winner_and_seldom_for_a_lucky_one():
    random, y, mixes = np.random.default_rng(0), np.zeros(40), np.arange(40)
    draws = [
        pd.DataFrame(random.normal(size=(40, 6)), columns=[*WEIGHTS, BLEND]) for _ in range(99)
    ]
    assert np.mean([choose(errors, y, mixes) == BLEND for errors in draws]) > 0.9
    assert choose(draws[0].assign(**{PROCESS: draws[0][BLEND] / 3}), y, mixes) == PROCESS


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (concrete(3, 0), "has 9 rows"),
        (concrete(4, 0), "4 different mixes"),
        (concrete(9, 0).assign(**{TARGET: 1}), "nothing to learn"),
        (concrete(9, 0).assign(split="test"), "Only 0 training rows"),
        (concrete(9, 0).assign(age=["3 d", "28 d", "90 d"] * 9), '"3 d" is not a number'),
        (concrete(9, 0)[[TARGET]], "No column is left"),
    ],
)
def test_a_table_that_cannot_be_learned_from_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        fit_study(table, TARGET)
