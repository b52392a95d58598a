"""Three runs over growing exports of the real plant, as a user types them."""

import io
import json
import os
import subprocess
import sys
from datetime import date

import pandas as pd
import pytest
from mlflow import MlflowClient

import cemcast as library

LAST = "2020-06-30"
OTHER_PROGRAM = """
import sys, mlflow, pandas
mlflow.set_tracking_uri("sqlite:///plant/mlflow/mlflow.db")
model = mlflow.pyfunc.load_model("models:/cement@champion")
model.predict(pandas.read_csv(sys.stdin), params={"as_of": "2020-06-30"}).to_csv(sys.stdout)
"""


@pytest.fixture(scope="module")
def export(reference_data):
    return reference_data / "plant_cpn50.csv"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("empty folder")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def command(cemcast, folder, home, export):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "PREFECT_"))}
    environment |= {"HOME": str(home), "USERPROFILE": str(home)}
    started = set()

    def run(*arguments):
        """Each kind of command is started from nothing once, which shows what it writes at home."""
        is_new = arguments[0] not in started
        started.add(arguments[0])
        return cemcast(*arguments, cwd=folder, **({"env": environment} if is_new else {}))

    run.told = [run("run", export, "--as-of", d).stderr for d in ("2019-06-30", "2019-12-31", LAST)]
    return run


def status(command, day=LAST):
    return json.loads(command("status", "--json", "--as-of", day).stdout)["products"][0]


@pytest.fixture(scope="module")
def forecasts(command):
    return pd.read_csv(io.StringIO(command("forecast", "--as-of", LAST).stdout))


def test_a_first_champion_is_followed_by_real_verdicts(command):
    product = status(command)
    assert (product["samples"], product["labelled"], product["versions"]) == (696, 648, 3)
    first, *later = (decision["event"] for decision in product["decisions"])
    assert first == "promoted"
    assert set(later) <= {"promoted", "refused"}


def test_a_past_day_shows_that_days_champion(command):
    product = status(command, "2019-07-15")
    assert (product["champion"], product["versions"]) == (1, 1)


def test_the_last_run_again_adds_no_record_no_forecast_and_no_version(command, folder, export):
    def stored():
        return {path: path.read_bytes() for path in folder.glob("plant/*/*.parquet")}

    before = stored()
    assert "No new records." in command("run", export, "--as-of", LAST).stderr
    assert stored() == before
    assert status(command)["versions"] == 3


def test_each_curing_sample_has_a_forecast_inside_its_range(forecasts):
    assert ",".join(forecasts) == (
        "sampled_at,sample_id,product,stage,forecast,lower,upper,risk,model_version,mill,outside,"
        "provisional,forecast_2d,lower_2d,upper_2d,risk_2d,forecast_7d,lower_7d,upper_7d,risk_7d"
    )
    assert len(forecasts) == 43
    assert forecasts["forecast"].between(forecasts["lower"], forecasts["upper"]).all()
    assert forecasts["risk"].between(0, 1).all()


def test_another_program_loads_the_champion_and_gets_the_same_forecasts(
    command, folder, export, forecasts
):
    printed = subprocess.run(
        [sys.executable, "-c", OTHER_PROGRAM],
        input=command("read", export).stdout,
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    compared = ["sample_id", "stage", "forecast", "lower", "upper", "risk"]
    assert pd.read_csv(io.StringIO(printed.stdout))[compared].equals(forecasts[compared])
    assert not list(folder.glob("plant/mlflow/**/*.pkl"))


def test_the_python_call_gives_the_forecasts_of_a_first_run(command, export):
    issued = pd.read_csv(io.StringIO(command("forecast", "--as-of", "2019-06-30").stdout))
    direct = library.forecast_strength(library.read_records(export), date(2019, 6, 30))
    assert direct["forecast"].tolist() == issued["forecast"].tolist()


def test_a_run_holds_the_evidence_for_its_verdict(command, folder):
    address = f"sqlite:///{folder}/plant/mlflow/mlflow.db"
    client = MlflowClient(address, address)
    version = client.get_model_version("cement", "2")
    run = client.get_run(version.run_id)
    assert run.info.run_name == f"2019-12-31 {version.tags['verdict']}"
    assert run.data.params["data_hash"] == version.tags["data_hash"]
    assert {"validation_rmse", "gate_champion_rmse", "gate_candidate_rmse"} <= set(run.data.metrics)
    files = {file.path for file in client.list_artifacts(version.run_id)}
    assert {"model", "trials.csv", "shap_summary.png"} <= files


def test_an_explanation_adds_up_to_the_forecast(command, forecasts):
    row = forecasts.iloc[0]
    told = command("explain", row["sample_id"], "--as-of", LAST).stdout
    total = next(line for line in told.splitlines() if line.strip().startswith("Forecast"))
    assert float(total.split()[-1]) == row["forecast"]


def test_nothing_is_written_outside_the_workspace(command, folder, home):
    assert [path.name for path in folder.iterdir()] == ["plant"]
    assert not list(home.rglob("*"))


def test_a_run_speaks_in_the_labs_words_without_library_logs(command):
    assert "forecast the 43 still curing" in command.told[-1]
    for told in command.told:
        assert len(told.splitlines()) < 12
        assert not any(noise in told for noise in ("INFO", "WARNING", "Warning", "Flow run"))
