"""The figures of `study fit`, `predict`, `formula`, `hydrate` and `design`, beside the papers'.

python benchmarks/studies.py [heat] [yeh] [simulated] [aluminate] [--quick]

`yeh` needs Concrete_Data.xls in the folder that CEMCAST_DATA names.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.multioutput import MultiOutputRegressor
from xgboost import XGBRegressor

from cemcast.errors import InputError
from cemcast.learning.folds import group_folds
from cemcast.learning.metrics import rmse
from cemcast.records.parsing.tables import read_table
from cemcast.studies.design.study import design_study
from cemcast.studies.fit.contenders import PUBLISHED_BOOSTERS
from cemcast.studies.fit.study import fit_study
from cemcast.studies.formula.study import formula_study
from cemcast.studies.hydrate.study import hydrate_study
from cemcast.studies.tables import example
from cemcast.studies.tables.mixes import mix_numbers

TARGETS = ["heat_12h", "heat_72h", "heat_168h", "peak_rate"]
PRINTED = {  # the heat paper's Tables 7 and 12
    "metrics": {
        "catboost": [16.719, 25.409, 35.576, 3.738],
        "extra_trees": [15.774, 20.969, 31.590, 3.489],
        "xgboost": [20.223, 20.739, 37.707, 4.476],
    },
    "test_metrics": {
        "catboost": [11.460, 11.163, 19.679, 1.680],
        "extra_trees": [10.607, 12.528, 20.837, 1.055],
        "xgboost": [10.432, 10.300, 21.359, 1.842],
    },
}
WORKED_EXAMPLE = {
    "unreacted": 28.571,
    "c4ah19": 6.1784,
    "straetlingite": 0.7046,
    "gibbsite": 1.2367,
    "hematite": 0.0418,
    "magnetite": 0.2745,
}
TRUTHS = {
    "linear": lambda x: 20 + 10 * x.a - 6 * x.b,
    "curved": lambda x: 5 + 10 * np.sin(np.pi * x.a * x.b) + 20 * (x.c - 0.5) ** 2 + 10 * x.d,
    "steps": lambda x: 20 + 10 * (x.a > 0.5) + 8 * (x.b > 0.3) * (x.c > 0.5),
}


def show(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def timed_fit(file, targets):
    """The tables of the real command, and its seconds from start to exit."""
    with tempfile.TemporaryDirectory() as out:
        command = [Path(sys.executable).with_name("cemcast"), "study", "fit", file]
        start = time.perf_counter()
        subprocess.run(
            [*command, "--targets", ",".join(targets), "--out", out],
            check=True,
            capture_output=True,
        )
        seconds = time.perf_counter() - start
        return {path.stem: pd.read_csv(path) for path in Path(out).glob("*.csv")}, seconds


def heat_as_published(table):
    """The paper's own procedure, with one CatBoost for all four targets."""
    models = {
        "catboost": CatBoostRegressor(
            **PUBLISHED_BOOSTERS["catboost"][1],
            loss_function="MultiRMSE",
            verbose=False,
            allow_writing_files=False,
            thread_count=1,
        ),
        "extra_trees": MultiOutputRegressor(
            ExtraTreesRegressor(800, max_features=0.75, random_state=0)
        ),
        "xgboost": MultiOutputRegressor(XGBRegressor(**PUBLISHED_BOOSTERS["xgboost"][1], n_jobs=1)),
    }
    (x, y), (new, truth) = (
        (rows.iloc[:, 1:6].to_numpy(), rows[TARGETS].to_numpy())
        for rows in (table[table["split"].eq(part)] for part in ("train", "test"))
    )
    errors = {"metrics": {}, "test_metrics": {}}
    for name, model in models.items():
        held_out = cross_val_predict(model, x, y, cv=LeaveOneOut())
        errors["metrics"][name] = list(map(rmse, y.T, held_out.T, strict=True))
        errors["test_metrics"][name] = list(
            map(rmse, truth.T, model.fit(x, y).predict(new).T, strict=True)
        )
    return errors


