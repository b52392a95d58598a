from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from cemcast.api import read_records
from cemcast.causes.cement import cement_changes
from cemcast.causes.lab import lab_offset
from cemcast.records.columns import strength_ages
from cemcast.records.simulation import PRODUCTS, REFERENCE, START, Shift, simulate
from cemcast.records.timeline import due_on, known_by
from cemcast.settings import parse_settings

SETTINGS = parse_settings({"products": {REFERENCE: {"reference": True}}})
PRODUCT = next(iter(PRODUCTS))
STRENGTHS = ["strength_2d", "strength_7d", "strength_28d"]


def day(number):
    """A day counted from that of the step."""
    return START + timedelta(150 + number)


def plant(*drifts, **options):
    return simulate(**{"days": 180, "reference": True, "drifts": drifts} | options)


def misread(records, factor, first, last=999):
    records = records.copy()
    for column, age in strength_ages(records).items():
        then = due_on(records, age).between(pd.Timestamp(day(first)), pd.Timestamp(day(last)))
        records.loc[then, column] *= factor
    return records


def named(cause, seed):
    """The lab's offset and the cement's change, three weeks after a step of 3 MPa."""
    records = plant(Shift(cause, day(0), -3), seed=seed)
    lab = lab_offset(records, day(21), SETTINGS)
    return lab, cement_changes(records, day(21), SETTINGS, lab).get(PRODUCT)


def test_a_step_in_the_press_is_the_labs_nine_times_in_ten():
    labs, cements = zip(*(named("press", seed) for seed in range(10)), strict=True)
    right = [lab for lab in labs if lab and abs((lab.since - day(0)).days) <= 2 and not lab.until]
    assert len(right) >= 9 and not any(cements)
    assert np.mean([lab.mpa.value for lab in right]) == pytest.approx(-3, abs=0.3)
    assert "the reference cement fell from one day of testing" in right[0].evidence


def test_a_step_in_the_cement_is_the_cements_nine_times_in_ten():
    labs, cements = zip(*(named("strength", seed) for seed in range(10)), strict=True)
    right = [c for c in cements if c and c.direction == -1 and abs((c.since - day(0)).days) <= 7]
    assert len(right) >= 9 and not any(labs)


def test_tests_that_read_8_percent_low_are_told_without_a_reference_and_taken_out():
    sound = plant(reference=False)
    records = misread(sound, 0.92, 0)
    nights = [lab_offset(records, day(n), SETTINGS) for n in (7, 8, 9, 20)]
    assert {lab.since for lab in nights} == {day(0)}
    lab = nights[-1]
    assert lab.percent.lower < -8 < lab.percent.upper
    assert lab.text.startswith("The lab is suspected: strength tests made from 31 May on read")
    left = lab.taken_out(records)[STRENGTHS] / sound[STRENGTHS]
    assert np.abs(left - 1).max(axis=None) < 0.015
    assert (left[:120] == 1).all(axis=None)


def test_nothing_that_came_after_the_day_is_read():
    records = misread(plant(), 0.92, 0)
    assert lab_offset(records, day(-1), SETTINGS) is None
    known = known_by(records, day(10), {})
    assert lab_offset(records, day(10), SETTINGS) == lab_offset(known, day(10), SETTINGS)


def test_an_offset_that_ended_is_told_with_its_end_and_then_no_more():
    records = misread(plant(days=240), 1.08, 0, 19)
    lab = lab_offset(records, day(35), SETTINGS)
    assert (lab.since, lab.until) == (day(0), day(19))
    assert "from 31 May to 19 Jun" in lab.text and "higher" in lab.text
    assert lab_offset(records, day(60), SETTINGS) is None


def test_the_lab_is_found_beside_a_change_in_the_cement():
    records = plant(Shift("strength", day(-15), -4), Shift("press", day(0), -3))
    lab = lab_offset(records, day(21), SETTINGS)
    assert abs((lab.since - day(0)).days) <= 2
    assert cement_changes(records, day(21), SETTINGS, lab)[PRODUCT].since < day(-10)


def test_with_one_age_and_no_reference_only_repeats_can_name_the_lab():
    options = {"reference": False, "ages": (28,), "repeats": 0.5, "repeat_after": 14}
    records = plant(Shift("press", day(0), -3), **options)
    assert "the repeats" in lab_offset(records, day(21), SETTINGS).evidence
    assert lab_offset(records[records["sample_type"] == "routine"], day(21), SETTINGS) is None


def test_new_sand_is_the_labs_but_a_new_lot_of_reference_cement_is_not():
    records = plant(days=200)
    later = records["sampled_at"] >= pd.Timestamp(day(0))
    sand, lot = records.copy(), records.copy()
    sand.loc[later, STRENGTHS] *= 0.92
    lot.loc[later & (records["product"] == REFERENCE), STRENGTHS] *= 0.92
    lab = lab_offset(sand, day(40), SETTINGS)
    assert lab.by_casting and lab.since == day(0)
    assert lab.taken_out(sand)[~later].equals(sand[~later])
    assert lab_offset(lot, day(40), SETTINGS) is None


def test_one_bad_day_and_a_slipped_point_are_no_offset():
    records = misread(plant(products=3), 0.85, 0, 0)
    records.loc[records["sampled_at"] == pd.Timestamp(day(1)), "strength_2d"] *= 10
    assert [lab_offset(records, day(n), SETTINGS) for n in (0, 3, 14)] == [None] * 3


def test_records_that_say_too_little_suspect_nobody():
    records = plant()
    constant = records.assign(**dict.fromkeys(STRENGTHS, 50.0))
    only_reference = records[records["product"] == REFERENCE]
    for few in (
        records[:0],
        records[-45:],
        records.drop(columns=STRENGTHS),
        constant,
        only_reference,
    ):
        assert lab_offset(few, day(10), SETTINGS) is None
        assert cement_changes(few, day(10), SETTINGS) == {}
    assert lab_offset(records, day(900), SETTINGS) is None


def test_the_real_plants_lab_is_suspected_only_once_its_tests_are_made_to_read_low(reference_data):
    records = read_records(reference_data / "plant_cpn50.csv")
    last, first = records["sampled_at"].max().date(), pd.Timestamp("2020-06-01").date()
    assert lab_offset(records, last, SETTINGS) is None
    lab = lab_offset(misread(records, 0.92, (first - day(0)).days), last, SETTINGS)
    assert abs((lab.since - first).days) <= 2
