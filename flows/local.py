"""Running a flow from a command: on Prefect's temporary server, inside the workspace."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from cemcast.progress import step

MOST_BYTES = 10_000_000  # nobody reads a temporary server's runs, so they are not kept for long
QUIET = {
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL",
}


@contextmanager
def local_prefect(root: Path) -> Iterator[None]:
    """Make flows runnable, on the server that `PREFECT_API_URL` names or else a temporary one.

    Call it before Prefect is imported, and with the workspace locked.
    """
    home = root / "prefect" / "temporary"
    os.environ["PREFECT_HOME"] = str(home)
    os.environ.setdefault("MPLCONFIGDIR", str(root / ".cache"))
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)
    if os.environ.get("PREFECT_API_URL"):
        yield
        return

    stopped_cleanly = home / "stopped"
    if not stopped_cleanly.exists() or sum(f.stat().st_size for f in home.iterdir()) > MOST_BYTES:
        shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True, exist_ok=True)
    stopped_cleanly.unlink(missing_ok=True)
    with _temporary_server():
        try:
            yield
        finally:
            stopped_cleanly.touch()


@contextmanager
def _temporary_server() -> Iterator[None]:
    os.environ["PREFECT_SERVER_EPHEMERAL_ENABLED"] = "true"
    os.environ["PREFECT_API_BLOCKS_REGISTER_ON_START"] = "false"
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.server.api.server import SubprocessASGIServer

    server = SubprocessASGIServer()
    try:
        with step("Starting up"), ThreadPoolExecutor(1) as pool:
            starting = pool.submit(server.start, timeout=300)
            import_module("cemcast.flows.nightly")  # the libraries load while the server starts
            starting.result()
        yield
    finally:
        EventsWorker.drain_all(timeout=5)
        APILogWorker.drain_all(timeout=5)
        server.stop()
