"""Reading speed beside pandas' own CSV parser, and how many slipped decimal points are caught.

python benchmarks/reading.py PLANT_FILE [--rows 200000]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from cemcast.records.checks.screening import screen
from cemcast.records.checks.suspects import find_suspects
from cemcast.records.moduli import OXIDES_OF
from cemcast.settings import Settings
from cemcast.workspace.exports import read_files

FORMS = {
    "commas, ISO dates": {"date_format": "%Y-%m-%d"},
    "semicolons, decimal commas, a time on every row": {
        "sep": ";",
        "decimal": ",",
        "date_format": "%d/%m/%Y %H:%M",
    },
}


def seconds(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def speed(records, rows):
    table = records.sample(rows, replace=True, random_state=0).reset_index(drop=True)
    table["sampled_at"] = pd.Timestamp("2000-01-01") + pd.to_timedelta(np.arange(rows), "h")
    table["sample_id"] = "S" + table.index.astype("str")
    print(f"| {rows:,} rows, {table.shape[1]} columns | CPU seconds | times `pandas.read_csv` |")
    print("|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "lab.csv"
        for form, options in FORMS.items():
            table.to_csv(path, index=False, **options)
            bare = {name: options[name] for name in options.keys() - {"date_format"}}
            ours = seconds(read_files, path, Settings())
            print(f"| {form} | {ours:.1f} | {ours / seconds(pd.read_csv, path, **bare):.0f} |")


def slips(records):
    """Multiply or divide every twentieth result by ten, and count those that are blanked."""
    print("\n| column | slips made | caught |\n|---|---|---|")
    for column in records.select_dtypes(float).dropna(axis=1, how="all"):
        caught = []
        for first in range(5, 25):
            rows = records.index[records[column] > 0][first::20]
            for factor in (10, 0.1):
                slipped = records.copy()
                slipped.loc[rows, column] *= factor
                caught += screen(slipped, {}).loc[rows, column].isna().tolist()
        print(f"| {column} | {len(caught)} | {np.mean(caught):.0%} |")
    blanked = records.count().sum() - screen(records, {}).count().sum()
    listed = len(find_suspects(records, Settings()))
    print(f"\nAs they stand, {len(records)} samples give {listed} findings; {blanked} are blanked.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, default=200_000)
    given = parser.parse_args()
    plant = read_files(given.file, Settings()).records
    speed(plant, given.rows)
    slips(plant.drop(columns=list(OXIDES_OF), errors="ignore"))
