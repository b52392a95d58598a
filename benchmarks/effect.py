"""`study effect`: the published protocol, and how often each range covers a known effect.

python benchmarks/effect.py DATA_FOLDER [--only PART] [--quick]
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from cemcast.records.parsing.tables import read_table
from cemcast.studies.effect import forest_r_learner, r_learner
from cemcast.studies.effect.adjustment import pose_question
from cemcast.studies.effect.checks import overlap, placebo, variants
from cemcast.studies.effect.source import read_effect_table
from cemcast.studies.effect.study import effect_study

YEH = ["dose", "slag", "fly_ash", "water", "plasticiser", "coarse", "fine", "age", "y"]
TABLE_2 = [  # the paper's rows, and mean age, fly ash and water
    (210, 33.75, 91.31, 183.26),
    (203, 47.45, 76.41, 181.10),
    (207, 41.12, 59.90, 181.72),
    (208, 55.94, 19.43, 184.65),
    (202, 50.32, 23.20, 176.94),
]


def independent(rng, rows, dosed, truth, noise=lambda x, dose: 1):
    """Rows of four normal columns, and the truth's mean derivative along the dose."""
    x = rng.normal(size=(4, rows))
    dose = dosed(x, rng.normal(size=rows))
    y = truth(x, dose) + noise(x, dose) * rng.normal(size=rows)
    effect = np.mean(truth(x, dose + 0.01) - truth(x, dose - 0.01)) / 0.02
    return pd.DataFrame(x.T, columns=list("abcd")).assign(dose=dose, y=y), effect


def linear(rng, rows):
    return independent(rng, rows, lambda x, v: x[0] + x[1] + v, lambda x, t: t + 2 * x[0] - x[2])


def shared_curve(curve, rng, rows):
    """One curve moves both dose and outcome, so that a plain regression more than doubles it."""
    return independent(rng, rows, lambda x, v: curve(x) + 0.7 * v, lambda x, t: t + 2 * curve(x))


curved = partial(shared_curve, lambda x: x[0] ** 2 + np.sin(2 * x[1]) + x[2] * x[3] / 2)
stepped = partial(shared_curve, lambda x: 2 * (x[0] > 0) + abs(x[1]))


def varying(rng, rows):
    return independent(
        rng,
        rows,
        lambda x, v: x[0] + v,
        lambda x, t: (1 + np.tanh(x[1])) * t - 0.15 * t**2 + 2 * x[0],
        lambda x, t: 0.4 + 0.6 * abs(t - x[0]),
    )


def uneven(rng, rows):
    return independent(
        rng,
        rows,
        lambda x, v: x[0] + np.exp(x[1] / 2) * v,
        lambda x, t: (1 + 0.7 * x[1]) * t + 2 * x[0],
    )


def two_doses(rng, rows):
    return independent(
        rng, rows, lambda x, v: 1.0 * (x[0] + v > 0), lambda x, t: (2 + x[1]) * t + 2 * x[0]
    )


def aged(rng, rows):
    """Mixes at four ages, each with its own batching error."""
    count = rows // 4
    water, slag = rng.uniform(150, 210, count), rng.uniform(0, 150, count)
    dose = 300 + 1.5 * (water - 180) - 0.8 * (slag - 75) + rng.normal(0, 35, count)
    mix = pd.DataFrame({"dose": dose, "water": water, "slag": slag, "fly_ash": 0.0})
    return _with_strength(rng, mix.merge(pd.DataFrame({"age": [3, 7, 28, 90]}), how="cross"))


def yeh_inputs(yeh, rng, rows):
    """Real mixes and ages, with a simulated strength."""
    table = yeh.drop(columns="y").drop_duplicates()
    mix = table.groupby(YEH[:7]).ngroup()
    order = np.argsort(rng.permutation(mix.max() + 1)[mix], kind="stable")
    return _with_strength(rng, table.iloc[order[:rows]])


