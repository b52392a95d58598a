"""What has gone from the lab's sheet is withdrawn, and nothing else is."""

import numpy as np
import pandas as pd
import pytest
from edited_sheets import DAY, edited, results, value
from labs import FOLDER, Plant
from pandas.testing import assert_frame_equal

from cemcast.workspace.history.changes import Changes


@pytest.mark.parametrize("typed", [None, "void"])
def test_a_result_that_is_blanked_or_voided_is_withdrawn_and_can_come_back(plant, sheet, typed):
    was = f"{sheet.at[20, 'strength_28d']:g}"
    assert plant.pull(DAY, edited(sheet, 20, strength_28d=typed)) == Changes(withdrawals=1)
    assert np.isnan(value(plant, sheet, 20))
    plant.pull(DAY + 1, sheet)
    assert plant.changes() == [["strength_28d", was, ""], ["strength_28d", "", was]]


def test_a_side_file_withdraws_only_what_is_typed_over(plant, sheet):
    fix = edited(sheet, 20, strength_28d="void", strength_7d=None)[20:21]
    assert plant.run_file(DAY, fix) == Changes(withdrawals=1)
    assert plant.run_file(DAY, sheet.drop(index=[20, 30]), "other.csv") == Changes()


@pytest.mark.parametrize(
    "cut",
    [
        lambda sheet: sheet[10:],
        lambda sheet: sheet[:-1],
        lambda sheet: sheet[sheet["mill"] == "1"],
        lambda sheet: sheet[sheet["product"] == "CEM I"],
        lambda sheet: sheet.drop(columns="strength_7d"),
        lambda sheet: pd.concat([sheet[5:6], sheet[60:]]),
    ],
)
def test_nothing_is_withdrawn_outside_an_exports_span_or_columns(plant, sheet, cut):
    before = plant.records()
    assert plant.pull(DAY, cut(sheet)) == Changes()
    assert_frame_equal(plant.records(), before)
    assert not plant.store().held


def test_an_old_row_in_front_of_a_rolling_export_withdraws_nothing_between(tmp_path):
    days = pd.date_range("2024-01-01", periods=40)
    sheet, plant = pd.DataFrame({"date": days, "sample": range(40), "r28": 58.0}), Plant(tmp_path)
    for table in sheet, sheet[10:], pd.concat([sheet[6:7], sheet[11:]]):
        plant.pull(80, table)
    assert len(plant.records()) == 40


@pytest.mark.parametrize(
    "lose",
    [
        lambda sheet: sheet.drop(index=range(30, 40)),
        lambda sheet: sheet.drop(index=range(20, 60)),
        lambda sheet: sheet.assign(loi=sheet["loi"].mask(sheet.index < 40)),
    ],
)
def test_a_large_loss_waits_for_a_yes_which_a_replay_remembers(plant, sheet, lose):
    before = plant.records()
    assert plant.pull(DAY, lose(sheet)) == Changes()
    (held,) = plant.store().held
    plant.pull(DAY + 1, edited(lose(sheet), 70, blaine=390.5))
    assert [own.id for own in plant.store().held] == [held.id]

    assert plant.accept(DAY + 2).withdrawals >= 10
    after = plant.records()
    assert results(after) == results(edited(lose(sheet), 70, blaine=390.5))
    plant.configure(FOLDER + 'decimal = "."')
    assert_frame_equal(plant.records(), after)
    assert_frame_equal(plant.records(DAY), before)
    assert not plant.store().held


def test_a_large_loss_is_forgotten_when_the_whole_export_is_back(plant, sheet):
    plant.pull(DAY, sheet.drop(index=range(30, 40)))
    assert plant.pull(DAY + 1, sheet) == Changes()
    assert not plant.store().held


def test_a_yes_spares_what_a_side_file_has_given_since(plant, sheet):
    plant.pull(DAY, sheet.assign(loi=sheet["loi"].mask(sheet.index < 10)))
    plant.run_file(DAY, edited(sheet, 5, loi=2.05)[5:6])
    assert plant.accept(DAY).withdrawals == 9
    assert value(plant, sheet, 5, "loi") == 2.05


def test_a_source_that_takes_anothers_place_can_withdraw_its_rows(plant, sheet):
    plant.configure('[source]\nname = "new"\npath = "new"')
    plant.pull(DAY, sheet, "new/lab.csv")
    changed = edited(sheet, 20, strength_28d=None).drop(index=40)
    plant.pull(DAY, changed, "new/lab.csv")
    assert results(plant.records()) == results(changed)


def test_what_has_gone_from_the_sheet_before_its_day_is_never_shown(tmp_path, sheet):
    plant, last = (
        Plant(tmp_path),
        sheet.index[sheet["sampled_at"].astype("str") <= "2024-01-21"][-1],
    )
    plant.pull(20, edited(sheet, 3, sampled_at="2062-01-03"))
    shorter = edited(sheet, 5, strength_28d=None).drop(index=3).loc[:last]
    plant.pull(DAY, shorter)
    assert results(plant.records()) == results(shorter)
    assert plant.changes() == []
    assert plant.store().findings.empty
