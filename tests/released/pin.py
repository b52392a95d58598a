"""Pin the stored formats of the installed cemcast, as archives that later versions must open.

    python tests/released/pin.py workspace /srv/pinned
    python tests/released/pin.py study /srv/pinned
    python tests/released/pin.py forecaster /srv/pinned

Run it with the release installed, whenever a format has a new number. The work is done in the given
folder, whose path MLflow stores. Each archive holds what was stored, and in `shown/` what that
release made of it. All data is simulated. Only the manual's commands and calls are used.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

from plants import receiving  # noqa: E402

from cemcast.records.simulation import START, Cement, OffGrade, Shift, as_export, simulate  # noqa: E402

MAIN, RARE = "CEM I 52.5 N", "CEM II/A-L 42.5 R"
COLUMNS = ["sampled_at", "sample_id", "product", "mill", "loi", "so3", "blaine", "residue_45"]
COLUMNS += ["strength_2d", "strength_7d", "strength_28d"]
SETTINGS = f"""plant = "Simulated plant"
source = {{path = "lab.csv"}}
products."{MAIN}" = {{target = 60.0, band = [56.5, 63.5], spec.28.lower = 52.5}}
"""


def cemcast(*arguments):
    command = [Path(sys.executable).with_name("cemcast"), *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def day(number):
    return START + timedelta(days=number)


def lab_records():
    """A daily cement whose loss on ignition rises, and one that is sampled every fifth day."""
    records = simulate(340, products=2, missing=0.05, drifts=[Shift("loi", day(290), 1.5, 0, MAIN)])
    fifth = (records["sampled_at"] - pd.Timestamp(START)).dt.days % 5 == 0
    return records.loc[(records["product"] == MAIN) | fifth, COLUMNS].reset_index(drop=True)


def workspace():
    """Each kind of model and verdict, a rollback, an alert, a correction, a delay and a yes."""
    Path("plant").mkdir()
    settings, records = Path("plant/cemcast.toml"), lab_records()

    def run(number, command="run", table=None):
        as_export(records if table is None else table).to_csv("plant/lab.csv", index=False)
        cemcast(command, "--as-of", day(number))

    settings.write_text(SETTINGS, encoding="utf-8")
    run(100)
    run(190)
    late = records.assign(strength_28d=records["strength_28d"].drop(260))
    run(250, table=late.drop(index=range(30, 40)))
    cemcast("accept", cemcast("records", "--held").split("\n")[1][:6], "--as-of", day(251))
    cemcast("rollback", "--product", MAIN, "--as-of", day(251))
    records.loc[120, "strength_28d"] += 2.0
    run(260)
    settings.write_text('recipe = "eyd-aibe"\n' + SETTINGS, encoding="utf-8")
    run(261, "retrain")
    settings.write_text(SETTINGS, encoding="utf-8")
    run(310)
    show_workspace(day(310))
    return json.loads(Path("plant/workspace.json").read_bytes())["format"]


def show_workspace(as_of):
    import mlflow

    status = cemcast("status", "--json", "--as-of", as_of)
    Path("shown/status.json").write_text(status, encoding="utf-8")
    Path("shown/forecast.csv").write_text(cemcast("forecast", "--as-of", as_of), encoding="utf-8")
    Path("shown/read.csv").write_text(cemcast("read", "plant/lab.csv", "--as-of", as_of), "utf-8")
    Path("shown/changes.csv").write_text(cemcast("records", "--changes"), encoding="utf-8")
    mlflow.set_tracking_uri("sqlite:///plant/mlflow/mlflow.db")
    records, tables = pd.read_csv("shown/read.csv"), []
    for product in json.loads(status)["products"]:
        for version in range(1, product["versions"] + 1):
            model = mlflow.pyfunc.load_model(f"models:/{product['model']}/{version}")
            forecasts = model.predict(records, params={"as_of": str(as_of)})
            tables.append(forecasts.assign(model=product["model"], version=version))
    pd.concat(tables).to_csv("shown/versions.csv", index=False)


def forecaster():
    """Models with boosters, with a sibling and borrowed, and some off-grade cement."""
    new = Cement("CEM II/B-L 32.5 R", start=day(165))
    products, coarse = (
        [Cement(MAIN), Cement(RARE, per_day=1 / 3), new],
        OffGrade("coarse", day(175), 2, 140),
    )
    records = simulate(180, products=products, drifts=[coarse])[COLUMNS]
    Path("plant").mkdir()
    Path("plant/cemcast.toml").write_text(SETTINGS, encoding="utf-8")
    as_export(records).to_csv("plant/lab.csv", index=False)
    cemcast("run", "--as-of", day(179))
    show_workspace(day(179))
    for number, saved in enumerate(sorted(Path("plant").rglob("manifest.json"))):
        shutil.copytree(saved.parent, f"models/{number}")
    shutil.rmtree("plant")
    return json.loads(Path("models/0/manifest.json").read_bytes())["format"]


def study():
    """Two targets, an age, a text input and a blank."""
    random = np.random.default_rng(0)
    mixes = pd.DataFrame(
        {
            "cement": random.integers(250, 450, 20),
            "slag": random.integers(0, 150, 20),
            "water": random.integers(150, 200, 20),
            "curing": random.choice(["air", "water bath"], 20),
        }
    ).merge(pd.DataFrame({"age": [7, 28]}), how="cross")
    binder = mixes["cement"] + 0.7 * mixes["slag"]
    strength = 6 * binder / mixes["water"] * np.log(mixes["age"]) + 3 * (mixes["curing"] != "air")
    mixes["strength"] = (strength + random.normal(0, 1, 40)).round(1)
    mixes["heat"] = (0.6 * binder + mixes["age"] + random.normal(0, 5, 40)).round().drop(3)
    mixes.to_csv("mixes.csv", index=False)
    cemcast("study", "fit", "mixes.csv", "--targets", "strength,heat", "--out", "fit")
    new = mixes.drop(columns=["strength", "heat"])[::4]
    new.assign(cement=new["cement"] + 15).to_csv("new.csv", index=False)
    Path("shown/predict.csv").write_text(cemcast("study", "predict", "fit", "new.csv"), "utf-8")
    return json.loads(Path("fit/model.json").read_bytes())["format"]


def pin(make, folder):
    (folder / "shown").mkdir(parents=True)
    os.chdir(folder)
    with receiving() as hook:
        os.environ["CEMCAST_NOTIFY"] = hook.address
        number = make()
    for disposable in "plant/prefect", "plant/.cache":
        shutil.rmtree(disposable, ignore_errors=True)
    with tarfile.open(HERE / f"{make.__name__}-{number}.tar.xz", "x:xz", preset=9) as archive:
        for path in sorted(Path().iterdir()):
            archive.add(path)


if __name__ == "__main__":
    pin(
        {"workspace": workspace, "study": study, "forecaster": forecaster}[sys.argv[1]],
        Path(sys.argv[2], sys.argv[1]),
    )
