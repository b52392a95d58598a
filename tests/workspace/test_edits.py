"""The lab edits its sheet, and the records follow it."""

import numpy as np
import pandas as pd
import pytest
from labs import FOLDER, Lab, Plant
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.records.columns import KEY
from cemcast.workspace.history.changes import Changes

DAY = 50  # the day after the sheet's last
RESULTS = ["so3", "loi", "blaine", "strength_2d", "strength_7d", "strength_28d"]


@pytest.fixture(scope="module")
def whole_sheet():
    return Lab(0, days=DAY, times=True).sheet()


@pytest.fixture
def sheet(whole_sheet):
    return whole_sheet.drop(columns="time")


@pytest.fixture
def plant(tmp_path, sheet):
    plant = Plant(tmp_path)
    plant.pull(DAY - 1, sheet)
    return plant


def edited(sheet, row, **cells):
    sheet = sheet.astype(dict.fromkeys(cells, object))
    sheet.loc[row, list(cells)] = list(cells.values())
    return sheet


def value(plant, sheet, row, column="strength_28d"):
    return plant.records().set_index("sample_id").at[sheet.at[row, "sample_id"], column]


def results(table):
    """Each row's date and results, in an order of their own."""
    rows = table.assign(sampled_at=pd.to_datetime(table["sampled_at"]).astype("str"))
    return sorted(map(tuple, rows[["sampled_at", *RESULTS]].fillna(0).to_numpy()))


def test_unnumbered_rows_keep_their_results_when_they_are_sorted_inserted_and_deleted(
    tmp_path, sheet
):
    plant, bare = Plant(tmp_path), sheet[["sampled_at", *RESULTS]]
    plant.pull(DAY - 1, bare)
    before = plant.records()
    assert plant.pull(DAY, bare.sample(frac=1, random_state=0)) == Changes()
    assert_frame_equal(plant.records(), before)

    untested = bare[30:31].assign(
        so3=2.71, loi=1.9, blaine=377, strength_2d=None, strength_7d=None, strength_28d=None
    )
    changed = pd.concat([bare[:30], untested, bare[30:].drop(60)])
    assert plant.pull(DAY + 1, changed) == Changes(samples=1, withdrawals=1)
    assert results(plant.records()) == results(changed)


def test_the_real_plant_sorted_and_without_numbers_or_mills_gives_no_correction(
    tmp_path, reference_data
):
    lab = pd.read_csv(reference_data / "plant_cpn50.csv", index_col=0)
    bare, plant = lab.drop(columns=["ric", "rie", "pl", "ml"]), Plant(tmp_path)
    plant.pull("2020-06-30", lab)
    before = plant.records()
    for seed in 0, 1:
        assert plant.pull("2020-06-30", bare.sample(frac=1, random_state=seed)) == Changes()
    assert_frame_equal(plant.records(), before)


@pytest.mark.parametrize("names", [("lab.csv", "lab.csv"), ("morning.csv", "evening.csv")])
@pytest.mark.parametrize("times", [(" 06:00", " 18:00"), ("", "")])
def test_two_shifts_of_one_day_are_two_samples(tmp_path, names, times):
    plant = Plant(tmp_path)
    for name, time, cells in zip(names, times, ["400,2.9", "412,3.1"], strict=True):
        plant.pull(
            1, f"date,blaine,so3,strength_28d\n2024-01-01{time},{cells},\n", f"exports/{name}"
        )
    assert plant.records()["blaine"].tolist() == [400, 412]


@pytest.mark.parametrize("names", [("CEM I 52.5N", "CEM II 32.5R"), ("silo a", "silo b")])
def test_a_file_per_cement_is_refused_until_each_is_named(tmp_path, sheet, names):
    plant, bare = Plant(tmp_path), sheet[["sampled_at", "blaine", "strength_7d", "strength_28d"]]
    plant.save(bare, f"exports/{names[0]}.csv")
    weaker = bare.assign(**{c: (bare[c] * 0.7).round(1) for c in bare.columns[1:]})
    plant.pull(DAY, weaker, f"exports/{names[1]}.csv")
    assert "[source.files]" in plant.last.problems[0]
    assert len(plant.records()) == len(sheet)

    plant.configure(FOLDER + f'files = {{"{names[0]}.csv" = "A", "{names[1][:6]}*" = "B"}}')
    plant.pull(DAY + 1)
    assert plant.records(DAY)["product"].value_counts().to_dict() == dict.fromkeys("AB", len(sheet))


@pytest.mark.parametrize("row", [0, 40, -1])
@pytest.mark.parametrize(
    "cells", [{"sampled_at": "2024-01-20"}, {"sample_id": "X1"}, {"product": "CEM III"}]
)
def test_a_corrected_date_number_or_product_moves_the_sample(plant, sheet, row, cells):
    before = plant.records()
    assert plant.pull(DAY, edited(sheet, sheet.index[row], **cells)).moves == 1
    assert len(plant.records()) == len(sheet)
    ((column, _, after),) = plant.changes()
    assert {column: after} == cells
    assert_frame_equal(plant.records(DAY - 1), before)


