"""Forecasts on the days that are not ordinary, on simulated plants.

python benchmarks/unusual_days.py [off-grade] [new] [weekly] [press] [early] [--seeds 10]

Each model is trained once on a year, and forecasts each later sample as of its stages' days.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from accuracy import SETTINGS, STAGES, day, table

from cemcast.forecast.beyond.experience import Experience
from cemcast.forecast.sharing.lending import borrow
from cemcast.forecast.training import train
from cemcast.learning.metrics import rmse
from cemcast.records.simulation import PRODUCTS, SPREAD, Cement, OffGrade, Shift, simulate

MAIN, *OTHERS = PRODUCTS
YEAR = 365
TRUTHS = ("linear", "nonlinear")


def taken(forecasts, first, last=10_000):
    days = forecasts["sampled_at"]
    return forecasts[days.between(pd.Timestamp(day(first)), pd.Timestamp(day(last)))]


def error(forecasts, stage):
    own = forecasts[forecasts["stage"] == stage]
    return rmse(own["actual"], own["forecast"])


def held(forecasts, suffix="", actual="actual"):
    inside = forecasts[actual].between(forecasts[f"lower{suffix}"], forecasts[f"upper{suffix}"])
    return f"{inside.mean():.0%}"


def off_grade(seeds):
    """Four failures of three days on each plant, 70 days apart."""
    rows = []
    for truth in TRUTHS:
        found = []
        for seed in seeds:
            random = np.random.default_rng(seed)
            sizes = [("coarse", 90, 190), ("diluted", 3, 8)] * 2
            drifts = [
                OffGrade(kind, day(YEAR + 5 + 70 * n), 3, random.uniform(least, most))
                for n, (kind, least, most) in enumerate(sizes)
            ]
            records = simulate(YEAR + 220, seed=seed, truth=truth, drifts=drifts)
            model = train(records, MAIN, day(YEAR), SETTINGS)
            blind = replace(model, experience=Experience({}, model.experience.strengths, ()))
            both = model.at_stages(records).assign(blind=blind.at_stages(records)["forecast"])
            for n, drift in enumerate(drifts):
                found.append(
                    taken(both, YEAR + 5 + 70 * n, YEAR + 7 + 70 * n).assign(kind=drift.kind)
                )
        found = pd.concat(found)
        for kind, own in [*found.groupby("kind"), ("both", found)]:
            first = own[own["stage"] == 0]
            errors = error(own, 0), rmse(first["actual"], first["blind"])
            named = f"{(first['outside'] != '').mean():.0%}"
            rows.append([truth, kind, *errors, held(first), error(own, 7), held(own), named])
    header = ["simulated plant", "off grade", "RMSE, day 0", "with nothing assumed", "in range"]
    table([*header, "RMSE, day 7", "in range, all stages", "named in `outside`"], rows)


def new(seeds):
    """Each of the other cements starts beside the first, and is followed for 75 days."""
    rows = []
    for truth in TRUTHS:
        found = []
        for number, seed in enumerate(seeds):
            name = OTHERS[number % len(OTHERS)]
            whole = simulate(
                YEAR + 75, products=[Cement(MAIN), Cement(name)], seed=seed, truth=truth
            )
            records = whole[(whole["product"] == MAIN) | (whole["sampled_at"] >= str(day(YEAR)))]
            lender = train(records, MAIN, day(YEAR), SETTINGS)
            borrowed = borrow(records, name, lender, day(YEAR + 2), SETTINGS).at_stages(records)
            own = taken(train(whole, name, day(YEAR), SETTINGS).at_stages(whole), YEAR)
            found.append(borrowed.assign(own=own["forecast"].to_numpy()))
        found = pd.concat(found)
        on = found["sampled_at"] + pd.to_timedelta(found["stage"], "D")
        fifth = pd.Timestamp(day(YEAR + 32))
        spans = {
            "the first week": on < pd.Timestamp(day(YEAR + 7)),
            "before the fifth result": on < fifth,
            "from the fifth result": on >= fifth,
        }
        for span, chosen in spans.items():
            last = found[chosen & (found["stage"] == 7)]
            errors = [error(last, 7), rmse(last["actual"], last["own"])] if len(last) else ["", ""]
            rows.append([truth, span, held(found[chosen]), *errors])
    table(
        ["simulated plant", "forecasts of", "in range", "RMSE, day 7", "with a year's history"],
        rows,
    )


def unrelated(records, seed):
    """The records with the first cement's inputs under each other's names, so no slope is alike."""
    own, inputs = records["product"] == MAIN, list(SPREAD)
    scores = (records.loc[own, inputs] - records.loc[own, inputs].mean()) / pd.Series(SPREAD)
    swapped = scores[np.random.default_rng(seed).permutation(inputs)].set_axis(inputs, axis=1)
    changed = records.copy()
    changed.loc[own, inputs] += (swapped - scores) * pd.Series(SPREAD)
    return changed


def weekly(seeds):
    """A cement sampled weekly beside a daily one, scored on its second year."""
    rows = []
    for truth in TRUTHS:
        for shares, kiln in {"one kiln": 0, "slopes only": 1, "nothing": 1}.items():
            beside, alone, coupled = [], [], 0
            for seed in seeds:
                products = [Cement(MAIN), Cement(OTHERS[0], per_day=1 / 7, kiln=kiln)]
                records = simulate(2 * YEAR, products=products, seed=seed, truth=truth)
                records = unrelated(records, seed) if shares == "nothing" else records
                model = train(records, OTHERS[0], day(YEAR), SETTINGS)
                coupled += model.model.sibling is not None
                beside.append(taken(model.at_stages(records), YEAR))
                own = records[records["product"] != MAIN]
                alone.append(taken(train(own, OTHERS[0], day(YEAR), SETTINGS).at_stages(own), YEAR))
            gains = [1 - error(pd.concat(beside), s) / error(pd.concat(alone), s) for s in STAGES]
            rows.append(
                [truth, shares, f"{coupled} of {len(seeds)}", *(f"{g:+.1%}" for g in gains)]
            )
    table(["simulated plant", "they share", "coupled", "gain, day 0", "day 2", "day 7"], rows)


def press(seeds):
    """The share of the curing samples that end in range, some days after the press lost 4 MPa."""
    found = {days: [] for days in (-1, 3, 5, 10, 20, 40)}
    for seed in seeds:
        records = simulate(450, seed=seed, truth="linear", drifts=[Shift("press", day(400), -4)])
        model = train(records, MAIN, day(YEAR), SETTINGS)
        actual = records[["sample_id"]].assign(actual=records["strength_28d"])
        for days, tables in found.items():
            tables.append(model.forecast(records, day(400 + days)).merge(actual))
    table(
        ["days after the step", *map(str, found)],
        [["in range", *(held(pd.concat(t)) for t in found.values())]],
    )


def early(seeds):
    """The early strengths that are still to come, on ordinary days."""
    rows = []
    for truth in TRUTHS:
        found = []
        for seed in seeds:
            records = simulate(YEAR + 120, seed=seed, truth=truth)
            forecasts = train(records, MAIN, day(YEAR), SETTINGS).at_stages(records)
            found.append(taken(forecasts, YEAR).merge(records.filter(regex="sample_id|strength")))
        for stage, age in (0, 2), (0, 7), (2, 7):
            own, actual = pd.concat(found).query(f"stage == {stage}"), f"strength_{age}d"
            errors = rmse(own[actual], own[f"forecast_{age}d"]), float(own[actual].std())
            rows.append([truth, age, stage, *errors, held(own, f"_{age}d", actual)])
    table(["simulated plant", "age", "made on day", "RMSE", "the results' SD", "in range"], rows)


if __name__ == "__main__":
    studies = {s.__name__.replace("_", "-"): s for s in (off_grade, new, weekly, press, early)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=2000, help="under 100 was for choosing")
    given = parser.parse_args()
    for study in given.studies:
        studies[study](range(given.first_seed, given.first_seed + given.seeds))
        print(flush=True)
