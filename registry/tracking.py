"""The connection to MLflow, and the SQLite store inside a folder."""

import logging
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time
from uuid import uuid4

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from sqlalchemy import URL

# MLflow keeps absolute addresses, so a copied folder would read and write the original's files.
ADDRESS_COLUMNS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]
_UNFINISHED = "attributes.status = 'RUNNING' and tags.as_of LIKE '%'"  # ours, not a user's own

logging.getLogger("mlflow").setLevel(logging.ERROR)
logging.getLogger("alembic").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Tracking:
    """A client, and where its experiments keep their files; a server decides that itself."""

    client: MlflowClient
    artifacts: Path | None = None

    def experiment(self, name: str) -> str:
        """The id of the experiment with this name, which must be fit to name a folder."""
        if found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return found.experiment_id
        location = (self.artifacts / name).as_uri() if self.artifacts else None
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
        """Open a run. Gives its id and an empty folder, whose files become the run's artifacts."""
        place = self.experiment(experiment)
        for cut_short in self.client.search_runs([place], _UNFINISHED):
            self.client.set_terminated(cut_short.info.run_id, "KILLED")
        run = self.client.create_run(place, tags=tags, run_name=name)
        status = "FAILED"
        try:
            with TemporaryDirectory() as files:
                yield run.info.run_id, Path(files)
                self.client.log_artifacts(run.info.run_id, files)
            status = "FINISHED"
        finally:
            self.client.set_terminated(run.info.run_id, status)


def database_of(folder: Path) -> Path:
    return folder.resolve() / "mlflow" / "mlflow.db"


def address_of(database: Path) -> str:
    """The tracking address of a SQLite store."""
    return URL.create("sqlite", database=database.as_posix()).render_as_string()


def connect(folder: Path) -> Tracking:
    """Open the store in a folder, creating it if need be, wherever the folder now is."""
    database = database_of(folder)
    artifacts = database.with_name("artifacts")
    if not database.exists():
        _create(database, artifacts)
    _follow_move(database, artifacts)
    address = address_of(database)
    return Tracking(MlflowClient(address, address), artifacts)


def _create(database: Path, artifacts: Path) -> None:
    """Build the store under another name, since MLflow can't resume a half-built one."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with FileLock(database.with_name(".lock")):
        if database.exists():
            return
        for abandoned in database.parent.glob("*.part*"):
            abandoned.unlink()
        draft = database.with_name(f"{uuid4().hex}.part")
        SqlAlchemyStore(address_of(draft), artifacts.as_uri()).engine.dispose()
        draft.replace(database)


def _follow_move(database: Path, artifacts: Path) -> None:
    """Point every stored address at this folder. The default experiment tells where it was."""
    with closing(sqlite3.connect(database, timeout=60)) as store, store:
        (default,) = store.execute(
            "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
        ).fetchone()
        old, new = default.removesuffix("0"), artifacts.as_uri() + "/"
        for table, column in ADDRESS_COLUMNS if old != new else ():
            store.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column}, 1, length(:old)) = :old",
                {"old": old, "new": new},
            )
