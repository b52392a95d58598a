"""False alerts and detection on simulated plants, with every check running every night.

Each plant gets a real forecaster, trained once when the watch begins. Its forecasts, each made as
of its own day, feed the checks on errors and coverage. Slides are judged against a training range
that ends 60 days back, as a champion's does under weekly retraining.

    python benchmarks/drift.py [--quick] [--only false|shortfall|detection] [--seed N] [--plants N]
"""

import argparse
import time
from collections import Counter
from datetime import timedelta

import numpy as np
import pandas as pd

from cemcast.drift.episodes import Shown
from cemcast.drift.watch import watch
from cemcast.forecast.promotion.candidate import train_candidate
from cemcast.forecast.promotion.history import History
from cemcast.records.moduli import add_moduli
from cemcast.records.simulation import PRODUCTS, SPREAD, START, Shift, Stop, simulate
from cemcast.records.timeline import known_by
from cemcast.settings import Settings

SETTINGS = Settings(stages=(0, 2, 7))
PRODUCT = next(iter(PRODUCTS))
FIRST_NIGHT = 120


def day(number):
    return START + timedelta(days=number)


def forecasts(records, trained_on):
    known = known_by(records, day(trained_on), {})
    candidate = train_candidate(known, History(PRODUCT), None, day(trained_on), SETTINGS)
    issued = candidate.forecaster.at_stages(records)
    return issued[issued["sampled_at"] >= pd.Timestamp(day(trained_on))]


def nights(records, issued, numbers):
    """Yield the episodes after each night."""
    episodes, last = (), None
    for today in map(day, numbers):
        scored = issued[issued["sampled_at"] <= pd.Timestamp(today - timedelta(days=28))]
        trained = {PRODUCT: today - timedelta(days=60)}
        known = known_by(records, today, {})
        episodes, last = watch(known, scored, episodes, today, SETTINGS, trained, last), today
        yield episodes


def false_alerts(plants, seed):
    print("| autocorrelation | product-years | false alerts a year | by check |\n|---|---|---|---|")
    for autocorrelation, count in plants.items():
        checks = Counter()
        for plant in range(count):
            records = add_moduli(
                simulate(
                    FIRST_NIGHT + 730,
                    seed=seed + plant,
                    autocorrelation=autocorrelation,
                    missing=0.05,
                    weekends=plant % 2 == 1,
                )
            )
            issued = forecasts(records, FIRST_NIGHT)
            *_, episodes = nights(records, issued, range(FIRST_NIGHT, FIRST_NIGHT + 730))
            checks.update(str(episode.check) for episode in episodes)
        split = ", ".join(f"{check} {count}" for check, count in checks.most_common())
        years = 2 * count
        print(
            f"| {autocorrelation} | {years} | {checks.total() / years:.2f} | {split} |", flush=True
        )


def shortfalls(plants, seed):
    """2 MPa that only the 28-day results show, and the false alerts of the year before it."""
    print("| plant | day-7 error | told in 35 days | median days | false alerts a year |")
    print("|---|---|---|---|---|")
    kinds = {  # with the day of training, and the days watched before the first low result
        "a sample a day": ({}, 300, 365),
        "the same, with more scatter": ({"noise": 1.35}, 300, 365),
        "three samples a day": ({"per_day": 3}, 300, 365),
        "a sample a week": ({"per_day": 1 / 7}, 730, 365),
        "a new workspace": ({}, 300, 28),
    }
    for name, (options, trained, before) in kinds.items():
        first, waits, errors, false = trained + before, [], [], 0
        drifts = [Shift("late_gain", day(first - 28), -2)]
        for plant in range(plants):
            records = add_moduli(simulate(first + 36, seed=seed + plant, drifts=drifts, **options))
            issued = forecasts(records, trained)
            steady = issued[issued["sampled_at"] < pd.Timestamp(drifts[0].start)].query(
                "stage == 7"
            )
            errors += list(steady["actual"] - steady["forecast"])
            *_, episodes = nights(
                records, issued, [*range(trained, first, 7), *range(first, first + 36)]
            )
            false += sum(episode.opened_on < day(first) for episode in episodes)
            told = [(e.opened_on - day(first)).days for e in episodes if tells_of_shortfall(e)]
            waits.append(min((wait for wait in told if wait >= 0), default=np.inf))
        error = f"{np.sqrt(np.mean(np.square(errors))):.2f}" if errors else ""
        rate = f"{false / plants:.2f}" if errors else ""
        share = f"{np.isfinite(waits).sum()} of {plants}"
        print(f"| {name} | {error} | {share} | {np.median(waits):.0f} | {rate} |", flush=True)


def tells_of_shortfall(episode):
    return episode.direction < 0 and any(trace.shown is Shown.ERROR for trace in episode.traces)


def scenarios(plant, start):
    """Each drift, the check that should report it, and the days that it has to do so."""
    column, sign = list(SPREAD)[plant % len(SPREAD)], (-1) ** plant
    size = sign * SPREAD[column]
    return {
        "3 SD step in an input": (Shift(column, start, 3 * size), "input", 20),
        "3 MPa drop at all ages": (Shift("strength", start, -3), "strength", 27),
        "4 SD slide in an input over 120 days": (Shift(column, start, 4 * size, 120), "input", 120),
        "a test stops": (Stop(column, start), "stopped", 20),
    }


def delay(records, history, drift, check, allowed):
    """The days from a drift to its alert. Errors are left out: they would only add alerts."""
    nothing = pd.DataFrame({"sampled_at": pd.to_datetime([])})
    numbers = range(history - 1, history + allowed + 1)
    for number, episodes in zip(numbers, nights(records, nothing, numbers), strict=True):
        for episode in episodes:
            right = drift.column in episode.columns or (
                check == "strength" and episode.direction < 0
            )
            if episode.check == check and right and episode.opened_on >= drift.start:
                return number - history
    return np.inf


def detection(plants, seed):
    print("| drift | days of history | reported in time | days allowed | median days |")
    print("|---|---|---|---|---|")
    for history in (365, 180):
        delays = {}
        for plant in range(plants):
            for name, (drift, check, allowed) in scenarios(plant, day(history)).items():
                records = simulate(history + allowed + 1, seed=seed + plant, drifts=[drift])
                found = delay(add_moduli(records), history, drift, check, allowed)
                delays.setdefault((name, allowed), []).append(found)
        for (name, allowed), found in delays.items():
            share = f"{np.isfinite(found).sum()} of {plants}"
            print(
                f"| {name} | {history} | {share} | {allowed} | {np.median(found):.0f} |", flush=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", choices=["false", "shortfall", "detection"])
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--plants", type=int)
    given = parser.parse_args()
    plants = given.plants or (2 if given.quick else 50)
    if given.only in (None, "false"):
        others = {} if given.quick else dict.fromkeys([0.5, 0.0], max(plants // 5, 1))
        false_alerts({0.8: plants} | others, given.seed)
        print()
    if given.only in (None, "shortfall"):
        shortfalls(plants, given.seed)
        print()
    if given.only in (None, "detection"):
        detection(plants, given.seed)
    print(f"\nCPU time: {time.process_time():.0f} s")


if __name__ == "__main__":
    main()
