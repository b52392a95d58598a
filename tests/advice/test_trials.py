import pytest

from cemcast.advice.advising import advise
from cemcast.advice.result import Basis
from cemcast.records.simulation.wandering import PRODUCT
from cemcast.workspace.history.journal import Journal

HALF = {"blaine": {"range": [380, 500], "step": 10, "effect": 0.015}}


def with_trial(run, day, made=True):
    run.set(day(0), "Mill 1", {"blaine": 480}, trial_until=day(13))
    run.plant.set(day(14 if made else 0), "Mill 1", "blaine", 420)
    return run


def test_a_trial_corrects_a_wrong_effect_and_narrows_its_range(steering, day):
    run = with_trial(steering(HALF, mills=2, wander=1.5), day)
    (lever,) = run.advise(day(60)).levers
    (trial,) = lever.trials
    assert trial.results == 14
    assert trial.effect.lower < 0.031 < trial.effect.upper < 0.045
    assert lever.basis is Basis.TRIAL
    assert lever.effect.value == pytest.approx(0.031, abs=0.006)
    assert lever.by_age[2] == pytest.approx(0.045, abs=0.006)


def test_a_mill_holds_during_its_trial_which_says_when_it_can_be_read(steering, day):
    advice = with_trial(steering(HALF, mills=2), day).advise(day(5))
    assert advice.mills[0].is_hold
    assert advice.mills[0].reason == "A trial runs until 14 Apr."
    assert advice.levers[0].basis is Basis.PLANT
    assert advice.levers[0].trials[0].remark == "Its last 28-day results are due on 12 May."


def test_a_trial_that_was_never_made_changes_no_effect(steering, day):
    (lever,) = with_trial(steering(HALF), day, made=False).advise(day(60)).levers
    assert (lever.effect.value, lever.basis) == (pytest.approx(0.015), Basis.PLANT)
    assert lever.trials[0].remark == "The samples show no move on those days."


@pytest.mark.parametrize("lost", [2.6, 4])
def test_a_lever_whose_trial_shows_nothing_or_the_opposite_is_not_steered(steering, day, lost):
    run = with_trial(steering({"blaine": {"range": [380, 500]}}, target=54), day)
    records = run.plant.records(day(60))
    records.loc[records["blaine"] > 450, records.filter(like="strength").columns] -= lost
    advice = advise(records, PRODUCT, day(60), run.settings, Journal(tuple(run.events)))
    assert advice.mills == ()
    assert "Blaine fineness is not steered, since its trials" in advice.needs[0]


def test_trials_on_the_same_days_count_once_or_not_at_all(steering, day):
    run = with_trial(steering(HALF | {"clinker": {"range": [80, 94]}}), day)
    once = run.advise(day(60)).levers[0]
    twice = with_trial(run, day).advise(day(60)).levers[0]
    assert twice.effect.lower == pytest.approx(once.effect.lower, rel=0.02)
    assert "entry 2" in twice.trials[0].remark
    run.set(day(2), "Mill 1", {"clinker": 90}, trial_until=day(13))
    assert Basis.TRIAL not in [lever.basis for lever in run.advise(day(60)).levers]


def test_a_planned_trial_stays_above_the_safe_target(steering, day):
    run = steering({"clinker": {"range": [80, 87]}}, aims={"floor": 51})
    (lever,) = run.advise(day(0)).levers
    assert -1.2 < lever.plan.move * lever.effect.value < 0


def test_set_points_that_follow_the_strength_are_no_evidence(steering, day):
    run = steering(HALF, wander=2)
    run.run(day(0), day(5))
    (lever,) = run.advise(day(60)).levers
    assert (lever.effect.value, lever.basis) == (pytest.approx(0.015), Basis.PLANT)


def test_the_planned_trial_halves_the_doubt(steering, day):
    run = steering({"blaine": {"range": [380, 480]}}, days=300, wander=1, noise=1)
    (before,) = run.advise(day(60)).levers
    plan = before.plan
    for first in range(60, 60 + 2 * plan.times * plan.days, 2 * plan.days):
        run.set(day(first), "Mill 1", {"blaine": 420 + plan.move}, day(first + plan.days - 1))
        run.plant.set(day(first + plan.days), "Mill 1", "blaine", 420)
    (after,) = run.advise(day(200)).levers
    widths = [lever.effect.upper - lever.effect.lower for lever in (before, after)]
    assert 0.3 < widths[1] / widths[0] < 0.6
