import re
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from cemcast.causes.period import break_down
from cemcast.records.simulation import PRODUCTS, REFERENCE, START, Shift, simulate
from cemcast.reports.causes import describe_change
from cemcast.settings import parse_settings

SETTINGS = parse_settings({"products": {REFERENCE: {"reference": True}}})
PRODUCT = next(iter(PRODUCTS))
FIRST, LAST, TODAY = (START + timedelta(days) for days in (150, 179, 210))


def plant(*drifts, **options):
    return simulate(
        **{"days": 210, "truth": "linear", "reference": True, "drifts": drifts} | options
    )


def parts_of(records, as_of=TODAY):
    return break_down(records, [PRODUCT], FIRST, LAST, as_of, SETTINGS)[0]


def change(records, column):
    """The measured difference between the two periods' means."""
    own = records[records["product"] == PRODUCT].set_index("sampled_at")[column]
    before = own[pd.Timestamp(FIRST - timedelta(30)) : pd.Timestamp(FIRST - timedelta(1))]
    return own[pd.Timestamp(FIRST) : pd.Timestamp(LAST)].mean() - before.mean()


def test_known_causes_are_found_within_their_ranges_and_add_up():
    drifts = [Shift("blaine", FIRST, -30), Shift("k2o", FIRST, 0.15), Shift("strength", FIRST, -2)]
    held = []
    for seed in range(8):
        records = plant(*drifts, Shift("press", FIRST + timedelta(28), -3), seed=seed)
        found = parts_of(records)
        total = sum(part.value for part in found.parts.values())
        assert total == pytest.approx(change(records, "strength_28d"), abs=1e-9)
        law = {"loi": -0.65 / 0.3, "sio2": -0.2 / 0.3, "al2o3": -0.1 / 0.15, "so3": 0.1 / 0.15}
        law |= {"k2o": -0.45 / 0.06, "free_lime": -0.35 / 0.22}
        true = {
            "fineness": 0.55 / 12 * change(records, "blaine") - 0.5 * change(records, "residue_45"),
            "chemistry": sum(slope * change(records, column) for column, slope in law.items()),
            "mill": 0.5 * change(records.assign(second=records["mill"] == "Mill 2"), "second"),
            "lab": -3,
        }
        true["rest"] = total - sum(true.values())
        held += [part.lower <= true[cause] <= part.upper for cause, part in found.parts.items()]
        assert found.parts["fineness"].upper < 0 and found.parts["lab"].upper < 0
    assert np.mean(held) >= 0.85


def test_a_drop_that_no_input_caused_is_not_given_to_one_that_moved_with_it():
    drifts = Shift("strength", FIRST, -4), Shift("mgo", FIRST, 0.5)
    found = [parts_of(plant(*drifts, seed=seed)).parts for seed in range(5)]
    means = {cause: np.mean([parts[cause].value for parts in found]) for cause in found[0]}
    assert means == pytest.approx(dict.fromkeys(means, 0) | {"rest": -4}, abs=0.7)


def test_more_cement_from_the_weaker_mill_is_the_mills_part():
    records = plant()
    records.loc[records["sampled_at"] >= pd.Timestamp(FIRST), "mill"] = "Mill 1"
    records.loc[records["mill"] == "Mill 1", "strength_28d"] -= 3
    found = parts_of(records)
    share = change(records.assign(first=records["mill"] == "Mill 1"), "first")
    assert found.parts["mill"].value == pytest.approx(-3.5 * share, abs=0.4)
    assert "to 100% of samples" in describe_change(found, 28)


def test_the_printed_parts_add_up_to_the_printed_change():
    text = describe_change(parts_of(plant(Shift("blaine", FIRST, -30))), 28)
    *parts, total = map(float, re.findall(r"  ([+-]\d+\.\d\d)  ", text))
    before, now = map(float, re.findall(r"mean (\S+) MPa", text))
    assert len(parts) == 5 and sum(parts) == pytest.approx(total) == now - before
    assert re.search(r"Blaine fineness from \d+ to \d+ m²/kg", text)
    assert re.search(r"(?i)fineness[^.]* lowered the strength", text)


def test_samples_still_curing_slips_and_repeats_are_left_out():
    records = plant(repeats=0.3)
    slipped = records["sample_id"] == "A000152"
    records.loc[slipped, "strength_28d"] *= 10
    found = parts_of(records, as_of=LAST + timedelta(18))
    assert (found.before.results, found.now.results, found.now.awaited) == (30, 19, 11)
    assert "11 samples with no result left out" in describe_change(found, 28)


def test_records_with_strengths_alone_give_the_lab_and_the_rest():
    found = parts_of(plant()[["sampled_at", "sample_id", "product", "strength_28d"]])
    assert list(found.parts) == ["lab", "rest"]
    assert "by fineness, chemistry and mill" in describe_change(found, 28)


def test_a_period_without_results_has_no_parts():
    found = parts_of(plant(), as_of=LAST)
    assert found.change is None and "Too few results" in describe_change(found, 28)
