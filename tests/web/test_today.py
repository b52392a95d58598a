"""Today's screen, and through its forms the mechanism that every form shares."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from apps import DAY, ONE, Person, history, words
from plants import snapshot

from cemcast.plant.last_runs import note_run
from cemcast.records.simulation import as_export
from cemcast.web.remedies import in_the_app
from cemcast.web.runs import Runs
from cemcast.workspace.folder import open_workspace, write_lock
from cemcast.workspace.kept.journal import read_journal

HOSTILE = '<script>alert("x")</script>'


@pytest.fixture
def commands(monkeypatch):
    """What would have been run. `test_runs` and `test_browser` start real processes."""
    started = []
    monkeypatch.setattr(Runs, "start", lambda _, title, who, command: started.append([*command]))
    return started


@pytest.fixture
def far_from_target(root):
    settings = root / "cemcast.toml"
    settings.write_text(settings.read_text().replace("target = 58.0", "target = 64.0"))


def test_today_shows_the_verdict_and_concerns_of_the_one_view(looker):
    status, said = looker.get("/api/status").json(), looker.read("")
    assert status["verdict"].capitalize() in said
    assert status["concerns"]
    assert all(in_the_app(concern["text"]) in said for concern in status["concerns"])


@pytest.mark.usefixtures("emailed_page")
def test_done_logs_the_advised_set_point_with_who_and_when(far_from_target, editor, root):
    row = editor.get("/api/advice").json()[0]
    assert row["advised"] > row["now"]
    answer = editor.submit("", "done", key=f"{ONE}:{row['mill']}")
    assert f"raise Blaine from {row['now']:g} to {row['advised']:g}" in words(answer)
    (entry,) = read_journal(root)
    assert (entry.who, entry.product, entry.mill, entry.date) == ("Eda", ONE, row["mill"], DAY)
    assert entry.set_points == {"blaine": row["advised"]}
    assert datetime.now(UTC) - entry.when < timedelta(minutes=10)
    assert editor.get("/api/advice").json()[0]["now"] == row["advised"]
    assert "Followed the advice" in (root / "report.html").read_text("utf-8")


def test_a_double_click_does_a_thing_once_and_a_colleague_is_told(far_from_target, editor, root):
    colleague = Person(editor.app, "Emre")
    (address, hidden), (_, theirs) = editor.form("", "done"), colleague.form("", "done")
    with editor, ThreadPoolExecutor() as clicks:
        both = list(clicks.map(lambda _: editor.post(address, data=hidden), range(2)))
    assert not any("Nothing was logged" in answer.text for answer in both)
    assert "Somebody may have logged it already" in words(colleague.post(address, data=theirs))
    assert [entry.who for entry in read_journal(root)] == ["Eda"]


@pytest.mark.usefixtures("emailed_page")
def test_a_concern_is_acknowledged_even_during_a_run_and_the_note_stays_text(editor, root):
    note_run(open_workspace(root, DAY), "nightly", [f"{HOSTILE} could not be read."])
    editor.app.state.site.plants["north"].update_page()
    with write_lock(root):
        answer = editor.submit("", "acknowledge", {"note": HOSTILE})
    assert "Acknowledged by Eda" in words(answer)
    assert HOSTILE not in answer.text and HOSTILE in words(answer)
    assert read_journal(root)[0].note == HOSTILE


def test_a_refusal_stands_in_its_form_with_what_was_typed(editor, root):
    note_run(open_workspace(root, DAY), "nightly", ["The share is down."])
    typed = '"><b>' + "x" * 2000
    form = editor.submit("", "acknowledge", {"note": typed}).text.split("/acknowledge")[1]
    assert "over 2,000 characters" in form and 'value="&#34;&gt;&lt;b&gt;xxx' in form
    assert not read_journal(root)
    assert "over 2,000 characters" not in editor.read("")


def test_an_upload_goes_to_the_source_under_a_safe_name_and_starts_a_run(editor, root, commands):
    newer = as_export(history(112).tail(20)).to_csv(index=False)
    editor.submit("", "upload", files={"file": ("../../newer <1>.csv", newer)})
    assert (root / "exports" / "newer _1_.csv").read_text() == newer
    assert commands == [["run"]]
    assert [(e.who, e.text) for e in read_journal(root)] == [("Eda", "Uploaded newer _1_.csv.")]


def test_an_upload_never_lands_in_a_source_outside_the_workspace(editor, root, commands, tmp_path):
    share = (root / "exports").rename(tmp_path / "share")
    settings, before = root / "cemcast.toml", snapshot(share)
    settings.write_text(settings.read_text().replace('"exports"', f'"{share.as_posix()}"'))
    editor.submit("", "upload", files={"file": ("lab.csv", (share / "lab.csv").read_bytes())})
    assert snapshot(share) == before
    assert commands == [["run", str(root / "uploads" / "lab.csv")]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("lab.csv", "a,b\n1,2\n", "was not taken"), ("cemcast.toml", "seed = 1", "is no CSV")],
)
def test_a_bad_upload_is_refused_and_replaces_nothing(editor, root, commands, name, content, cause):
    editor.read("")
    before = snapshot(root)
    assert cause in words(editor.submit("", "upload", files={"file": (name, content)}))
    assert (snapshot(root), commands) == (before, [])
