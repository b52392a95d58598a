"""False alerts and detection on simulated plants, with every check running every night.

Each plant gets a real forecaster, trained once when the watch begins. Its forecasts, each made as
of its own day, feed the checks on errors and coverage. Slides are judged against a training range
that ends 60 days back, as a champion's does under weekly retraining.

    python benchmarks/drift.py [--quick] [--only false|detection] [--seed N]
"""

import argparse
import time
from collections import Counter
from datetime import timedelta

import numpy as np
import pandas as pd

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
    parser.add_argument("--only", choices=["false", "detection"])
    parser.add_argument("--seed", type=int, default=1000)
    given = parser.parse_args()
    if given.only != "detection":
        false_alerts({0.8: 1} if given.quick else {0.8: 50, 0.5: 10, 0.0: 10}, given.seed)
        print()
    if given.only != "false":
        detection(3 if given.quick else 60, given.seed)
    print(f"\nCPU time: {time.process_time():.0f} s")


if __name__ == "__main__":
    main()
