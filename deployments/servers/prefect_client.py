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
from cemcast.deployments.schedule import require_schedule
from cemcast.deployments.servers.endpoint import HOST, Endpoint, listen, new_token
from cemcast.deployments.servers.long_paths import require_short_paths
from cemcast.deployments.servers.prefect_server import prefect_server
from cemcast.deployments.servers.proxies import proxy_variables
from cemcast.errors import InputError
from cemcast.workspace.folder import Workspace

USUAL_PORT = 4200
LEAST_FREE_BYTES = 10_000_000


@dataclass(frozen=True)
class PrefectUi:
    """Where a served plant's runs are shown, and whether that is the workspace's own server."""

    link: str
    is_own: bool


@contextmanager
def local_prefect(root: Path) -> Iterator[None]:
    """Make flows runnable for one command, which must hold the workspace's lock."""
    endpoint = _connect(root, temporary=True)
    if endpoint is None:
        yield
        return
    try:
        with prefect_server(root / "prefect" / "temporary", endpoint, temporary=True):
            yield
    except Exception:
        _require_room(root)  # Prefect's own error would only say "500"
        raise


@contextmanager
def served_prefect(workspace: Workspace, port: int | None) -> Iterator[PrefectUi]:
    """Make a plant's deployments servable, unless its schedule is bad or it is served already."""
    endpoint = _connect(workspace.root, temporary=False, port=port)
    require_schedule(workspace)
    folder = workspace.root / "prefect"
    try:
        only_one = FileLock(folder / ".serving").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{workspace.root} is being served already. Stop that one first."
        ) from None
    with only_one:
        if endpoint is None:
            yield PrefectUi(_named_ui(), is_own=False)
        else:
            with prefect_server(folder / "server", endpoint, temporary=False):
                yield PrefectUi(endpoint.link, is_own=True)


def _connect(root: Path, temporary: bool, port: int | None = None) -> Endpoint | None:
    """Set up Prefect's client. Give where to start its server, or None if the user names one."""
    require_short_paths(root)
    _require_room(root)
    environment.set_up_prefect_client(root)
    if os.environ.get("PREFECT_API_URL"):
        _require_named_server()
        return None
    users_login = os.environ.get("PREFECT_SERVER_API_AUTH_STRING")
    endpoint = listen(None if users_login else new_token(), port, 0 if temporary else USUAL_PORT)
    login = users_login or f"cemcast:{endpoint.token}"
    environment.use_prefect_server(endpoint.address, login, proxy_variables(HOST), temporary)
    return endpoint


def _require_named_server() -> None:
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except Exception:  # whose text may hold a password
        raise InputError(
            "The Prefect server in PREFECT_API_URL does not answer, or refuses this user. Start it "
            "and check PREFECT_API_AUTH_STRING, or unset PREFECT_API_URL to run without it."
        ) from None


def _named_ui() -> str:
    from httpx import URL
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    return str(URL(settings.ui_url or settings.api.url or "").copy_with(userinfo=b""))


def _require_room(root: Path) -> None:
    if shutil.disk_usage(root).free < LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(root))
