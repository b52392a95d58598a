"""The fleet flow."""

from datetime import date
from pathlib import Path
from threading import Lock

from prefect import flow
from prefect.task_runners import ThreadPoolTaskRunner

from cemcast.flows.nightly import nightly
from cemcast.tasks.attempts import as_task
from cemcast.tasks.outcome import Outcome
from cemcast.workspace.files import full_path

# The libraries keep state per process, such as MLflow's login, so plants don't share one at once.
_one_plant = Lock()


class FleetFailed(Exception):
    """Every plant had its run, and some of them failed."""

    @property
    def outcomes(self) -> dict[Path, Outcome]:
        return self.args[0]

    def __str__(self) -> str:
        failed = self.outcomes.items()
        return "\n".join(f"{root}: {text}" for root, outcome in failed for text in outcome.problems)

    __repr__ = __str__  # which is what Prefect logs


def run_plant(plant: Path, as_of: date | None) -> Outcome:
    """One plant's night, once no other plant is running in this process."""
    with _one_plant:
        return nightly(plant, as_of)


@flow(persist_result=False, task_runner=ThreadPoolTaskRunner(max_workers=1))
def fleet(plants: list[Path], as_of: date | None = None) -> dict[Path, Outcome]:
    """Run the nightly flow for each plant: one after another, or on the task runner given."""
    roots = dict.fromkeys(map(full_path, plants))
    runs = {root: as_task(root.name, run_plant).submit(root, as_of) for root in roots}
    outcomes = {}
    for root, run in runs.items():
        try:
            outcomes[root] = run.result()
        except Exception as error:  # one plant's failure stops no other
            outcomes[root] = Outcome.of_error(error)
    if any(outcome.failures for outcome in outcomes.values()):
        raise FleetFailed(outcomes)
    return outcomes
