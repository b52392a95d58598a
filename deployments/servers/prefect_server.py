"""The Prefect server whose database is in a workspace."""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from cemcast import environment
from cemcast.deployments.servers.processes import child_server
from cemcast.progress import step

if TYPE_CHECKING:
    from starlette.applications import Starlette


@contextmanager
def prefect_server(home: Path, port: socket.socket, temporary: bool) -> Iterator[str]:
    """Serve the database in `home`, and give the address. A temporary server has no UI."""
    sound = home / "sound"  # Prefect can't resume a database that it was still building
    if not sound.exists():
        shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True, exist_ok=True)
    sound.unlink(missing_ok=True)
    with child_server("Prefect", partial(_app, home, temporary), port) as server:
        with step("Starting up"):
            import_module("cemcast.flows.nightly")  # the libraries load while the server starts
            server.wait()
        sound.touch()
        try:
            yield server.address
        finally:
            flush_client()


def flush_client() -> None:
    """Send what Prefect's client still holds, or it would retry at exit on a stopped server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=5)
    APILogWorker.drain_all(timeout=5)


def _app(home: Path, temporary: bool) -> "Starlette":
    os.chdir(home)  # away from any prefect.toml or .env
    environment.set_up_prefect_server(home, temporary)
    from prefect.server.api.server import create_app

    return create_app(ephemeral=temporary, final=True)
