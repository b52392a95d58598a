"""A command replaces only what the same command wrote, and never feeds a source."""

import os
from pathlib import Path

import pytest
from plants import snapshot

from cemcast.errors import InputError
from cemcast.reports.outputs import MANIFEST, Output

RESULTS = {"forecasts.csv": "first", "events.csv": "first", "report.html": "first"}
AGAIN = dict.fromkeys(RESULTS, "second")


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plant").mkdir()
    sources = '[[source]]\npath = "../exports"\n[[source]]\nname = "old"\npath = "old/**/*.csv"\n'
    Path("plant/cemcast.toml").write_text(sources, encoding="utf-8")
    Path("exports").mkdir()


def backtest(out, file="lab.csv", workspace="plant"):
    return Output("backtest", Path(out), [Path(file)], Path(workspace))


def test_a_command_may_be_repeated_beside_the_users_other_files():
    Path("notes.csv").write_bytes(b"mine")
    backtest(".").write_folder(RESULTS)
    backtest(".").write_folder(AGAIN)
    assert Path("events.csv").read_bytes() == b"second"
    assert Path("notes.csv").read_bytes() == b"mine"


@pytest.mark.parametrize("has_run", [False, True])
@pytest.mark.parametrize("name", RESULTS)
def test_a_file_of_the_users_is_refused_before_and_after_the_work(tmp_path, name, has_run):
    if has_run:
        backtest(".").write_folder(RESULTS)
    Path(name).write_bytes(b"mine")
    before = snapshot(tmp_path)
    for attempt in backtest(".").check_folder, lambda: backtest(".").write_folder(AGAIN):
        with pytest.raises(InputError, match=f"replace {name}, which `cemcast backtest` did not"):
            attempt()
    assert snapshot(tmp_path) == before


def test_another_commands_page_is_not_replaced():
    backtest("out").write_folder(RESULTS)
    with pytest.raises(InputError, match=r"report\.html, which `cemcast compare` did not write"):
        Output("compare", Path("out"), [], Path("plant")).check_folder()


def test_an_earlier_result_that_is_now_the_input_is_not_replaced():
    backtest("out").write_folder(RESULTS)
    Path("link").symlink_to("out")
    with pytest.raises(InputError, match="read as this command's input"):
        backtest("out", file="link/forecasts.csv").check_folder()


def test_a_write_that_was_cut_short_or_a_page_that_was_taken_away_is_made_up(monkeypatch):
    backtest("out").write_folder(RESULTS)
    replace = os.replace
    with monkeypatch.context() as crash, pytest.raises(ZeroDivisionError):
        crash.setattr(os, "replace", lambda a, b: 1 / 0 if "events" in b.name else replace(a, b))
        backtest("out").write_folder(AGAIN)
    Path("out/report.html").unlink()
    backtest("out").write_folder(dict.fromkeys(RESULTS, "third"))
    assert Path("out/events.csv").read_bytes() == b"third"


def test_a_damaged_manifest_vouches_for_nothing():
    backtest("out").write_folder(RESULTS)
    Path("out", MANIFEST).write_bytes(b'{"backtest": [')
    with pytest.raises(InputError, match="did not write"):
        backtest("out").check_folder()


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (backtest("exports"), 'read as an export from then on, as part of source "lab"'),
        (backtest("plant/old/2019/x"), 'source "old"'),
        (backtest("plant/old", workspace="another"), 'source "old"'),
        (backtest("mine", file="mine/*.csv"), "part of this command's input"),
        (backtest("plant"), "is a workspace"),
        (backtest("plant/records"), "kept for the workspace's own files"),
        (backtest("plant/advice"), "kept for the workspace's own files"),
        (backtest("plant/workspace.json"), "kept for the workspace's own files"),
        (backtest("plant/cemcast.toml/x"), "is a file"),
    ],
)
def test_a_place_that_is_read_or_kept_for_something_else_is_refused(output, cause):
    with pytest.raises(InputError, match=f"{cause}.*Name another folder"):
        output.check_folder()


@pytest.mark.parametrize("out", ["exports/backtest", "plant/backtest", "elsewhere/new"])
def test_a_place_beside_the_sources_is_taken(out):
    backtest(out).write_folder(RESULTS)
    assert Path(out, "report.html").read_bytes() == b"first"


def test_a_folder_that_cannot_be_written_to_is_refused_before_the_work(tmp_path, read_only):
    Path("locked").mkdir()
    with read_only(tmp_path / "locked"), pytest.raises(InputError, match="can't be written to"):
        backtest("locked/new").check_folder()


def test_settings_that_cannot_be_read_stop_no_command_that_does_not_use_them():
    Path("plant/cemcast.toml").write_bytes(b"target_agee = 28")
    backtest("out").write_folder(RESULTS)
    assert Path("out/report.html").read_bytes() == b"first"
