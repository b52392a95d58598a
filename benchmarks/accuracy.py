"""Forecast error and range coverage, through the backtest with its real gate.

python benchmarks/accuracy.py real DATA/plant_cpn50.csv
python benchmarks/accuracy.py simulated [--seeds 3] [--trials 50] [--cache FOLDER] [--quick]
"""

import argparse
import json
from dataclasses import astuple
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from published_recipe import tune_stages

from cemcast import api
from cemcast.evidence.replay import replay
from cemcast.forecast.accuracy import gain_over_rival, summarise
from cemcast.forecast.known import known_records
from cemcast.forecast.models import hybrid_training, published_training
from cemcast.forecast.models.arrays import day_number
from cemcast.forecast.promotion.due import labelled_hash
from cemcast.forecast.training import Trainer
from cemcast.learning.metrics import rmse
from cemcast.learning.published import TRIALS
from cemcast.plant.concerns.forecasts import is_grave
from cemcast.records.columns import KEY
from cemcast.records.simulation import PRODUCTS, START, Shift, simulate
from cemcast.records.timeline import known_by
from cemcast.settings import Settings

STAGES = (0, 2, 7)
SETTINGS = Settings(stages=STAGES)
PRODUCT = next(iter(PRODUCTS))
FIRST_SEED = 2000  # the model's settings were chosen on seeds below 100


def day(number):
    return START + timedelta(days=number)


# Each plant's first scored day, and how it is simulated.
LINEAR = {"days": 485, "truth": "linear"}
PLANTS = {
    "linear": (365, LINEAR),
    "strongly nonlinear": (365, {"days": 485}),
    "a sudden 3 MPa step": (365, LINEAR | {"drifts": [Shift("strength", day(395), -3)]}),
    "a 3 MPa step in the press": (365, LINEAR | {"drifts": [Shift("press", day(395), -3)]}),
    "a slow slide": (365, LINEAR | {"drifts": [Shift("strength", day(365), -3, over=120)]}),
    "half the early tests missing": (365, {"days": 485, "missing": 0.5}),
    "80 samples only": (100, {"days": 160, "per_day": 0.5}),
}


def table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in row) + " |")


def real(path):
    result = replay(api.read_records(path), date(2019, 1, 1), SETTINGS)
    forecasts, rows = result.forecasts, []
    for s in summarise(forecasts).itertuples():
        gain = gain_over_rival(forecasts[forecasts["stage"] == s.stage].dropna(subset="actual"))
        rows.append([s.stage, s.samples, f"{s.rmse:.3f}", s.bias, f"{s.coverage:.1%}"])
        rows[-1] += [s.spreadsheet_rmse, "{:.0%} ({:.0%} to {:.0%})".format(*astuple(gain))]
        rows[-1].append(s.recent_mean_rmse)
    header = ["day", "samples", "RMSE", "bias", "in range", "plain regression", "gain over it"]
    table([*header, "recent mean"], rows)
    samples = forecasts.assign(named=forecasts["outside"] != "", grave=is_grave)
    named, grave = samples.groupby(KEY)[["named", "grave"]].any().mean()
    print(f"\n{named:.1%} of the samples are outside experience, and {grave:.1%} call for action.")
    print(
        "\n" + ", ".join(f"{n} {kind}" for kind, n in result.events["event"].value_counts().items())
    )


def cached(cache, name, work):
    """The published recipe is slow, and does not change when the forecaster does."""
    if cache is None:
        return work()
    if not (stored := cache / f"{name}.json").exists():
        cache.mkdir(parents=True, exist_ok=True)
        stored.write_text(json.dumps(work()), encoding="utf-8")
    return json.loads(stored.read_text(encoding="utf-8"))


def rivals(records, start, trials, cache):
    """The published recipe, trained once and refitted every 28 days, and ours without boosters."""
    known = known_records(records, PRODUCT, None, {})
    samples, first = Trainer.of(known, PRODUCT, SETTINGS).samples, day_number(start)
    requests = samples.request_stages(np.flatnonzero(samples.day >= first), STAGES)
    monthly = first + (requests.day - first) // 28 * 28

    def forecasts(recipe, params, fitted_on):
        mean = np.zeros(len(fitted_on))
        for then in np.unique(fitted_on):
            model = recipe.fit(samples.training(then), STAGES, params, 0)
            mean[fitted_on == then] = model.predict(requests[fitted_on == then]).mean
        return mean.tolist()

    def published():
        history = labelled_hash(known_by(records, start, {}), PRODUCT, SETTINGS)
        training = samples.training(first)
        params = cached(cache, f"{history}-{trials}", lambda: tune_stages(training, STAGES, trials))
        return {
            "once": forecasts(published_training, params, np.full_like(monthly, first)),
            "monthly": forecasts(published_training, params, monthly),
        }

    return samples.keys.iloc[requests.rows].assign(
        stage=requests.stage,
        backbone=forecasts(hybrid_training, {}, monthly),
        **cached(cache, f"{labelled_hash(records, PRODUCT, SETTINGS)}-{trials}-all", published),
    )


def scored_plant(name, seed, trials, cache):
    first, options = PLANTS[name]
    records, start = simulate(seed=seed, **options), day(first)
    others = rivals(records, start, trials, cache)
    return replay(records, start, SETTINGS).forecasts.merge(others, on=[*KEY, "stage"])


def simulated(names, seeds, trials, cache):
    rows = []
    for name in names:
        plants = [scored_plant(name, FIRST_SEED + n, trials, cache) for n in range(seeds)]
        for stage, found in pd.concat(plants).groupby("stage"):
            ours, once, monthly, *rules, backbone = (
                rmse(found["actual"], found[column])
                for column in (
                    "forecast",
                    "once",
                    "monthly",
                    "spreadsheet",
                    "recent_mean",
                    "backbone",
                )
            )
            inside = found["actual"].between(found["lower"], found["upper"]).mean()
            ratio = ours / min(once, monthly, *rules)
            rows.append([name, stage, ours, min(once, monthly), min(rules), ratio, backbone])
            rows[-1] += [f"{(found['forecast'] - found['actual']).mean():+.2f}", f"{inside:.0%}"]
    header = ["simulated plant", "day", "cemcast", "published", "best simple rule"]
    table([*header, "cemcast ÷ best of those", "no boosters", "bias", "in range"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    plants = parser.add_subparsers(dest="plant", required=True)
    plants.add_parser("real").add_argument("file", type=Path)
    options = plants.add_parser("simulated")
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--trials", type=int, default=TRIALS, help="of the published recipe")
    options.add_argument("--cache", type=Path, help="keeps the published recipe's results")
    options.add_argument("--quick", action="store_true", help="one small plant, two trials")
    given = parser.parse_args()
    if given.plant == "real":
        real(given.file)
    elif given.quick:
        simulated(["80 samples only"], 1, 2, given.cache)
    else:
        simulated(PLANTS, given.seeds, given.trials, given.cache)
