"""A file that is only asked about is read like an export, without its strengths and dates."""

import pandas as pd
import pytest
from labs import FOLDER, Lab, Plant, as_day
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.workspace.analyses import read_analyses
from cemcast.workspace.kept.journal import Withdrawal, add_to_journal

DAY = as_day(39)
SOURCES = FOLDER.replace("[source]", "[[source]]") + (
    'columns = {X1 = "loi"}\n[[source]]\nname = "kiln"\npath = "kiln"\nprefix = "clinker"\n'
    '[products."CEM I"]\naliases = ["OPC"]\n'
)


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    plant = Plant(tmp_path_factory.mktemp("analyses"), SOURCES)
    plant.save(f"date,free lime\n{DAY},1.4\n", "kiln/clinker.csv")
    period = {"date": as_day(29), "until": as_day(31)}
    add_to_journal(plant.root, Withdrawal(day=DAY, text="Press", product="CEM I", **period))
    sheet = Lab(1).sheet()
    plant.pull(39, sheet.assign(sampled_at=[f"{day:%d/%m/%Y}" for day in sheet["sampled_at"]]))
    return plant


def read(plant, text, product="CEM II"):
    return read_analyses(plant.save(text, "asked.csv"), plant.store(39), DAY, product)


def test_the_plants_own_export_gives_the_stored_records_without_withdrawn_tests(plant):
    store = plant.store(39)
    rows = read_analyses(plant.root / "exports", store, DAY, None).rows
    assert_frame_equal(rows[store.records.columns], store.records)


def test_bare_analyses_are_of_the_day_and_get_its_measurements(plant):
    given = read(plant, "Blaine (cm2/g);X1;Remark\n3800;2,5;a\n4000;77;b\n")
    assert given.rows.drop(columns="loi").to_dict("list") == {
        "product": ["CEM II"] * 2,
        "sampled_at": [pd.Timestamp(DAY)] * 2,
        "sample_id": ["analysis 1", "analysis 2"],
        "blaine": [380, 400],
        "clinker_free_lime": [1.4, 1.4],
    }
    assert given.rows["loi"].dropna().tolist() == [2.5]
    assert given.ignored == ["Remark"]
    assert [line.partition(":")[0] for line in given.flagged] == ["asked.csv, row 3, loi 77"]


def test_dates_and_products_are_read_as_the_plant_writes_them(plant):
    rows = read(plant, "date,product,blaine,R2\n01/02/2024,opc,390,28\n").rows
    assert rows[["product", "sampled_at", "strength_2d"]].to_numpy().tolist() == [
        ["CEM I", pd.Timestamp("2024-02-01"), 28]
    ]


def test_a_single_column_is_enough(plant):
    assert read(plant, "blaine\n380\n380\n420\n").rows["blaine"].tolist() == [380, 380, 420]


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "empty"), ("a,b\n1,2\n", "no column is recognised"), ("blaine,so3\n", "no row")],
)
def test_a_file_without_analyses_is_refused(plant, text, message):
    with pytest.raises(InputError, match=message):
        read(plant, text)


def test_a_result_that_is_not_due_is_used_only_in_a_file_without_dates(plant):
    dated = read(plant, f"date,blaine,R2,R7\n{as_day(36)},390,28,44\n")
    assert dated.rows[["strength_2d", "strength_7d"]].count().tolist() == [1, 0]
    assert dated.flagged == ["asked.csv: 1 result withdrawn or not due by 2024-02-09, so not used"]
    assert read(plant, "blaine,R7\n390,44\n").rows["strength_7d"].tolist() == [44]
