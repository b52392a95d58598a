"""The steps of a first start, up to the run. `test_browser` goes on to the advice."""

import re
from contextlib import nullcontext
from html import unescape

import pandas as pd
import pytest
from apps import DAY, Person, history, words

from cemcast.conformity.requirements import requirements
from cemcast.deployments.servers import prefect_client
from cemcast.evidence.demo import Demo
from cemcast.settings import load_settings
from cemcast.web.access.policy import Policy
from cemcast.web.app import create_app
from cemcast.web.runs import Runs
from cemcast.workspace.kept.journal import read_journal
from cemcast.workspace.setup import DEMO_EXPORT

CEMENT = "Çimento <b>50</b>"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(Runs, "start", lambda *_: None)
    return tmp_path / "north"


@pytest.fixture(scope="module")
def awkward():
    """Turkish letters, dates that could be either way round, and a header that means nothing."""
    records = history(products=1).query("sampled_at.dt.day <= 12")
    table = {"Tarih": records["sampled_at"].dt.strftime("%d/%m/%Y"), "product": CEMENT}
    table |= {"Ölçü <i>": records["blaine"], "strength_28d": records["strength_28d"]}
    return pd.DataFrame(table).to_csv(index=False).encode("cp1254")


def go_on(person, page, **changed):
    """Send a step's form as a browser would, with every field as it is shown but for some."""
    html = person.get(page).text.split("<main")[1]
    typed = {}
    for name, value in re.findall(r'<input[^>]* name="([^"]*)" value="([^"]*)"', html):
        typed.setdefault(name, []).append(unescape(value))
    for name, options in re.findall(r'<select name="([^"]*)"(.*?)</select>', html, re.S):
        typed[name] = re.findall(r'value="([^"]*)" selected', options)
    return person.post(
        page, data=typed | {n.replace("_", "-", n[-1].isdigit()): v for n, v in changed.items()}
    )


def test_encoding_dates_columns_class_and_target_are_put_right_from_lists(editor, root, awkward):
    assert "isn't UTF-8" in words(
        editor.submit("start", "start/file", files={"file": ("a.csv", awkward)})
    )
    shown = go_on(editor, "start/columns", encoding="cp1254")
    assert "Ölçü <i>" in words(shown) and "<i>" not in shown.text
    asked = words(go_on(editor, "start/columns"))
    assert "could be" in asked and "from the lists" in asked and "cemcast.toml" not in asked
    assert "Samples 48" in words(
        go_on(editor, "start/columns", date_format="%d/%m/%Y", column_2="blaine")
    )
    shown = go_on(editor, "start/columns")
    assert CEMENT in words(shown) and CEMENT not in shown.text

    refused = go_on(editor, "start/cements", target_0="high", class_0="42.5 R")
    assert "gives no number" in words(refused) and 'value="42.5 R" selected' in refused.text
    assert "lower end first" in words(go_on(editor, "start/cements", **{"blaine-lowest-0": "900"}))
    assert not (root / "cemcast.toml").exists()

    go_on(editor, "start/cements", plant="North", target_0="52,5", class_0="42.5 R")
    settings = load_settings(root / "cemcast.toml")
    (source,), aims = settings.source, settings.product(CEMENT)
    assert (source.path, source.encoding, source.date_format) == ("exports", "cp1254", "%d/%m/%Y")
    assert (settings.plant, aims.target, list(aims.levers)) == ("North", 52.5, ["blaine"])
    assert sum(aims.band) / 2 == pytest.approx(52.5, abs=0.11)
    assert requirements(CEMENT, settings).by_age[2].lower == 20
    assert (root / "exports" / "a.csv").read_bytes() == awkward
    assert {entry.who for entry in read_journal(root)} == {"Eda"}


def test_a_colleagues_other_file_is_not_confirmed_unseen(editor, awkward):
    editor.submit("start", "start/file", files={"file": ("a.csv", awkward)})
    address, hidden = editor.form("start/columns", "start/columns")
    Person(editor.app, "Emre").submit("start", "start/file", files={"file": ("b.csv", awkward)})
    assert "somebody else has changed this" in words(editor.post(address, data=hidden))


def test_the_demo_opens_even_after_a_file_was_tried(editor, runs_at_once, awkward, monkeypatch):
    """Its nights are slow, and are left to the command's own test."""
    monkeypatch.setattr(Demo, "nights", [])
    monkeypatch.setattr(Demo, "saving", "")
    monkeypatch.setattr(prefect_client, "local_prefect", nullcontext)
    editor.submit("start", "start/file", files={"file": ("a.csv", awkward)})
    assert editor.submit("start", "start/demo").url.path == "/plants/north/run"
    assert "This plant is simulated" in editor.read("")


def test_the_demo_takes_no_real_file_and_can_be_put_aside(root, users, awkward):
    root.mkdir()
    (root / "cemcast.toml").write_text(f'source.path = "{DEMO_EXPORT}"')
    editor = Person(create_app([root], Policy(users=users), DAY), "Eda")
    _, hidden = editor.form("", "start/over")
    assert "simulated" in words(
        editor.post("upload", data=hidden, files={"file": ("a.csv", awkward)})
    )
    assert editor.submit("", "start/over").url.path == "/plants/north/start"
    assert (root.with_name("north-demo-1") / "cemcast.toml").exists()
