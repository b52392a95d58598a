"""The Prefect server that a plant is served on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from filelock import FileLock, Timeout

from cemcast.deployments.servers.temporary import has_named_server, own_server, prepare_prefect
from cemcast.errors import InputError
from cemcast.workspace.folder import Workspace


@dataclass(frozen=True)
class PrefectUi:
    address: str
    is_own: bool


@contextmanager
def prefect_for(workspace: Workspace, port: int | None) -> Iterator[PrefectUi]:
    """`PREFECT_API_URL`'s server, or else the workspace's. Call before importing Prefect."""
    home = workspace.root / "prefect" / "server"
    prepare_prefect(workspace.root, home)
    try:
        only_one = FileLock(home.with_name(".serving")).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{workspace.root} is being served already. Stop that one first."
        ) from None
    with only_one:
        if has_named_server():
            yield PrefectUi(_named_ui(), is_own=False)
        else:
            with own_server(home, temporary=False, port=port) as address:
                yield PrefectUi(address, is_own=True)


def _named_ui() -> str:
    from httpx import URL
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    return str(URL(settings.ui_url or settings.api.url or "").copy_with(userinfo=b""))
