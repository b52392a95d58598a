"""One withdrawn result leaves the records, follows its sample, and gives way to a correction."""

import pandas as pd
import pytest
from labs import Lab, Plant, as_day

from cemcast.errors import InputError
from cemcast.reports.periodic.books import a_year, open_books
from cemcast.reports.periodic.left_out import left_out
from cemcast.workspace.analyses import read_analyses
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept.journal import add_to_journal
from cemcast.workspace.logbook import Draft, entry_from, undoing

SHEET = Lab(1, days=40).sheet()
ROW = SHEET.dropna(subset="strength_28d").index[5]
NUMBER, PRODUCT, VALUE = SHEET.loc[ROW, ["sample_id", "product", "strength_28d"]]


@pytest.fixture
def plant(tmp_path):
    plant = Plant(tmp_path)
    plant.pull(39, SHEET)
    return plant


def withdraw(plant, day=40, **given):
    draft = Draft("Broken prism", **{"sample": NUMBER, "result": "28d"} | given)
    return add_to_journal(plant.root, entry_from(draft, plant.store(day), as_day(day)))


def value(plant, day, column="strength_28d", number=NUMBER):
    return plant.records(day).set_index("sample_id").loc[number, column]


def edited(**cells):
    sheet = SHEET.copy()
    sheet.loc[ROW, list(cells)] = list(cells.values())
    return sheet


@pytest.mark.parametrize(("name", "column"), [("28", "strength_28d"), ("SO₃ %", "so3")])
def test_only_that_result_leaves_and_only_until_it_is_restored(plant, name, column):
    entry = withdraw(plant, result=name)
    add_to_journal(plant.root, undoing(entry.number, "", plant.store(41), as_day(41)))
    before, meanwhile = plant.records(39), plant.records(40)
    assert pd.isna(value(plant, 40, column))
    assert before.count().sum() - meanwhile.count().sum() == 1
    assert plant.records(41).equals(before)
    was = f"{SHEET.loc[ROW, column]:g}"
    assert plant.changes() == [[column, was, ""], [column, "", was]]


def test_it_follows_a_sample_that_moves(plant):
    withdraw(plant)
    plant.pull(41, edited(sample_id="renumbered"))
    assert pd.isna(value(plant, 41, number="renumbered"))


def test_the_labs_corrected_value_counts_and_the_history_keeps_both_steps(plant):
    withdraw(plant)
    plant.pull(41, edited(strength_28d=61.25))
    assert (pd.isna(value(plant, 40)), value(plant, 41)) == (True, 61.25)
    assert [after for *_, after in plant.changes()] == ["", "61.25"]


def test_the_auditor_sees_the_reason_and_a_file_of_analyses_goes_without_it(plant):
    withdraw(plant)
    books = open_books(open_workspace(plant.root, as_day(40)), a_year)
    ((was, reason),) = left_out(books, PRODUCT, ["strength_28d"])[["Value", "Reason"]].to_numpy()
    assert (was, reason.endswith(": Broken prism")) == (VALUE, True)
    rows = read_analyses(plant.root / "exports", plant.store(40), as_day(40), None).rows
    assert rows["strength_28d"].count() == SHEET["strength_28d"].count() - 1


def test_what_names_no_one_result_is_refused(plant):
    withdraw(plant)
    for given, words in [
        ({}, "Entry 1 has withdrawn that 28-day strength already"),
        ({"sample": "none"}, 'no sample "none"'),
        ({"result": "blain"}, 'Did you mean "blaine"'),
        ({"result": None}, "give --sample and --result"),
        ({"kind": "trial"}, "Leave out --kind"),
    ]:
        with pytest.raises(InputError, match=words):
            withdraw(plant, **given)