def heat(quick):
    targets = TARGETS[:1] if quick else TARGETS
    tables, seconds = timed_fit(str(example.FILE), targets)
    start = time.perf_counter()
    rerun = None if quick else heat_as_published(example.example_table())
    baseline = time.perf_counter() - start
    for part, title in (("metrics", "45 training rows, left out"), ("test_metrics", "6 test rows")):
        ours, rows = tables[part].pivot(index="model", columns="target", values="rmse")[targets], []
        for name, printed in PRINTED[part].items():
            rows.append([f"{name}, as printed", *printed[: len(targets)]])
            rows += [[f"{name}, the paper's procedure", *rerun[part][name]]] if rerun else []
            rows.append([f"{name}, in `study fit`", *ours.loc[name]])
        show(f"Heat table, RMSE: {title}", ["", *targets], [*rows, ["chosen", *ours.loc["chosen"]]])
    ratio = f", {seconds / baseline:.2f} of the paper's procedure on one core" if rerun else ""
    print(f"\n`study fit` took {seconds:.0f} s{ratio}.")


def covered(predicted, target, actual):
    return float(actual.between(predicted[f"{target}_lower"], predicted[f"{target}_upper"]).mean())


def yeh(quick):
    file = Path(os.environ["CEMCAST_DATA"]) / "Concrete_Data.xls"
    table = read_table(file)
    *inputs, age, target = table.columns
    x, y, groups = table[[*inputs, age]], table[target].to_numpy(), mix_numbers(table[inputs])
    laws = formula_study(table, target).tables["metrics"]
    show("Yeh's table: laws", ["law", "RMSE, MPa", "R²"], laws[["model", "rmse", "r2"]].to_numpy())
    rows, plain = [], XGBRegressor(**PUBLISHED_BOOSTERS["xgboost_aluminate"][1], n_jobs=1)
    for label, by in (("rows shuffled", range(len(y))), ("unseen mixes", groups)):
        predicted = cross_val_predict(plain, x.to_numpy(), y, cv=group_folds(by, 5))
        rows.append([f"xgboost_aluminate on the raw columns, {label}", rmse(y, predicted)])
    if quick:
        show("Yeh's table: learners", ["", "RMSE, MPa"], rows)
        return
    tables, seconds = timed_fit(file, [target])
    rows += tables["metrics"][["model", "rmse"]].to_numpy().tolist()
    show("Yeh's table: learners", ["", "RMSE, MPa"], rows)
    known, new = (table.iloc[part] for part in group_folds(groups, 3, seed=1)[0])
    predicted = fit_study(known, [target]).model.predict(new.drop(columns=target))
    print(
        f"\n`study fit` took {seconds:.0f} s. Fitted to two thirds of the mixes, its ranges held "
        f"{covered(predicted, target, new[target]):.1%} of the other {len(new)} rows, and "
        f"{predicted['outside'].mean():.1%} of those were marked as outside the data."
    )


def simulated(quick):
    rows = []
    for name, truth in list(TRUTHS.items())[: 1 if quick else None]:
        runs = pd.DataFrame(simulated_run(truth, seed) for seed in range(1 if quick else 4))
        rows.append([name, *runs.iloc[:, :3].mean(), f"{runs[3].sum()} of {runs[4].sum()}"])
    header = [
        "truth",
        "RMSE claimed",
        "RMSE on new rows",
        "in range",
        "designs on target",
    ]
    show("Simulated tables of 80 rows, with noise of SD 1", header, rows)


def simulated_run(truth, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((2080, 5)), columns=list("abcde"))
    table["y"] = truth(table) + random.normal(size=len(table))
    fit, new = fit_study(table[:80], "y"), table[80:]
    predicted = fit.model.predict(new.drop(columns="y"))
    goal = table["y"].median()
    try:
        designs = design_study(fit.model, dict.fromkeys("abcde", 1), {"y": goal}).tables["mixes"]
    except InputError:
        designs = new[:0]
    return (
        fit.tables["metrics"].set_index("model")["rmse"]["chosen"],
        rmse(new["y"], predicted["y"]),
        covered(predicted, "y", new["y"]),
        int((truth(designs) >= goal).sum()),
        len(designs),
    )


def aluminate(quick):
    phases = hydrate_study(water_cement=0.3).tables["phases"]
    ours = phases.set_index("degree").loc[10]
    rows = [[k, v, ours[k], f"{ours[k] / v - 1:+.2%}"] for k, v in WORKED_EXAMPLE.items()]
    rows.append(["water runs out at, %", 42, phases["degree"].max(), ""])
    show("10% hydration at w/c 0.3, cm³ per 100 g", ["", "paper", "cemcast", "difference"], rows)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (heat, yeh, simulated, aluminate)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="a small part of each")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.quick)
