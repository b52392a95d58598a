import os
from datetime import date, timedelta
from decimal import Decimal

import labs
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.records.simulation import START, as_export, simulate
from cemcast.records.timeline import known_by, known_on
from cemcast.workspace.history.changes import Changes

HEADER = "date,sample,blaine,strength_7d,strength_28d\n"


class Plant(labs.Plant):
    def export(self, rows, name="exports/lab.csv", header=HEADER):
        self.save(header + rows + "\n", name)


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path)


@settings(max_examples=5, phases=[Phase.generate])
@given(
    seed=st.integers(0, 99),
    pulls=st.lists(st.integers(0, 44), max_size=7).map(sorted) | st.just(list(range(26, 36))),
    overlap=st.integers(0, 30),
    one_file=st.booleans(),
    numbered=st.booleans(),
)
def test_one_history_gives_the_same_records_however_it_is_pulled(
    tmp_path_factory, seed, pulls, overlap, one_file, numbered
):
    history = simulate(45, products=2, per_day=1.5, seed=seed, missing=0.2)
    history = history if numbered else history.drop(columns="sample_id")

    def pulled(days):
        plant, last = Plant(tmp_path_factory.mktemp("plant")), START
        for number, day in enumerate(START + timedelta(days=n) for n in days):
            known = known_by(history, day, {})
            changed = known[known["sampled_at"] >= str(last - timedelta(days=28 + overlap))]
            name = "lab.csv" if one_file else f"{number}.csv"
            as_export(changed).to_csv(plant.root / "exports" / name, index=False)
            plant.pull(last := day)
        return plant.records()

    whole = pulled([44])
    assert len(whole) == len(history)
    assert_frame_equal(pulled([*pulls, 44]), whole)


def test_a_second_pull_of_the_same_file_changes_nothing(plant):
    plant.export("2024-01-01,1,400,45,58\n2024-01-02,2,-5,46,")
    assert plant.pull("2024-02-01") == Changes(samples=2)
    before = plant.files()
    assert plant.pull("2024-02-01") == Changes()
    assert plant.files() == before


def test_a_pull_stores_only_what_is_due_and_a_later_one_takes_the_rest(plant):
    plant.export("2024-01-01,1,400,45,58\n2024-01-20,2,410,46,59")
    plant.pull("2024-01-10")
    assert plant.records()[["strength_7d", "strength_28d"]].count().tolist() == [1, 0]
    assert plant.pull("2024-03-01") == Changes(samples=1, results=1)
    assert plant.records()["strength_28d"].tolist() == [58, 59]
    assert not [column for column in plant.records() if column.endswith("_known_at")]


def test_a_blank_or_a_missing_row_erases_nothing(plant):
    plant.export("2024-01-01,1,400,45,58\n2024-01-02,2,410,46,59")
    plant.pull("2024-02-01")
    before = plant.records()
    plant.export("2024-01-01,1,,,")
    plant.pull("2024-02-02")
    assert_frame_equal(plant.records(), before)


def test_a_correction_counts_from_its_arrival_and_the_earlier_value_is_kept(plant):
    plant.export("2024-01-01,1,400,45,58")
    plant.pull("2024-02-01")
    plant.export("2024-01-01,1,400,45,56")
    assert plant.pull("2024-02-05") == Changes(corrections=1)
    assert plant.records("2024-02-04")["strength_28d"].item() == 58
    assert plant.records("2024-02-05")["strength_28d"].item() == 56
    assert plant.records()["strength_28d_known_at"].item() == pd.Timestamp("2024-02-05")


@pytest.mark.parametrize(("lacking", "shown", "known"), [(7, 8, 8), (8, 12, 8), (9, 12, 12)])
def test_a_result_is_late_only_if_a_pull_after_its_day_lacked_it(plant, lacking, shown, known):
    plant.export("2024-01-01,1,400,,")
    plant.pull(date(2024, 1, lacking))
    plant.export("2024-01-01,1,400,45,")
    plant.pull("2024-01-12")
    assert plant.records(date(2024, 1, shown - 1))["strength_7d"].isna().all()
    assert plant.records(date(2024, 1, shown))["strength_7d"].item() == 45
    assert known_on(plant.records(), "strength_7d", {}).item().day == known


def test_older_years_added_later_can_be_trained_on_but_change_no_past_day(plant):
    plant.export("2024-01-01,1,400,45,58")
    plant.pull("2024-02-01")
    plant.export("2022-05-01,7,390,44,57", "exports/2022.csv")
    plant.pull("2024-02-03")
    assert len(plant.records("2024-02-01")) == 1
    assert known_by(plant.records(), date(2022, 6, 1), {})["strength_28d"].tolist() == [57]


def test_the_export_with_the_newest_results_wins_whatever_its_file_time(plant):
    plant.export("2024-01-01,1,400,45,", "exports/old.csv")
    plant.export("2024-01-01,1,400,47,58", "exports/new.csv")
    os.utime(plant.root / "exports/new.csv", (0, 0))
    plant.pull("2024-02-01")
    assert plant.records()["strength_7d"].item() == 47


def test_a_partly_stored_file_does_not_undo_a_later_correction(plant):
    plant.export("2024-01-01,1,400,45,58\n2024-02-20,2,410,,", "exports/old.csv")
    plant.pull("2024-02-01")
    plant.export("2024-01-01,1,400,45,56", "exports/new.csv")
    plant.pull("2024-02-01")
    plant.pull("2024-03-01")
    assert plant.records()["strength_28d"].dropna().tolist() == [56]
    assert len(plant.records()) == 2


