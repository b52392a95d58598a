"""A web server as a child process, which listens on loopback and ends with its parent."""

import asyncio
import gc
import multiprocessing
import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import TYPE_CHECKING, cast

from cemcast.errors import InputError

if TYPE_CHECKING:
    from starlette.applications import Starlette

HOST = "127.0.0.1"
START_SECONDS = 600


@dataclass(frozen=True)
class Server:
    """A server that has its port, and may still be starting."""

    name: str
    address: str
    _line: Connection

    def wait(self) -> None:
        """Return once it answers, or raise an OSError that says why it never will."""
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


@contextmanager
def child_server(
    name: str, build: Callable[[], "Starlette"], port: socket.socket
) -> Iterator[Server]:
    """Start a process that calls `build` and serves its app, and kill it when the block ends."""
    spawning = multiprocessing.get_context("spawn")
    ours, theirs = spawning.Pipe(duplex=False)
    process = spawning.Process(target=_child_main, args=(build, port, theirs))
    process.start()
    try:
        theirs.close()
        yield Server(name, f"http://{HOST}:{port.getsockname()[1]}", ours)
    finally:
        process.kill()  # its state is in SQLite, which is made for this
        process.join()
        port.close()


def _child_main(build: Callable[[], "Starlette"], port: socket.socket, line: Connection) -> None:
    """Serve in silence until the parent ends."""
    gc.set_threshold(50_000)  # starts sooner: the imports' objects all stay
    for stop in signal.SIGINT, signal.SIGTERM:  # the parent still needs it while winding down
        signal.signal(stop, signal.SIG_IGN)
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    # Outside the main thread, uvicorn leaves the signals alone.
    Thread(target=_serve, args=(build, port, line)).start()
    cast(BaseProcess, multiprocessing.parent_process()).join()
    os._exit(0)


def _serve(build: Callable[[], "Starlette"], port: socket.socket, line: Connection) -> None:
    """Serve an app. The parent is sent an empty text once it has started, or else the error."""
    import uvicorn

    from cemcast.deployments.servers.access import Guard

    async def run(app: "Starlette") -> None:
        async with app.router.lifespan_context(app):  # uvicorn would only log an error in this
            line.send("")
            config = uvicorn.Config(Guard(app), lifespan="off", log_level="critical")
            await uvicorn.Server(config).serve([port])

    try:
        asyncio.run(run(build()))
    except Exception as error:
        line.send(str(error).partition("\n")[0] or type(error).__name__)
    finally:
        os._exit(1)
