"""The MLflow server that shows the store of a workspace or a study."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cemcast import environment
from cemcast.deployments.servers.endpoint import listen, new_token
from cemcast.deployments.servers.processes import child_server

if TYPE_CHECKING:
    from starlette.applications import Starlette

USUAL_PORT = 5000


@contextmanager
def mlflow_server(folder: Path, port: int | None) -> Iterator[str]:
    """Serve the store in a folder, and give the link to its UI."""
    from cemcast.registry.database import artifacts_of
    from cemcast.registry.tracking import connect, database_of

    endpoint = listen(new_token(), port, USUAL_PORT)
    database = connect(folder).client.tracking_uri
    build = partial(_app, database, artifacts_of(database_of(folder)))
    with child_server("MLflow", build, endpoint) as server:
        server.wait()
        yield endpoint.link


def _app(database: str, artifacts: Path) -> Starlette:
    """Build what `mlflow server` serves, without its job runners, which take gigabytes."""
    environment.set_up_mlflow_server(database, artifacts)
    from mlflow.server.fastapi_app import create_fastapi_app

    return create_fastapi_app()
