"""What measurements add to a forecast, and what inputs that don't matter take from it.

python benchmarks/joining.py inputs [--seeds 5]
python benchmarks/joining.py files [--seeds 5]
python benchmarks/joining.py alerts [--seeds 5]
"""

import argparse
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from accuracy import FIRST_SEED, PRODUCT, STAGES, day, table
from drift import nights
from scipy.signal import lfilter

from cemcast import load_settings, read_records
from cemcast.forecast.training import train
from cemcast.records.checks.screening import screen
from cemcast.records.simulation import simulate, simulate_three_files
from cemcast.records.simulation.cements import wander
from cemcast.settings import Settings

INPUTS, MATTER, LEARNED, SCORED = 60, 10, 300, 200
NONE_SCORED = pd.DataFrame({"sampled_at": pd.to_datetime([])})
ACTING = ["blaine", "residue_45", "loi", "sio2", "al2o3", "so3", "k2o", "free_lime"]

# How the inputs that matter act, and how all of them move.
TRUTHS = {
    "independent inputs": {},
    "idle inputs correlated 0.7 with acting ones": {"correlation": 0.7},
    "inputs autocorrelated 0.9": {"autocorrelation": 0.9},
    "effects of unequal size": {"sizes": 1.2 * 0.7 ** np.arange(MATTER)},
    "weak effects": {"sizes": np.full(MATTER, 0.25)},
    "effects on the 28-day strength only": {"early": 0.0},
    "a tenth of the inputs' cells blank": {"blank": 0.1},
    "strongly nonlinear": {"nonlinear": True},
}


def wide_plant(
    seed,
    correlation=0.0,
    autocorrelation=0.0,
    sizes=(0.6,) * MATTER,
    early=1.0,
    blank=0.0,
    nonlinear=False,
):
    """A simulated plant with 60 inputs, and the names of the 10 that matter."""
    rng, days = np.random.default_rng([seed, 1]), LEARNED + 28 + SCORED
    shocks = rng.normal(size=(days + 100, INPUTS)) * np.sqrt(1 - autocorrelation**2)
    x = lfilter([1], [1, -autocorrelation], shocks, axis=0)[100:]
    twins = np.tile(x[:, :MATTER], INPUTS // MATTER - 1)
    x[:, MATTER:] = correlation * twins + np.sqrt(1 - correlation**2) * x[:, MATTER:]
    names = [f"input_{n:02d}" for n in rng.permutation(INPUTS)]
    records = simulate(days, seed=seed).drop(columns="mill")
    gaps = np.random.default_rng([seed, 2]).random(x.shape) < blank
    records[names] = np.where(gaps, np.nan, 20 + x)
    late = rng.choice([-1, 1], MATTER) * sizes
    first = early * (0.5 * late + 0.4 * np.abs(late) * rng.normal(size=MATTER))
    if nonlinear:  # the simulator's own eight inputs, and two more
        records[["strength_2d", "strength_7d", "strength_28d"]] += x[:, :2] @ (
            [[0.3, 0.45, 0.6]] * 2
        )
        chosen = [*ACTING, *names[: INPUTS - len(ACTING)]]
    else:
        quality = lfilter([0.25], [1, -0.967], rng.normal(size=days + 100))[100:]
        unseen = quality + 0.5 * rng.normal(size=days)
        ages = (2, 30, 0.6, first), (7, 45, 0.8, (first + early * late) / 2), (28, 60, 1, late)
        for age, mean, share, slopes in ages:
            scatter = share * (unseen + 0.87 * rng.normal(size=days))
            records[f"strength_{age}d"] = (mean + x[:, :MATTER] @ slopes + scatter).round(1)
        chosen = names
    return records.filter(regex="^(sample|product|strength)").join(records[chosen]), chosen[:MATTER]


def squared_errors(records, learned):
    """By stage, on the samples after the day on which so many results were in."""
    own = {name: {"day": 0} for name in records if name.startswith("input_")}
    as_of = day(learned - 1) + timedelta(days=28)
    forecaster = train(records, PRODUCT, as_of, Settings(stages=STAGES, inputs=own))
    found = forecaster.at_stages(screen(records, {}))
    found = found[found["sampled_at"] > pd.Timestamp(as_of)]
    return ((found["forecast"] - found["actual"]) ** 2).groupby(found["stage"]).mean().to_numpy()


def inputs(seeds):
    rows = []
    for name, truth in TRUTHS.items():
        errors = []
        for seed in seeds:
            records, matter = wide_plant(seed, **truth)
            idle = [c for c in records if c.startswith("input_") and c not in matter]
            errors.append(
                [squared_errors(r, LEARNED) for r in (records.drop(columns=idle), records)]
            )
        few, every = np.sqrt(np.mean(errors, axis=0))
        worst = np.sqrt(np.array(errors)[:, 1] / np.array(errors)[:, 0]).max()
        rows.append([name, few[0], *(f"{r - 1:+.1%}" for r in (*every / few, worst))])
    header = ["simulated truth", "RMSE with 10, day 0", "with 60, day 0", "day 2", "day 7"]
    table([*header, "worst seed and stage"], rows)


def files(seeds):
    errors = []
    for seed in seeds:
        plant = simulate_three_files(LEARNED + 28 + SCORED, seed=seed)
        with TemporaryDirectory() as folder:
            plant.write(Path(folder))
            joined = read_records(folder, load_settings(Path(folder, "cemcast.toml")))
        errors.append(
            [squared_errors(r, LEARNED) for r in (joined, plant.by_hand, plant.strengths)]
        )
    names = "three files", "joined by hand", "the strength file alone"
    found = zip(names, np.sqrt(np.mean(errors, axis=0)), strict=True)
    rows = [[name, *(f"{rmse:.3f}" for rmse in by_stage)] for name, by_stage in found]
    table(["simulated records", "RMSE, day 0", "day 2", "day 7"], rows)


def alerts(seeds):
    """False alerts in a year of every third night, as steady inputs are added to the usual 15."""
    rows = []
    for count in 15, INPUTS:
        opened = 0
        for seed in seeds:
            records = simulate(150 + 365, seed=seed, autocorrelation=0.8)
            more = wander(np.random.default_rng(seed).normal(size=(len(records), count - 15)), 0.8)
            records = records.join(pd.DataFrame(20 + more).round(2).add_prefix("input_"))
            *_, episodes = nights(records, NONE_SCORED, range(150, 150 + 365, 3))
            opened += len(episodes)
        rows.append([count, len(seeds), opened / len(seeds)])
    table(["inputs", "simulated product-years", "false alerts a year"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["inputs", "files", "alerts"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    given = parser.parse_args()
    globals()[given.measure](range(given.first_seed, given.first_seed + given.seeds))
