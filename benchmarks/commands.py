"""Each command, each Python call and the loaded model, on fresh simulated plants of three sizes.

python benchmarks/commands.py [small] [usual] [large] [studies] [--only TEXT ...] [--against COMMIT]

`--only` keeps the rows whose names start with one of the texts. `--against` times an earlier commit
too, on the same files and libraries, and each row straight after ours.
"""

import argparse
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import CEMCAST, Cost, Failed, Size, earlier_commit, measure, python

from cemcast.records.simulation import as_export
from cemcast.records.timeline import known_by
from cemcast.registry.names import model_name
from cemcast.settings import Settings
from cemcast.studies.tables.example import example_table

SIZES = {"small": Size(1, 730, 1), "usual": Size(5, 2000, 2), "large": Size(5, 4000, 10)}
IMPORTS = "import pandas, pyarrow.parquet, mlflow, sqlalchemy, catboost, xgboost"
EMPTY_FLOW = """
import os, cemcast
os.environ.update(PREFECT_HOME="prefect", PREFECT_SERVER_EPHEMERAL_ENABLED="true")
from prefect import flow, task
nothing = task(lambda: None)
flow(lambda: [nothing() for _ in range(5)])()
"""
PULL_ONLY = """
import datetime, pathlib
from cemcast.workspace import folder, pull
store = getattr(pull, "store_pull", None) or pull.store_deliveries  # the first release's name
with folder.locked_workspace(pathlib.Path("plant"), {!r}) as workspace:
    store(workspace, pull.collect(workspace))
"""
LOADED_MODEL = f"""
import mlflow
mlflow.set_tracking_uri("sqlite:///plant/mlflow/mlflow.db")
model = mlflow.pyfunc.load_model("models:/{model_name("CEM 1", Settings())}@champion")
model.predict(records, params={{"as_of": str(day)}})
"""


@dataclass(frozen=True)
class Step:
    """A command's arguments, or Python's code. One without a name is not timed."""

    name: str
    work: list[str] | str
    files: dict[str, str] | None = None  # written first
    builds: bool = False  # the later steps that `need` a workspace need this one
    needs: bool = True
    repeat: int = 1

    def run(self, folder: Path, env: dict[str, str] | None) -> Cost:
        for name, text in (self.files or {}).items():
            (folder / name).write_text(text, encoding="utf-8")
        if isinstance(self.work, str):
            return python(self.work, folder, self.repeat, env)
        return measure(CEMCAST, *self.work, cwd=folder, repeat=self.repeat, env=env)


def plant_steps(size: Size, seed: int) -> Iterator[Step]:
    records = size.records(seed)
    first, eve, today = (f"--as-of={size.day(ago)}" for ago in (90, 1, 0))
    lab = {
        ago: {"lab.csv": as_export(known_by(records, size.day(ago), {})).to_csv(index=False)}
        for ago in (90, 1, 0)
    }
    analyses = as_export(records.tail(100)).filter(regex="^(?!strength|sampled_at|sample_id)")

    yield Step("--help", ["--help"], needs=False, repeat=3)
    yield Step("read", ["read", "lab.csv"], lab[90], needs=False)
    yield Step("init", ["init", "lab.csv", first], lab[90], builds=True)
    yield Step("run, the first", ["run", first], builds=True)
    yield Step("", PULL_ONLY.format(size.day(1)), lab[1], builds=True)
    yield Step("retrain, with the gate", ["retrain", eve], builds=True)
    # So that an alert of the skipped months doesn't fall on the next night.
    yield Step("", ["run", eve], builds=True)
    yield Step("run, a night with no retrain", ["run", today], lab[0], builds=True)
    yield Step("run, repeated", ["run", today], repeat=2)
    yield Step("status", ["status", today], repeat=2)
    yield Step("forecast", ["forecast", today], repeat=2)
    rows = {"new.csv": analyses.to_csv(index=False)}
    yield Step("forecast FILE, 100 rows", ["forecast", "new.csv", today], rows)
    yield Step("explain", ["explain", records["sample_id"].iloc[-1], today])
    cured = f"--from={size.day(59)}", f"--to={size.day(30)}"
    yield Step("explain --from --to", ["explain", *cured, today])
    for line in [
        *("forecast --set=blaine=380", "forecast --all", "records", "records --changes"),
        *(f"report {kind} --out={kind}" for kind in ("month", "conformity", "uniformity")),
        *("tables --out=tables", "log Sand --kind=sand"),
    ]:
        yield Step(line.partition(" --out")[0], [*line.split(), today])

    read = (
        f"import cemcast, datetime\nday = {size.day()!r}\nrecords = cemcast.read_records('lab.csv')"
    )
    yield Step("the MLflow model, loaded and asked", read + LOADED_MODEL)
    steered = f"import pathlib\npathlib.Path('plant/cemcast.toml').write_text({_levers(size)!r})"
    yield Step("", steered, builds=True)
    yield Step("advise", ["advise", today])
    yield Step("run, with a lever for each product", ["run", today])

    alone = ["lab.csv", today, "--workspace=none"]
    replaying = ["backtest", f"--from={size.day(29)}", *alone]
    yield Step("backtest, 30 nights", replaying, lab[0], needs=False)
    if size.products == 1:
        yield Step("compare, 5 trials", ["compare", "--trials=5", *alone], lab[0], needs=False)
    settings = "cemcast.load_settings('levers.toml')"
    for name, code in {
        "read_records()": "",
        "forecast_strength()": "cemcast.forecast_strength(records, day)",
        "explain()": "cemcast.explain(records, day)",
        "advise()": f"cemcast.advise(records, day, {settings})",
    }.items():
        yield Step(name, f"{read}\n{code}", lab[0] | {"levers.toml": _levers(size)}, needs=False)


