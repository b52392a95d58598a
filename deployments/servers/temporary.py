"""Running a flow from a command: on a temporary Prefect server, inside the workspace."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from cemcast import environment
from cemcast.deployments.servers.processes import HOST, listen, prefect_server
from cemcast.errors import InputError
from cemcast.progress import step

MOST_BYTES = 10_000_000  # nobody reads a temporary server's runs, so they are not kept for long


@contextmanager
def local_prefect(root: Path) -> Iterator[None]:
    """Make flows runnable, on the server that `PREFECT_API_URL` names or else a temporary one.

    Call it before Prefect is imported, and with the workspace locked.
    """
    home = root / "prefect" / "temporary"
    prepare_prefect(root, home)
    if has_named_server():
        yield
        return
    if sum(file.stat().st_size for file in home.iterdir()) > MOST_BYTES:
        shutil.rmtree(home, ignore_errors=True)
    try:
        with own_server(home, temporary=True):
            yield
    except Exception:
        _require_room(root)  # Prefect's own error would only say "500"
        raise


def prepare_prefect(root: Path, home: Path) -> None:
    """Keep the libraries' files inside the workspace, and their logs off the screen."""
    _require_room(root)
    home.mkdir(parents=True, exist_ok=True)
    environment.set_up_prefect_client(home, cache=root / ".cache")


def has_named_server() -> bool:
    """Whether `PREFECT_API_URL` names a server. One that doesn't answer is refused."""
    if not os.environ.get("PREFECT_API_URL"):
        return False
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except Exception:  # whose text may hold a password
        raise InputError(
            "The Prefect server in PREFECT_API_URL does not answer, or refuses this user. Start it "
            "and check PREFECT_API_AUTH_STRING, or unset PREFECT_API_URL to run without it."
        ) from None
    return True


@contextmanager
def own_server(home: Path, temporary: bool, port: int | None = None) -> Iterator[str]:
    """Start a server in `home`, send Prefect's client to it, and give its address."""
    sound = home / "sound"  # Prefect can't resume a database that it was still building
    if not sound.exists():
        shutil.rmtree(home, ignore_errors=True)
    listening = listen(port, usual=0 if temporary else 4200)
    home.mkdir(parents=True, exist_ok=True)
    sound.unlink(missing_ok=True)
    with prefect_server(home, listening, temporary) as server:
        environment.use_prefect_server(HOST, listening.getsockname()[1], temporary)
        with step("Starting up"):
            import_module("cemcast.flows.nightly")  # the libraries load while the server starts
            server.wait()
        sound.touch()
        try:
            yield server.address
        finally:
            flush_client()


def _require_room(root: Path) -> None:
    if shutil.disk_usage(root).free < MOST_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(root))


def flush_client() -> None:
    """Send what Prefect's client still holds, or it would retry at exit on a stopped server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=5)
    APILogWorker.drain_all(timeout=5)
