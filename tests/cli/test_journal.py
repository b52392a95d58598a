"""`log`, from the command to the forecasts and the page."""

from datetime import timedelta

import pytest
from filelock import FileLock
from trained_plant import DAY, ONE

from cemcast.errors import InputError

PERIOD = "--kind", "withdrawal", "--date", DAY - timedelta(days=13), "--until", DAY


def test_an_event_is_listed_with_its_writer_and_shows_on_the_page(trained, monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: "lab1")
    trained.run("log", "<b>Finer</b>", "--product", "cem i 52,5n", "--set", "Blaine=4200")
    assert trained.run("log").stdout == (
        f"1. {DAY}, set-point, {ONE}, Blaine fineness 420 m²/kg: <b>Finer</b> (lab1, {DAY})\n"
    )
    assert "&lt;b&gt;Finer" in (trained.root / "report.html").read_text(encoding="utf-8")


def test_a_withdrawal_widens_the_forecasts_and_undoing_it_restores_them(trained, monkeypatch):
    monkeypatch.setattr("cemcast.cli.plant.journal.PAGE_WAIT", timedelta(0))
    before = trained.table("forecast")
    with FileLock(trained.root / ".lock"):
        assert "A run is under way" in trained.run("log", "Press", *PERIOD).stderr
        during = before[["sample_id"]].merge(trained.table("forecast"))
        assert (during["upper"] - during["lower"]).mean() > (before.upper - before.lower).mean()
        assert "Brought back" in trained.run("log", "--undo", 1).stderr
    assert trained.table("forecast").equals(before)


def test_an_entry_cannot_change_a_day_before_the_last_run(trained):
    with pytest.raises(InputError, match="last ran as of"):
        trained.run("log", "Late", day=DAY - timedelta(days=1))
    assert not (trained.root / "journal.jsonl").exists()


def test_one_withdrawn_result_is_blank_and_not_called_overdue(trained):
    sample = trained.on().records.dropna(subset="strength_28d").iloc[-20]["sample_id"]
    said = trained.run("log", "Cracked prism", "--sample", sample, "--result", "28d").stderr
    assert "withdrew the 28-day strength" in said
    assert trained.on().records.set_index("sample_id")["strength_28d"].isna()[sample]
    assert "is overdue" not in (trained.root / "report.html").read_text(encoding="utf-8")
