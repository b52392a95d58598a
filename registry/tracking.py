"""The connection to MLflow, through which experiments and runs are written."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time

from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.utils.file_utils import local_file_uri_to_path

from cemcast.registry.database import address_of, artifacts_of, ready_database, was_created
from cemcast.registry.names import folder_name
from cemcast.workspace.files import full_path, require_drive_letter, sync_tree

_UNFINISHED = "attributes.status = 'RUNNING' and tags.as_of LIKE '%'"  # ours, not a user's own

logging.getLogger("mlflow").setLevel(logging.ERROR)
logging.getLogger("alembic").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Tracking:
    """An MLflow client. `artifacts` is a local store's folder of files, and None on a server."""

    client: MlflowClient
    artifacts: Path | None = None

    def experiment(self, name: str) -> str:
        """The id of the experiment with this safe name, which is created or restored if need be."""
        if found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return found.experiment_id
        location = (self.artifacts / folder_name(name)).as_uri() if self.artifacts else None
        # Without its kind, the UI opens an experiment on the empty page for language models.
        kind = {"mlflow.experimentKind": "custom_model_development"}
        return self.client.create_experiment(name, location, kind)

    def log(self, run_id: str, metrics: Mapping[str, float], params: Mapping[str, object]) -> None:
        """Log a run's scores and parameters in one call."""
        now = int(time() * 1000)
        self.client.log_batch(
            run_id,
            metrics=[Metric(key, value, now, 0) for key, value in metrics.items()],
            params=[Param(key, str(value)) for key, value in params.items()],
        )

    @contextmanager
    def run(self, experiment: str, name: str, tags: dict[str, str]) -> Iterator[tuple[str, Path]]:
        """Open a run. Gives its id and an empty folder, whose files become the run's artifacts.

        They are on the disk when the block ends, so a power cut can't leave a verdict without them.
        """
        place = self.experiment(experiment)
        for cut_short in self.client.search_runs([place], _UNFINISHED):
            self.client.set_terminated(cut_short.info.run_id, "KILLED")
        run = self.client.create_run(place, tags=tags, run_name=name)
        status = "FAILED"
        try:
            with TemporaryDirectory() as files:
                yield run.info.run_id, Path(files)
                self.client.log_artifacts(run.info.run_id, files)
            if self.artifacts:
                sync_tree(
                    Path(local_file_uri_to_path(run.info.artifact_uri)), self.artifacts.parent
                )
            status = "FINISHED"
        finally:
            self.client.set_terminated(run.info.run_id, status)


def database_of(folder: Path) -> Path:
    """Where the database of a workspace's or a study's store is, whether or not it exists."""
    return full_path(folder) / "mlflow" / "mlflow.db"


def has_store(folder: Path) -> bool:
    """Whether a folder has a store, sound or not. Asking creates nothing."""
    return was_created(database_of(folder))


def connect(folder: Path) -> Tracking:
    """Open the store in a folder, wherever the folder now is, and create it if there is none."""
    require_drive_letter(folder)
    database = database_of(folder)
    address = address_of(ready_database(database))
    return Tracking(MlflowClient(address, address), artifacts_of(database))
