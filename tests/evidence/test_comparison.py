from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError
from cemcast.evidence.comparison import compare, gains, losses
from cemcast.evidence.comparison_models import BLEND, OURS, RIVAL, fit_and_test
from cemcast.evidence.comparison_rows import prepare, splits
from cemcast.records.checks import screening
from cemcast.records.simulation import simulate
from cemcast.settings import Settings

SETTINGS = Settings()
FEW = ["sampled_at", "sample_id", "product", "blaine", "loi", "strength_7d", "strength_28d"]


@pytest.fixture(scope="module")
def records():
    return simulate(200)


def prepared(records):
    return prepare(records, records["product"].iloc[0], SETTINGS)


def test_preprocessing_keeps_complete_rows_and_logs_each_loss(records):
    messy = records.assign(strength_91d=records["strength_28d"] + 5, density=3.1)
    messy.loc[:9, "strength_28d"] = np.nan
    messy.loc[10:14, "so3"] = np.nan
    messy.loc[60:, "mgo"] = np.nan
    messy.loc[50, "blaine"] *= 10
    messy.iloc[100, 3:] = messy.iloc[99, 3:]
    rows = prepared(messy)
    assert (
        dict(zip(rows.log["detail"], rows.log["rows"], strict=True)).items()
        >= {
            "Impossible values blanked: 1": 200,
            "No 28-day strength": 190,
            "The paper uses one early strength: 2-day strength": 190,
            "Not known at day 7: 91-day strength": 190,
            "Empty or constant: density": 190,
            "Too often blank to leave complete rows: MgO": 190,
            "An input is blank": 184,
            "A copy of an earlier row": 183,
        }.items()
    )
    assert [name for name in rows.inputs if "strength" in name] == ["7-day strength"]
    assert rows.inputs.notna().all(axis=None)


def test_without_a_7_day_test_the_latest_early_one_stands_in(records):
    rows = prepared(records.drop(columns="strength_7d"))
    assert rows.stage == 2
    assert "2-day strength" in rows.inputs


def test_the_splits_hold_out_a_fifth_and_the_third_waits_for_results(records):
    random, time, wait = splits(records, SETTINGS, dated=True)
    assert sorted([*random.train, *random.test]) == list(range(200))
    assert len(random.test) == 40 and random.test.min() < 100
    assert list(time.test) == list(wait.test) == list(range(160, 200))
    assert (time.train.max(), wait.train.max()) == (159, 160 - 28)
    assert all(valid.min() - train.max() >= 28 for train, valid in wait.folds)


def test_a_history_too_short_to_wait_gets_only_the_papers_splits(records):
    assert [split.name for split in splits(records[:70], SETTINGS, True)] == ["random", "time"]


@pytest.mark.parametrize("place", [0, 1, 2], ids=["random", "time", "wait"])
def test_no_model_sees_a_held_out_result_before_its_time(records, place):
    rows = prepared(records[FEW])
    split = splits(rows.records, SETTINGS, dated=True)[place]
    changed = records[FEW].copy()
    changed.loc[split.test, "strength_28d"] += 5
    before, after = (fit_and_test(r, split, SETTINGS, 1) for r in (rows, prepared(changed)))
    blind = 28 - 7 if split.name == "wait" else len(split.test)
    pd.testing.assert_frame_equal(before.predictions[:blind], after.predictions[:blind])
    if split.name == "wait":
        assert after.predictions[OURS].iloc[-1] > before.predictions[OURS].iloc[-1]
        assert after.predictions[BLEND].equals(before.predictions[BLEND])
    shown = before.predictions
    assert np.allclose(shown[BLEND], 0.8 * shown["CatBoost"] + 0.2 * shown["XGBoost"])
    assert np.ptp(shown[BLEND] - before.shap.sum(axis=1)) < 1e-3


def test_the_records_are_screened_once_for_all_models(records, monkeypatch):
    monkeypatch.setattr(screening, "find_slips", looks := Mock(wraps=screening.find_slips))
    rows = prepared(records[FEW][:60])
    fit_and_test(rows, splits(rows.records, SETTINGS, dated=True)[0], SETTINGS, 1)
    assert looks.call_count == 1


def test_the_papers_scores_give_the_papers_gains_and_losses():
    paper = {
        BLEND: [(0.535405, 0.988077, 0.784930), (0.404791, 1.147752, 0.900397)],
        "XGBoost": [(0.533711, 0.989877, 0.789375), (0.358562, 1.191490, 0.950146)],
        "CatBoost": [(0.526998, 0.996977, 0.794571), (0.376342, 1.174861, 0.933401)],
        "Extra trees": [(0.485235, 1.040060, 0.844673), (0.196936, 1.333178, 1.043448)],
        "LightGBM": [(0.459514, 1.065727, 0.885276), (0.303798, 1.241311, 1.046862)],
        "Random forest": [(0.440683, 1.084133, 0.866351), (0.194847, 1.334911, 1.054315)],
        OURS: [(0.9, 0.1, 0.1), (0.9, 0.1, 0.1)],
        RIVAL: [(0.8, 0.2, 0.2), (0.8, 0.2, 0.2)],
    }
    metrics = pd.DataFrame(
        [
            (split, model, *both[place])
            for place, split in enumerate(["random", "time"])
            for model, both in paper.items()
        ],
        columns=["split", "model", "r2", "rmse", "mae"],
    )
    digits = {"rmse_pct": 2, "mae_pct": 2, "r2": 6}
    assert gains(metrics).round(digits).to_numpy().tolist()[::4] == [
        ["random", BLEND, "XGBoost", 0.18, 0.56, 0.001694],
        ["time", BLEND, "CatBoost", 2.31, 3.54, 0.028449],
    ]
    assert losses(metrics).round(digits).iloc[0].tolist() == [BLEND, 16.16, 14.71, 0.130614]


def test_too_few_rows_or_no_input_are_refused_with_the_cause(records):
    with pytest.raises(InputError, match=r"needs 50 complete samples.* is 49"):
        compare(records[:49])
    with pytest.raises(InputError, match="no input to compare models on"):
        compare(records[[*FEW[:3], "strength_28d"]])
    with pytest.raises(InputError, match="is 0"):
        compare(records[:0])
