"""A released workspace's models can be used wherever it is put, and however it is protected."""

import json
import os
import shutil
from datetime import date

import mlflow
import pandas as pd
import pytest
from plants import snapshot

from cemcast.registry.tracking import connect
from cemcast.registry.versions import Registry
from cemcast.workspace.folder import open_workspace

LAST_RUN = date(2023, 11, 7)


def test_status_and_forecast_read_a_read_only_copy_and_write_nothing(
    cemcast, unpack, read_only, tmp_path
):
    folder = unpack("workspace-1")
    before, env = snapshot(folder), os.environ | {"TMPDIR": str(tmp_path)}
    with read_only(folder):
        status = cemcast("status", "--json", "--as-of", LAST_RUN, cwd=folder, env=env).stdout
        forecasts = cemcast("forecast", "--as-of", LAST_RUN, cwd=folder, env=env).stdout
    assert json.loads(status)["products"][0]["champion"] == 6
    assert len(forecasts.splitlines()) == len(pd.read_csv(folder / "shown/forecast.csv")) + 1
    assert snapshot(folder) == before
    assert not list(tmp_path.glob("cemcast-*"))


@pytest.mark.parametrize("name", ["a%20b %25 c", "why? #2"])
def test_a_path_that_looks_like_an_address_holds_runs_and_models(
    unpack, tmp_path, monkeypatch, name
):
    folder = unpack("workspace-1")
    root = shutil.move(folder / "plant", tmp_path / name)
    tracking = connect(root)
    with tracking.run("new", "a run", {}) as (run, files):
        (files / "note.txt").touch()
    assert (root / f"mlflow/artifacts/new/{run}/artifacts/note.txt").exists()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking.client.tracking_uri)
    # Without `dst_path`, MLflow's loader takes a local path's %20 for a space.
    model = mlflow.pyfunc.load_model("models:/CEM-I-52.5-N_7a4351@champion", dst_path=folder)
    assert len(model.predict(pd.read_csv(folder / "shown/read.csv"), {"as_of": str(LAST_RUN)}))
    assert (
        Registry(open_workspace(root, LAST_RUN)).load("CEM I 52.5 N", 6).product == "CEM I 52.5 N"
    )
    assert list(tmp_path.iterdir()) == [root]
