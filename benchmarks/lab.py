"""How often the lab and the cement are named rightly on simulated plants, and whether ranges hold.

python benchmarks/lab.py steps [--seeds 40]
python benchmarks/lab.py steady [--seeds 20] [--real DATA/plant_cpn50.csv]
python benchmarks/lab.py periods [--seeds 40]
"""

import argparse
from datetime import timedelta
from time import process_time

import numpy as np
import pandas as pd

from cemcast.api import read_records
from cemcast.causes.cement import cement_changes
from cemcast.causes.lab import lab_offset
from cemcast.causes.period import break_down
from cemcast.records.columns import strength_ages
from cemcast.records.simulation import PRODUCTS, REFERENCE, SPREAD, START, Shift, simulate
from cemcast.records.simulation.cements import INPUTS, chemistry_effect
from cemcast.records.timeline import due_on
from cemcast.settings import parse_settings

SETTINGS = parse_settings({"products": {REFERENCE: {"reference": True}}})
FIRST_SEED = 2000  # the method's settings were chosen on seeds below 100
PRODUCT = next(iter(PRODUCTS))
STEP = START + timedelta(240)
DAY = timedelta(1)
NIGHTS = (3, 7, 14, 21)  # after the step


def press(seed, **plant):
    return simulate(270, seed=seed, drifts=[Shift("press", STEP, -3)], **plant), -3


def cement(seed, only=None, **plant):
    return simulate(270, seed=seed, drifts=[Shift("strength", STEP, -3, product=only)], **plant), 0


def late_gain(seed, **plant):
    first = STEP - timedelta(28)
    return simulate(270, seed=seed, drifts=[Shift("late_gain", first, -3)], **plant), 0


def low_by_8_percent(seed, **plant):
    records = simulate(270, seed=seed, **plant)
    for column, age in strength_ages(records).items():
        records.loc[due_on(records, age) >= pd.Timestamp(STEP), column] *= 0.92
    return records, -0.08 * PRODUCTS[PRODUCT][0]


def steady_plant(seed, daily=0.0, **plant):
    records = simulate(425, seed=seed, **plant)
    factors = 1 + daily * np.random.default_rng(seed).normal(size=500)
    for column, age in strength_ages(records).items():
        records[column] *= factors[(due_on(records, age) - pd.Timestamp(START)).dt.days]
    return records


WEEKLY = {"reference": True}
SPARSE = WEEKLY | {"per_day": 3 / 7, "weekends": True}
STEPS = {
    "press −3 MPa": (press, WEEKLY),
    "press −3 MPa, 4 products": (press, WEEKLY | {"products": 4}),
    "press −3 MPa, 3 samples a week": (press, SPARSE),
    "press −3 MPa, no reference": (press, {}),
    "press −3 MPa, 28-day tests only": (press, WEEKLY | {"ages": (28,)}),
    "every test 8% low, no reference": (low_by_8_percent, {}),
    "cement −3 MPa": (cement, WEEKLY),
    "cement −3 MPa, one of 4 products": (cement, WEEKLY | {"products": 4, "only": PRODUCT}),
    "cement −3 MPa, 3 samples a week": (cement, SPARSE),
    "cement −3 MPa, no reference": (cement, {}),
    "cement −3 MPa at 28 days only": (late_gain, WEEKLY),
}
STEADY = {
    "one product": {},
    "one product and a reference": WEEKLY,
    "4 products, a reference and repeats": WEEKLY
    | {"products": 4, "repeats": 0.1, "repeat_after": 7},
    "3 samples a week": SPARSE,
    "4 products, and test days that scatter by 2%": WEEKLY | {"products": 4, "daily": 0.02},
}

PERIODS = {
    "none": [],
    "Blaine −30": [Shift("blaine", STEP, -30)],
    "loss on ignition +0.8": [Shift("loi", STEP, 0.8)],
    "Blaine −30, press −3 MPa and cement −2 MPa": [
        Shift("blaine", STEP, -30),
        Shift("press", STEP + 28 * DAY, -3),
        Shift("strength", STEP, -2),
    ],
}


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def share(flags):
    return f"{np.mean(flags):.0%}" if len(flags) else "–"


def verdicts(records, day):
    """The lab's offset, and whether the first product's cement is named."""
    lab = lab_offset(records, day, SETTINGS)
    change = cement_changes(records, day, SETTINGS, lab).get(PRODUCT)
    return lab, bool(change and change.direction < 0 and change.since > STEP - timedelta(45))


