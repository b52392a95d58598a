"""Advice for plants whose records, levers or journals are not the ordinary ones."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from cemcast.advice.advising import MOST_UNCONFIRMED, advise
from cemcast.records.simulation import START, WanderingPlant
from cemcast.records.simulation.wandering import PRODUCT
from cemcast.settings import parse_settings
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import PlantEvent

TODAY = START + timedelta(days=99)
BLAINE = {"blaine": {"range": [380, 480], "step": 10}}
CLINKER = {"clinker": {"range": [80, 94], "step": 1}}
LIMESTONE = {"limestone": {"range": [0, 20], "step": 1}}


def lab(**plant):
    """100 days of a calm cement of 52 MPa. The index has each sample's age in days."""
    calm = {"days": 100, "wander": 0, "early_only": 0, "late_only": 0, "noise": 0.3}
    records = WanderingPlant(**calm | plant).steered().records()
    return records.set_index((pd.Timestamp(TODAY) - records["sampled_at"]).dt.days.to_numpy())


def logged(*moves):
    """Each move is the days ago, and the set points."""
    days = [(TODAY - timedelta(ago), values) for ago, values in moves]
    return Journal(tuple(PlantEvent(day=d, date=d, text="", set_points=x) for d, x in days))


def advised(records, levers=BLAINE, target=50, aims=(), product=PRODUCT, **more):
    given = {product: {"target": target, "levers": levers, **dict(aims)}}
    settings = parse_settings({"products": given, "inputs": {"aid": {"day": 0}}})
    records = records.assign(product=product).reset_index(drop=True)
    return advise(records, product, TODAY, settings, **more)


def test_no_advice_leaves_its_range_and_step_or_weakens_more_than_it_may():
    random, movement = np.random.default_rng(0), None
    records = lab(wander=1).assign(aid=300.0, limestone=8.0, loi=4.0)
    stood = {"blaine": (420, 30), "clinker": (87, 3), "aid": (300, 100)}
    for _ in range(40):
        levers = {
            column: {
                "range": sorted(usual + size * random.uniform(-2, 2, 2)),
                "step": size * 10 ** random.uniform(-2, 1),
                "effect": random.choice([-1, 1]) * random.uniform(0.3, 3) / size,
                "cost": random.uniform(-1, 1),
            }
            for column, (usual, size) in list(stood.items())[random.integers(3) :]
        }
        safe, doubts = random.uniform(46, 54), {None: "x"} if random.random() < 0.3 else None
        journal = logged((int(random.integers(3)), {"aid": random.uniform(100, 500)}))
        spec = {"spec": {"2": {"lower": random.uniform(20, 28)}, "loi": {"upper": 4.5}}}
        given = {"safe_target": safe, "doubts": doubts, "journal": journal, "movement": movement}
        advice = advised(records, levers, random.uniform(44, 60), spec, **given)
        (mill,), movement = advice.mills, advice.movement
        for point in mill.set_points:
            ends = *point.lever.range, point.now
            assert min(ends) - 1e-6 <= point.advised <= max(ends) + 1e-6
            assert abs(point.move) <= point.lever.step + 1e-6
        lost = -sum(min(point.move * point.lever.effect.value, 0) for point in mill.set_points)
        assert lost <= (0 if doubts else MOST_UNCONFIRMED) + 1e-6
        assert mill.expected.value >= min(safe, mill.standing.value) - 1e-6


def test_a_mill_that_shows_no_lever_is_named_and_the_other_is_steered():
    records = lab(mills=2)
    advice = advised(records.assign(blaine=records["blaine"].where(records["mill"] == "Mill 1")))
    assert [mill.mill for mill in advice.mills] == ["Mill 1"]
    assert advice.needs[0].endswith("on Mill 2. Give it as a column of the records.")


def test_a_lever_that_the_lab_stopped_reporting_gives_way_to_its_twin():
    records = lab().assign(residue_45=8.0)
    records.loc[records.index < 60, "blaine"] = None
    advice = advised(records, BLAINE | {"residue_45": {"range": [4, 12]}}, journal=Journal())
    assert [point.lever.column for point in advice.mills[0].set_points] == ["residue_45"]
    assert advice.needs[0].endswith("Blaine fineness on Mill 1. Log its set point.")


