"""Serving the app from a thread, and keeping each plant's view ready for its next reader."""

import socket
import ssl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import uvicorn
from fastapi import FastAPI

from cemcast import environment
from cemcast.deployments.servers.endpoint import listen
from cemcast.errors import InputError, first_line
from cemcast.web.access.policy import Policy
from cemcast.web.plants import Plant
from cemcast.web.screens.today import parts_of_today

USUAL_PORT = 8000
WARMING_SECONDS = 5
STOPPING_SECONDS = 3


@contextmanager
def app_server(app: FastAPI, port: int | None) -> Iterator[str]:
    """Serve an app until the block ends, and give the link to print."""
    policy: Policy = app.state.policy
    environment.set_up_app()
    server = uvicorn.Server(_config(app, policy))
    listener = _listener(policy, port)
    thread, stopped = Thread(target=server.run, args=([listener],)), Event()
    plants = app.state.site.plants.values()
    with listener:
        thread.start()
        Thread(target=_keep_warm, args=(plants, stopped), daemon=True).start()
        try:
            yield policy.link(listener.getsockname()[1])
        finally:
            stopped.set()
            server.should_exit = True
            thread.join()


def _listener(policy: Policy, port: int | None) -> socket.socket:
    """An address that people have been told can't move to another port."""
    return listen(
        None, port or (USUAL_PORT if policy.url else None), USUAL_PORT, policy.host
    ).socket


def _config(app: FastAPI, policy: Policy) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        ssl_certfile=policy.certificate,
        ssl_keyfile=policy.key,
        proxy_headers=bool(policy.proxy),
        forwarded_allow_ips=policy.proxy,
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,  # which would hold the token
        server_header=False,
        timeout_graceful_shutdown=STOPPING_SECONDS,
    )
    try:
        config.load()
    except (ssl.SSLError, OSError) as error:
        raise InputError(
            f"{policy.certificate} can't be used with its key ({first_line(error)}). Give a PEM "
            "file with --certificate, and its key with --key."
        ) from None
    return config


def _keep_warm(plants: Iterable[Plant], stopped: Event) -> None:
    """After a night's run, the morning's first reader then waits no longer than the others."""
    while not stopped.is_set():
        for plant in plants:
            with suppress(Exception):  # whoever opens the page is told
                if plant.is_set_up and not plant.is_being_written:
                    plant.look().once(parts_of_today)
        stopped.wait(WARMING_SECONDS)