@pytest.mark.parametrize(("before", "after"), [("007", "7"), (None, "K7")])
def test_a_retyped_or_filled_number_moves_the_sample(tmp_path, sheet, before, after):
    plant = Plant(tmp_path)
    plant.pull(DAY - 1, edited(sheet, 7, sample_id=before))
    assert plant.pull(DAY, edited(sheet, 7, sample_id=after)) == Changes(moves=1)
    assert after in set(plant.records()["sample_id"])


def test_a_mill_that_is_filled_in_makes_no_second_sample(tmp_path, sheet):
    plant, bare = Plant(tmp_path), sheet.drop(columns="sample_id")
    plant.pull(DAY - 1, edited(bare, 7, mill=None))
    plant.pull(DAY, bare)
    assert plant.records()["mill"].count() == len(plant.records()) == len(sheet)


def test_a_row_that_is_moved_to_the_next_months_file_is_the_same_sample(tmp_path, sheet):
    plant = Plant(tmp_path)
    for day, table in (DAY - 1, sheet), (DAY, edited(sheet, 20, sampled_at="2024-02-01")):
        for month, rows in reversed(list(table.groupby(table["sampled_at"].astype("str").str[:7]))):
            plant.save(rows, f"exports/{month}.csv")
        changes = plant.pull(day)
    assert changes == Changes(moves=1)


def test_a_row_with_the_values_of_one_that_is_still_in_its_file_is_another_sample(plant, sheet):
    copy = sheet[40:41].assign(sample_id="copy")
    assert plant.pull(DAY, copy, "exports/other.csv") == Changes(samples=1)


def test_a_renamed_product_is_one_product_even_where_the_export_no_longer_reaches(plant, sheet):
    plant.pull(DAY, sheet[40:].replace("CEM II", "CEM II/A-L"))
    assert set(plant.records()["product"]) == {"CEM I", "CEM II/A-L"}
    assert len(plant.records()) == len(sheet)
    assert plant.store().former_products == {"CEM II/A-L": ["CEM II"]}
    assert set(plant.records(DAY - 1)["product"]) == {"CEM I", "CEM II"}

    assert plant.pull(DAY + 1, sheet[:40], "exports/january.csv") == Changes()
    plant.pull(DAY + 2, sheet[40:])
    assert set(plant.records()["product"]) == {"CEM I", "CEM II"}


def test_an_alias_joins_two_names_that_no_row_connects(plant, sheet):
    plant.configure(FOLDER + '[products."CEM I"]\naliases = ["cem ii"]')
    assert set(plant.records()["product"]) == {"CEM I"}
    assert len(plant.records()) == len(sheet)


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


@pytest.mark.parametrize(("answer", "count"), [("2024-01-01-2", 2), (None, 3)])
def test_a_row_that_fits_two_samples_is_held_until_a_person_says(tmp_path, answer, count):
    plant = Plant(tmp_path)
    plant.pull(8, "date,strength_7d,strength_28d\n2024-01-01,44,\n2024-01-01,46,\n")
    assert (
        plant.pull(30, "date,strength_28d\n2024-01-01,58.3\n", "exports/results.csv") == Changes()
    )
    assert "could be sample 2024-01-01-1 or 2024-01-01-2" in plant.store().held[0].text
    with pytest.raises(InputError, match="Choose from"):
        plant.accept(31, "7")
    plant.accept(31, answer)
    assert plant.records()["strength_28d"].tolist()[-1] == 58.3
    assert len(plant.records()) == count
    assert plant.records(30)["strength_28d"].isna().all()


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


def test_an_exclusion_follows_its_sample(plant, sheet):
    plant.configure(
        f'exclude = [{{sample_id = "{sheet.at[20, "sample_id"]}", reason = "wet"}}]\n{FOLDER}'
    )
    plant.pull(DAY, edited(sheet, 20, sample_id="X1"))
    assert "X1" not in set(plant.records()["sample_id"])
    assert plant.store().findings.empty


def test_forecasts_move_with_their_sample_through_an_edit_and_a_change_of_settings(plant, sheet):
    issued = plant.records().assign(issued_on=pd.Timestamp("2024-02-19"))
    plant.pull(DAY, edited(sheet, 20, sample_id="X1"))
    for day, settings in enumerate(
        ['columns = {sample_id = "ignore"}', 'columns = {mill = "ignore"}'], DAY + 1
    ):
        plant.configure(FOLDER + settings)
        plant.pull(day)
        moved = plant.store().under_present_keys(issued).merge(plant.records(), on=KEY)
        assert len(moved) == len(sheet)
        assert moved["so3_x"].equals(moved["so3_y"])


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


