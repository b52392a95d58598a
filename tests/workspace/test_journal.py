"""The journal keeps every entry, and shows each from the day on which it was written."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock
from labs import Lab, Plant, as_day

from cemcast.errors import DamagedFileError
from cemcast.workspace.kept.journal import (
    Acknowledgement,
    PlantEvent,
    Undoing,
    add_to_journal,
    read_journal,
)
from cemcast.workspace.pulling import replay


@pytest.fixture
def plant(tmp_path):
    plant = Plant(tmp_path)
    plant.pull(39, Lab(1).sheet())
    return plant


def event(day=39, date=None, **more):
    return PlantEvent(day=as_day(day), date=as_day(date or day), **{"text": "New sand"} | more)


def test_writers_at_one_time_lose_no_line_while_a_run_holds_the_workspace(tmp_path):
    texts = [f"note {n}" for n in range(24)]
    with FileLock(tmp_path / ".lock"), ThreadPoolExecutor(6) as people:
        list(people.map(lambda text: add_to_journal(tmp_path, event(text=text)), texts))
    entries = read_journal(tmp_path)
    assert sorted(entry.text for entry in entries) == sorted(texts)
    assert [entry.number for entry in entries] == list(range(1, 25))


def test_an_entry_counts_from_its_day_until_the_day_on_which_it_is_undone(plant):
    sand = add_to_journal(plant.root, event(day=41, date=30))
    add_to_journal(plant.root, Undoing(day=as_day(43), text="Wrong day", undoes=sand.number))
    assert [plant.store(day).journal.events for day in (40, 41, 42, 43)] == [[], [sand], [sand], []]
    assert len(plant.store(43).journal.entries) == 2


def test_an_event_makes_no_command_replay_the_exports(plant, monkeypatch):
    add_to_journal(plant.root, event())
    monkeypatch.delattr(replay, "_continued")
    assert len(plant.store().journal.events) == 1
    assert plant.pull(40).samples == 0


def test_entries_follow_a_product_that_the_lab_renames(plant):
    add_to_journal(plant.root, event(product="CEM II"))
    plant.pull(40, Lab(1).sheet().replace({"CEM II": "CEM II/A-L"}))
    assert [plant.store(day).journal.events[0].product for day in (39, 40)] == [
        "CEM II",
        "CEM II/A-L",
    ]
    assert not plant.store().journal.events_of("CEM I")


def test_the_last_set_point_holds_for_its_mill_and_a_trial_only_while_it_lasts(plant):
    for entry in (
        event(date=20, set_points={"blaine": 430}, mill="1", kind="trial", until=as_day(25)),
        event(date=10, set_points={"blaine": 400, "so3": 3}),
    ):
        add_to_journal(plant.root, entry)
    journal = plant.store().journal
    blaine = [journal.set_points("CEM I", "1", as_day(d)).get("blaine") for d in (9, 10, 25, 26)]
    assert blaine == [None, 400, 430, 400]
    assert journal.set_points("CEM I", "2", as_day(22)) == {"blaine": 400, "so3": 3}


def test_a_concern_has_its_latest_acknowledgement(plant):
    for severity in 1, 2:
        seen = {"concern": "weak-1", "level": "act", "severity": severity}
        add_to_journal(plant.root, Acknowledgement(day=as_day(39), text="Seen", **seen))
    assert plant.store().journal.acknowledgements["weak-1"].severity == 2


def test_a_broken_line_is_named_and_the_others_keep_their_numbers_without_it(tmp_path):
    for _ in range(3):
        add_to_journal(tmp_path, event())
    path = tmp_path / "journal.jsonl"
    first, second, third = path.read_text().splitlines()
    path.write_text("\n".join([first, second[:30], third]))
    with pytest.raises(DamagedFileError, match="delete line 2"):
        add_to_journal(tmp_path, event())
    path.write_text("\n".join([first, third]), encoding="utf-8-sig")
    add_to_journal(tmp_path, event())
    assert [entry.number for entry in read_journal(tmp_path)] == [1, 3, 4]