def _levers(size: Size) -> str:
    aims = "target = 59.0\nlevers.blaine = {range = [300, 500], step = 10}"
    products = (f'[products."CEM {number + 1}"]\n{aims}' for number in range(size.products))
    return "\n".join(['source.path = "../lab.csv"', *products])


def study_steps(seed: int) -> Iterator[Step]:
    """A table of 300 simulated cements stands in for a lab experiment."""
    oxides = "cao,sio2,al2o3,fe2o3,so3,loi"
    table = Size(1, 300, 1).records(seed)
    table = table[[*oxides.split(","), "blaine", "water_demand", "strength_28d"]]
    files = {"t.csv": table.assign(ratio=table["water_demand"] / 60).to_csv(index=False)}
    for line in [
        "fit t.csv --targets strength --out fit",
        "predict fit t.csv",
        "design fit --factors blaine=1 --at-least strength=55 --out design",
        "effect t.csv --outcome strength --dose blaine --out effect",
        f"augment t.csv --target strength --components {oxides} --out augment",
        "formula t.csv --target strength --water-cement ratio --out formula",
        "hydrate --out hydrate",
    ]:
        kind, *rest = line.split()
        builds, needs = kind == "fit", "fit" in rest
        yield Step(f"study {kind}", ["study", kind, *rest], files, builds, needs)
    heat = {"heat.csv": example_table().to_csv(index=False)}
    for line in [
        "fit heat.csv --targets heat_12h,heat_72h,heat_168h,peak_rate --out heat",
        "effect heat.csv --outcome heat_72h --dose slag --out slag",
    ]:
        words = line.split()
        yield Step(f"study {words[0]}, the heat table", ["study", *words], heat, needs=False)
    yield Step("demo", ["demo"], needs=False)


def chosen(steps: list[Step], only: tuple[str, ...]) -> list[Step]:
    """The steps that are asked for, and those that they build on."""
    asked = [at for at, step in enumerate(steps) if step.name and step.name.startswith(only)]
    last = max((at for at in asked if steps[at].needs), default=0)
    return [step for at, step in enumerate(steps) if at in asked or (step.builds and at < last)]


def beside(step: Step, ours: Cost, folder: Path, env: dict[str, str]) -> str:
    """The earlier commit's cells. It may lack the command."""
    try:
        then = step.run(folder, env)
    except Failed:
        if step.builds:
            raise
        return " – | – | – |"
    return f" {then.seconds:.1f} | {then.megabytes:.0f} | {then.seconds / ours.seconds:.2f} |"


def main(given: argparse.Namespace, scratch: Path) -> None:
    earlier = given.against and earlier_commit(given.against, scratch)
    base, flow = python(IMPORTS, scratch, repeat=2), python(EMPTY_FLOW, scratch, repeat=2)
    print(f"Seed {given.seed}.")
    for name, cost in ("The bare imports take", base), ("An empty flow takes", flow):
        print(f"{name} {cost.seconds:.1f} s and {cost.megabytes:.0f} MB.")
    columns = ["s", "MB", "times the imports"]
    columns += [f"s at {given.against}", "MB then", "times faster now"] if earlier else []
    for part in given.parts:
        ours, theirs = scratch / part / "now", scratch / part / "then"
        for folder in ours, theirs:
            folder.mkdir(parents=True)
        print(f"\n| {part} | {' | '.join(columns)} |\n" + "|---" * (len(columns) + 1) + "|")
        steps = plant_steps(SIZES[part], given.seed) if part in SIZES else study_steps(given.seed)
        for step in chosen(list(steps), tuple(given.only)):
            cost = step.run(ours, None)
            then = beside(step, cost, theirs, earlier) if earlier else ""
            own = f"{cost.seconds:.1f} | {cost.megabytes:.0f} | {cost.seconds / base.seconds:.1f}"
            if step.name:
                print(f"| {step.name} | {own} |{then}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*SIZES, "studies"])
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT")
    parser.add_argument("--against", metavar="COMMIT")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="a new one")
    with TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