def test_moves_from_a_first_logged_set_point_count_toward_the_step_and_the_2_mpa():
    records = lab().drop(columns="clinker")
    daily = logged(*((5 - n, {"clinker": 87 - n}) for n in range(5)))
    at_once = logged((0, {"clinker": 87}), (0, {"clinker": 86}))
    for journal, said in (daily, "waits for 7-day"), (at_once, "step has been taken"):
        (mill,) = advised(records, CLINKER, 47, journal=journal).mills
        assert mill.is_hold
        assert said in mill.reason


@pytest.mark.filterwarnings("error")
def test_a_set_point_with_an_end_is_enough_to_start_from():
    event = PlantEvent(day=TODAY, date=TODAY, until=TODAY, text="", set_points={"clinker": 87})
    (mill,) = advised(
        lab().loc[:1].drop(columns="clinker"), CLINKER, journal=Journal((event,))
    ).mills
    assert mill.set_points[0].advised == 86


def test_thirty_results_of_three_days_are_enough():
    (mill,) = advised(lab(mills=10).loc[30:].assign(mill="1")).mills
    assert mill.standing.value == pytest.approx(52, abs=1)


def test_a_new_mill_is_not_weakened_on_the_results_of_the_other():
    records = lab(mills=2)
    old, new = advised(records[(records["mill"] == "Mill 1") | (records.index < 2)]).mills
    assert (old.is_hold, new.is_hold) == (False, True)
    assert "this mill has no strength result yet" in new.reason


def test_final_results_that_stop_are_a_doubt_and_sparse_ones_are_none():
    records = lab()
    stopped = records.assign(strength_28d=records["strength_28d"].where(records.index > 45))
    assert "28-day results have stopped coming" in advised(stopped).mills[0].reason
    weekly = lab(ages=(28,), days=300, start=TODAY - timedelta(299))
    weekly.loc[weekly.index % 7 != 6, "strength_28d"] = None
    (mill,) = advised(weekly, {"clinker": {"range": [80, 94], "step": 5}}, 47).mills
    assert mill.reason == "A further move waits for 28-day results to confirm the last ones."


@pytest.mark.parametrize(
    ("product", "recipe", "levers"),
    [
        ("CEM I 42.5 R", {"clinker": 92.0}, CLINKER),  # without its gypsum
        (PRODUCT, {"clinker": 78.0, "limestone": 17.0}, LIMESTONE),
        ("CEM III/A 42.5 N", {"clinker": np.nan, "limestone": 3.0}, LIMESTONE),  # without its slag
    ],
)
def test_what_a_recipe_leaves_out_forces_no_move(product, recipe, levers):
    (mill,) = advised(lab().assign(**recipe), levers, 52, product=product).mills
    assert (mill.is_hold, mill.reason) == (True, "")


def test_a_cement_that_is_surely_outside_its_type_is_brought_back():
    records = lab().assign(clinker=74.0, limestone=21.0, gypsum=5.0)
    (mill,) = advised(records, {"limestone": {"range": [6, 25], "step": 5}}, 52).mills
    assert mill.set_points[0].advised == 19
    assert mill.reason == "It keeps to the least clinker that its type allows."


def test_without_a_safe_target_the_limit_and_the_floor_stand_in():
    levers = {"clinker": {"range": [80, 94], "step": 5}}
    (mill,) = advised(lab(), levers, 48, {"spec": {"28": {"lower": 49.5}}}).mills
    assert 50.3 < mill.expected.value < 51.3
    assert "the lower limit on 28-day strength" in mill.reason
    (mill,) = advised(lab(), levers, 48, {"floor": 53}).mills
    assert mill.reason == "That is below the safe target of 53.0 MPa already."


def test_a_limit_or_a_range_that_is_not_kept_is_never_said_to_be():
    spec = {"spec": {"2": {"lower": 29}}}
    (mill,) = advised(lab(), {"blaine": {"range": [380, 420]}}, 52, spec).mills
    assert mill.reason.startswith("The cement is too close to the lower limit on 2-day strength")
    (mill,) = advised(lab(), {"blaine": {"range": [450, 480], "step": 10}}).mills
    assert mill.reason == "Blaine fineness is outside its range, 450 to 480."


def test_a_residue_that_is_mostly_0_has_an_ordinary_effect():
    (lever,) = advised(lab().assign(residue_90=0.0), {"residue_90": {"range": [0, 2]}}).levers
    assert -3 < lever.effect.value < -1
