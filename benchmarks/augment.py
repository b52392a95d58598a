"""`study augment` on Yeh's mixes and on simulated clinkers, whose true strength is known.

python benchmarks/augment.py DATA_FOLDER [--quick]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from cemcast.records.parsing.tables import read_table
from cemcast.studies.augment.study import PLAIN, augment_study

PHASES = [f"phase_{letter}" for letter in "abcdefghijk"]
WORTH = np.array([70, 60, 55, 45, 40, 30, 25, 15, 10, 35, 50]) / 100  # MPa per %


def clinkers(rng, rows):
    """Gypsum and three to five of eleven phases, in 30 systems. The strength is invented."""
    systems = [rng.choice(len(PHASES), rng.integers(3, 6), replace=False) for _ in range(30)]
    shares, gypsum = np.zeros((rows, len(PHASES))), rng.uniform(3, 15, rows)
    for row in range(rows):
        system = systems[rng.integers(len(systems))]
        shares[row, system] = rng.dirichlet(np.full(len(system), 3)) * (100 - gypsum[row])
    strength = (
        shares @ WORTH
        - 0.02 * np.maximum(shares[:, 1] - 30, 0) ** 2
        + 8 * np.tanh(shares[:, 5] / 8)
        + 0.05 * shares[:, 0] * (gypsum - 9)
        + 0.006 * shares[:, 2] * shares[:, 3]
    )
    table = pd.DataFrame(shares, columns=PHASES).assign(gypsum=gypsum)
    return table.assign(strength=strength + rng.normal(0, 2, rows))


def report(name, tables, target):
    """Mean test MSE over the tables, each with its own test rows."""
    start = time.process_time()
    studies = [augment_study(table, target, seed=seed) for seed, table in enumerate(tables)]
    seconds = (time.process_time() - start) / len(studies)
    rounds = pd.concat([study.tables["rounds"] for study in studies])
    augmented = sum(study.pattern != PLAIN for study in studies)
    print(
        f"{name}: virtual samples kept in {augmented} of {len(studies)}; {seconds:.0f} CPU s each\n"
    )
    print("| round | validation | test | in system | out of system |\n|---|---|---|---|---|")
    errors = ["validation_mse", "test_mse", "in_system_mse", "out_of_system_mse"]
    groups = {f"{p} {n}": rows for (p, n), rows in rounds.groupby(["pattern", "round"], sort=False)}
    for label, rows in (groups | {"kept": rounds[rounds["kept"]]}).items():
        print(f"| {label} | " + " | ".join(f"{rows[error].mean():.1f}" for error in errors) + " |")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true", help="one table of each kind")
    given = parser.parse_args()
    for rows in (60, 264):
        seeds = range(1 if given.quick else 8)
        tables = [clinkers(np.random.default_rng(seed), rows) for seed in seeds]
        report(f"Simulated clinkers, {rows} rows", tables, "strength")
    yeh = read_table(given.data / "Concrete_Data.xls")
    report("Yeh's mixes", [yeh] * (1 if given.quick else 3), "concrete")


if __name__ == "__main__":
    main()
