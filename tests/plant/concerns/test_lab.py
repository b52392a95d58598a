from dataclasses import replace
from datetime import timedelta

import pytest
from plant_views import TODAY

from cemcast.causes.lab import lab_offset
from cemcast.drift.episodes import Check, Episode
from cemcast.plant.concerns.assessing import assess
from cemcast.plant.concerns.record import Record
from cemcast.records.simulation import Shift, simulate
from cemcast.records.timeline import known_by
from cemcast.reports.plant.morning import render_plant

SINCE = TODAY - timedelta(days=15)


@pytest.fixture
def misread(view_of):
    """A plant whose press reads `mpa` off, and whose cement is truly forecast at `true`."""

    def view(mpa, true):
        drifts = [Shift("press", SINCE, mpa)]
        made = simulate(150, start=TODAY - timedelta(days=149), drifts=drifts)
        records, aims = known_by(made, TODAY, {}).assign(product="A"), {"band": [52, 75]}
        alert = Episode("A", Check.STRENGTH, ("strength_2d",), mpa // 5, SINCE, TODAY, "It moved.")
        read = view_of(
            records, aims, dict.fromkeys(made["sample_id"], true + mpa), episodes=[alert]
        )
        lab = lab_offset(records, TODAY, read.settings)
        sound = view_of(lab.taken_out(records), aims, dict.fromkeys(made["sample_id"], true))
        vars(read).update(lab=lab, without_lab=sound)
        return read

    return view


def test_a_lab_that_reads_low_is_one_concern_that_leads_with_the_test_date(misread):
    view = misread(-5, 56)
    (concern,) = assess(view).concerns
    assert (concern.level, concern.kind, concern.since) == ("act", "lab", SINCE)
    assert concern.text.startswith("The lab is suspected: strength tests made from 15 Jun on")
    assert "a mean of 51.0 MPa with the offset, and 56.0 without it" in concern.text
    assert "Forecast too weak (A)" in concern.text
    assert "without the lab's offset: <b>56.0" in render_plant(view)


def test_a_second_step_of_the_lab_is_news(misread):
    view = misread(-5, 56)
    second = view.lab
    vars(view)["lab"] = replace(second, since=SINCE - timedelta(days=12))
    record, _ = Record().follow(assess(view).concerns, TODAY, {})
    vars(view).update(lab=second, record=record)
    assert assess(view).concerns[0].has_worsened


def test_cement_that_is_weak_even_without_the_offset_keeps_its_own_concern(misread):
    lab, weak = assess(misread(-5, 50)).concerns
    assert (lab.kind, weak.kind, weak.level) == ("lab", "weak", "act")


def test_weak_cement_that_a_high_reading_hides_is_named(misread):
    assert "It hides: Forecast too weak (A)." in assess(misread(5, 51)).concerns[0].text
