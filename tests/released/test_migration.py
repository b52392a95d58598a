"""A workspace of format 1 migrates by itself, doubles nothing, and survives being killed."""

import json
import shutil
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from labs import Plant
from pandas.testing import assert_frame_equal

from cemcast.records.columns import KEY
from cemcast.workspace import files
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.history.changes import Changes
from cemcast.workspace.kept.archive import Archive
from cemcast.workspace.told.issued import load_issued

LAST_RUN = date(2023, 11, 7)
MAIN = "CEM I 52.5 N"


@pytest.fixture(scope="module")
def released(unpack):
    root = unpack("workspace-1") / "plant"
    shutil.rmtree(root / "mlflow")
    return root


@pytest.fixture
def plant(released, tmp_path):
    root = shutil.copytree(released, tmp_path / "plant")
    return Plant(root, (root / "cemcast.toml").read_text(encoding="utf-8"))


def rewrite_ledger(plant, change):
    table = pq.read_table(path := plant.root / "records/ledger.parquet")
    changed = pa.Table.from_pandas(change(table.to_pandas()), preserve_index=False)
    notes = {b"cemcast.sources": table.schema.metadata[b"cemcast.sources"]}
    pq.write_table(changed.replace_schema_metadata(changed.schema.metadata | notes), path)


def test_the_first_pull_backs_up_and_changes_no_day(plant):
    days, old = [date(2023, 9, 17), date(2023, 9, 18), LAST_RUN], plant.files()
    before = [plant.records(day) for day in days]
    assert plant.files() == old
    assert plant.pull(LAST_RUN) == Changes()
    assert json.loads((plant.root / "workspace.json").read_bytes())["format"] == "2"
    for name in "records/ledger.parquet", "workspace.json", "alerts/episodes.json":
        assert (plant.root / "backup-format-1" / name).read_bytes() == old[plant.root / name]
    for day, records in zip(days, before, strict=True):
        assert_frame_equal(plant.records(day), records)


@pytest.mark.parametrize("writes", range(5))
def test_a_migration_that_dies_at_any_write_is_finished_by_the_next_pull(
    plant, monkeypatch, writes
):
    before, left, sync = plant.records(), iter(range(writes)), files._sync_folder

    def dying(folder):
        sync(folder)
        if folder in (plant.root, plant.root / "records") and next(left, None) is None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "_sync_folder", dying)
        plant.pull(LAST_RUN)
    assert_frame_equal(plant.records(), before)
    plant.pull(LAST_RUN)
    assert_frame_equal(plant.records(), before)
    assert Archive(plant.root).last_number() == 1
    assert json.loads((plant.root / "backup-format-1/workspace.json").read_bytes())["format"] == "1"


def test_new_settings_double_nothing_and_the_forecasts_stay_with_their_samples(plant):
    def without_names(rows):
        order = rows.drop_duplicates(KEY).groupby("sampled_at").cumcount() + 1
        made_up = rows["sampled_at"].dt.strftime("%Y-%m-%d-") + order.reindex(rows.index).astype(
            "str"
        )
        return rows.assign(product="cement", sample_id=made_up)[order.reindex(rows.index).notna()]

    whole = plant.records()
    rewrite_ledger(plant, without_names)
    issued = plant.records().assign(issued_on=pd.Timestamp(LAST_RUN))
    plant.pull(LAST_RUN)
    assert_frame_equal(plant.records()[KEY], whole[KEY])
    moved = plant.store().under_present_keys(issued).merge(plant.records(), on=KEY)
    assert len(moved) == len(whole)
    assert moved["blaine_x"].equals(moved["blaine_y"])


def test_an_alias_that_is_set_before_the_migration_keeps_the_forecasts(plant):
    plant.configure(f'source = {{path = "lab.csv"}}\nproducts.New.aliases = ["{MAIN}"]')
    plant.pull(LAST_RUN)
    assert plant.store().former_products == {"New": [MAIN]}
    issued = plant.store().under_present_keys(load_issued(open_workspace(plant.root, LAST_RUN)))
    assert len(issued.merge(plant.records(), on=KEY)) == len(issued)


def test_doubled_samples_are_pointed_out_and_then_withdrawn(plant):
    whole = plant.records()
    rewrite_ledger(plant, lambda rows: pd.concat([rows, rows[20:22].assign(sample_id=["x", "y"])]))
    assert plant.pull(LAST_RUN) == Changes(withdrawals=2)
    assert "has stored 2 samples twice" in plant.stored.saved.notices[0]
    assert_frame_equal(plant.records(), whole)


def test_a_side_files_correction_stands_while_the_export_is_as_it_was(plant):
    def corrected(rows):
        day = pd.Timestamp(LAST_RUN)
        return pd.concat([rows, rows[20:21].assign(blaine=350.5, _arrived_on=day, _lacking_on=day)])

    rewrite_ledger(plant, corrected)
    assert plant.pull(LAST_RUN) == Changes()
    export = pd.read_csv(plant.root / "lab.csv")
    plant.pull(LAST_RUN, export[::-1], "lab.csv")
    assert 350.5 in set(plant.records()["blaine"])


def test_the_samples_that_a_table_of_measurements_made_are_left_behind(plant):
    def with_phantoms(rows):
        phantoms = rows[["product", "sampled_at", "_arrived_on", "so3"]]
        return pd.concat([rows, phantoms.assign(_source="xrf", sample_id="X1")])

    whole = plant.records()
    rewrite_ledger(plant, with_phantoms)
    assert_frame_equal(plant.records(), whole)
