"""A workspace of each released format opens whole, with its models, and goes on."""

import io
import json
from datetime import date, timedelta

import mlflow
import pandas as pd
import pytest
from plants import load_records

from cemcast.records.columns import KEY
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.state import FORMAT
from cemcast.workspace.store import load_store
from cemcast.workspace.told.issued import load_issued

LAST_RUN = date(2023, 11, 7)
MAIN = "CEM I 52.5 N"


@pytest.fixture(scope="module", params=range(1, FORMAT + 1))
def name(request):
    return f"workspace-{request.param}"


@pytest.fixture(scope="module")
def folder(unpack, name):
    return unpack(name)


@pytest.fixture(scope="module")
def status(cemcast, folder):
    return json.loads(cemcast("status", "--json", "--as-of", LAST_RUN, cwd=folder).stdout)


def assert_holds(now, then):
    """Later releases may add keys, but change and drop none."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


def assert_same_table(now, path):
    shown = pd.read_csv(path)
    now = pd.read_csv(io.StringIO(now if isinstance(now, str) else now.to_csv(index=False)))
    pd.testing.assert_frame_equal(now[list(shown)], shown, atol=0.011)


def assert_same_forecasts(now, path):
    """The main cement's loss on ignition has risen beyond experience, which now counts against it.

    `test_forecasters` shows that nothing else has changed.
    """
    shown = pd.read_csv(path).drop(columns="spreadsheet", errors="ignore")
    now = pd.read_csv(io.StringIO(now if isinstance(now, str) else now.to_csv(index=False)))
    main = shown["product"] == MAIN
    pd.testing.assert_frame_equal(now.loc[~main, list(shown)], shown[~main], atol=0.011)
    assert (now["forecast"] - shown["forecast"])[main].between(-4, 1.5).all()


def test_every_verdict_rollback_and_alert_is_there(folder, status):
    assert_holds(status, json.loads((folder / "shown/status.json").read_bytes()))
    main = status["products"][0]
    assert {"promoted", "waiting", "rolled_back"} <= {d["event"] for d in main["decisions"]}
    assert main["alerts"]


def test_the_records_are_whole_and_a_correction_shows_from_its_own_day(folder):
    def on(day):
        return load_records(open_workspace(folder / "plant", day))

    assert_same_table(on(LAST_RUN), folder / "shown/read.csv")
    before, after = (on(date(2023, 9, d)).set_index(KEY)["strength_28d"] for d in (17, 18))
    change = (after - before).round(1)
    assert change[change.abs() > 0].tolist() == [2.0]


def test_the_champions_give_the_forecasts_that_they_gave(cemcast, folder):
    printed = cemcast("forecast", "--as-of", LAST_RUN, cwd=folder).stdout
    assert_same_forecasts(printed, folder / "shown/forecast.csv")


def test_every_version_loads_through_mlflow_and_forecasts_as_it_did(folder, status, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/plant/mlflow/mlflow.db")
    records, tables = pd.read_csv(folder / "shown/read.csv"), []
    for product in status["products"]:
        for version in range(1, product["versions"] + 1):
            model = mlflow.pyfunc.load_model(f"models:/{product['model']}/{version}")
            forecasts = model.predict(records, params={"as_of": str(LAST_RUN)})
            tables.append(forecasts.assign(model=product["model"], version=version))
    assert len(tables) == 11
    assert_same_forecasts(pd.concat(tables), folder / "shown/versions.csv")


def test_the_next_night_adds_its_own_and_repeats_nothing(cemcast, unpack, name, receiver):
    folder, night = unpack(name), LAST_RUN + timedelta(days=1)
    before = load_issued(open_workspace(folder / "plant", night))
    assert "Stored 1 new sample" in cemcast("run", "--as-of", night, cwd=folder).stderr

    after = load_issued(open_workspace(folder / "plant", night))
    tonight = after["issued_on"] == str(night)
    pd.testing.assert_frame_equal(
        after.loc[~tonight, list(before)].reset_index(drop=True), before.reset_index(drop=True)
    )
    assert set(after.loc[tonight & (after["product"] == MAIN), "model_version"]) == {6}
    assert (tonight & (after["product"] != MAIN)).sum() <= 1
    assert not any("alert" in told or "took over" in told for told in receiver.messages)
    assert "Loss on ignition rose" in (folder / "plant/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("number", range(2, FORMAT + 1))
def test_the_kept_exports_and_the_journal_give_the_same_history_again(unpack, number):
    folder = unpack(f"workspace-{number}")
    (folder / "plant/records/ledger.parquet").unlink()
    store = load_store(open_workspace(folder / "plant", LAST_RUN))
    assert_same_table(store.records, folder / "shown/read.csv")
    assert_same_table(store.changes, folder / "shown/changes.csv")
    assert "sample" in set(store.changes["column"])
