"""Each command, each Python call and the loaded model, on fresh simulated plants of three sizes.

python benchmarks/commands.py [small] [usual] [large] [studies] [--seed N]
"""

import argparse
import secrets
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import CEMCAST, Cost, Size, measure, pull_only, python

from cemcast.records.simulation import as_export
from cemcast.records.timeline import known_by
from cemcast.registry.names import model_name
from cemcast.registry.versions import Registry
from cemcast.settings import Settings
from cemcast.workspace.folder import open_workspace

SIZES = {"small": Size(1, 730, 1), "usual": Size(5, 2000, 2), "large": Size(5, 4000, 10)}
IMPORTS, EMPTY_FLOW = "bare import", "empty flow"
BASELINES = {
    IMPORTS: "import pandas, pyarrow.parquet, mlflow, sqlalchemy, catboost, xgboost",
    EMPTY_FLOW: """
import os, cemcast
os.environ.update(PREFECT_HOME="prefect", PREFECT_SERVER_EPHEMERAL_ENABLED="true")
from prefect import flow, task
nothing = task(lambda: None)
flow(lambda: [nothing() for _ in range(5)])()
""",
}
Row = tuple[str, str, Cost]  # what was timed, its baseline, and its cost


def plant_rows(size: Size, seed: int, folder: Path) -> Iterator[Row]:
    records, today = size.records(seed), size.day()
    command = partial(measure, CEMCAST, cwd=folder)

    def export(days_ago: int) -> str:
        as_export(known_by(records, size.day(days_ago), {})).to_csv(folder / "lab.csv", index=False)
        return f"--as-of={size.day(days_ago)}"

    yield "--help", IMPORTS, command("--help", repeat=3)
    yield "--version", IMPORTS, command("--version", repeat=3)
    as_of = export(90)
    yield "read", IMPORTS, command("read", "lab.csv")
    yield "init", IMPORTS, command("init", "lab.csv", as_of)
    yield "run, the first", EMPTY_FLOW, command("run", as_of)
    as_of = export(1)
    pull_only(folder / "plant", size.day(1))
    yield "retrain, with the gate", EMPTY_FLOW, command("retrain", as_of)
    command("run", as_of)  # so that an alert of the skipped months doesn't fall on the next night
    as_of = export(0)
    yield "run, a night with no retrain", EMPTY_FLOW, command("run", as_of)
    yield "forecast", IMPORTS, command("forecast", as_of, repeat=3)
    analyses = as_export(records.tail(100)).filter(regex="^(?!strength|sampled_at|sample_id)")
    analyses.to_csv(folder / "analyses.csv", index=False)
    yield "forecast FILE, 100 rows", IMPORTS, command("forecast", "analyses.csv", as_of)
    yield "forecast --set", IMPORTS, command("forecast", "--set=blaine=380", as_of)
    yield "forecast --all", IMPORTS, command("forecast", "--all", as_of)
    yield "explain", IMPORTS, command("explain", records["sample_id"].iloc[-1], as_of)
    cured = f"--from={size.day(59)}", f"--to={size.day(30)}", as_of
    yield "explain --from --to", IMPORTS, command("explain", *cured)
    yield "status", IMPORTS, command("status", as_of)
    yield "records", IMPORTS, command("records", as_of)
    yield "records --changes", IMPORTS, command("records", "--changes", as_of)
    for report in "month", "conformity", "uniformity":
        yield f"report {report}", IMPORTS, command("report", report, f"--out={report}", as_of)
    yield "tables", IMPORTS, command("tables", "--out=tables", as_of)
    yield "log, with the page", IMPORTS, command("log", "New sand", "--kind=sand", as_of)
    registry = Registry(open_workspace(folder / "plant", today))
    for product in [p for p in records["product"].unique() if registry.history(p).champion > 1][:1]:
        yield "rollback", IMPORTS, command("rollback", "--product", product, as_of)
    replaying = f"--from={size.day(29)}", as_of
    yield "backtest, 30 nights", IMPORTS, command("backtest", "lab.csv", *replaying)
    if size.products == 1:
        yield "compare, 5 trials", IMPORTS, command("compare", "lab.csv", "--trials=5", as_of)

    read = f"import cemcast, datetime\nday = {today!r}\nrecords = cemcast.read_records('lab.csv')\n"
    loaded = (
        "import mlflow\nmlflow.set_tracking_uri('sqlite:///plant/mlflow/mlflow.db')\n"
        f"model = mlflow.pyfunc.load_model('models:/{model_name('CEM 1', Settings())}@champion')\n"
        "model.predict(records, params={'as_of': str(day)})"
    )
    for name, code in {
        "read_records()": "",
        "forecast_strength()": "cemcast.forecast_strength(records, day)",
        "the MLflow model, loaded and asked": loaded,
    }.items():
        yield name, IMPORTS, python(read + code, folder)


def study_rows(seed: int, folder: Path) -> Iterator[Row]:
    """A table of 300 simulated cements stands in for a lab experiment."""
    oxides = "cao,sio2,al2o3,fe2o3,so3,loi"
    table = Size(1, 300, 1).records(seed).drop(columns=["sampled_at", "sample_id", "product"])
    table = table[[*oxides.split(","), "blaine", "water_demand", "strength_28d"]]
    table.assign(ratio=table["water_demand"] / 60).to_csv(folder / "t.csv", index=False)
    for line in [
        "fit t.csv --targets strength --out fit",
        "predict fit t.csv",
        "design fit --factors blaine=1 --at-least strength=55 --out design",
        "effect t.csv --outcome strength --dose blaine --out effect",
        f"augment t.csv --target strength --components {oxides} --out augment",
        "formula t.csv --target strength --water-cement ratio --out formula",
        "hydrate --out hydrate",
    ]:
        words = line.split()
        yield f"study {words[0]}", IMPORTS, measure(CEMCAST, "study", *words, cwd=folder)
    yield "demo", EMPTY_FLOW, measure(CEMCAST, "demo", cwd=folder)


def main(parts: list[str], seed: int, scratch: Path) -> None:
    bases = {name: python(code, scratch, repeat=3) for name, code in BASELINES.items()}
    print(f"Seed {seed}.")
    for name, base in bases.items():
        print(f"Baseline, {name}: {base.seconds:.2f} s, {base.megabytes:.0f} MB.")
    for part in parts:
        folder = scratch / part
        folder.mkdir()
        print(f"\n| {part} | s | MB | baseline | time ratio | memory ratio |\n" + "|---" * 6 + "|")
        rows = plant_rows(SIZES[part], seed, folder) if part in SIZES else study_rows(seed, folder)
        for name, baseline, cost in rows:
            base = bases[baseline]
            own = f"{name} | {cost.seconds:.1f} | {cost.megabytes:.0f}"
            ratios = f"{cost.seconds / base.seconds:.2f} | {cost.megabytes / base.megabytes:.1f}"
            print(f"| {own} | {baseline} | {ratios} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*SIZES, "studies"])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="a new one")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        main(given.parts, given.seed, Path(scratch))
