"""A change to how a source is read gives the records of a workspace that always read it so."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pandas as pd
import pytest
from labs import FOLDER, Lab, Plant
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.records.sources.sheets import as_sheet
from cemcast.workspace.kept.archive import Archive
from cemcast.workspace.kept.lines import as_lines, from_lines
from cemcast.workspace.pulling import intake

HEADERS = {"sample_id": "Ref. interne", "product": "Sorte X", "loi": "X1"}
MAPPED = 'columns = {"Ref. interne" = "sample_id", "Sorte X" = "product", X1 = "loi"}\n'
UNMAPPED = 'columns = {"Ref. interne" = "ignore", "Sorte X" = "ignore"}\n'
TWO_SOURCES = f'[[source]]\nname = "main"\npath = "exports/*.csv"\n{MAPPED}'


@pytest.fixture(scope="module")
def exports():
    """Each night's export of a lab that edits its sheet. They roll, so only the first is whole."""
    lab, nights = Lab(3, days=35), {}
    for night, kind in enumerate(["sort", "correct", "delete", "rename", "blank"]):
        lab.next_day()
        lab.edit(kind, margin=3)
        sheet = lab.sheet()
        is_in = sheet["sampled_at"] > lab.day - timedelta(days=33 if night else 99)
        nights[lab.day] = sheet[is_in].rename(columns=HEADERS)
    return nights


def pulled(root, settings, exports):
    plant = Plant(root, settings)
    for day, table in exports.items():
        plant.pull(day, table)
    return plant


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FOLDER + UNMAPPED, FOLDER + MAPPED),
        (FOLDER + MAPPED, FOLDER + UNMAPPED + 'product = "CEM"'),
        (FOLDER + MAPPED, TWO_SOURCES + '[products.X]\naliases = ["CEM I"]'),
    ],
)
def test_new_settings_give_the_records_of_a_new_workspace_on_every_day(
    tmp_path, exports, before, after
):
    changed, new = pulled(tmp_path / "a", before, exports), pulled(tmp_path / "b", after, exports)
    changed.configure(after)
    assert_frame_equal(changed.records(), new.records())  # before any run, too
    changed.pull(max(exports))
    for day in exports:
        assert_frame_equal(changed.records(day), new.records(day))
    assert_frame_equal(changed.store().changes, new.store().changes)


def test_an_ordinary_night_reads_only_its_own_export(tmp_path, exports, monkeypatch):
    plant, read = pulled(tmp_path, FOLDER + MAPPED, exports), []
    original = intake.read_together
    monkeypatch.setattr(
        intake, "read_together", lambda raws, *a: read.extend(raws) or original(raws, *a)
    )
    plant.configure(FOLDER + MAPPED + "timeout_seconds = 5\n[schedule]\nweekly = '0 1 * * 0'")
    plant.pull(max(exports), exports[max(exports)][::-1])
    assert len(read) == 1


@pytest.mark.parametrize(
    ("wrong", "right", "text", "column", "expected"),
    [
        (
            'date_format = "%m/%d/%Y"\nencoding = "cp1251"',
            'date_format = "%d/%m/%Y"\nencoding = "cp1251"',
            "01/02/2024",
            "sampled_at",
            "2024-02-01",
        ),
        ('encoding = "cp1252"', 'encoding = "cp1251"', "2024-01-02", "product", "ЦЕМ"),
    ],
)
def test_a_corrected_setting_reads_an_export_that_has_gone(
    tmp_path, wrong, right, text, column, expected
):
    plant = Plant(tmp_path, FOLDER + wrong)
    for day, row in (40, text), (41, "2024-02-10"):
        (tmp_path / "exports/lab.csv").write_bytes(
            f"date,product,r28\n{row},ЦЕМ,\n".encode("cp1251")
        )
        plant.pull(day)
    plant.configure(FOLDER + right)
    assert len(plant.records()) == 2
    assert plant.records()[column].astype("str")[0] == expected


