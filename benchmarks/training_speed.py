"""Our training, with tuning and gate, beside the published recipe's: same rows, stages and cores.

python benchmarks/training_speed.py DATA/plant_cpn50.csv [--trials 50]
"""

import argparse
import os
import time
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import catboost  # noqa: F401  (imported before the clock starts, for both sides)
import xgboost  # noqa: F401
from measuring import CEMCAST, measure, pull_only
from published_recipe import tune_stages

from cemcast import api
from cemcast.forecast.known import known_records
from cemcast.forecast.models import published_training
from cemcast.forecast.promotion.candidate import train_candidate
from cemcast.forecast.promotion.history import History
from cemcast.forecast.training import Trainer, train
from cemcast.learning.published import TRIALS
from cemcast.settings import Settings

STAGES = (0, 2, 7)
SETTINGS = Settings(stages=STAGES)
CHAMPION_DAY, DAY = date(2019, 6, 30), date(2019, 12, 31)


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def commands(path):
    """A first `run` on the whole file, and a whole `retrain` on the rows that are timed here."""
    with TemporaryDirectory() as scratch:
        folder, run = Path(scratch), partial(measure, CEMCAST, cwd=Path(scratch))
        last = api.read_records(path)["sampled_at"].max().date()
        first = run("run", path.resolve(), f"--as-of={last}", "--workspace=whole")
        (folder / "plant").mkdir()
        toml = f"stages = {list(STAGES)}\nsource.path = '{path.resolve()}'\n"
        (folder / "plant" / "cemcast.toml").write_text(toml, encoding="utf-8")
        run("run", f"--as-of={CHAMPION_DAY}")
        pull_only(folder / "plant", DAY)
        return first, run("retrain", f"--as-of={DAY}")


def main(path, trials):
    records = api.read_records(path)
    product = records["product"].iloc[0]
    history, champion = History(product), train(records, product, CHAMPION_DAY, SETTINGS)
    training = Trainer.of(
        known_records(records, product, DAY, {}), product, SETTINGS
    ).samples.training()

    def published():
        published_training.fit(training, STAGES, tune_stages(training, STAGES, trials), 0)

    times = {
        f"published recipe, {trials} trials a learner and stage": timed(published),
        "cemcast, a first model": timed(
            lambda: train_candidate(records, history, None, DAY, SETTINGS)
        ),
        "cemcast, a candidate and the gate": timed(
            lambda: train_candidate(records, history, champion, DAY, SETTINGS)
        ),
    }
    base_wall, base_cpu = next(iter(times.values()))
    print(f"{len(training)} rows, {len(STAGES)} stages, {os.cpu_count()} cores\n")
    print("| training | seconds | times faster | CPU seconds | times less CPU |")
    print("|---|---|---|---|---|")
    for name, (wall, cpu) in times.items():
        print(
            f"| {name} | {wall:.1f} | {base_wall / wall:.0f} | {cpu:.1f} | {base_cpu / cpu:.0f} |"
        )
    first, retrain = commands(path)
    faster = base_wall / retrain.seconds
    print(f"| the whole `cemcast retrain` command | {retrain.seconds:.1f} | {faster:.1f} | | |")
    print(f"\nA first run on the whole file: {first.seconds:.0f} s, {first.megabytes:.0f} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--trials", type=int, default=TRIALS, help="fewer, for a quick check")
    given = parser.parse_args()
    main(given.file, given.trials)