def test_samples_keep_their_products_when_that_column_is_lost(plant, sheet):
    unnamed = sheet.drop(columns="product")
    assert plant.pull(DAY, unnamed) == Changes()
    with pytest.raises(InputError, match="names no product, and the source has several"):
        plant.pull(DAY, pd.concat([unnamed, unnamed[-1:].assign(sample_id="new", blaine=388.5)]))


def test_a_date_and_a_value_that_are_corrected_together_are_a_move_and_a_correction(plant, sheet):
    both = edited(sheet, 20, sampled_at="2023-11-22", strength_28d=50.05)
    assert plant.pull(DAY, both) == Changes(corrections=1, moves=1)


def test_rows_that_are_numbered_anew_keep_their_results(plant, sheet):
    shifted = sheet.drop(index=20).assign(sample_id=sheet["sample_id"][:-1].to_numpy())
    assert plant.pull(DAY, shifted) == Changes(moves=len(sheet) - 21, withdrawals=1)
    assert sorted(plant.records()["sample_id"]) == sorted(shifted["sample_id"])


def test_a_number_that_is_typed_twice_overwrites_nothing(plant, sheet):
    row = sheet.index[sheet.duplicated(["sampled_at", "product"])][3]
    assert (
        plant.pull(DAY, edited(sheet, row, sample_id=sheet.at[row - 1, "sample_id"])) == Changes()
    )
    assert plant.store().findings["column"].tolist() == ["sample_id"] * 2


def test_a_recalculated_column_doubles_no_unnumbered_sample(tmp_path, sheet):
    plant, narrow = Plant(tmp_path), sheet[["sampled_at", "strength_2d", "strength_7d"]].dropna()
    narrow = narrow.drop_duplicates("sampled_at").assign(strength_28d=None)
    plant.pull(DAY - 1, narrow)
    changes = plant.pull(DAY, narrow.assign(strength_7d=narrow["strength_7d"] + 1.25))
    assert changes == Changes(corrections=len(narrow))


def test_a_months_file_corrects_its_own_rows_although_a_later_file_overlaps_it(tmp_path, sheet):
    plant = Plant(tmp_path)
    plant.save(sheet[:60], "exports/january.csv")
    plant.pull(DAY - 1, edited(sheet, 58, blaine=350.5)[55:], "exports/february.csv")
    january = edited(sheet, 10, strength_28d=50.05)[:60]
    assert plant.pull(DAY, january, "exports/january.csv") == Changes(corrections=1)
    assert value(plant, sheet, 58, "blaine") == 350.5


def test_a_number_that_goes_to_another_row_is_not_kept_by_both(plant, sheet):
    taken = sheet.loc[40, ["sampled_at", "sample_id", "product"]]
    plant.pull(DAY, edited(edited(sheet, 41, **taken), 40, sample_id=None))
    assert len(plant.records().drop_duplicates(KEY)) == len(sheet)


def test_a_yes_spares_what_a_side_file_has_given_since(plant, sheet):
    plant.pull(DAY, sheet.assign(loi=sheet["loi"].mask(sheet.index < 10)))
    plant.run_file(DAY, edited(sheet, 5, loi=2.05)[5:6])
    assert plant.accept(DAY).withdrawals == 9
    assert value(plant, sheet, 5, "loi") == 2.05


def test_a_sources_own_file_is_one_file_however_it_is_named(plant, sheet):
    plant.save(edited(sheet, 20, strength_28d=50.05))
    plant.pull(DAY, file=str(plant.root / "exports/../exports/lab.csv"))
    assert plant.pull(DAY, sheet) == Changes(corrections=1)


def test_a_source_that_takes_anothers_place_can_withdraw_its_rows(plant, sheet):
    plant.configure('[source]\nname = "new"\npath = "new"')
    plant.pull(DAY, sheet, "new/lab.csv")
    changed = edited(sheet, 20, strength_28d=None).drop(index=40)
    plant.pull(DAY, changed, "new/lab.csv")
    assert results(plant.records()) == results(changed)


@pytest.mark.parametrize("name", ["exports/lab.csv", "exports/lab 2.csv"])
def test_a_product_column_that_the_lab_adds_names_only_the_rows_that_it_has(tmp_path, sheet, name):
    plant = Plant(tmp_path)
    plant.pull(DAY - 1, sheet.drop(columns="product"))
    plant.pull(DAY, sheet[40:], name)
    products = plant.records().set_index("sample_id")["product"][sheet["sample_id"]]
    assert products.tolist() == ["cement"] * 40 + sheet["product"][40:].tolist()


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


def test_a_stray_date_is_no_concern_once_its_sample_is_excluded(plant, sheet):
    plant.pull(DAY, edited(sheet, 40, sampled_at="2002-01-20", sample_id="X1"))
    plant.configure(f'exclude = [{{sample_id = "X1", reason = "no such sample"}}]\n{FOLDER}')
    assert plant.store().odd_dates.empty