def _with_strength(rng, table):
    """Abrams' law times a maturity curve, with 9% of batching error and 2 MPa of test error."""

    def strength(cement):
        ratio = table["water"] / (cement + 0.8 * table["slag"] + 0.45 * table["fly_ash"])
        return 125 / 7**ratio * table["age"] / (4 + 0.85 * table["age"] + table["fly_ash"] / 60)

    mix = table.groupby(list(table.columns.drop("age"))).ngroup().to_numpy()
    batch = 1 + 0.09 * rng.normal(size=mix.max() + 1)[mix]
    y = strength(table["dose"]) * batch + 2 * rng.normal(size=len(table))
    return table.assign(y=y), np.mean(strength(table["dose"] + 0.5) - strength(table["dose"] - 0.5))


def dated(rng, rows):
    """Autocorrelated days, and a slow drift that moves dose and outcome and is in no column."""

    def wander(memory):
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=rows + 300))[300:]

    table, drift = pd.DataFrame({name: wander(0.8) for name in "abcd"}), wander(0.99)
    dose = table["a"] + drift + wander(0.6)
    y = dose + table["a"] + table["b"] + 1.5 * drift + wander(0.7) + rng.normal(size=rows)
    return table.assign(dose=dose, y=y, date=pd.date_range("2024-01-01", periods=rows)), 1.0


def truths(yeh):
    real = partial(yeh_inputs, yeh)
    return [
        ("linear confounding", linear, [50]),
        ("strong curved confounding", curved, [50, 200, 1000]),
        ("strong confounding with a step", stepped, [150]),
        ("effect varies and levels off, uneven noise", varying, [150]),
        ("effect is larger where the dose varies more", uneven, [150]),
        ("two doses", two_doses, [100]),
        ("mixes at four ages", aged, [52, 200]),
        ("Yeh's inputs", real, [200, 1000]),
        ("dated, with hidden drift", dated, [100, 400]),
    ]


def simulated(truth, rows, tables):
    for seed in range(tables):
        table, effect = truth(np.random.default_rng([rows, seed]), rows)
        yield pose_question(table, "y", "dose", None, None).dosing, effect


