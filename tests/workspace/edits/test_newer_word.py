"""Of two exports that disagree the newer word wins, and odd cells and dates are named."""

import numpy as np
import pandas as pd
import pytest
from edited_sheets import DAY, edited, value
from labs import FOLDER, Lab, Plant
from pandas.testing import assert_frame_equal

from cemcast.workspace.history.changes import Changes


@pytest.mark.parametrize("name", ["lab.csv", "copy.csv"])
@pytest.mark.parametrize("was_seen", [True, False])
def test_an_old_export_undoes_nothing(tmp_path, name, was_seen):
    lab, plant = Lab(1), Plant(tmp_path)
    old = lab.sheet()
    if was_seen:
        plant.pull(lab.day, old)
    lab.next_day()
    for kind in "correct", "delete", "blank", "rename":
        lab.edit(kind, margin=3)
    plant.pull(lab.day, lab.sheet())
    before = plant.records()
    assert plant.pull(lab.day, old, f"exports/{name}") == Changes()
    assert plant.run_file(lab.day, old) == Changes()
    assert_frame_equal(plant.records(), before)


def test_an_edit_can_be_undone(plant, sheet):
    plant.pull(DAY, edited(sheet, 20, strength_28d=54.55))
    assert plant.pull(DAY, sheet) == Changes(corrections=1)
    assert value(plant, sheet, 20) == sheet.at[20, "strength_28d"]


@pytest.mark.parametrize("row", [0, 20])
@pytest.mark.parametrize(
    ("column", "fixed", "later"), [("strength_28d", 50.05, 51.05), ("blaine", 350.5, 351.5)]
)
def test_a_side_files_value_stands_until_the_cell_changes_at_its_source(
    plant, sheet, row, column, fixed, later
):
    fix = edited(sheet, row, **{column: fixed}).loc[
        [row], ["sampled_at", "sample_id", "product", column]
    ]
    assert plant.run_file(DAY, fix) == Changes(corrections=1)
    grown = pd.concat([sheet, sheet[-1:].assign(sample_id="new", blaine=388.5)], ignore_index=True)
    assert plant.pull(DAY + 1, grown) == Changes(samples=1)
    assert value(plant, sheet, row, column) == fixed
    plant.pull(DAY + 2, edited(grown, row, **{column: later}))
    assert value(plant, sheet, row, column) == later


@pytest.mark.parametrize("path", ["b", "b/lab.csv"])
def test_a_file_in_the_second_sources_folder_is_the_second_sources(tmp_path, path):
    sources = [
        f'[[source]]\nname = "{n}"\npath = "{p}"\nproduct = "{n}"\n'
        for n, p in [("A", "a"), ("B", path)]
    ]
    plant = Plant(tmp_path, "".join(sources))
    plant.run_file(1, "date,blaine,strength_28d\n2024-01-01,400,\n", "b/new.csv")
    assert plant.records()["product"].tolist() == ["B"]


@pytest.mark.parametrize("year", ["2062", "2002"])
def test_a_mistyped_year_is_named_and_does_not_make_its_file_the_newest(plant, sheet, year):
    typed = edited(sheet, 40, sampled_at=f"{year}-01-20")
    plant.pull(DAY, typed)
    (odd,) = plant.store().odd_dates.itertuples()
    assert (odd.sample_id, odd.value, odd.place) == (
        sheet.at[40, "sample_id"],
        f"{year}-01-20",
        "lab.csv, row 42",
    )
    assert plant.pull(DAY + 1, edited(sheet, 20, strength_28d=50.05)) == Changes(
        corrections=1, moves=1
    )
    assert plant.store().odd_dates.empty


def test_rows_after_the_day_of_a_pull_wait_silently(tmp_path, sheet):
    plant = Plant(tmp_path)
    plant.pull(20, sheet)
    assert plant.store().findings.empty
    assert plant.records()["sampled_at"].max() <= pd.Timestamp("2024-01-21")


@pytest.mark.parametrize(
    "cells", [{"strength_28d": "4B.1"}, {"strength_28d": 494}, {"sampled_at": "2024-01-42"}]
)
@pytest.mark.parametrize("name", ["lab.csv", "later.csv"])
def test_a_flagged_cell_leaves_the_list_once_it_is_corrected(tmp_path, sheet, cells, name):
    plant = Plant(tmp_path)
    plant.pull(DAY - 1, edited(sheet, 20, **cells))
    assert plant.store().findings["place"].tolist() == ["lab.csv, row 22"]
    plant.pull(DAY, sheet, f"exports/{name}")
    assert plant.store().findings.empty


def test_a_one_row_file_of_fractions_is_judged_against_the_stored_records(plant):
    plant.pull(
        DAY, "date,sample,product,loi,strength_28d\n2024-02-20,N1,CEM I,0.025,\n", "exports/one.csv"
    )
    assert np.isnan(plant.records().set_index("sample_id").at["N1", "loi"])
    assert "a hundredth of the usual" in plant.store().findings["problem"].item()


def test_a_side_file_needs_no_more_than_the_date_the_number_and_the_cell(plant, sheet):
    for row, typed in (20, "void"), (21, 50.05), (22, 505):
        fix = edited(sheet, row, strength_28d=typed).loc[[row]]
        plant.run_file(DAY, fix[["sampled_at", "sample_id", "strength_28d"]])
    assert [after for *_, after in plant.changes()] == ["", "50.05"]
    assert len(plant.records()) == len(sheet)


def test_a_months_file_corrects_its_own_rows_although_a_later_file_overlaps_it(tmp_path, sheet):
    plant = Plant(tmp_path)
    plant.save(sheet[:60], "exports/january.csv")
    plant.pull(DAY - 1, edited(sheet, 58, blaine=350.5)[55:], "exports/february.csv")
    january = edited(sheet, 10, strength_28d=50.05)[:60]
    assert plant.pull(DAY, january, "exports/january.csv") == Changes(corrections=1)
    assert value(plant, sheet, 58, "blaine") == 350.5


def test_a_sources_own_file_is_one_file_however_it_is_named(plant, sheet):
    plant.save(edited(sheet, 20, strength_28d=50.05))
    plant.pull(DAY, file=str(plant.root / "exports/../exports/lab.csv"))
    assert plant.pull(DAY, sheet) == Changes(corrections=1)


def test_a_stray_date_is_no_concern_once_its_sample_is_excluded(plant, sheet):
    plant.pull(DAY, edited(sheet, 40, sampled_at="2002-01-20", sample_id="X1"))
    plant.configure(f'exclude = [{{sample_id = "X1", reason = "no such sample"}}]\n{FOLDER}')
    assert plant.store().odd_dates.empty
