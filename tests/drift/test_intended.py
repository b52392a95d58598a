from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from cemcast.drift.episodes import Check, Episode, Shown, Trace
from cemcast.drift.withdrawn import unless_withdrawn
from cemcast.records.simulation import PRODUCTS, START, Shift, simulate
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import PlantEvent, Withdrawal


def day(number):
    return START + timedelta(days=number)


def plant(*drifts):
    return simulate(520, truth="linear", drifts=drifts)


def logged(on=400, product=None, until=None, **set_points):
    given = {"product": product, "until": until, "set_points": set_points}
    return Journal((PlantEvent(day=day(on), date=day(on), text="Set", **given),))


FINER = Shift("blaine", day(400), 60)  # from 395


def test_a_logged_move_raises_no_alert_nor_do_the_inputs_that_follow_it(nights):
    assert "residue_45" in nights(plant(FINER), [420])[0].columns
    assert not nights(plant(FINER), range(400, 520, 6), journal=logged(blaine=455))


@pytest.mark.parametrize(
    "journal",
    [
        logged(blaine=360),
        logged(blaine=410),
        logged(on=200, blaine=455),
        logged(on=450, blaine=455),
        logged(product=list(PRODUCTS)[1], blaine=455),
        logged(so3=3.3),
    ],
    ids=["other way", "far past it", "long ago", "still to come", "other product", "other column"],
)
def test_a_set_point_explains_no_other_move(nights, journal):
    (episode,) = nights(plant(FINER), [420], journal=journal)
    assert episode.columns[0] == "blaine"


def test_a_logged_move_hides_no_unrelated_change_of_the_same_day(nights):
    records = plant(FINER, Shift("free_lime", day(400), 1.2))
    (episode,) = nights(records, [420], journal=logged(blaine=455))
    assert episode.columns == ("free_lime",)


def test_the_end_of_a_trial_is_explained_too(nights):
    records, journal = plant(FINER, Shift("blaine", day(480), -60)), logged(blaine=455)
    assert nights(records, [500], journal=journal)
    assert not nights(records, [500], journal=logged(until=day(479), blaine=455))


def test_a_set_point_logged_after_the_alert_closes_it(nights):
    episodes = nights(plant(FINER), [415])
    (episode,) = nights(plant(FINER), [416], episodes=episodes, journal=logged(blaine=455))
    assert episode.closed_on == day(416)


def test_a_lever_without_a_column_explains_the_analysis_that_shows_it(nights):
    records = plant(Shift("loi", day(400), 1.5))
    assert nights(records, [420]) and not nights(records, [420], journal=logged(limestone=8))


def test_an_alert_closes_once_most_of_the_results_behind_it_are_withdrawn():
    trace = Trace("strength_7d", Shown.UNEXPLAINED, day(400), 0, -4, tuple(range(-45, 12)), ())
    alert = Episode("A", Check.STRENGTH, ("strength_7d",), -1, day(400), day(418), "")
    first = Withdrawal(day=day(420), date=day(408), until=day(412), text="Faulty press")
    rest = Withdrawal(day=day(422), date=day(413), until=day(420), text="Still faulty")

    def closed_on(*entries, traces=(trace,)):
        return unless_withdrawn(replace(alert, traces=traces), Journal(entries)).closed_on

    assert closed_on(first, rest) == day(422)
    assert closed_on(first) is closed_on(first, rest, traces=()) is None
    assert closed_on(first, rest.model_copy(update={"product": "B"})) is None


def test_withdrawn_tests_have_not_stopped(nights):
    records = plant()
    records.loc[393:, "strength_7d"] = np.nan
    withdrawal = Withdrawal(day=day(420), date=day(400), until=day(420), text="Faulty press")
    assert [e.check for e in nights(records, [420])] == [Check.STOPPED]
    assert not nights(records, [420], journal=Journal((withdrawal,)))
