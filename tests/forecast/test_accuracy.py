from datetime import date

import numpy as np
import pandas as pd

from cemcast.forecast.accuracy import actuals, score_issued, summarise
from cemcast.forecast.issuing import nothing_issued, to_issue
from cemcast.settings import Settings

KEYS = {"product": "CEM I", "sampled_at": pd.Timestamp("2024-01-01"), "sample_id": ["a", "b"]}
RECORDS = pd.DataFrame({**KEYS, "strength_28d": [50.0, np.nan]})


def issue(*nights):
    """Each night is a day of January, a stage, the forecast for sample "a", and a version."""
    issued = nothing_issued()
    for day, stage, value, version in nights:
        table = pd.DataFrame({**KEYS, "stage": stage, "forecast": [value, 40.0], "risk": np.nan})
        table = table.eval("lower = forecast - 2 \n upper = forecast + 2")
        table = table.assign(spreadsheet=53.0, recent_mean=46.0)
        issued = pd.concat([issued, to_issue(table, issued, version, date(2024, 1, day))])
    return issued


def test_a_forecast_is_issued_only_when_it_differs_from_the_samples_last():
    issued = issue((1, 0, 51, 1), (2, 0, 51, 1), (3, 0, 52, 1), (4, 0, 51, 1), (5, 0, 51, 2))
    days = issued.groupby("sample_id")["issued_on"].apply(lambda on: on.dt.day.tolist())
    assert days.to_dict() == {"a": [1, 3, 4, 5], "b": [1, 5]}


def test_the_last_forecast_of_a_stage_is_scored_but_none_from_after_the_result_was_due():
    issued = issue((1, 0, 47, 1), (8, 7, 55, 1), (9, 7, 51, 1), (30, 7, 50, 2))
    summary = summarise(score_issued(issued, RECORDS, Settings()))
    assert summary.drop(columns="product").to_dict("list") == (
        {
            "stage": [0, 7],
            "samples": [1, 1],
            "rmse": [3, 1],
            "bias": [-3, 1],
            "coverage": [0, 1],
            "spreadsheet_rmse": [3, 3],
            "recent_mean_rmse": [4, 4],
        }
    )


def test_a_slipped_point_is_not_scored_but_a_weak_result_is(plant):
    records = plant[:40].copy()
    records.loc[[20, 30], "strength_28d"] = 585.0, 41.0
    found = actuals(records, Settings())["actual"]
    assert (found.index[found.isna()].tolist(), found[30]) == ([20], 41.0)


def test_nothing_issued_has_an_empty_summary():
    assert summarise(score_issued(nothing_issued(), RECORDS, Settings())).empty
