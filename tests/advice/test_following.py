"""The advice that is kept, and what became of it."""

from datetime import date

import pandas as pd
import pytest
from labs import FOLDER, Plant, as_day
from works import figures_of

from cemcast.advice.following import moves_in
from cemcast.errors import InputError
from cemcast.plant.stored import StoredPlant
from cemcast.reports.periodic.books import a_month, open_books
from cemcast.reports.periodic.month import month_report
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept.journal import add_to_journal
from cemcast.workspace.logbook import Draft, entry_from
from cemcast.workspace.told.advised import drop_advised_after, keep_advised, load_advised

LEVERS = """
[products.A]
floor = 50
levers.clinker = { range = [80, 94], cost = 0.5, co2 = 8 }
levers.blaine = { range = [380, 440], cost = 0.02, co2 = 0.1 }
"""


def sheet():
    """From 1 April, day 91, the cement has 4 points less clinker and half the scatter."""
    day = pd.Series(range(160))
    late = (54 + 2 * (-1) ** day).mask(day >= 91, 52 + (-1) ** day)
    table = pd.DataFrame({"sampled_at": day.map(as_day), "sample_id": day, "product": "A"})
    inputs = {"clinker": 90 - 4 * (day >= 91), "blaine": 400 - 10 * (day >= 91), "so3": day / 100}
    return table.assign(mill="M1", **inputs, strength_28d=late.where(day < 130))


@pytest.fixture
def plant(tmp_path):
    made = Plant(tmp_path, FOLDER + LEVERS)
    made.pull(90, sheet())
    return made


def keep(plant, day, now, advised):
    rows = pd.DataFrame([{"product": "A", "mill": "M1", "lever": "clinker"}])
    workspace = open_workspace(plant.root, as_day(day))
    keep_advised(workspace, plant.store(day), rows.assign(now=now + 0.0, advised=advised + 0.0))


def kept(plant, day):
    return load_advised(open_workspace(plant.root, as_day(day)), plant.store(day))


@pytest.mark.parametrize(
    ("nights", "moves"),
    [
        ([(430, 420), (431, 421), (429, 420), (421, 421)], [("followed", 0)]),
        ([(430, 420), (420, 410), (420, 410)], [("followed", 0), ("open", 1)]),
        ([(430, 425), (430, 420), (430, 420)], [("open", 1)]),
        ([(430, 420), (430, 430), (430, 430)], [("not followed", 1)]),
        ([(430, 420), (430, 440)], [("not followed", 1), ("open", 1)]),
        ([(430, 430), (425, 425)], []),
    ],
)
def test_a_move_counts_once_and_is_news_only_when_it_changes(nights, moves):
    given = pd.DataFrame(nights, columns=["now", "advised"]).assign(product="A", mill="", lever="x")
    given = given.assign(issue=given.index, issued_on=pd.date_range("2024", periods=len(nights)))
    assert [(move.fate, move.issue) for move in moves_in(given)] == moves


def test_a_rerun_adds_nothing_and_a_change_of_mind_keeps_both(plant):
    for day, advised in (90, 89), (90, 89), (90, 88), (90, 88), (91, 88):
        keep(plant, day, 90, advised)
    assert kept(plant, 91)["advised"].tolist() == [89, 88, 88]
    assert len(kept(plant, 90)) == 2
    drop_advised_after(open_workspace(plant.root, as_day(90)))
    assert len(kept(plant, 91)) == 2


def test_kept_advice_follows_a_renamed_product_and_mill_but_not_one_moved_sample(plant):
    keep(plant, 90, 90, 89)
    plant.pull(91, sheet().assign(mill=lambda rows: rows["mill"].mask(rows.index == 90, "M2")))
    assert kept(plant, 91)[["product", "mill"]].to_numpy().tolist() == [["A", "M1"]]
    plant.pull(92, sheet().assign(product="B", mill="North"))
    assert kept(plant, 92)[["product", "mill"]].to_numpy().tolist() == [["B", "North"]]


def test_a_logged_set_point_follows_a_renamed_mill_but_not_one_moved_sample(plant):
    draft = Draft("As advised", mill="M1", set_points=["blaine=390"])
    add_to_journal(plant.root, entry_from(draft, plant.store(90), as_day(90)))
    plant.pull(91, sheet().assign(mill=lambda rows: rows["mill"].mask(rows.index == 90, "M2")))
    assert plant.store(91).journal.set_points("A", "M1", as_day(91)) == {"blaine": 390}
    plant.pull(92, sheet().assign(mill="North"))
    assert plant.store(92).journal.set_points("A", "North", as_day(92)) == {"blaine": 390}
    assert plant.store(91).journal.events[0].mill == "M1"


def test_the_month_shows_what_was_followed_and_what_changed_with_it(plant):
    for night in (91, 90, 86), (92, 90, 86), (93, 86, 86), (94, 86, 85), (95, 86, 86):
        keep(plant, *night)
    plant.pull(159)
    books = open_books(open_workspace(plant.root, as_day(159)), a_month, date(2024, 4, 1))
    report = month_report(books)
    (row,) = figures_of(report, "How far it was followed")
    assert list(row.values()) == ["A", "M1", "5", "2", "2", "1", "1", "0", "50%", "2"]
    change = report.sheets["Before and after"].frame.set_index("Figure")["Change"]
    expected = {"Mean, MPa": -2, "SD, MPa": -1, "Clinker, kg/t": -40, "Cost a tonne": -2.2}
    assert change[list(expected)].to_dict() == pytest.approx(expected, abs=0.01)
    assert change["Grinding, kWh/t (assumed)"] == pytest.approx(-2, abs=0.1)
    assert "Against the safe target of 50.0, 2.0 MPa was given away." in report.lines[0]
    assert len(report.files()) == 2


def test_a_move_that_was_advised_raises_no_alert_even_if_it_is_not_logged(plant):
    def alerts(night):
        workspace, store = open_workspace(plant.root, as_day(night)), plant.store(night)
        day = StoredPlant(workspace.day, store.settings, store.records, None, workspace, store)
        return [e.columns for e in day.check_drift({"A": as_day(60)}) if e.closed_on is None]

    rows = sheet()
    plant.pull(105, rows.assign(clinker=rows["clinker"] + rows.index % 3 / 10, blaine=400))
    assert any("clinker" in columns for columns in alerts(105))
    keep(plant, 90, 90, 86)
    assert not any("clinker" in columns for columns in alerts(106))


def test_a_trial_that_could_not_be_read_is_refused_with_its_remedy(plant):
    store, until = plant.store(90), as_day(104)

    def trial(*set_points, until=until):
        return entry_from(
            Draft("Try", None, until, "trial", None, None, set_points), store, as_day(90)
        )

    assert trial("blaine=430").set_points == {"blaine": 430}
    for attempt, remedy in (
        (trial, "--set clinker=VALUE"),
        (lambda: trial("blaine=430", until=None), "Add --until"),
        (lambda: trial("blaine=430,clinker=88"), "one lever"),
        (lambda: trial("blaine=470"), "range, 380 to 440"),
    ):
        with pytest.raises(InputError, match=remedy):
            attempt()
