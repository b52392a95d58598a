"""Our training, with tuning and gate, beside the published recipe's: same rows, stages and cores.

python benchmarks/training_speed.py DATA/plant_cpn50.csv [--trials 50]
"""

import argparse
import os
import time
from datetime import date
from pathlib import Path

import catboost  # noqa: F401  (imported before the clock starts, for both sides)
import xgboost  # noqa: F401
from published_recipe import tune_stages

from cemcast import api
from cemcast.forecast import staged_recipe
from cemcast.forecast.candidate import train_candidate
from cemcast.forecast.history import History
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


def main(path, trials):
    records = api.read_records(path)
    product = records["product"].iloc[0]
    history, champion = History(product), train(records, product, CHAMPION_DAY, SETTINGS)
    training = Trainer.of(records, product, DAY, SETTINGS).samples.training()

    def published():
        staged_recipe.fit(training, STAGES, tune_stages(training, STAGES, trials), 0)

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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--trials", type=int, default=TRIALS, help="fewer, for a quick check")
    given = parser.parse_args()
    main(given.file, given.trials)
