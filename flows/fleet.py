"""The fleet flow."""

from datetime import date
from pathlib import Path
from threading import Lock

from prefect import flow
from prefect.task_runners import ThreadPoolTaskRunner

from cemcast.flows.nightly import nightly
from cemcast.tasks.logbook import Logbook
from cemcast.tasks.step import step
from cemcast.workspace.files import full_path

# The libraries keep state per process, such as MLflow's login, so plants don't share one at once.
_one_plant = Lock()


class FleetFailed(Exception):
    """Every plant had its run, and some of them failed."""

    @property
    def logbooks(self) -> dict[Path, Logbook]:
        return self.args[0]

    def __str__(self) -> str:
        return "\n".join(
            f"{p}: {text}" for p, log in self.logbooks.items() for text in log.problems
        )


def run_plant(plant: Path, as_of: date | None) -> Logbook:
    """One plant's night. Its failure is part of the result, so that it stops no other."""
    logbook = Logbook()
    with _one_plant, logbook.attempt("The run"):
        return nightly(plant, as_of)
    return logbook


@flow(persist_result=False, task_runner=ThreadPoolTaskRunner(max_workers=1))
def fleet(plants: list[Path], as_of: date | None = None) -> dict[Path, Logbook]:
    """Run the nightly flow for each plant: one after another, or on the task runner given."""
    folders = dict.fromkeys(map(full_path, plants))
    runs = {plant: step(run_plant).submit(plant, as_of) for plant in folders}
    logbooks = {plant: Logbook() for plant in runs}
    for plant, run in runs.items():
        with logbooks[plant].attempt("The worker"):
            logbooks[plant].include(run.result())
    if any(logbook.problems for logbook in logbooks.values()):
        raise FleetFailed(logbooks)
    return logbooks
