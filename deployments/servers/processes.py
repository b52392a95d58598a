"""A web server as a child process, which ends with its parent."""

import asyncio
import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import TYPE_CHECKING, cast

from cemcast.deployments.servers.endpoint import Endpoint

if TYPE_CHECKING:
    from starlette.applications import Starlette

START_SECONDS = 600


@dataclass(frozen=True)
class Server:
    """A server that has its port, and may still be starting."""

    name: str
    _process: BaseProcess
    _line: Connection

    def wait(self) -> None:
        """Return once it answers, or raise an OSError that says why it never will."""
        try:
            trouble = self._line.recv() if self._line.poll(START_SECONDS) else "it took too long"
        except EOFError:
            self._process.join()
            trouble = f"its process ended with code {self._process.exitcode}"
        if trouble:
            raise OSError(f"{self.name}'s server did not start: {trouble}")


@contextmanager
def child_server(name: str, build: Callable[[], Starlette], endpoint: Endpoint) -> Iterator[Server]:
    """Start a process that calls `build` and serves its app, and kill it when the block ends."""
    spawning = multiprocessing.get_context("spawn")
    ours, theirs = spawning.Pipe(duplex=False)
    process = spawning.Process(target=_child_main, args=(build, endpoint, theirs))
    process.start()
    try:
        theirs.close()
        yield Server(name, process, ours)
    finally:
        process.kill()  # its state is in SQLite, which is made for this
        process.join()
        endpoint.socket.close()


def _child_main(build: Callable[[], Starlette], endpoint: Endpoint, line: Connection) -> None:
    """Serve in silence until the parent ends."""
    gc.set_threshold(50_000)  # starts sooner: the imports' objects all stay
    for stop in signal.SIGINT, signal.SIGTERM:  # the parent still needs it while winding down
        signal.signal(stop, signal.SIG_IGN)
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    # Outside the main thread, uvicorn leaves the signals alone.
    Thread(target=_serve, args=(build, endpoint, line)).start()
    cast(BaseProcess, multiprocessing.parent_process()).join()
    os._exit(0)


def _serve(build: Callable[[], Starlette], endpoint: Endpoint, line: Connection) -> None:
    """Serve an app. The parent is sent an empty text once it has started, or else the error."""
    import uvicorn

    from cemcast.deployments.servers.access import Guard

    async def run(app: Starlette) -> None:
        async with app.router.lifespan_context(app):  # uvicorn would only log an error in this
            line.send("")
            guarded = Guard(app, endpoint.token)
            config = uvicorn.Config(guarded, lifespan="off", log_level="critical")
            await uvicorn.Server(config).serve([endpoint.socket])

    try:
        asyncio.run(run(build()))
    except Exception as error:
        line.send(str(error).partition("\n")[0] or type(error).__name__)
    finally:
        os._exit(1)
