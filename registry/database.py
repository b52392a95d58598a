"""The SQLite file of an MLflow store: creating it, checking it, and bringing it up to date.

MLflow would take an empty file for a new store and migrate an old one in place, so it is given a
file only after `ready_database` has seen to it. MLflow has no public calls for this work, so the
private ones that are used here are pinned by tests/registry/test_database.py.
"""

import atexit
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import mlflow
from alembic.script import ScriptDirectory
from filelock import FileLock
from mlflow.store.db import utils as schemas
from mlflow.store.model_registry.sqlalchemy_store import SqlAlchemyStore as RegistryStore
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore as TrackingStore
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache
from sqlalchemy import URL, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from cemcast.errors import InputError
from cemcast.progress import step
from cemcast.workspace.files import replace_file, write_atomically
from cemcast.workspace.folder import write_lock

# MLflow keeps absolute addresses, so a copied folder would read and write the original's files.
ADDRESS_COLUMNS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]
_WAIT_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_NO_WRITING = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)

_checked: set[Path] = set()


@dataclass(frozen=True)
class _State:
    """A database's schema revision, and the address under which it looks for its artifacts."""

    revision: str
    artifacts: str


def address_of(database: Path) -> str:
    """The tracking address of a SQLite store."""
    return URL.create("sqlite", database=database.as_posix()).render_as_string()


def artifacts_of(database: Path) -> Path:
    """The folder that holds the files of a store's runs, its models among them."""
    return database.with_name("artifacts")


def was_created(database: Path) -> bool:
    """Whether a store was ever made here. Its artifacts show that, even if its database is lost."""
    return any(artifacts_of(database).glob("*")) or database.exists()


def ready_database(database: Path) -> Path:
    """Give a sound database that has the installed MLflow's schema and points at its own folder.

    That is the given file, created or changed if need be. If it needs a change and can't be
    written to, it is left alone, and a changed copy that lasts as long as this process is given.
    """
    if not was_created(database):
        _create(database)
    _drop_open_files(database)
    state, wanted = _inspect(database), _State(schema_revisions()[0], _artifacts_address(database))
    if state == wanted:
        return database
    if not _is_writable(database):
        return _stand_in(database, _stamp(database))
    if state.revision != wanted.revision:
        _upgrade(database)
    _point_at(wanted.artifacts, database)
    return database


def _create(database: Path) -> None:
    """Build the database under another name, since MLflow can't resume a half-built one."""
    with FileLock(database.with_name(".lock")):
        if database.exists():
            return
        for abandoned in database.parent.glob("*.part*"):
            abandoned.unlink()
        draft = database.with_name(f"{uuid4().hex}.part")
        TrackingStore(address_of(draft), artifacts_of(database).as_uri()).engine.dispose()
        replace_file(draft, database)


def _drop_open_files(database: Path) -> None:
    """Make MLflow open its files anew. A worker lives on while folders are moved or restored."""
    for store in TrackingStore, RegistryStore:
        if engine := store._engine_map.get(address_of(database)):
            engine.dispose()
    _artifact_repos_cache.clear()


def _inspect(database: Path) -> _State:
    """Read a database's state. One that is lost, damaged or from a newer MLflow is refused."""
    if not database.exists():
        raise _lost(database, "is missing, though its runs' files are still there")
    try:
        with _opened(database) as store:
            store.execute("BEGIN")  # so that no writer changes the file's size meanwhile
            (revision,) = store.execute("SELECT max(version_num) FROM alembic_version").fetchone()
            if revision is None or _is_cut(database, store) or _is_garbled(database, store):
                raise _lost(database, "is damaged")
            if revision not in schema_revisions():
                raise InputError(
                    f"{database} was written by a newer MLflow than the installed "
                    f"{mlflow.__version__}, which does not know its schema {revision}. Upgrade "
                    "MLflow with `pip install --upgrade mlflow`. The file was not changed."
                )
            return _State(revision, _stored_address(store))
    except sqlite3.DatabaseError as error:
        if _code_of(error) in _DAMAGE:
            raise _lost(database, "is damaged") from None
        raise InputError(
            f"{database} can't be read ({error}). Check who may read and write it, close any "
            "program that has it open, and run this again."
        ) from None


