"""A quiet night in a young workspace and in an old one, and what each adds to the disk.

python benchmarks/nights.py [--nights 1000]

Ageing skips only the training and its plots: every night pulls an export and issues forecasts, and
every week registers the first model again as a new version.
"""

import argparse
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measuring import CEMCAST, START, Size, measure, pull_only

from cemcast.events import Kind
from cemcast.forecast.promotion.candidate import train_candidate
from cemcast.forecast.promotion.history import Decision, History
from cemcast.night.sequence import directly, run_forecasts
from cemcast.plant.stored import StoredPlant
from cemcast.records.simulation import as_export
from cemcast.records.timeline import known_by
from cemcast.registry.versions import Registry
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.setup import set_up
from cemcast.workspace.store import load_store

HISTORY = 730


def export(records: pd.DataFrame, night: int, folder: Path):
    day = START + timedelta(days=HISTORY + night)
    as_export(known_by(records, day, {})).to_csv(folder / "lab.csv", index=False)
    return day


def kilobytes(root: Path) -> float:
    """Without Prefect's temporary store, which is emptied whenever it passes its limit."""
    kept = (p for p in root.rglob("*") if "prefect" not in p.relative_to(root).parts)
    return sum(path.stat().st_size for path in kept if path.is_file()) / 1000


def main(nights: int, folder: Path) -> None:
    records, root = Size(1, HISTORY + nights + 1, 1).records(seed=0), folder / "plant"
    set_up(root, str(folder / "lab.csv"), export(records, 0, folder))
    rows = []
    for night in range(nights + 1):
        day, is_timed = export(records, night, folder), night in (10, nights)
        if is_timed:
            before = kilobytes(root)
            cost = measure(CEMCAST, "run", f"--as-of={day}", cwd=folder)
            rows.append((night, cost, kilobytes(root) - before))
            continue
        pull_only(root, day)
        workspace = open_workspace(root, day)
        registry = Registry(workspace)
        plant = StoredPlant.of(workspace, load_store(workspace), registry)
        if night == 0:
            first = train_candidate(plant.records, History("CEM 1"), None, day, workspace.settings)
        if night % 7 == 0:
            verdict = Decision(day, Kind.REFUSED if night else Kind.PROMOTED, 0, first.detail)
            without_plots = replace(first, shap=first.shap[:0], errors=first.errors[:0])
            registry.register(without_plots, verdict, plant.records, "ageing")
        run_forecasts(plant, directly)
        if night + 1 in (10, nights):  # warms Prefect's store, and answers any alert
            measure(CEMCAST, "run", f"--as-of={day}", cwd=folder)

    print("| night | s | time ratio | memory ratio | kB added |\n" + "|---" * 5 + "|")
    young = rows[0][1]
    for night, cost, added in rows:
        ratios = f"{cost.seconds / young.seconds:.2f} | {cost.megabytes / young.megabytes:.2f}"
        print(f"| {night:,} | {cost.seconds:.1f} | {ratios} | {added:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=1000)
    with TemporaryDirectory() as scratch:
        main(parser.parse_args().nights, Path(scratch))
