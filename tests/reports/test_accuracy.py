import numpy as np
import pandas as pd

from cemcast.reports.accuracy import accuracy


def scored(days, stage=0, ours=1.0, theirs=1.35, seed=0):
    errors = np.random.default_rng(seed).normal(size=(2, days))
    table = pd.DataFrame({"sampled_at": pd.date_range("2024-01-01", periods=days, unit="ns")})
    table = table.assign(sample_id="a", product="CEM I", stage=stage, actual=50.0, recent_mean=53.0)
    table = table.assign(forecast=50 + ours * errors[0], spreadsheet=50 + theirs * errors[1])
    return table.eval("lower = forecast - 2 \n upper = forecast + 2")


def test_no_gain_is_claimed_on_30_results():
    sentence, table = accuracy(scored(30, theirs=3))
    assert "Too few are in to compare" in sentence and "smaller" not in sentence
    assert table.rows[0][-1] == "–"


def test_a_difference_is_claimed_with_its_range_only_if_that_excludes_zero():
    assert "% smaller than a plain regression's (90% range: " in accuracy(scored(365))[0]
    assert "% larger than a plain regression's (90% range: " in accuracy(scored(365, ours=2))[0]
    assert "not clearly different from a plain" in accuracy(scored(60, theirs=1))[0]


def test_the_sentence_and_the_table_agree_although_a_stage_has_few_results():
    rows = pd.concat([scored(100), scored(15, stage=7, ours=9)])
    sentence, table = accuracy(rows)
    held = f"{rows['actual'].between(rows['lower'], rows['upper']).mean():.0%}"
    assert [row[0] for row in table.rows] == ["The analysis", "The 7-day result", "All forecasts"]
    assert f"{held} of results ended in range" in sentence
    assert table.rows[-1][-2] == held != table.rows[0][-2]
