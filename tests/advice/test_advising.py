from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cemcast.advice.advising import advise
from cemcast.records.simulation import START, WanderingPlant
from cemcast.records.simulation.wandering import PRODUCT
from cemcast.workspace.history.journal import Journal

BLAINE = {"range": [380, 480], "step": 10}
CLINKER = {"range": [80, 94], "step": 1}


def advised(run, day, change=lambda records: records, **more):
    journal = Journal(tuple(run.events))
    return advise(change(run.plant.records(day)), PRODUCT, day, run.settings, journal, **more)


def moves(mill):
    return {point.lever.column: round(point.move, 6) for point in mill.set_points}


def clinker(run):
    return [advice.mills[0].set_points[0].advised for advice in run.given]


def test_a_cement_on_target_is_left_alone(steering, day):
    (mill,) = steering().advise(day(0)).mills
    assert mill.is_hold
    assert mill.expected.lower < 52 < mill.expected.upper
    assert mill.expected.value == pytest.approx(52, abs=0.3)


def test_moves_that_no_result_shows_yet_are_counted(steering, day):
    run = steering(target=54.5)
    run.run(day(0), day(11))
    path = np.array(clinker(run))
    assert np.diff(path, prepend=87).max() == pytest.approx(1, abs=0.11)
    assert path.max() == path[-1] == pytest.approx(87 + 2.5 / 0.57, abs=0.6)


def test_weakening_waits_for_7_day_results_after_2_mpa(steering, day):
    run = steering(target=48.5)
    run.run(day(0), day(13))
    lost = (87 - np.array(clinker(run))) * 0.57
    assert 1.7 < lost[:7].max() <= 2.06
    assert "waits for 7-day results" in run.given[5].mills[0].reason
    assert lost[-1] == pytest.approx(3.5, abs=0.4)


def test_a_move_that_was_logged_today_is_not_asked_for_again(steering, day):
    run = steering(target=56)
    run.follow(run.advise(day(0)).mills[0], day(0))
    (again,) = run.advise(day(0)).mills
    assert again.is_hold
    assert again.reason == "Today's step has been taken."
    assert not run.advise(day(1)).mills[0].is_hold


def test_nothing_goes_below_the_safe_target(steering, day):
    (mill,) = advised(
        steering({"clinker": CLINKER | {"step": 3}}, 48), day(0), safe_target=51
    ).mills
    assert 51 <= mill.expected.value < 51.3
    assert "safe target of 51.0" in mill.reason


def test_a_doubt_forbids_weakening_on_its_mill_and_allows_strengthening(steering, day):
    doubts = {"Mill 2": "the lab is in doubt"}
    first, second = advised(steering(target=50, mills=2), day(0), doubts=doubts).mills
    assert (moves(first), moves(second)) == ({"clinker": -1}, {"clinker": 0})
    assert second.reason == "No move toward weaker cement is advised, since the lab is in doubt."
    _, second = advised(steering(target=54, mills=2), day(0), doubts=doubts).mills
    assert moves(second)["clinker"] > 0.8


@pytest.mark.parametrize(
    ("blank", "said"), [("sampled_at", "last sample"), ("strength", "last strength result")]
)
def test_stale_records_weaken_nothing(steering, day, blank, said):
    def stale(records):
        late = records["sampled_at"] > pd.Timestamp(day(-40 if blank == "strength" else -8))
        records.loc[late, records.filter(like=blank).columns] = None
        return records.dropna(subset="sampled_at")

    (mill,) = advised(steering(target=50), day(0), stale).mills
    assert mill.is_hold
    assert said in mill.reason


def test_each_mill_is_steered_by_its_own_samples_and_not_by_the_silos(steering, day):
    def apart(records):
        results = records.filter(like="strength").columns
        since = records["sampled_at"] > pd.Timestamp(day(-12))
        records.loc[since & (records["mill"] == "Mill 2"), results] *= 0.94
        silo = records.assign(sample_type="Despacho", sample_id=records["sample_id"] + "0")
        silo[results] += 6
        return pd.concat([records, silo], ignore_index=True)

    first, second = advised(steering(mills=2), day(0), apart).mills
    assert first.standing.value == pytest.approx(52, abs=0.6)
    assert second.standing.value == pytest.approx(52 * 0.94, abs=0.8)


def test_one_mistyped_early_result_moves_nothing(steering, day):
    def mistyped(records):
        records.loc[records["strength_2d"].last_valid_index(), "strength_2d"] += 9
        return records

    assert advised(steering(), day(0), mistyped).mills[0].is_hold


def test_a_sudden_large_loss_is_believed_within_days(steering, day):
    (mill,) = steering(step=-6, step_day=86).advise(day(0)).mills
    assert mill.standing.value == pytest.approx(46, abs=1)


def test_a_later_result_changes_no_earlier_advice(steering, day):
    run = steering(wander=2, noise=1)
    whole = advise(run.plant.records(), PRODUCT, day(0), run.settings)
    assert whole == advised(run, day(0))