def steps(seeds):
    """`wrong` counts a plant on which the other was blamed on any of the nights."""
    row("step", "right on day 7", "on day 21", "wrong", "dropped", "date within 2 days", "in range")
    row(*["---"] * 7)
    for name, (make, plant) in STEPS.items():
        right, wrong, dated, held = [], [], [], []
        for seed in seeds:
            records, true = make(seed, **plant)
            labs, cements = zip(
                *(verdicts(records, STEP + timedelta(n)) for n in NIGHTS), strict=True
            )
            right.append([bool(named) for named in (labs if true else cements)])
            wrong.append(any(cements if true else labs))
            if true and (lab := labs[-1]):
                dated.append(abs((lab.since - STEP).days) <= 2)
                held.append(lab.mpa.lower <= true <= lab.mpa.upper)
        nights = np.array(right)
        dropped = (nights[:, :-1] & ~nights[:, 1:]).any(axis=1)
        row(name, *map(share, (nights[:, 1], nights[:, -1], wrong, dropped, dated, held)))


def suspicions(records, days):
    """How many spells of suspicion there are, when every one of these days is looked at."""
    named = np.array([lab_offset(records, day, SETTINGS) is not None for day in days])
    return int((np.diff(named.astype(int), prepend=0) == 1).sum())


def steady(seeds, real):
    row("steady plant", "years", "times that the lab was suspected")
    row(*["---"] * 3)
    days = [START + timedelta(n) for n in range(60, 425, 7)]
    for name, plant in STEADY.items():
        row(name, len(seeds), sum(suspicions(steady_plant(s, **plant), days) for s in seeds))
    if real:
        records = read_records(real)
        days = pd.date_range(*records["sampled_at"].agg(["min", "max"]), freq="3D").date
        row("the real plant", f"{len(days) * 3 / 365:.1f}", suspicions(records, days))
    records, start = simulate(1000, products=4, per_day=5, reference=True), process_time()
    lab_offset(records, START + timedelta(999), SETTINGS)
    print(f"\nOne night on {len(records):,} samples: {process_time() - start:.2f} CPU seconds")


def true_parts(records, first, last, truth, lab):
    """What the simulated plant's own law gives for the change from the days before."""
    own = records[records["product"] == PRODUCT]
    before = own["sampled_at"].between(
        *map(pd.Timestamp, (first - (last - first) - DAY, first - DAY))
    )
    now = own["sampled_at"].between(pd.Timestamp(first), pd.Timestamp(last))
    contrast = (now / now.sum() - before / before.sum()).to_numpy()
    scores = {c: (own[c].to_numpy() - INPUTS[c][2][0]) / SPREAD[c] for c in INPUTS}
    ground_alike = scores | {c: 0 * scores[c] for c in ("blaine", "residue_45")}
    both, chemistry = (contrast @ chemistry_effect(s, 1, truth) for s in (scores, ground_alike))
    return {
        "fineness": both - chemistry,
        "chemistry": chemistry,
        "mill": 0.5 * contrast @ (own["mill"] == "Mill 2"),
        "lab": lab * contrast @ (due_on(own, 28) >= pd.Timestamp(STEP + 28 * DAY)),
    }


def periods(seeds):
    """Each cell has the share of ranges that hold the true part, and the parts' RMSE in MPa."""
    row("change", "truth", "fineness", "chemistry", "mill", "lab")
    row(*["---"] * 6)
    for name, drifts in PERIODS.items():
        for truth in "linear", "nonlinear":
            held, missed, last = [], [], STEP + 29 * DAY
            for seed in seeds:
                records = simulate(300, seed=seed, truth=truth, drifts=drifts, reference=True)
                (found,) = break_down(records, [PRODUCT], STEP, last, last + 28 * DAY, SETTINGS)
                lab = sum(drift.size for drift in drifts if drift.column == "press")
                true = true_parts(records, STEP, last, truth, lab)
                pairs = [(found.parts[cause], value) for cause, value in true.items()]
                held.append([part.lower <= value <= part.upper for part, value in pairs])
                missed.append([part.value - value for part, value in pairs])
            errors = np.sqrt(np.mean(np.square(missed), axis=0))
            row(
                name,
                truth,
                *map("{:.0%}, {:.2f}".format, np.mean(held, axis=0), errors, strict=True),
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("study", choices=["steps", "steady", "periods"])
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--real")
    given = parser.parse_args()
    chosen = range(given.first_seed, given.first_seed + given.seeds)
    if given.study == "steps":
        steps(chosen)
    elif given.study == "periods":
        periods(chosen)
    else:
        steady(chosen, given.real)
