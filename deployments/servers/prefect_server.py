"""The Prefect server whose database is in a workspace."""

import math
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from cemcast import environment
from cemcast.deployments.servers.endpoint import Endpoint
from cemcast.deployments.servers.processes import child_server
from cemcast.progress import step

if TYPE_CHECKING:
    from starlette.applications import Starlette

DATABASE = "prefect.db"
# Nobody reads a temporary server's runs, so they are not kept for long.
MOST_TEMPORARY_BYTES = 10_000_000
# Prefect can't resume a migration. While one may be running, SQLite's `user_version` says so.
_READY, _MIGRATING = 0, 1


@contextmanager
def prefect_server(home: Path, endpoint: Endpoint, temporary: bool) -> Iterator[None]:
    """Serve the database in `home`. A temporary server has no UI and runs no schedules.

    The folder holds only the history of runs, so a database that can't be used is started afresh.
    """
    home.mkdir(parents=True, exist_ok=True)
    with child_server("Prefect", partial(_app, home, temporary), endpoint) as server:
        with step("Starting up"):
            import_module("cemcast.flows.nightly")  # the libraries load while the server starts
            server.wait()
        _mark(home / DATABASE, _READY)
        try:
            yield
        finally:
            flush_client()


def flush_client() -> None:
    """Send what Prefect's client still holds, or it would retry at exit on a stopped server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=5)
    APILogWorker.drain_all(timeout=5)


def clear_unless_sound(database: Path, most_bytes: float = math.inf) -> None:
    """Delete a database that is damaged, half migrated or too large, with SQLite's side files."""
    files = list(database.parent.glob(f"{database.name}*"))
    if sum(file.stat().st_size for file in files) > most_bytes or not _is_sound(database):
        for file in files:
            file.unlink(missing_ok=True)


def _app(home: Path, temporary: bool) -> Starlette:
    clear_unless_sound(home / DATABASE, MOST_TEMPORARY_BYTES if temporary else math.inf)
    _mark(home / DATABASE, _MIGRATING)
    shutil.rmtree(home / "ui", ignore_errors=True)  # Prefect copies its pages here, unchecked
    # The database is named from here, since Prefect would read a ? or % in a path as a URL's.
    os.chdir(home)
    environment.set_up_prefect_server(home, DATABASE, temporary)
    from prefect.server.api.server import create_app

    return create_app(ephemeral=temporary, final=True)


def _is_sound(database: Path) -> bool:
    """Whether a database is whole, and was not left in the middle of a migration."""
    query = "SELECT * FROM pragma_user_version, pragma_page_size, pragma_integrity_check"
    try:
        with closing(sqlite3.connect(database)) as store:
            state, page_size, verdict = store.execute(query).fetchone()
            is_cut = database.stat().st_size % page_size  # SQLite would read the rest as zeros
    except sqlite3.OperationalError:  # locked or unreadable, which is no damage
        raise
    except sqlite3.DatabaseError:
        return False
    return state == _READY and verdict == "ok" and not is_cut


def _mark(database: Path, state: int) -> None:
    with closing(sqlite3.connect(database, timeout=60)) as store:
        store.execute(f"PRAGMA user_version = {state}")
