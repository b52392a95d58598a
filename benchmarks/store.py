"""The store over many pulls and many files, each beside the same rows given at once.

python benchmarks/store.py [--pulls 1000] [--files 3000]
"""

import argparse
import shutil
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measuring import START, pull_only

from cemcast.api import read_records
from cemcast.records.simulation import as_export, simulate
from cemcast.records.timeline import known_by
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.store import load_store

SETTINGS = '[source]\npath = "lab.csv"\n'
REPEATS = 5


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def show(what: str, measured: float, baseline: float) -> None:
    print(f"| {what} | {measured:.2f} | {baseline:.2f} | {measured / baseline:.2f} |", flush=True)


def new_plant(root: Path) -> Path:
    root.mkdir()
    (root / "cemcast.toml").write_text(SETTINGS)
    return root


def lines_by_day(records: pd.DataFrame) -> Callable[[date], str]:
    """The export of any day. Only its last month is written anew, which keeps this script quick."""
    header, *final = as_export(records).to_csv(index=False).splitlines(keepends=True)

    def export(day: date) -> str:
        cured = np.searchsorted(records["sampled_at"], pd.Timestamp(day - timedelta(days=28)))
        young = as_export(known_by(records[cured:], day, {})).to_csv(index=False, header=False)
        return "".join([header, *final[:cured], young])

    return export


def growing_file(pulls: int, folder: Path) -> None:
    records = simulate(pulls, start=START, products=4, per_day=5, missing=0.05)
    export, root = lines_by_day(records), new_plant(folder / "daily")
    days = [START + timedelta(days=number) for number in range(pulls)]
    for day in days[:-1]:
        (root / "lab.csv").write_text(export(day))
        pull_only(root, day)
    (root / "lab.csv").write_text(export(days[-1]))

    firsts, lasts = [], []
    for number in range(REPEATS):
        fresh, aged = new_plant(folder / f"new{number}"), folder / f"old{number}"
        shutil.copy(root / "lab.csv", fresh)
        shutil.copytree(root, aged)
        firsts.append(seconds(lambda: pull_only(fresh, days[-1])))  # noqa: B023
        lasts.append(seconds(lambda: pull_only(aged, days[-1])))  # noqa: B023
    pd.testing.assert_frame_equal(*(load_store(open_workspace(r)).records for r in (fresh, aged)))
    stored = sum(path.stat().st_size for path in (aged / "records").iterdir())
    size, first, last = (root / "lab.csv").stat().st_size, min(firsts), min(lasts)
    (aged / "cemcast.toml").write_text(SETTINGS + 'columns = {loi = "ignore"}\n')
    replay = seconds(lambda: pull_only(aged, days[-1]))

    show(
        f"MB on disk after {pulls:,} pulls of up to {len(records):,} rows", stored / 1e6, size / 1e6
    )
    show("seconds for the last pull, beside a first pull of the whole", last, first)
    show("seconds for a pull after a change of mapping, beside the same", replay, first)


def daily_files(files: int, folder: Path) -> None:
    table = as_export(simulate(files, start=START, per_day=3, missing=0.05))
    (folder / "days").mkdir()
    table.to_csv(folder / "one.csv", index=False)
    for number, (_, rows) in enumerate(table.groupby(table.columns[0], sort=False)):
        rows.to_csv(folder / "days" / f"{number:04}.csv", index=False)
    pd.testing.assert_frame_equal(read_records(folder / "one.csv"), read_records(folder / "days"))
    one, many = (
        min(seconds(lambda: read_records(path)) for _ in range(REPEATS))  # noqa: B023
        for path in (folder / "one.csv", folder / "days")
    )
    show(f"seconds to read {files:,} daily files, beside one file of their rows", many, one)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pulls", type=int, default=1000)
    parser.add_argument("--files", type=int, default=3000)
    given = parser.parse_args()
    print("| | measured | baseline | ratio |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        if given.pulls:
            growing_file(given.pulls, Path(scratch))
        if given.files:
            daily_files(given.files, Path(scratch))
