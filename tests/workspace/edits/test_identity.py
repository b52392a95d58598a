"""A sample stays the same sample, however the lab sorts, renames or corrects its row."""

import pandas as pd
import pytest
from edited_sheets import DAY, RESULTS, edited, results
from labs import FOLDER, Plant
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.records.columns import KEY
from cemcast.workspace.history.changes import Changes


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


def test_a_number_that_goes_to_another_row_is_not_kept_by_both(plant, sheet):
    taken = sheet.loc[40, ["sampled_at", "sample_id", "product"]]
    plant.pull(DAY, edited(edited(sheet, 41, **taken), 40, sample_id=None))
    assert len(plant.records().drop_duplicates(KEY)) == len(sheet)


@pytest.mark.parametrize("name", ["exports/lab.csv", "exports/lab 2.csv"])
def test_a_product_column_that_the_lab_adds_names_only_the_rows_that_it_has(tmp_path, sheet, name):
    plant = Plant(tmp_path)
    plant.pull(DAY - 1, sheet.drop(columns="product"))
    plant.pull(DAY, sheet[40:], name)
    products = plant.records().set_index("sample_id")["product"][sheet["sample_id"]]
    assert products.tolist() == ["cement"] * 40 + sheet["product"][40:].tolist()