def test_an_export_that_was_refused_counts_from_its_own_day_once_it_can_be_read(tmp_path):
    plant = Plant(tmp_path)
    plant.pull(30, "date,sample,r28\n2024-01-01,1,58\n")
    for day, number in (31, 2), (32, 3):
        with pytest.raises(InputError, match="28-day"):
            plant.pull(day, f"date,sample,Bruch B\n2024-01-0{number},{number},57\n")
    plant.configure(FOLDER + 'columns = {"Bruch B" = "strength_28d"}')
    plant.pull(33)
    assert [len(plant.records(day)) for day in (30, 31, 32)] == [1, 2, 3]


def test_settings_that_suit_only_the_new_exports_lose_none_of_the_old(tmp_path):
    plant = Plant(tmp_path, FOLDER + 'columns = {"Bruch A" = "strength_28d"}')
    plant.pull(30, "date,sample,Bruch A\n2024-01-01,1,58\n")
    plant.configure(FOLDER + 'columns = {"Bruch B" = "strength_28d"}')
    plant.pull(31, "date,sample,Bruch B\n2024-01-02,2,57\n")
    assert plant.records()["strength_28d"].tolist() == [58, 57]
    assert "refuse 1 kept export" in plant.stored.saved.notices[0]


def test_a_casting_date_that_is_added_changes_no_past_day(tmp_path):
    plant = Plant(tmp_path)
    plant.pull(30, "date,sample,r28\n2024-01-01,1,58\n")
    plant.pull(60, "date,sample,r28\n2024-01-01,1,56\n")
    plant.pull(61, "date,cast_at,sample,r28\n2024-01-01,2024-01-05,1,56\n")
    assert [plant.records(day)["strength_28d"].item() for day in (30, 59, 60)] == [58, 58, 56]


def test_a_row_is_kept_once_however_many_exports_repeat_it(tmp_path, exports):
    plant = pulled(tmp_path, FOLDER + MAPPED, exports)
    texts = [table.to_csv(index=False).encode() for table in exports.values()]
    assert [kept.content for kept in Archive(plant.root).deliveries()] == texts
    with closing(sqlite3.connect(Archive(plant.root).path)) as database:
        (hashed,) = database.execute("SELECT sum(length(new_hashes)) FROM exports").fetchone()
    assert hashed == 12 * len({line for text in texts for line in text.splitlines()})


def test_typed_cells_are_kept_as_they_are():
    cells = ["007", 7, 58.3, True, None, date(2024, 1, 1), datetime(2024, 1, 1, 6, tzinfo=UTC)]
    cells += [time(2, 35), timedelta(minutes=155), Decimal("100.000"), "a\nb", "{}"]
    table = pd.DataFrame({"mixed": pd.Series(cells, dtype=object)})
    (kept,) = from_lines(as_lines([as_sheet(table, "the query")]), is_text=False)
    assert (kept.place, kept.names, kept.cells[0].tolist()) == ("the query", ("mixed",), cells)


def test_a_ledger_that_a_killed_pull_left_behind_catches_up(tmp_path, exports):
    *first, last = exports
    plant = pulled(tmp_path, FOLDER + MAPPED, {day: exports[day] for day in first})
    behind = (ledger := tmp_path / "records/ledger.parquet").read_bytes()
    plant.pull(last, exports[last])
    expected = plant.records()
    ledger.write_bytes(behind)
    plant.pull(last)
    assert_frame_equal(plant.records(), expected)
    assert Archive(tmp_path).last_number() == len(exports)


def test_a_test_that_a_row_per_result_adds_later_is_not_late_in_a_replay(tmp_path):
    plant, rows = Plant(tmp_path), "date,sample,test,result\n"
    for day, test in enumerate(["R28,58", "R7,45", "Blaine,400", "LOI,2.5"], 40):
        plant.pull(day, rows := f"{rows}2024-01-01,1,{test}\n")
    before = plant.records()
    plant.configure(FOLDER + 'decimal = "."')
    assert_frame_equal(plant.records(), before)