def coverage(yeh, tables):
    print("| simulated truth | rows | tables | bias | half-width | covered |\n" + "|---" * 6 + "|")
    for name, truth, sizes in truths(yeh):
        for rows in sizes:
            count = max(1, tables // 5) if rows == 1000 else tables
            found = [(r_learner.estimate(d), effect) for d, effect in simulated(truth, rows, count)]
            errors = np.array([e.average / effect - 1 for e, effect in found])
            halves = np.array([(e.upper - e.average) / effect for e, effect in found])
            print(
                f"| {name} | {rows} | {count} | {errors.mean():+.0%} | {np.median(halves):.0%} "
                f"| {np.mean(abs(errors) <= halves):.0%} |",
                flush=True,
            )


def forest_errors(dosing, effect):
    shuffled = forest_r_learner.fit_forests(dosing, forest_r_learner.shuffled_folds(dosing, 0))
    grouped = forest_r_learner.fit_forests(dosing, dosing.mixes % 5)
    return np.array([shuffled.average, shuffled.slope, grouped.slope]) / effect - 1


def forest_coverage(yeh, tables):
    """Each is granted a range of just the right width: 1.96 SD of its errors over the tables."""
    print(
        "| bias, covered | the paper's average | slope, shuffled | slope, by mix |\n"
        + "|---" * 4
        + "|"
    )
    cases = [
        ("strong curved confounding", curved, 200),
        ("mixes at four ages", aged, 200),
        ("Yeh's inputs", partial(yeh_inputs, yeh), 1000),
    ]
    for name, truth, rows in cases:
        errors = np.array([forest_errors(*case) for case in simulated(truth, rows, tables)])
        cells = [
            f"{e.mean():+.0%}, {np.mean(abs(e) <= 1.96 * e.std(ddof=1)):.0%}" for e in errors.T
        ]
        print(f"| {name}, {rows} rows | {' | '.join(cells)} |", flush=True)


def reproduce(yeh, resamples):
    dosing = pose_question(yeh, "y", "dose", None, None).dosing
    found = forest_r_learner.estimate(dosing, resamples=resamples)
    effects, refit = (
        found.at(dosing.dose, dosing.others),
        partial(forest_r_learner.estimate, resamples=0),
    )
    low, high = np.quantile(effects, [0.05, 0.95])
    print("| Yeh's data | paper | its protocol here |\n|---|---|---|")
    print(f"| average | 0.136 | {found.average:.3f} |")
    print(f"| 95% range | 0.1055 to 0.1433 | {found.lower:.3f} to {found.upper:.3f} |")
    print(f"| 5th to 95th percentile of rows | -0.027 to 0.370 | {low:.3f} to {high:.3f} |")
    print(f"| 5% tails trimmed | 0.149 | {refit(next(variants(dosing))[1]).average:.3f} |")
    print(f"| placebo | near 0 | {refit(placebo(dosing, 0)).average:.3f} |\n")

    print("| fifth | cement | rows | age | fly ash | water | the paper's |\n" + "|---" * 7 + "|")
    for (_, row), paper in zip(overlap(dosing, effects).iterrows(), TABLE_2, strict=True):
        means = " | ".join(f"{row[f'{c} mean']:.2f}" for c in ("age", "fly_ash", "water"))
        cement = f"{row['dose_from']:.1f} to {row['dose_to']:.1f}"
        print(f"| {row['quintile']:.0f} | {cement} | {row['rows']:.0f} | {means} | {paper} |")

    print("\n| forests, 3 seeds | dose R² | slope | mean of the effects |\n|---|---|---|---|")
    for by, leaf in [("row", 1), ("row", 5), ("row", 10), ("row", 20), ("mix", 10)]:
        fits = [
            forest_r_learner.fit_forests(dosing, _folds(dosing, by, s), s, leaf) for s in range(3)
        ]
        spans = [
            np.sort([getattr(f, name) for f in fits]) for name in ("explained", "slope", "average")
        ]
        print(
            f"| folds by {by}, leaf {leaf} | "
            + " | ".join(f"{s[0]:.3f} to {s[-1]:.3f}" for s in spans)
            + " |"
        )


def _folds(dosing, by, seed):
    if by == "row":
        return forest_r_learner.shuffled_folds(dosing, seed)
    return np.random.default_rng(seed).permutation(dosing.mixes.max() + 1)[dosing.mixes] % 5


def defaults(data):
    print("| default method | average | 95% range | seconds | CPU seconds |\n|---|---|---|---|---|")
    cases = [("Concrete_Data.xls", "concrete", "cement"), ("plant_cpn50.csv", "r28", "sba")]
    for file, outcome, dose in cases:
        wall, cpu = time.perf_counter(), time.process_time()
        study = effect_study(read_effect_table(data / file), outcome, dose)
        print(
            f"| {file} | {study.average:.4f} | {study.lower:.4f} to {study.upper:.4f} "
            f"| {time.perf_counter() - wall:.0f} | {time.process_time() - cpu:.0f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["defaults", "paper", "coverage", "forests"])
    parser.add_argument("--quick", action="store_true", help="too few tables to mean anything")
    given = parser.parse_args()
    yeh = read_table(given.data / "Concrete_Data.xls").set_axis(YEH, axis=1)
    parts = {
        "defaults": partial(defaults, given.data),
        "paper": partial(reproduce, yeh, 4 if given.quick else 80),
        "coverage": partial(coverage, yeh, 2 if given.quick else 100),
        "forests": partial(forest_coverage, yeh, 2 if given.quick else 20),
    }
    for name in [given.only] if given.only else parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
