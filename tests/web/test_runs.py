"""Runs in their own process: under way, killed, failed, and seen by an app that has restarted."""

import psutil
from apps import DAY, Person, words
from processes import eventually

from cemcast.web.access.policy import Policy
from cemcast.web.app import create_app
from cemcast.workspace.folder import write_lock


def test_a_run_outlasts_a_restart_and_once_it_is_killed_the_pages_say_so(editor, root, users):
    with write_lock(root):  # which keeps the run waiting
        editor.submit("", "run")
        (process,) = (p for p in psutil.Process().children() if str(root) in p.cmdline())
        try:
            restarted = create_app([root], Policy(users=users), DAY)
            assert restarted.state.site.plants["north"].runs.latest().is_running
            eventually(lambda: "Waiting for another cemcast" in editor.read("run"))
            assert "a run is under way" in editor.read("")
            assert "still under way" in words(editor.submit("", "run"))
            assert "the app was restarted" in Person(restarted, cookies=editor.cookies).read("")
            reader = Person(restarted, "Rana")
            assert "The run is under way" in reader.read("run")
        finally:
            process.kill()
            process.wait()
    assert "stopped from outside before it finished" in reader.read("run")
    assert "A run failed The run was stopped from outside" in reader.read("")


def test_a_broken_source_is_named_on_the_runs_page_and_on_today(editor, root, monkeypatch):
    monkeypatch.delenv("CEMCAST_NOTIFY", raising=False)
    (root / "exports").rename(root / "gone")
    editor.submit("", "run")
    eventually(lambda: "under way" not in editor.read("run"))
    assert "could not do everything" in editor.read("run")
    for page in "run", "":
        assert "exports: there is no such file or folder" in editor.read(page)
