import pytest

from cemcast.advice.result import Basis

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
