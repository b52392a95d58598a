"""Changes to cemcast.toml keep its comments, are checked as the file is, and are never lost."""

import random
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from cemcast.errors import InputError
from cemcast.plant.changing.configuring import ConflictError, change_settings, since_edited_by_hand
from cemcast.settings.editing import edited, value_at
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept.journal import read_journal, sign_as

FILE = """# The north works
[[source]]
path = "exports"  # the lab's share

[source.columns]
"SO3 %" = "so3"

[products."CEM I 42,5 R"]
target = 55.0  # agreed with sales
spec.strength_28d.lower = 44  # our own
spec.2.lower = 21
band = [51, 59]
# Ask the lab first

[products.Other]
levers = { Blaine = { range = [380, 440] } }  # inline

[schedule]
timezone = "UTC"

[products."CEM I 42,5 R".levers.blaine]
step = 10  # slowly
"""
CEMENT = "products", "CEM I 42.5 R"
TARGET, FLOOR = (*CEMENT, "target"), (*CEMENT, "floor")


@pytest.fixture
def plant(tmp_path):
    (tmp_path / "cemcast.toml").write_text(FILE)
    return open_workspace(tmp_path)


def text_of(plant):
    return (plant.root / "cemcast.toml").read_text()


def test_a_change_touches_only_its_value_and_is_journalled_with_its_author(plant):
    with sign_as("Ayşe"):
        change_settings(plant, {TARGET: 54.5, (*CEMENT, "spec", "28", "lower"): 45})
    assert text_of(plant) == FILE.replace("55.0", "54.5").replace("= 44 ", "= 45 ")
    (entry,) = read_journal(plant.root)
    assert (entry.who, entry.product) == ("Ayşe", CEMENT[1])
    assert entry.text == "target from 55.0 to 54.5; spec.28.lower from 44 to 45."


@pytest.mark.parametrize("seed", range(12))
def test_any_run_of_changes_to_any_layout_reads_back_and_keeps_the_comments(seed):
    chance = random.Random(seed)
    within = [("target",), ("floor",), ("levers", "blaine", "cost"), ("levers", "so3", "step")]
    within += [("spec", age, side) for age in ("2", "7", "28") for side in ("upper", "lower")]
    places = [("products", name, *w) for name in (CEMENT[1], "Other", 'New "one"') for w in within]
    places += [("approve_promotions",), ("source", 0, "decimal"), ("source", 0, "units", "R.2")]
    changes = {place: chance.choice([None, 1, 2.5]) for place in chance.sample(places, 12)}
    text = edited(FILE, changes)
    assert {place: value_at(tomllib.loads(text), place) for place in changes} == changes
    assert all(words in text for words in ("north works", "lab's share", "Ask the lab", "slowly"))


def test_a_file_from_notepad_stays_one(plant):
    path = plant.root / "cemcast.toml"
    path.write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    before = path.read_bytes()
    change_settings(plant, {FLOOR: 50})
    assert path.read_bytes().replace(b"floor = 50\r\n", b"") == before


def test_two_peoples_changes_to_different_settings_both_stand(plant):
    seen = {TARGET: 55.0, FLOOR: None}
    (plant.root / "cemcast.toml").write_text(FILE.replace("55.0", "56.0"))
    change_settings(plant, {TARGET: 55.0, FLOOR: 50}, seen)
    now = open_workspace(plant.root).settings.product(CEMENT[1])
    assert (now.target, now.floor) == (56, 50)


def test_of_changes_to_one_setting_at_one_moment_one_stands_and_the_rest_are_refused(plant):
    with ThreadPoolExecutor() as pool:
        tries = [pool.submit(change_settings, plant, {TARGET: n}, {TARGET: 55}) for n in range(4)]
    assert sum(isinstance(one.exception(), ConflictError) for one in tries) == 3
    assert len(read_journal(plant.root)) == 1


def test_a_change_that_a_stale_editor_has_saved_over_is_told_of(plant):
    lever = *CEMENT, "levers", "blaine"
    ranged = {(*lever, "range"): [380, 440]}
    for changes in {(*lever, "step"): 5, TARGET: 54}, {lever: None}, ranged:
        change_settings(plant, changes)
    assert since_edited_by_hand(plant) == []
    (plant.root / "cemcast.toml").write_text(text_of(plant).replace("= 54", "= 55.0"))
    (sentence,) = since_edited_by_hand(plant)
    assert "target to 54 on" in sentence


def test_the_same_change_twice_is_made_once(plant):
    assert change_settings(plant, {TARGET: 54}, {TARGET: 55})
    assert change_settings(plant, {TARGET: 54}, {TARGET: 55}) is None


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        ((*CEMENT, "band"), [59, 51], "lower limit first"),
        ((*CEMENT, "levers", "blain", "step"), 5, 'Did you mean "blaine"'),
        (("source", 0, "path"), "elsewhere", "only in cemcast.toml itself"),
        (("source", 0), {"path": "elsewhere"}, "only in cemcast.toml itself"),
        (("notify", "urls_env"), "OTHER", "only in cemcast.toml itself"),
    ],
)
def test_a_refused_change_leaves_the_file_and_the_journal_alone(plant, place, value, words):
    with pytest.raises(InputError, match=words):
        change_settings(plant, {TARGET: 54, place: value})
    assert (text_of(plant), read_journal(plant.root)) == (FILE, [])


def test_no_change_stands_without_its_entry(plant):
    (plant.root / "journal.jsonl").write_text("damaged")
    with pytest.raises(InputError, match=r"journal\.jsonl"):
        change_settings(plant, {TARGET: 54})
    assert text_of(plant) == FILE
