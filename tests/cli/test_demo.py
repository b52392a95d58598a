import io
import json
import os
import shutil

import pandas as pd
import pytest


@pytest.fixture(scope="module")
def demo(cemcast, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "told.txt").write_text(cemcast("demo", cwd=folder).stderr, encoding="utf-8")
    return folder


@pytest.fixture
def copy(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "copy")


def products(cemcast, folder):
    return json.loads(cemcast("status", "--json", cwd=folder).stdout)["products"]


@pytest.fixture(scope="module")
def shown(cemcast, demo):
    return products(cemcast, demo)


def test_the_demo_shows_an_alert_a_refusal_and_a_promotion(demo, shown):
    verdicts = {decision["event"] for product in shown for decision in product["decisions"][1:]}
    assert {"promoted", "refused"} <= verdicts
    assert any(product["alerts"] for product in shown)
    pages = [page.name for page in demo.glob("plant/alerts/*.html")]
    assert any(page in (demo / "plant/report.html").read_text(encoding="utf-8") for page in pages)
    assert len(list(demo.glob("plant/mlflow/**/evidently.html"))) == len(pages)


def test_the_demos_plant_takes_the_advice_and_saves_clinker(demo):
    clinker = pd.read_csv(demo / "plant/simulated-lab.csv")["clinker"].dropna()
    assert clinker.tail(60).mean() < clinker.head(400).mean() - 2
    assert "points less clinker" in (demo / "told.txt").read_text(encoding="utf-8")
    assert "Expected" in (demo / "plant/report.html").read_text(encoding="utf-8")


def test_after_a_rollback_the_previous_champion_forecasts(cemcast, copy, shown):
    product = next(p for p in shown if p["champion"] > 1)
    *_, previous, _ = (d["version"] for d in product["decisions"] if d["event"] == "promoted")
    assert "--product" in cemcast("rollback", cwd=copy, code=2).stderr
    cemcast("rollback", "--product", product["product"], cwd=copy)
    rows = pd.read_csv(io.StringIO(cemcast("forecast", cwd=copy).stdout))
    assert set(rows.loc[rows["product"] == product["product"], "model_version"]) == {previous}
    page = (copy / "plant/report.html").read_text(encoding="utf-8")
    assert f"Back to version {previous}." in page


def test_a_plants_own_file_never_mixes_with_the_demo(cemcast, copy):
    (copy / "lab.csv").write_text("date,strength_28d\n2024-03-04,58\n")
    cemcast("init", "lab.csv", cwd=copy)
    assert products(cemcast, copy) == []
    assert (copy / "plant-demo-1/report.html").exists()


@pytest.mark.parametrize(
    ("arguments", "more"),
    [
        (["--help"], {"pandas", "mlflow"}),
        (["read", "plant/simulated-lab.csv"], {"mlflow"}),
        (["status"], set()),
    ],
)
def test_a_light_command_loads_no_learner(cemcast, demo, arguments, more):
    heavy = {"catboost", "xgboost", "lightgbm", "sklearn", "shap", "prefect", *more}
    assert not imported_by(cemcast, demo, *arguments) & heavy


def test_a_night_without_a_retrain_does_not_import_shap(cemcast, copy):
    assert "shap" not in imported_by(cemcast, copy, "run")


def imported_by(cemcast, folder, *arguments):
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    lines = cemcast(*arguments, cwd=folder, env=env).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in loaded
    return loaded
