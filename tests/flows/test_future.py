"""Nothing is written as of a day that has not come, and what was written so is taken back."""

import os
import shutil
import time
from contextlib import contextmanager
from datetime import date

import pytest
from plants import PRODUCT, assert_same_work, day, export, history, snapshot, view

from cemcast.errors import InputError
from cemcast.flows.nightly import nightly
from cemcast.settings import Schedule
from cemcast.workspace.folder import locked_workspace


@contextmanager
def today_is(today):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Schedule, "today", lambda _: today)
        yield


def test_a_future_day_is_refused_and_changes_nothing(plant):
    before = snapshot(plant)
    with pytest.raises(InputError, match="2099-01-01 has not come yet"):
        nightly(plant, date(2099, 1, 1))
    assert snapshot(plant) == before


def test_a_workspace_that_ran_as_of_a_future_day_ends_as_if_it_had_not(plant, tmp_path):
    undisturbed = shutil.copytree(plant, tmp_path / "undisturbed")
    for root in plant, undisturbed:
        export(root, history()[:70])
    events = {event.event for night in (69, 90) for event in nightly(plant, day(night)).events}
    assert "alert" in events
    assert len(view(plant, day(90)).histories[PRODUCT].candidates) > 1

    with today_is(day(45)):
        with locked_workspace(plant):  # as `serve` does when it starts
            pass
        with pytest.raises(InputError, match=f"last ran as of {day(40)}"):
            nightly(plant, day(39))
        assert "were taken back" in "".join(nightly(plant, day(42)).lines)
        nightly(undisturbed, day(42))
    assert_same_work(plant, undisturbed, day(42))
    later = view(plant, day(90))
    assert (later.episodes, len(later.histories[PRODUCT].decisions)) == ((), 1)
    assert later.stored.issued["issued_on"].max().date() == day(42)
    assert (plant / f"backup-{day(90)}/alerts/episodes.json").exists()


def test_a_clock_that_has_gone_back_takes_nothing_back(plant):
    next_year = time.time() + 365 * 86_400
    os.utime(plant / "workspace.json", (next_year, next_year))
    before = snapshot(plant)
    with today_is(day(10)), pytest.raises(InputError, match="Set the clock"):
        nightly(plant)
    assert snapshot(plant) == before