def test_an_analysis_tells_of_a_change_before_any_strength_does(steering, day):
    run = steering(days=400)

    def with_alkalis(records):
        k2o = np.random.default_rng(0).normal(0.7, 0.02, len(records))
        k2o += 0.08 * np.sin(np.arange(len(records)) / 9)
        k2o[-10:] = 0.8
        return records.assign(k2o=k2o, strength_28d=records["strength_28d"] - 20 * (k2o - 0.7))

    (mill,) = advised(run, day(300), with_alkalis).mills
    assert mill.standing.value == pytest.approx(50, abs=0.7)


def test_the_logged_set_point_holds_until_the_samples_contradict_it(steering, day):
    run = steering({"blaine": BLAINE})
    run.set(day(0), "Mill 1", {"blaine": 450})
    run.plant.set(day(0), "Mill 1", "blaine", 420)  # logged, and never made
    now = [advised(run, day(n)).mills[0].set_points[0].now for n in (1, 6)]
    assert now == [450, pytest.approx(420, abs=7)]


def test_a_lever_with_no_column_needs_a_logged_set_point(steering, day):
    def unreported(records):
        return records.drop(columns="clinker")

    run = steering(target=53)
    advice = advised(run, day(0), unreported)
    assert advice.mills == ()
    assert advice.needs == ("The latest records don't show clinker on Mill 1. Log its set point.",)
    run.set(day(-20), "Mill 1", {"clinker": 87})
    run.set(day(-10), "Mill 1", {"clinker": 88.8})
    (mill,) = advised(run, day(0), unreported).mills
    assert (mill.set_points[0].now, mill.is_hold) == (88.8, True)


@pytest.mark.parametrize(("price", "way"), [(0.01, 1), (0.06, -1)])
def test_the_cheaper_lever_takes_over_from_the_dearer(steering, day, price, way):
    levers = {"blaine": BLAINE | {"cost": price}, "clinker": CLINKER | {"cost": 0.45, "step": 2}}
    (mill,) = steering(levers, target=52 - 0.5 * way).advise(day(0)).mills
    assert np.sign(list(moves(mill).values())).tolist() == [way, -way]
    assert mill.expected.value == pytest.approx(52 - 0.5 * way, abs=0.15)


def test_an_early_limit_stops_coarser_grinding(steering, day):
    levers = {"blaine": {"range": [300, 480], "step": 100}}
    (mill,) = advised(steering(levers, 50.2, {"spec": {"2": {"lower": 25}}}), day(0)).mills
    assert 25.4 < 27.04 + 0.045 * (mill.set_points[0].advised - 420) < 26.2
    assert "the lower limit on 2-day strength" in mill.reason


def test_the_cement_keeps_the_clinker_that_its_type_demands(steering, day):
    def lean(records):
        return records.assign(clinker=80.6)

    (mill,) = advised(steering({"clinker": {"range": [70, 94], "step": 2}}, 50), day(0), lean).mills
    assert mill.set_points[0].advised == 80
    assert "the least clinker that its type allows" in mill.reason


def test_limestone_stops_at_the_limit_on_the_loss_on_ignition(steering, day):
    def with_limestone(records):
        return records.drop(columns="clinker").assign(limestone=10.0, loi=4.6)

    levers = {"limestone": {"range": [6, 20], "step": 3}}
    run = steering(levers, 50, {"spec": {"loi": {"upper": 5.0}}})
    (mill,) = advised(run, day(0), with_limestone).mills
    assert moves(mill) == {"limestone": 0.8}  # 2.3 points of it are one of the loss


@pytest.mark.parametrize(
    ("levers", "said"),
    [
        ({"blaine": {"step": 5}}, "Blaine fineness needs a `range`"),
        ({"so3": {"range": [2, 3]}}, "SO3 needs an `effect`"),
        ({"blaine": BLAINE, "residue_45": {"range": [3, 9]}}, "since it moves with Blaine"),
    ],
)
def test_a_lever_that_cannot_be_steered_is_named(steering, day, levers, said):
    assert said in " ".join(steering(levers).advise(day(0)).needs)


def test_too_short_a_history_gets_no_advice(steering, day):
    advice = steering().advise(day(-50))
    assert advice.needs == ("Advice needs 30 28-day results, and there are 13.",)


@pytest.mark.parametrize("entered", [0.5, 2])
def test_advice_steadies_a_wandering_cement_even_with_a_wrong_effect(steering, entered):
    plant = WanderingPlant(days=290, seed=1)
    run = steering({"clinker": CLINKER | {"effect": 0.57 * entered, "step": 2}})
    run = replace(run, plant=plant.steered())
    for when in pd.date_range(START, periods=290).date[200::3]:
        run.follow(run.advise(when).mills[0], when)
    alone = plant.true_strength[200:] - 52
    assert np.mean((alone + run.plant.added(28)[200:]) ** 2) < 0.75 * np.mean(alone**2)
