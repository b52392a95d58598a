"""Advice on simulated plants for six months each, scored by the cement's true strength.

python benchmarks/steering.py [rivals] [mistakes] [steady] [cost] [lab] [trials] [years]
"""

import argparse
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from steering_rivals import DAYS, FIRST, TARGET, best_filter, follow, smoothed

from cemcast.conformity.characteristic import bound, tolerance_factor
from cemcast.conformity.requirements import fractile, requirements
from cemcast.evidence.steering import Steering
from cemcast.records.columns import strength_age
from cemcast.records.simulation import START, WanderingPlant
from cemcast.records.simulation.wandering import EFFECTS, PRODUCT, SET_POINTS
from cemcast.settings import parse_settings

PLANT = WanderingPlant(days=FIRST + DAYS)
CLINKER = {"range": [80, 94], "step": 1, "cost": 0.45}
BLAINE = {"range": [380, 480], "step": 10, "cost": 0.012}


def day(number):
    return START + timedelta(days=number)


def steering(plant, levers=None, target=TARGET, lab_check=None, **aims):
    given = {"target": target, "levers": levers or {"clinker": CLINKER}, **aims}
    settings = parse_settings({"products": {PRODUCT: given}}, "the benchmark")
    return Steering(plant.steered(), PRODUCT, settings, lab_check)


def followed(run, late=0, share=1.0, logs=True, days=range(FIRST, FIRST + DAYS)):
    """An operator follows each advice `late` days after it, on a `share` of the days."""
    random = np.random.default_rng(0)
    for number in days:
        run.advise(day(number))
        if len(run.given) > late and random.random() < share:
            for mill in run.given[-1 - late].mills:
                run.follow(mill, day(number))
        if not logs:
            run.events.clear()
    return run


