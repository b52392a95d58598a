"""The retrain flow."""

from datetime import date
from functools import partial
from pathlib import Path

from prefect import flow

from cemcast.night.sequence import run_retrain
from cemcast.plant.stored import StoredPlant
from cemcast.plant.view import PlantView
from cemcast.registry.versions import open_registry
from cemcast.tasks.attempts import Attempts
from cemcast.tasks.result import RunResult
from cemcast.tasks.run import Work, run_locked, tell_of_crash
from cemcast.workspace.folder import Workspace
from cemcast.workspace.inventory import Damage
from cemcast.workspace.store import require_store


@flow(persist_result=False, on_crashed=[tell_of_crash])
def retrain(plant: Path, as_of: date | None = None, only_due: bool = False) -> RunResult:
    """Put a candidate for each product through the gate, then forecast with the champions."""
    return run_locked("retrain", plant, as_of, partial(_steps, only_due))


def _steps(only_due: bool, workspace: Workspace, damage: Damage, attempt: Attempts) -> Work:
    if not (store := attempt("Loading the records", require_store, workspace)):
        return Work()
    if not (registry := attempt("Connecting to MLflow", open_registry, workspace, damage.files)):
        return Work()
    plant = StoredPlant.of(workspace, store, registry)
    return Work(view=PlantView(plant, run_retrain(plant, attempt, only_due)))