def test_between_sources_the_first_wins_and_the_conflict_is_listed(plant):
    plant.configure('[[source]]\nname="lims"\npath="a.csv"\n[[source]]\nname="book"\npath="b.csv"')
    plant.export("2024-01-01,1,400,,58", "a.csv")
    plant.export("2024-01-01,1,400,45,55", "b.csv")
    assert plant.pull("2024-02-01").samples == 1
    assert plant.records()[["strength_7d", "strength_28d"]].to_numpy().tolist() == [[45, 58]]
    conflict = plant.store().findings
    assert conflict[["column", "value", "place"]].to_numpy().tolist() == [
        ["strength_28d", "55.0", "book"]
    ]


def test_two_spellings_in_two_exports_are_one_product(plant):
    header = "date,sample,product,strength_7d,strength_28d\n"
    plant.export('2024-01-01,1,"CEM I 42,5 R",45,', header=header)
    plant.pull("2024-01-10")
    plant.export("2024-01-01,1,CEM I 42.5R,45,58", header=header)
    assert plant.pull("2024-02-01") == Changes(results=1)


def test_an_exclusion_withdraws_a_sample_or_one_result(plant):
    plant.export("2024-01-01,1,400,45,58\n2024-01-02,2,410,46,59")
    plant.pull("2024-02-01")
    plant.configure(
        'exclude = [{sample_id = "1", reason = "wet"}, {sample_id = "9", reason = "typo"},'
        '{sample_id = "2", column = "strength_7d", reason = "chipped"}]'
    )
    records = plant.records()
    assert records["sample_id"].tolist() == ["2"]
    assert records[["strength_7d", "strength_28d"]].count().tolist() == [0, 1]
    assert plant.store().findings["sample_id"].tolist() == ["9"]


def test_an_exclusion_that_fits_two_samples_is_refused(plant):
    plant.export("2024-01-01,1,400,45,58\n2024-03-02,1,410,46,59")
    plant.pull("2024-05-01")
    plant.configure('exclude = [{sample_id = "1", reason = "wet"}]')
    with pytest.raises(InputError, match="Add its date or product"):
        plant.records()


def test_a_corrected_mapping_applies_to_the_whole_history(plant):
    plant.export("2024-01-01,1,4.5,2.9,58", header="date,sample,mgo,X1,strength_28d\n")
    plant.pull("2024-02-01")
    plant.configure('[source]\npath = "exports"\ncolumns = {mgo = "ignore", X1 = "so3"}')
    plant.pull("2024-03-01")
    records = plant.records("2024-01-01")
    assert records["so3"].item() == 2.9
    assert "mgo" not in records


def test_naming_the_product_later_renames_its_samples(plant):
    plant.export("2024-01-01,1,400,45,58")
    plant.pull("2024-02-01")
    plant.configure('[source]\npath = "exports"\nproduct = "CEM I"')
    assert plant.pull("2024-02-02") == Changes()
    assert plant.records()["product"].tolist() == ["CEM I"]
    assert plant.store().former_products == {"CEM I": ["cement"]}


def test_a_fault_that_every_export_repeats_is_logged_once(plant):
    for day, more in (1, ""), (2, "2024-01-02,2,400,45,58\n"):
        plant.export(f"{more}2024-01-01,1,-400,45,58")
        plant.pull(date(2024, 2, day))
    assert plant.store().findings["column"].tolist() == ["blaine"]


def test_a_bad_file_does_not_stop_the_good_ones(plant):
    plant.export("2024-01-01,1,400,45,58")
    (plant.root / "exports/empty.csv").touch()
    assert plant.pull("2024-02-01") == Changes(samples=1)
    assert "empty.csv" in plant.last.problems[0]


def test_a_day_before_the_last_run_is_refused(plant):
    plant.export("2024-01-01,1,400,45,58")
    plant.pull("2024-02-01")
    with pytest.raises(InputError, match="last ran as of 2024-02-01"):
        plant.pull("2024-01-31")


def test_a_sample_that_is_stored_with_a_padded_number_is_not_stored_again(plant):
    plant.export("2024-01-01,100.000,400,45,")
    plant.pull("2024-01-10")
    plant.export("2024-01-01,100,400,45,58\n2024-01-02,101,410,46,")
    assert plant.pull("2024-01-29") == Changes(samples=1, results=1, moves=1)
    assert plant.records()["sample_id"].tolist() == ["100", "101"]


def test_a_decimal_sample_number_in_a_parquet_file_is_a_whole_number(plant):
    columns = {"date": ["2024-01-01"], "sample": [Decimal("100.000")], "strength_28d": [58.0]}
    pd.DataFrame(columns).to_parquet(plant.root / "exports/lab.parquet")
    plant.pull("2024-02-01")
    assert plant.records()["sample_id"].tolist() == ["100"]


@pytest.mark.parametrize("prefix", ["clinker", "clinker_"])
def test_a_corrected_measurement_is_listed_under_its_column_in_the_records(tmp_path, prefix):
    lab = '[[source]]\npath = "exports"\n'
    kiln = f'[[source]]\nname = "kiln"\npath = "kiln.csv"\nprefix = "{prefix}"\n'
    plant = Plant(tmp_path, lab + kiln + "[inputs.amps]\nday = 0\n")
    plant.export("2024-01-01,1,400,40.1,55.2")
    plant.pull(40, "date,time,free lime,amps\n2024-01-01,06:00,1.2,300\n", "kiln.csv")
    plant.pull(41, "date,time,free lime,amps\n2024-01-01,06:00,1.3,310\n", "kiln.csv")
    assert sorted(plant.changes()) == [["amps", "300", "310"], ["clinker_free_lime", "1.2", "1.3"]]
    assert {"amps", "clinker_free_lime"} <= set(plant.records())
