from datetime import date

import numpy as np
import pandas as pd
import pytest

from cemcast.advice.safe_target import safe_target
from cemcast.conformity.assessment import assess
from cemcast.conformity.requirements import requirements
from cemcast.records.simulation.cements import wander
from cemcast.settings import Settings

NAME, DAY = "CEM II/A-L 42.5 R", date(2024, 12, 31)


def results(days=365, scatter=1.5, memory=0.0, seed=0, early=0.6):
    """A sample a day about 54 MPa, of whose variance half has that memory in days."""
    slow, passing = np.random.default_rng(seed).standard_normal((2, days))
    slow = wander(slow, np.exp(-1 / memory)) if memory else slow
    late = 54 + scatter * (slow + passing) / np.sqrt(2)
    dates = pd.date_range(end=DAY, periods=days, unit="ns")
    known = {"product": NAME, "sampled_at": dates, "sample_id": dates.strftime("%y%m%d")}
    return pd.DataFrame(known).assign(strength_2d=early * late, strength_28d=late)


def safe(records, **aims):
    return safe_target(records, NAME, DAY, Settings(products={NAME: aims}))


def test_a_plant_held_at_the_safe_target_passes_about_19_years_in_20():
    asked, passed = requirements(NAME, Settings()), {0: [], -1: []}
    for seed in range(40):
        target = safe(results(scatter=2, memory=30, seed=seed)).mpa
        ahead = results(scatter=2, memory=30, seed=1000 + seed)
        for less, outcomes in passed.items():
            held = ahead.assign(strength_28d=ahead["strength_28d"] - 54 + target + less)
            outcomes.append(all(check.outcome != "fail" for check in assess(held, asked, None)))
    assert np.mean(passed[0]) >= 0.9 > np.mean(passed[-1])


def test_more_scatter_a_slow_wander_and_a_short_history_each_raise_it():
    def usual(**given):
        return np.mean([safe(results(**given, seed=seed)).mpa for seed in range(4)])

    plain = usual()
    assert 45.3 < plain < 46.1  # 42.5 + 1.8 SD, and a little for what is not known
    assert min(usual(scatter=2), usual(memory=40), usual(days=90)) > plain + 0.2


def test_an_early_limit_decides_where_it_is_the_nearest():
    found = safe(results(early=0.42))
    assert found.limit.column == "strength_2d"
    assert 0 < found.mpa * 0.42 - (20 + 1.8 * 1.5 * 0.42) < 0.7


def test_a_lever_that_costs_more_early_strength_leaves_less_room():
    records = results(early=0.45).assign(blaine=400.0)
    assert safe(records, levers={"blaine": {"range": [350, 450]}}).mpa > safe(records).mpa + 2


def test_the_floor_holds_and_stands_alone_without_limits():
    assert (safe(results(), floor=50).mpa, safe(results(), floor=50).limit) == (50, None)
    assert safe(results(), floor=50, standard="ASTM C150").mpa == 50
    assert "Set spec or floor" in safe(results(), standard="ASTM C150").reason


def test_limits_on_each_result_give_one_too():
    found = safe(results(), standard="ASTM C150", spec={28: {"lower": 40}})
    assert found.limit.single
    assert found.mpa == pytest.approx(40 + 3.7 * 1.5, abs=0.5)


def test_a_freak_result_of_the_last_year_would_pass_again():
    records = results()
    records.loc[100, "strength_28d"] = 44.0
    assert safe(records).mpa == pytest.approx(50, abs=0.2)


def test_dispatched_cement_that_is_weaker_than_the_mills_raises_it_by_as_much():
    mills = results(seed=1).assign(sample_type="mill")
    silo = results().assign(sample_type="Dispatch", sample_id=lambda t: "D" + t["sample_id"])
    weaker = silo.assign(strength_28d=silo["strength_28d"] - 2)
    same, less = (
        safe(pd.concat([mills, each], ignore_index=True), sample_type="dispatch").mpa
        for each in (silo, weaker)
    )
    assert less - same == pytest.approx(2, abs=0.11)


def test_lowering_the_strength_on_purpose_does_not_raise_it():
    levers = {"clinker": {"range": [80, 94], "effect": 0.6}}
    before = results().assign(clinker=90.0)
    after = before.copy()
    after.loc[240:, ["clinker", "strength_28d", "strength_2d"]] -= [8, 4, 2.4]
    assert safe(after, levers=levers).mpa == pytest.approx(safe(before, levers=levers).mpa, abs=0.3)
    assert safe(after).mpa > safe(before).mpa + 1.5


def test_it_says_why_it_cannot_be_told_and_what_it_leaves_out():
    short, wild = safe(results(days=30)), safe(results(scatter=6))
    assert short.mpa is wild.mpa is safe(results()[:0]).mpa is None
    assert short.reason == "It needs 20 results at 28 days, from 8 weeks of the last 12 months."
    assert "scatter too widely" in wild.reason
    assert "20 results at 2 days" in safe(results().drop(columns="strength_2d")).reason


def test_the_risk_is_one_in_twenty_at_the_safe_target_and_falls_above_it():
    found = safe(results())
    assert found.risk(found.mpa + 2) < 0.005 < found.risk(found.mpa) <= 0.05
    assert found.risk(found.mpa - 0.1) > 0.05
