"""Prefect's and MLflow's web servers as child processes: on loopback, and never left behind."""

import gc
import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread
from typing import Any

from cemcast import environment
from cemcast.errors import InputError

HOST = "127.0.0.1"
START_SECONDS = 600

# On a first visit MLflow would show its empty pages for language models, and a chat assistant.
_FIRST_VISIT = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
</script>"""

App = Any  # an ASGI application


@dataclass(frozen=True)
class Server:
    """A server that has its port, and may still be starting."""

    name: str
    address: str
    _line: Connection

    def wait(self) -> None:
        """Return once it answers."""
        try:
            trouble = self._line.recv() if self._line.poll(START_SECONDS) else "it took too long"
        except EOFError:
            trouble = "it stopped. The disk may be full"
        if trouble:
            raise OSError(f"{self.name}'s server did not start: {trouble}")


def listen(port: int | None = None, usual: int = 0) -> socket.socket:
    """Take the port that was asked for, or else the usual one, or else any that is free."""
    try:
        return socket.create_server((HOST, usual if port is None else port))
    except OSError as error:
        if port is None and usual:
            return listen()
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} can't be used: {cause}. Choose another.") from None


def prefect_server(
    home: Path, port: socket.socket, temporary: bool
) -> AbstractContextManager[Server]:
    """Serve the Prefect database in `home`. A temporary server has no UI and no schedules."""
    return _child("Prefect", partial(_prefect_app, home, temporary), port)


def mlflow_server(
    database: str, artifacts: Path, port: socket.socket
) -> AbstractContextManager[Server]:
    """Serve the MLflow UI for a store."""
    return _child("MLflow", partial(_mlflow_app, database, artifacts), port)


@contextmanager
def _child(name: str, build: Callable[[], App], port: socket.socket) -> Iterator[Server]:
    spawning = multiprocessing.get_context("spawn")
    ours, theirs = spawning.Pipe(duplex=False)
    process = spawning.Process(target=_serve, args=(build, port, theirs))
    process.start()
    try:
        theirs.close()
        yield Server(name, f"http://{HOST}:{port.getsockname()[1]}", ours)
    finally:
        process.kill()  # its state is in SQLite, which is made for this
        process.join()
        port.close()


def _serve(build: Callable[[], App], port: socket.socket, line: Connection) -> None:
    gc.set_threshold(50_000)  # starts sooner: the imports' objects all stay
    for stop in signal.SIGINT, signal.SIGTERM:  # the parent still needs it while winding down
        signal.signal(stop, signal.SIG_IGN)
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    Thread(target=_end_with_parent, daemon=True).start()
    try:
        import uvicorn

        app = _own_pages_only(build(), port.getsockname()[1])
        server = uvicorn.Server(uvicorn.Config(app, lifespan="on", log_level="critical"))
        serving = Thread(target=server.run, args=([port],))  # where it leaves the signals alone
        serving.start()
        while serving.is_alive() and not server.started:
            time.sleep(0.02)
        if server.started:
            line.send("")
            serving.join()
    except Exception as error:
        line.send(str(error).partition("\n")[0] or type(error).__name__)
    os._exit(1)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _own_pages_only(app: App, port: int) -> App:
    """Refuse what another site's page sends through the user's browser, web sockets included."""
    from starlette.datastructures import Headers
    from starlette.responses import PlainTextResponse
    from starlette.websockets import WebSocketClose

    async def guarded(scope: dict[str, Any], receive: Any, send: Any) -> None:
        answer = app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host = headers.get("host", "")
            is_local = host.partition(":")[0] in (HOST, "localhost")  # on any port, for a tunnel
            if not is_local or headers.get("origin", f"http://{host}") != f"http://{host}":
                refusal = PlainTextResponse(f"Open http://{HOST}:{port} itself.", 403)
                answer = refusal if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send)

    return guarded


def _prefect_app(home: Path, temporary: bool) -> App:
    os.chdir(home)  # away from any prefect.toml or .env
    environment.set_up_prefect_server(home, temporary)
    from prefect.server.api.server import create_app

    return create_app(ephemeral=temporary, final=True)


def _mlflow_app(database: str, artifacts: Path) -> App:
    """What `mlflow server` starts, without its workers and job runners, which take gigabytes."""
    environment.set_up_mlflow_server(database, artifacts)
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import create_fastapi_app

    start = Path(pages.static_folder or "", "index.html").read_text(encoding="utf-8")
    pages.view_functions["serve"] = lambda: start.replace("<head>", f"<head>{_FIRST_VISIT}", 1)
    return create_fastapi_app()
