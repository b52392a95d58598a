"""The tables for Power BI are what their manual says."""

import re
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest
from labs import Lab, Plant
from trained_plant import DAY, FIRST_RUN, ONE, Champions, TrainedPlant

from cemcast.drift.episodes import Episode
from cemcast.errors import InputError

MANUAL = (Path(__file__).parents[2] / "docs/engineering/tables.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^## ([a-z_]+)\n(.*?)(?=^## |\Z)", MANUAL, re.MULTILINE | re.DOTALL))


def saved(plant, out):
    plant.run("tables", "--out", out)
    return {file.stem: pd.read_csv(file) for file in out.glob("*.csv")}


def quoted(pattern, text):
    return re.findall(r"`(\w+)`", " ".join(re.findall(pattern, text, re.MULTILINE)))


def test_the_tables_have_the_manuals_columns_and_keys_and_agree_with_the_records(trained, tmp_path):
    trained.run("log", "Finer", "--product", ONE, "--set", "blaine=420,so3=3")
    before = trained.lab.files()
    tables, records = saved(trained, tmp_path / "bi"), trained.on().records
    assert trained.lab.files() == before
    assert tables.keys() == SECTIONS.keys()
    for name, table in tables.items():
        assert sorted(table) == sorted(quoted(r"^\| (`.*?) \|", SECTIONS[name])), name
        if key := quoted(r"^Key: (.*?)\.", SECTIONS[name]):
            assert not (table.duplicated(key).any() or table[key].isna().any(axis=None)), name
    for key, owner in ("sample_key", "samples"), ("model_key", "models"), ("product", "products"):
        used = {
            value for table in tables.values() for value in table.get(key, pd.Series()).dropna()
        }
        assert used == set(tables[owner][key])

    results = tables["results"].merge(tables["samples"])
    wide = results.pivot(index="sample_id", columns="age", values="strength")
    expected = records.set_index("sample_id")["strength_7d"].dropna()
    assert wide[7].dropna().to_dict() == expected.to_dict()
    waits = pd.to_datetime(results["tested_on"]) - pd.to_datetime(results["sampled_at"])
    assert waits.dt.days.equals(results["age"])
    latest = tables["forecasts"].query("latest and age == 28").merge(tables["samples"])
    now = trained.table("forecast")[["sample_id", "forecast"]]
    assert len(now.merge(latest)) == len(now) > 0
    assert set(tables["forecasts"]["age"]) == {2, 7, 28}
    assert tables["set_points"]["value"].tolist() == [420, 3]
    assert 52.5 in set(tables["limits"].query("product == @ONE and age == 28")["value"])


def test_a_plant_with_no_model_and_no_journal_has_the_same_headers(trained, tmp_path):
    young = TrainedPlant(Plant(tmp_path / "young"), Champions())
    young.lab.pull(DAY, Lab(0, days=3).sheet().assign(sampled_at=DAY - timedelta(days=2)))
    headers = [
        {name: list(table) for name, table in saved(plant, tmp_path / f"bi{n}").items()}
        for n, plant in enumerate([trained, young])
    ]
    assert headers[0] == headers[1]


def test_a_test_that_has_stopped_has_neither_risen_nor_fallen(trained, tmp_path, monkeypatch):
    alerts = [Episode(ONE, check, ("so3",), 1, DAY, DAY, "") for check in ("input", "stopped")]
    monkeypatch.setattr("cemcast.plant.stored.load_episodes", lambda _: alerts)
    assert saved(trained, tmp_path / "bi")["alerts"]["direction"].tolist() == [1, 0]


def test_tables_as_of_an_earlier_day_name_no_later_run(trained, tmp_path):
    trained.run("tables", "--out", tmp_path / "bi", day=DAY - timedelta(days=1))
    assert pd.read_csv(tmp_path / "bi/plant.csv")["last_run"].item() == str(FIRST_RUN)


def test_a_refresh_replaces_the_tables_but_no_file_of_the_users(trained, tmp_path):
    for _ in range(2):
        saved(trained, tmp_path)
    (tmp_path / "limits.csv").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        saved(trained, tmp_path)
