import shutil

import pandas as pd
import pytest
from plants import snapshot

from cemcast.registry.tracking import connect
from cemcast.reports.outputs import FILES
from cemcast.reports.sheets import write_table
from cemcast.studies.tables import example

HEAT = "hydration_heat.csv"


@pytest.fixture(scope="module")
def lab(cemcast, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    cemcast("study", "example", cwd=folder)
    done = cemcast("study", "fit", HEAT, "--targets", "heat_12", "--out", "heat", cwd=folder)
    assert "(45 rows, 43 mixes)" in done.stdout
    assert len(done.stderr.splitlines()) == 1
    return folder


def test_the_example_is_the_published_table(reference_data):
    assert example.FILE.read_bytes() == (reference_data / HEAT).read_bytes()


def test_the_chosen_model_beats_the_papers_best_on_the_heat_table(lab):
    metrics = pd.read_csv(lab / "heat" / "metrics.csv")
    assert list(metrics) == ["target", "model", "rmse", "mae", "mape", "r2"]
    assert metrics.set_index("model")["rmse"]["chosen"] <= 10.2
    assert pd.read_csv(lab / "heat" / "test_predictions.csv")["row"].nunique() == 6


def test_a_study_is_logged_in_its_own_folder_and_nowhere_else(lab):
    tracking = connect(lab / "heat")
    (run,) = tracking.client.search_runs([tracking.experiment("studies")])
    files = {file.path for file in tracking.client.list_artifacts(run.info.run_id)}
    assert run.data.metrics["heat_12h_chosen_rmse"] <= 12.0
    assert {"report.html", "model.json", "metrics.csv"} <= files
    assert {path.name for path in lab.iterdir()} == {HEAT, "heat"}


def test_a_copied_model_predicts_and_marks_rows_outside_the_data(cemcast, lab, tmp_path):
    shutil.copy(lab / "heat" / "model.json", tmp_path)
    (tmp_path / "new.csv").write_text(
        "Temperature_C;opc_pct;slag_pct;fly_ash_pct;water_binder\n20;70;0;30;0,5\n80;70;0;30;0,5\n",
        encoding="utf-8",
    )
    cemcast("study", "predict", ".", "new.csv", "--out", "out.csv", cwd=tmp_path)
    predicted = pd.read_csv(tmp_path / "out.csv")
    assert predicted["heat_12h_lower"][0] < 41.7 < predicted["heat_12h_upper"][0]
    assert predicted["outside"].tolist() == [False, True]


def test_a_design_is_written_from_the_saved_model(cemcast, lab, tmp_path):
    wanted = ["--factors", "opc=9,slag=1", "--at-least", "heat=40", "--bounds", "temp=20"]
    cemcast("study", "design", lab / "heat", *wanted, "--out", tmp_path)
    assert pd.read_csv(tmp_path / "mixes.csv")["heat_12h_lower"].min() >= 40


def test_formula_finds_the_sheet_with_the_target_and_prints_a_line_to_paste(
    cemcast, reference_data, tmp_path
):
    book = reference_data.parent / "inputs/study-second-sheet-larger.xlsx"
    wanted = ["study", "formula", book, "--target", "Strength 28d", "--out"]
    refused = cemcast(*wanted, tmp_path / "no", "--sheet", "Sand grading", code=2)
    assert "Choose from: Delivery; 4 mm" in refused.stderr
    assert not list(tmp_path.iterdir())
    first, *_, formula = cemcast(*wanted, tmp_path).stdout.splitlines()
    assert first.startswith('Read sheet "Mixes"')
    assert formula.startswith("=")
    assert formula in (tmp_path / "formulas.txt").read_text(encoding="utf-8")


def test_results_never_replace_the_users_table(cemcast, tmp_path):
    table = tmp_path / "degrees.csv"
    table.write_text("w/c,porosity\n0.3,20\n0.25,15\n", encoding="utf-8")
    done = cemcast("study", "hydrate", table, "--out", tmp_path, code=2)
    assert "would replace" in done.stderr
    assert list(tmp_path.iterdir()) == [table]


def test_a_design_is_refused_in_the_folder_of_its_fit(cemcast, lab):
    before = snapshot(lab)
    done = cemcast("study", "design", "heat", "--factors", "x=1", "--out", "heat", cwd=lab, code=2)
    assert "`cemcast study design` did not write" in done.stderr
    assert snapshot(lab) == before


def test_a_study_is_repeated_in_its_folder_unless_the_store_is_damaged(cemcast, tmp_path):
    for ratio in 0.3, 0.4:
        cemcast("study", "hydrate", "--water-cement", ratio, "--out", tmp_path)
    written = {path.name for path in tmp_path.glob("[!.]*.*")}
    assert written == {*FILES["study hydrate"].split(), "report.html"}
    (tmp_path / "mlflow/mlflow.db").write_bytes(b"")
    before = snapshot(tmp_path)
    assert "mlflow.db is damaged" in cemcast("study", "hydrate", "--out", tmp_path, code=2).stderr
    assert snapshot(tmp_path) == before


def test_a_study_leaves_the_users_own_mlflow_folder_alone(cemcast, tmp_path):
    (tmp_path / "mlflow").mkdir()
    assert "no study made" in cemcast("study", "hydrate", "--out", tmp_path, code=2).stderr


@pytest.mark.parametrize("name", ["heat.csv", "heat.xlsx"])
def test_the_example_is_written_again_unless_the_user_has_changed_it(cemcast, tmp_path, name):
    for _ in range(2):
        cemcast("study", "example", "--out", name, cwd=tmp_path)
    write_table(example.example_table()[1:], tmp_path / name)
    assert (
        "changed since" in cemcast("study", "example", "--out", name, cwd=tmp_path, code=2).stderr
    )