def error(plant, steered=None):
    """The true strength's mean squared distance from the target, over the six months."""
    true = plant.true_strength + (steered.added(28) if steered else 0)
    return np.mean((true[len(true) * FIRST // plant.days :] - TARGET) ** 2)


def holds(run):
    return np.mean([mill.is_hold for advice in run.given for mill in advice.mills])


def reversals(run):
    """The days in a month on which a week's move of over 1 MPa follows such a move back."""
    mpa = pd.Series(run.plant.added(28)[FIRST:]).diff(7)
    return 30 * np.mean((mpa * mpa.shift(7) < 0) & (mpa.abs() > 1) & (mpa.shift(7).abs() > 1))


def each(work, seeds):
    return pd.DataFrame(Parallel(JOBS)(delayed(work)(seed) for seed in seeds))


def show(name, found, roots=()):
    means = found.astype(float).mean()
    means[list(roots)] **= 0.5
    print(f"{name}: " + ", ".join(f"{key} {value:.3f}" for key, value in means.items()), flush=True)


def rivals(seeds):
    plants = {
        "wanders by 2 MPa, 40 days": PLANT,
        "wanders by 1.2 MPa, 20 days": replace(PLANT, wander=1.2, memory=20),
        "wanders by 2.5 MPa, 90 days, noisy tests": replace(
            PLANT, wander=2.5, memory=90, noise=1.6
        ),
    }
    for name, kind in plants.items():

        def work(seed, kind=kind):
            plant = replace(kind, seed=seed)
            return {
                "left alone": error(plant),
                "28-day feedback": error(plant, follow(plant, smoothed(kind, [28])(plant))),
                "rule on 2-day results": error(plant, follow(plant, smoothed(kind, [2])(plant))),
                "rule on 2- and 7-day results": error(
                    plant, follow(plant, smoothed(kind, [2, 7])(plant))
                ),
                "limit": error(plant, follow(plant, best_filter(plant))),
                "cemcast": error(plant, followed(steering(plant)).plant),
            }

        found = each(work, seeds)
        show(name, found, found.columns)


def mistakes(seeds):
    true = EFFECTS["clinker"]
    wrong = {
        f"effect entered as {times} times the truth": {
            "clinker": CLINKER | {"effect": times * true[28], "early_effect": times * true[2]}
        }
        for times in (0.5, 2)
    }
    cases = {
        "all as it should be": (None, {}),
        **{name: (levers, {}) for name, levers in wrong.items()},
        "followed three days late": (None, {"late": 3}),
        "followed on half the days": (None, {"share": 0.5}),
        "followed, but never logged": (None, {"logs": False}),
    }
    for name, (levers, habits) in cases.items():

        def work(seed, levers=levers, habits=habits):
            plant = replace(PLANT, seed=seed)
            run = followed(steering(plant, levers), **habits)
            errors = {"left alone": error(plant), "cemcast": error(plant, run.plant)}
            return errors | {"days a month in a swing": reversals(run)}

        show(name, each(work, seeds), ["left alone", "cemcast"])


def steady(seeds):
    calm = replace(PLANT, wander=0, early_only=0, late_only=0)
    stepping = replace(calm, step=-3, step_day=FIRST + 30)
    for name, kind in ("nothing to correct", calm), ("steady, then 3 MPa weaker", stepping):

        def work(seed, kind=kind):
            plant = replace(kind, seed=seed)
            run = followed(steering(plant))
            return {
                "left alone": error(plant),
                "cemcast": error(plant, run.plant),
                "hold": holds(run),
            }

        show(name, each(work, seeds), ["left alone", "cemcast"])


def cost(seeds):
    """Two levers, from a plant that is 3 MPa too strong. The first month is left out."""
    for name, prices in ("grinding is cheap", 0.012), ("grinding is dear", 0.05):

        def work(seed, price=prices):
            plant = replace(PLANT, seed=seed, mean=TARGET + 3, wander=1.0)
            levers = {"clinker": CLINKER, "blaine": BLAINE | {"cost": price}}
            early = {"2": {"lower": 24.0}}  # binds where the cement is ground coarser
            run = followed(steering(plant, levers, spec=early))
            rows, set_to = slice(FIRST + 30, None), run.plant.levers
            ours = sum(levers[c]["cost"] * set_to[c][rows] for c in levers)
            results = run.plant.records()["strength_2d"]
            k = tolerance_factor(len(results[rows]), 0.05)
            characteristic = bound(results[rows].mean(), results[rows].std(), k, "lower")
            best = _cheapest(
                levers, run.plant.added(28)[rows], run.plant.added(2)[rows], price > 0.02
            )
            ends = sum(levers[c]["cost"] * np.ptp(levers[c]["range"]) for c in levers)
            return {
                "cost over the cheapest, %": 100 * (ours.mean() / best.mean() - 1),
                "as % of the ranges' cost": 100 * (ours.mean() - best.mean()) / ends,
                "2-day characteristic value, limit 24": characteristic,
                "runs under it": characteristic < 24,
            }

        show(name, each(work, seeds))


def _cheapest(levers, late, early, keeps_early):
    """The least cost of each day's 28-day strength, and if asked of its 2-day strength too."""
    blaine = np.linspace(*levers["blaine"]["range"], 1001)
    finer = blaine - SET_POINTS["blaine"]
    more = (late[:, None] - finer * EFFECTS["blaine"][28]) / EFFECTS["clinker"][28]
    clinker = SET_POINTS["clinker"] + more
    is_possible = np.abs(clinker - np.mean(levers["clinker"]["range"])) <= 7.3
    at_two_days = finer * EFFECTS["blaine"][2] + more * EFFECTS["clinker"][2]
    is_possible &= (not keeps_early) | (
        at_two_days >= np.minimum(early, early.mean())[:, None] - 0.01
    )
    costs = levers["blaine"]["cost"] * blaine + levers["clinker"]["cost"] * clinker
    return np.where(is_possible, costs, np.inf).min(axis=1)


def lab(seeds):
    for press in 0.08, -0.08:

        def work(seed, press=press):
            plant = replace(PLANT, seed=seed, press=press, step_day=FIRST + 14)
            run, doubted, weakened = steering(plant, lab_check=timedelta(days=1)), [], 0
            for number in range(FIRST, FIRST + 70):
                (mill,) = followed(run, days=[number]).given[-1].mills
                if run.lab:
                    doubted.append(number - plant.step_day)
                    weakened += any(point.move < 0 for point in mill.set_points)
            return {
                "suspected": bool(doubted),
                "after days": min(doubted, default=np.nan),
                "weakening moves while suspected": weakened,
            }

        show(f"the press reads {press:+.0%}", each(work, seeds))


def trials(seeds):
    """Blaine is tried for 14 days, with half its effect entered, while advice is followed."""

    def work(seed):
        plant = replace(PLANT, seed=seed, wander=1.5)
        run = steering(plant, {"blaine": BLAINE | {"effect": 0.0155, "range": [340, 520]}})
        start, end = FIRST + 14, FIRST + 27
        followed(run, days=range(FIRST, start))
        now = run.given[-1].mills[0].set_points[0].advised
        run.set(day(start), "Mill 1", {"blaine": now + 60 * (1 if now < 460 else -1)}, day(end))
        followed(run, days=range(start, end + 1))
        run.set(day(end + 1), "Mill 1", {"blaine": now})
        followed(run, days=range(end + 1, end + 29, 2))
        (lever,) = run.advise(day(end + 57)).levers
        found, true = lever.trials[0].effect, EFFECTS["blaine"][28]
        if found is None:
            return {"gave a finding": False}
        return {
            "gave a finding": True,
            "the trial's range covers the truth": found.lower <= true <= found.upper,
            "its range lies above the truth": found.lower > true,
            "its half-width is under the truth": found.upper - found.value < true,
            "the effect in use, over the truth": lever.effect.value / true,
        }

    show("trials", each(work, range(seeds[0], seeds[0] + 5 * len(seeds))))


def years(seeds):
    """The plant takes each quarter's safe target as its target, and follows advice once a week."""
    limits = requirements(PRODUCT, parse_settings({}, "")).all

    def work(seed):
        plant = replace(PLANT, seed=seed, days=FIRST + 395)
        wide = {
            "clinker": {"range": [80, 94], "step": 3},
            "blaine": {"range": [300, 500], "step": 60},
        }
        run = replace(steering(plant, wide), review=timedelta(days=91))
        for number in range(FIRST, plant.days, 7):
            followed(run, days=[number])
            run.settings = steering(plant, wide, target=run.safe or TARGET).settings
        year = run.plant.records()[-365:]
        passes = [_passes(year[x.column], x) for x in limits if strength_age(x.column)]
        return {"passes": all(passes), "mean": year["strength_28d"].mean(), "safe target": run.safe}

    show("years", each(work, range(seeds[0], seeds[0] + 10 * len(seeds))))


def _passes(results, limit):
    k = tolerance_factor(len(results), fractile(limit.column, limit.side))
    values = results if limit.single else bound(results.mean(), results.std(), k, limit.side)
    return bool(np.all(values >= limit.value if limit.side == "lower" else values <= limit.value))


if __name__ == "__main__":
    studies = {s.__name__: s for s in (rivals, mistakes, steady, cost, lab, trials, years)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1000, help="under 100 was for choosing")
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    JOBS = given.jobs
    for study in given.studies:
        studies[study](range(given.first_seed, given.first_seed + given.seeds))
