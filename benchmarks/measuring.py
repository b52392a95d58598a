"""Whole programs timed from outside, and the simulated plants that they are timed on."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryFile

import pandas as pd
import psutil

from cemcast.records.simulation import simulate
from cemcast.workspace.folder import locked_workspace
from cemcast.workspace.pull import collect, store_pull

CEMCAST = shutil.which("cemcast", path=Path(sys.executable).parent) or "cemcast"
START = date(2012, 1, 1)  # so early that the largest plant ends before today


class Failed(SystemExit):
    """A program that was to be timed ended with an error."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of the process and its children together


@dataclass(frozen=True)
class Size:
    products: int
    days: int
    per_day: int

    def records(self, seed: int) -> pd.DataFrame:
        plants = [
            simulate(self.days, start=START, per_day=self.per_day, seed=seed + number, missing=0.05)
            for number in range(self.products)
        ]
        return pd.concat(
            plant.assign(product=f"CEM {number}", sample_id=f"{number}" + plant["sample_id"])
            for number, plant in enumerate(plants, 1)
        ).sort_values("sampled_at", kind="stable")

    def day(self, before_the_end: int = 0) -> date:
        return START + timedelta(days=self.days - 1 - before_the_end)


def measure(*command: object, cwd: Path, repeat: int = 1, env: dict | None = None) -> Cost:
    """The quickest of some runs of a program."""
    costs = [_run([str(part) for part in command], cwd, env) for _ in range(repeat)]
    return min(costs, key=lambda cost: cost.seconds)


def python(code: str, cwd: Path, repeat: int = 1, env: dict | None = None) -> Cost:
    return measure(sys.executable, "-c", code, cwd=cwd, repeat=repeat, env=env)


def earlier_commit(commit: str, folder: Path) -> dict[str, str]:
    """Install a commit in a folder, and give the variables under which programs run that one."""
    source, installed = folder / "source", folder / "installed"
    archive = subprocess.check_output(["git", "archive", commit], cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(source)
    for module in source.glob("deployments/**/*.py"):  # the first release's query is refused now
        text = module.read_text(encoding="utf-8")
        module.write_text(text.replace("integrity_check(1)", "integrity_check"), encoding="utf-8")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", installed]
    subprocess.run([*pip, source], check=True)
    return os.environ | {"PYTHONPATH": str(installed)}


def pull_only(root: Path, day: date) -> None:
    """Store the results due by a day, and leave the rest of the night undone."""
    with locked_workspace(root, day) as workspace:
        store_pull(workspace, collect(workspace))


def _run(command: list[str], cwd: Path, env: dict | None) -> Cost:
    with TemporaryFile() as told:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=cwd, env=env, stdout=subprocess.DEVNULL, stderr=told)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(timeout=0.05)
        seconds = time.perf_counter() - start
        if process.returncode:
            told.seek(0)
            raise Failed(f"{' '.join(command)} failed:\n{told.read().decode()}")
    return Cost(seconds, peak / 1e6)