def _is_cut(database: Path, store: sqlite3.Connection) -> bool:
    """SQLite notices whole pages that are missing, but reads a cut last page as zeros."""
    (size,) = store.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()
    (journal,) = store.execute("PRAGMA journal_mode").fetchone()
    return database.stat().st_size < size and journal != "wal"  # a log may hold the newest pages


def _is_garbled(database: Path, store: sqlite3.Connection) -> bool:
    """Check every page. That reads the whole file, so a process does it only once for each."""
    if database not in _checked and store.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        return True
    _checked.add(database)
    return False


def _lost(database: Path, cause: str) -> InputError:
    return InputError(
        f"{database} {cause}. Restore it from a backup. Or rename the folder {database.parent}: "
        "the next run then starts a new store and trains new models, and the records stay."
    )


@cache
def schema_revisions() -> list[str]:
    """The schema revisions that the installed MLflow knows, the newest first."""
    scripts = ScriptDirectory.from_config(schemas._get_alembic_config(""))
    return [script.revision for script in scripts.walk_revisions()]


def _is_writable(database: Path) -> bool:
    """Try a write and take it back, since permission bits don't tell on a share or on Windows."""
    try:
        with _opened(database) as store:
            store.executescript("BEGIN IMMEDIATE; PRAGMA user_version = 0; ROLLBACK")
    except sqlite3.OperationalError as error:
        if _code_of(error) not in _NO_WRITING:
            raise
        return False
    return True


def _upgrade(database: Path) -> None:
    """Back the database up, and then replace its content in one transaction."""
    with write_lock(database.parent.parent), TemporaryDirectory(prefix="cemcast-") as scratch:
        revision = _inspect(database).revision
        if revision == schema_revisions()[0]:  # by the process that this one waited for
            return
        upgraded = _upgraded_copy(database, Path(scratch))
        with _opened(database) as store, _opened(upgraded) as new:
            write_atomically(database.with_name(f"backup-{revision}.db"), store.serialize())
            new.backup(store)


def _upgraded_copy(database: Path, folder: Path) -> Path:
    """MLflow's migrations can't be resumed or undone, so they only ever run on a copy."""
    copy = folder / database.name
    with _opened(database) as store, closing(sqlite3.connect(copy)) as target:
        store.backup(target)
    try:
        with step("Upgrading MLflow's database"):
            schemas._upgrade_db(create_engine(address_of(copy), poolclass=NullPool))
    except DBAPIError as error:
        raise InputError(
            f"{database} can't be upgraded for MLflow {mlflow.__version__} ({error.orig}), and was "
            "not changed. Put that right, or install the MLflow that wrote it again."
        ) from None
    return copy


@lru_cache(maxsize=8)
def _stand_in(database: Path, stamp: tuple[int, int]) -> Path:
    """An up-to-date copy of a database that can't be written to. A new `stamp` gets a new copy."""
    scratch = TemporaryDirectory(prefix="cemcast-", ignore_cleanup_errors=True)
    atexit.register(scratch.cleanup)
    copy = _upgraded_copy(database, Path(scratch.name))
    _point_at(_artifacts_address(database), copy)
    copy.chmod(stat.S_IREAD)  # what was written to it would be lost
    return copy


def _stamp(database: Path) -> tuple[int, int]:
    found = database.stat()
    return found.st_mtime_ns, found.st_size


def _point_at(artifacts: str, database: Path) -> None:
    """Rewrite the stored addresses, so that they all start with the address `artifacts`."""
    with _opened(database) as store, store:
        store.execute("BEGIN IMMEDIATE")
        addresses = {"old": _stored_address(store), "new": artifacts}
        for table, column in ADDRESS_COLUMNS:
            store.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column}, 1, length(:old)) = :old",
                addresses,
            )


def _artifacts_address(database: Path) -> str:
    return artifacts_of(database).as_uri() + "/"


def _stored_address(store: sqlite3.Connection) -> str:
    """MLflow's default experiment, number 0, tells where the artifacts were when it was made."""
    query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
    return store.execute(query).fetchone()[0].removesuffix("0")


@contextmanager
def _opened(database: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(database, timeout=_WAIT_SECONDS)) as store:
        yield store


def _code_of(error: sqlite3.Error) -> int:
    """SQLite's primary result code, which is the low byte of the extended one."""
    return error.sqlite_errorcode & 0xFF
