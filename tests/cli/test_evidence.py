import json

import pandas as pd
import pytest

from cemcast.records.simulation import PRODUCTS, as_export, simulate

FIRST, SECOND = list(PRODUCTS)[:2]
FEW = ["sampled_at", "sample_id", "product", "blaine", "loi", "strength_7d", "strength_28d"]
HOSTILE = "=1+1<script>"


@pytest.fixture
def export(tmp_path):
    """A product with a hostile name, and a second with too few samples for any model."""
    records = simulate(150, products=2)[FEW]
    records = records[(records["product"] == FIRST) | (records["sampled_at"] < "2023-01-15")]
    path = tmp_path / "lab.csv"
    as_export(records).replace(FIRST, HOSTILE).to_csv(path, index=False)
    return path


def test_backtest_writes_its_three_files_and_leaves_the_workspace_alone(cemcast, export):
    folder = export.parent
    (folder / "plant").mkdir()
    (folder / "plant/cemcast.toml").write_text(f'products."{HOSTILE}".band = [57, 63]', "utf-8")
    days = "--from", "2023-04-10", "--as-of", "2023-05-20"
    done = cemcast("backtest", export, *days, "--stages", "7, 0", cwd=folder)

    forecasts = pd.read_csv(folder / "backtest/forecasts.csv")
    assert ",".join(forecasts.columns[:10]) == (
        "sampled_at,sample_id,product,stage,forecast,lower,upper,risk,model_version,actual"
    )
    assert ",".join(forecasts.columns[10:]) == (
        "spreadsheet,recent_mean,mill,outside,provisional,forecast_7d,lower_7d,upper_7d,risk_7d"
    )
    assert forecasts.groupby("stage").size().to_dict() == {0: 41, 7: 34}
    assert forecasts.groupby("stage")["actual"].count().to_dict() == {0: 13, 7: 13}
    assert forecasts["risk"].between(0, 1).all()
    assert set(forecasts["product"]) == {"'" + HOSTILE}
    events = pd.read_csv(folder / "backtest/events.csv")
    assert list(events.columns) == ["date", "product", "event", "detail"]
    assert ["2023-04-10", "promoted"] in events[["date", "event"]].to_numpy().tolist()

    last = forecasts[forecasts["stage"] == 7]
    rmse = f"{((last['forecast'] - last['actual']) ** 2).mean() ** 0.5:.2f}"
    page = (folder / "backtest/report.html").read_text("utf-8")
    assert rmse in done.stdout and f">{rmse}<" in page
    assert "<script>" not in page
    assert [path.name for path in (folder / "plant").iterdir()] == ["cemcast.toml"]


def test_compare_scores_every_model_on_three_splits(cemcast, export):
    done = cemcast("compare", export, "--trials", 1, cwd=export.parent)
    out = export.parent / "comparison"

    metrics, predictions = (pd.read_csv(out / f"{name}.csv") for name in ("metrics", "predictions"))
    assert metrics.groupby("split").size().to_dict() == {"random": 10, "time": 10, "wait": 10}
    for row in metrics.itertuples():
        rows = predictions[predictions["split"] == row.split]
        assert row.mae == pytest.approx((rows[row.model] - rows["actual"]).abs().mean(), abs=1e-3)
    best = json.loads((out / "best_parameters.json").read_text("utf-8"))["best"]
    assert 4 <= best[HOSTILE]["time"]["CatBoost"]["depth"] <= 8
    page = (out / "report.html").read_text("utf-8")
    assert SECOND in page and "Left out: it needs 50 complete rows" in page
    assert "<script>" not in page
    assert "a plain regression's (90% range: " in done.stdout and "Spreadsheet" not in page
    gains = pd.read_csv(out / "gains.csv")
    assert gains["rmse_pct"].between(gains["rmse_pct_lower"], gains["rmse_pct_upper"]).all()
    assert done.stderr.count("\n") == 1  # no library has anything to say
    assert sorted(path.name for path in export.parent.iterdir()) == ["comparison", "lab.csv"]


def test_compare_takes_a_file_without_dates_in_row_order(cemcast, tmp_path):
    records = simulate(100)
    records[FEW[3:]].to_csv(tmp_path / "lab.csv", index=False)
    cemcast("compare", "lab.csv", "--trials", 1, "--out", "out", cwd=tmp_path)
    predictions = pd.read_csv(tmp_path / "out/predictions.csv")
    assert set(predictions["split"]) == {"random", "time"}
    assert "sampled_at" not in predictions
    tested = predictions.loc[predictions["split"] == "time", "actual"]
    assert list(tested) == list(records["strength_28d"][80:])
    assert predictions.notna().all(axis=None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--stages", "0;2"], "Write it as 0,2,7"),
        (["--out", "lab.csv"], "Name another folder"),
        (["--out", "."], "is a workspace"),
    ],
)
def test_a_bad_option_is_refused_before_the_long_work(cemcast, export, arguments, message):
    (export.parent / "cemcast.toml").touch()
    options = "--from", "2023-04-10", *arguments
    assert message in cemcast("backtest", export, *options, code=2, cwd=export.parent).stderr


def test_a_steered_backtest_says_first_that_it_rests_on_assumed_effects(cemcast, export):
    folder = export.parent
    done = cemcast("backtest", export, "--steer", "--from", "2023-05-10", cwd=folder)
    assert done.stdout.startswith("This replay rests on the assumed effects")
    assert "The settings give no levers" in done.stdout

    advice = pd.read_csv(folder / "steering/advice.csv")
    assert (set(advice["lever"]), advice["date"].nunique()) == ({"blaine"}, 21)
    assert (advice["advised"] - advice["now"]).abs().max() <= 10
    samples = pd.read_csv(folder / "steering/samples.csv")
    finer = samples["blaine_steered"] - samples["blaine"]
    stronger = samples["strength_28d_steered"] - samples["strength_28d"]
    assert finer.abs().max() > 5
    assert stronger.tolist() == pytest.approx((0.038 * finer).tolist(), abs=0.15)
    assert "<script>" not in (folder / "steering/report.html").read_text(encoding="utf-8")


def test_a_steered_backtest_says_why_nothing_can_be_steered(cemcast, export):
    done = cemcast("backtest", export, "--steer", "--from", "2023-01-10", cwd=export.parent, code=2)
    assert "Nothing can be steered from 2023-01-10 on" in done.stderr
