"""The fleet flow."""

from datetime import date
from pathlib import Path
from threading import Lock

from prefect import flow
from prefect.task_runners import ThreadPoolTaskRunner

from cemcast.flows.nightly import nightly
from cemcast.tasks.attempts import as_task
from cemcast.tasks.result import RunFailed, RunResult
from cemcast.workspace.files import full_path

# The libraries keep state per process, such as MLflow's login, so plants don't share one at once.
_one_plant = Lock()


class FleetFailed(Exception):
    """Every plant had its run, and some of them failed."""

    @property
    def results(self) -> dict[Path, RunResult]:
        return self.args[0]

    def __str__(self) -> str:
        failed = self.results.items()
        return "\n".join(f"{root}: {text}" for root, result in failed for text in result.problems)

    __repr__ = __str__  # which is what Prefect logs


def run_plant(plant: Path, as_of: date | None) -> RunResult:
    """One plant's night, once no other plant is running in this process."""
    with _one_plant:
        return nightly(plant, as_of)


@flow(persist_result=False, task_runner=ThreadPoolTaskRunner(max_workers=1))
def fleet(plants: list[Path], as_of: date | None = None) -> dict[Path, RunResult]:
    """Run the nightly flow for each plant: one after another, or on the task runner given."""
    roots = dict.fromkeys(map(full_path, plants))
    runs = {root: as_task(root.name, run_plant).submit(root, as_of) for root in roots}
    results = {}
    for root, run in runs.items():
        try:
            results[root] = run.result()
        except RunFailed as failure:  # one plant's failure stops no other
            results[root] = failure.result
        except Exception as error:
            results[root] = RunResult().with_error(error)
    if any(result.problems for result in results.values()):
        raise FleetFailed(results)
    return results
