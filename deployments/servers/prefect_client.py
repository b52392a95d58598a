"""Connecting a command to Prefect: to the server in `PREFECT_API_URL`, or to the workspace's own.

Prefect reads its settings when it is imported, so a command connects before it imports any flow.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from cemcast import environment
from cemcast.deployments.servers.prefect_server import prefect_server
from cemcast.deployments.servers.processes import HOST, listen
from cemcast.errors import InputError
from cemcast.workspace.folder import Workspace

USUAL_PORT = 4200
MOST_BYTES = 10_000_000  # nobody reads a temporary server's runs, so they are not kept for long


@dataclass(frozen=True)
class PrefectUi:
    """Where a served plant's runs are shown, and whether that is the workspace's own server."""

    address: str
    is_own: bool


@contextmanager
def local_prefect(root: Path) -> Iterator[None]:
    """Make flows runnable for one command, which must hold the workspace's lock."""
    home = root / "prefect" / "temporary"
    _prepare(root, home)
    if _named_server():
        yield
        return
    if sum(file.stat().st_size for file in home.iterdir()) > MOST_BYTES:
        shutil.rmtree(home, ignore_errors=True)
    listening = listen()
    environment.use_prefect_server(HOST, listening.getsockname()[1], temporary=True)
    try:
        with prefect_server(home, listening, temporary=True):
            yield
    except Exception:
        _require_room(root)  # Prefect's own error would only say "500"
        raise


@contextmanager
def served_prefect(workspace: Workspace, port: int | None) -> Iterator[PrefectUi]:
    """Make a plant's deployments servable. A plant that is being served already is refused."""
    home = workspace.root / "prefect" / "server"
    _prepare(workspace.root, home)
    try:
        only_one = FileLock(home.with_name(".serving")).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{workspace.root} is being served already. Stop that one first."
        ) from None
    with only_one:
        if address := _named_server():
            yield PrefectUi(address, is_own=False)
            return
        listening = listen(port, USUAL_PORT)
        environment.use_prefect_server(HOST, listening.getsockname()[1], temporary=False)
        with prefect_server(home, listening, temporary=False) as address:
            yield PrefectUi(address, is_own=True)


def _prepare(root: Path, home: Path) -> None:
    _require_room(root)
    home.mkdir(parents=True, exist_ok=True)
    environment.set_up_prefect_client(home, cache=root / ".cache")


def _named_server() -> str | None:
    """Give the UI of the server in `PREFECT_API_URL`, if any. It is refused unless it answers."""
    if not os.environ.get("PREFECT_API_URL"):
        return None
    from httpx import URL
    from prefect import get_client
    from prefect.settings import get_current_settings

    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except Exception:  # whose text may hold a password
        raise InputError(
            "The Prefect server in PREFECT_API_URL does not answer, or refuses this user. Start it "
            "and check PREFECT_API_AUTH_STRING, or unset PREFECT_API_URL to run without it."
        ) from None
    settings = get_current_settings()
    return str(URL(settings.ui_url or settings.api.url or "").copy_with(userinfo=b""))


def _require_room(root: Path) -> None:
    if shutil.disk_usage(root).free < MOST_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(root))
