"""A command goes on writing over what it wrote in a release, and over nothing else."""

import shutil
from datetime import date

import pandas as pd
import pytest
from plants import snapshot

from cemcast.errors import InputError
from cemcast.reports.outputs import Output

DAY = "--as-of", date(2023, 11, 7)


def test_forecast_replaces_its_own_tables_and_no_other_file(cemcast, unpack):
    folder = unpack("workspace-1")
    released = folder / "shown/forecast.csv"
    pd.read_csv(released)[:1].to_excel(folder / "forecasts.xlsx", index=False)
    cemcast("forecast", *DAY, "--out", "forecasts.xlsx", cwd=folder)
    assert len(pd.read_excel(folder / "forecasts.xlsx")) == len(pd.read_csv(released))
    for _ in range(2):
        cemcast("forecast", *DAY, "--out", released, cwd=folder)

    pd.read_csv(released).assign(actual=58.0).to_csv(folder / "noted.csv", index=False)
    before = snapshot(folder)
    for out, cause in ("plant/lab.csv", 'source "lab"'), ("noted.csv", "did not write"):
        assert cause in cemcast("forecast", *DAY, "--out", out, cwd=folder, code=2).stderr
    assert snapshot(folder) == before


def test_a_released_fit_may_be_replaced_by_a_fit_and_by_no_other_study(unpack):
    folder = unpack("study-1")
    with pytest.raises(InputError, match=r"report\.html, which `cemcast study design` did not"):
        Output("study design", folder / "fit", [], folder).check_folder()
    fit = Output("study fit", folder / "fit", [], folder)
    fit.write_folder({"report.html": "a new page"})
    fit.write_folder({"model.json": "a new model"})
    assert (folder / "fit/model.json").read_bytes() == b"a new model"


def test_predict_replaces_its_own_table_and_no_other(cemcast, unpack):
    folder = unpack("study-1")
    shutil.copy(folder / "shown/predict.csv", folder)
    predict = "study", "predict", "fit", "new.csv", "--out"
    cemcast(*predict, "predict.csv", cwd=folder)
    before = snapshot(folder)
    for out in "new.csv", "mixes.csv", "fit/predictions.csv":
        assert f"would replace {out}" in cemcast(*predict, out, cwd=folder, code=2).stderr
    assert snapshot(folder) == before
