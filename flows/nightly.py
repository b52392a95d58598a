"""The nightly flow."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

from prefect import flow

from cemcast.night.sequence import run_night
from cemcast.plant.stored import StoredPlant
from cemcast.plant.view import PlantView
from cemcast.registry.versions import open_registry
from cemcast.tasks.attempts import Attempts
from cemcast.tasks.deployed import is_caught_up, note_caught_up, trigger_retrain
from cemcast.tasks.pages import save_alert_pages
from cemcast.tasks.result import RunResult
from cemcast.tasks.run import Work, run_locked, tell_of_crash
from cemcast.workspace.folder import Workspace
from cemcast.workspace.inventory import Damage
from cemcast.workspace.pull import Pull, collect, store_pull


@flow(persist_result=False, on_crashed=[tell_of_crash])
def nightly(plant: Path, as_of: date | None = None, file: str | None = None) -> RunResult:
    """Pull the lab's new results, check for drift, forecast, retrain if due, report and notify."""
    return run_locked("nightly", plant, as_of, partial(_steps, partial(collect, file=file)))


def nightly_after_reading(workspace: Workspace, pull: Pull) -> RunResult:
    """The same flow for `cemcast run`, which reads the sources before it starts a server."""

    @flow(name="nightly", persist_result=False)
    def run(plant: Path, as_of: date) -> RunResult:  # Prefect would store the pull as a parameter
        return run_locked("nightly", plant, as_of, partial(_steps, lambda _: pull))

    return run(workspace.root, workspace.day)


def _steps(
    read: Callable[[Workspace], Pull],
    workspace: Workspace,
    damage: Damage,
    attempt: Attempts,
) -> Work | None:
    if is_caught_up(workspace):
        return None
    began = datetime.now(UTC)
    if not (pull := attempt("Reading the sources", read, workspace)):
        return Work()
    attempt.fail("Reading the sources", pull.problems)
    if not (stored := attempt("Storing the records", store_pull, workspace, pull)):
        return Work()
    store, changes = stored
    if not (registry := attempt("Connecting to MLflow", open_registry, workspace, damage.files)):
        return Work(changes)
    plant = StoredPlant.of(workspace, store, registry)
    night = run_night(plant, attempt, partial(trigger_retrain, workspace))
    attempt("Saving the pages of alerts", save_alert_pages, plant, night, registry)
    note_caught_up(workspace, began)
    return Work(changes, PlantView(plant, night))
