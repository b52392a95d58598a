"""Lab values, the journal and the reports, on a plant that has records and no model."""

import io

import pandas as pd
import pytest
from apps import DAY, ONE, SETTINGS, Person, history, words
from labs import Plant

from cemcast.records.simulation import as_export
from cemcast.web.access.policy import Policy
from cemcast.web.app import create_app

SHEET = history(products=1)
ODD = SHEET.index[(SHEET["product"] == ONE) & (SHEET["sampled_at"] == "2023-03-01")][0]
SHEET.loc[ODD, "strength_7d"] = 27.5
NUMBER = SHEET.loc[ODD, "sample_id"]
FIND = f"cement/find?number={NUMBER}"


@pytest.fixture
def lab(tmp_path):
    lab = Plant(tmp_path / "north")
    lab.pull(DAY, as_export(SHEET))
    return lab


@pytest.fixture
def root(lab):
    return lab.root


def value(lab):
    return lab.records(DAY).loc[lambda r: r["sampled_at"] == "2023-03-01", "strength_7d"].iloc[0]


def test_a_suspect_result_is_withdrawn_and_restored_with_reasons_and_names(lab, editor):
    assert "7-day strength 27.5: doesn't fit" in words(editor.get(FIND))
    assert "Give the reason" in words(editor.submit("lab", "lab/withdraw-result"))
    editor.submit("lab", "lab/withdraw-result", {"reason": "Cracked prism"})
    assert pd.isna(value(lab))
    assert "Withdrawn by Eda: Cracked prism" in words(editor.get(FIND))
    assert "7-day strength 27.5 withdrawn" in editor.read("lab/changes")
    reason = "Set band or spec in cemcast.toml --date"  # a person's own words are not reworded
    assert "Restored" in words(editor.submit("lab/withdrawn", "journal/undo", {"reason": reason}))
    assert reason in editor.read("journal")
    assert value(lab) == 27.5
    assert [entry.who for entry in lab.store(DAY).journal.entries] == ["Eda", "Eda"]


def test_a_value_that_the_lab_has_corrected_since_it_was_seen_is_not_withdrawn(lab, editor):
    address, hidden = editor.form("lab", "lab/withdraw-result")
    lab.pull(DAY, as_export(SHEET.replace({"strength_7d": {27.5: 47.5}})))
    assert "changed that value" in words(editor.post(address, data=hidden | {"reason": "Odd"}))
    assert value(lab) == 47.5


def test_an_old_link_finds_a_sample_that_has_moved_and_its_history_tells_how(lab, reader):
    link = str(reader.get(FIND).url)
    lab.pull(DAY, as_export(SHEET.replace({"sample_id": {NUMBER: "B-17"}})))
    page = reader.read(link)
    assert "Sample B-17" in page
    assert f"from {NUMBER} to B-17" in page


def test_a_period_is_withdrawn_and_a_refusal_names_the_forms_fields(editor):
    typed = {"date": "2023-03-05", "until": "2023-03-04", "reason": "Press", "product": ONE}
    page = words(editor.submit("lab/withdrawn", "lab/withdraw-period", typed))
    assert "“Last day”: 2023-03-04 is before" in page
    typed["until"] = "2023-03-06"
    assert "Withdrew 6 results" in words(
        editor.submit("lab/withdrawn", "lab/withdraw-period", typed)
    )


def test_a_held_row_is_accepted_as_the_sample_that_is_chosen(tmp_path, users, runs_at_once):
    lab = Plant(tmp_path / "north")
    lab.pull("2023-03-09", "date,strength_7d,strength_28d\n2023-03-01,44,\n2023-03-01,46,\n")
    lab.pull(DAY, "date,strength_28d\n2023-03-01,58.3\n", "exports/results.csv")
    editor = Person(create_app([lab.root], Policy(users=users), DAY), "Eda")
    assert "could be sample 2023-03-01-1 or 2023-03-01-2" in editor.read("lab")
    editor.submit("lab", "lab/accept", {"sample": "2023-03-01-2"})
    assert lab.records(DAY).set_index("sample_id").loc["2023-03-01-2", "strength_28d"] == 58.3


def test_a_trial_is_logged_and_only_one_of_two_people_can_undo_it(lab, app, editor):
    typed = {"text": "Finer", "kind": "trial", "until": "2023-05-01", "input": "blaine"}
    assert "both its input and" in words(editor.submit("journal", "journal/log", typed))
    typed |= {"value": "430,5", "product": ONE, "mill": "Mill 2"}
    editor.submit("journal", "journal/log", typed)
    (trial,) = lab.store(DAY).journal.events
    assert (trial.kind, trial.mill, trial.set_points) == ("trial", "Mill 2", {"blaine": 430.5})
    other = Person(app, "Emre")
    address, hidden = other.form("journal", "journal/undo")
    editor.submit("journal", "journal/undo", {"reason": "Wrong mill"})
    assert "undone entry 1 already" in words(other.post(address, data=hidden))


def test_a_reader_downloads_each_report(reader):
    for report in "month", "conformity":
        page = reader.get("reports/download", params={"report": report})
        assert page.headers["content-disposition"] == f'attachment; filename="{report}-{DAY}.html"'
        assert ONE in page.text
    book = reader.get("reports/download", params={"report": "uniformity", "form": "xlsx"})
    assert "Basis" in pd.read_excel(io.BytesIO(book.content), sheet_name=None)
    refused = reader.get("reports/download", params={"report": "month", "from": "2020-01-01"})
    assert "choose days within those with “From” and “To”" in words(refused)


def test_an_old_export_leads_to_its_history_and_says_why_it_has_no_advice(tmp_path, users):
    lab, old = Plant(tmp_path / "north", SETTINGS), history(20, products=1)
    lab.pull(DAY, as_export(old.assign(sampled_at=old["sampled_at"] - pd.DateOffset(years=7))))
    reader = Person(create_app([lab.root], Policy(users=users), DAY), "Rana")
    assert f"look at the history of {ONE}" in reader.read("")
    assert "Advice needs recent samples" in reader.read("cement")
