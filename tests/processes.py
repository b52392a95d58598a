"""Programs that keep running while a test talks to them."""

import os
import re
import shutil
import socket
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

PATIENCE = 600  # seconds, for a machine that is busy with other work


def environment(**variables):
    ours = ("PREFECT_", "MLFLOW_", "CEMCAST_NOTIFY")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return inherited | {"PATH": path} | {name: str(value) for name, value in variables.items()}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition):
    """Wait until the condition gives something, and give that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return result


def have_ended(processes):
    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(has_ended, processes))


@dataclass
class Running:
    process: psutil.Popen
    log: Path

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8")

    def until(self, condition):
        """Wait for something that this program is to bring about."""

        def checked():
            is_alive = self.process.poll() is None
            result = condition()
            assert result or is_alive, self.output
            return result

        return eventually(checked)

    def says(self, pattern):
        return self.until(lambda: re.search(pattern, self.output))


@contextmanager
def started(program, *arguments, log, env=None, **options):
    """Start an installed program. Whatever is left of it at the end is killed."""
    command = [shutil.which(program, path=environment()["PATH"]), *map(str, arguments)]
    with log.open("wb") as file:
        process = psutil.Popen(
            command, stdout=file, stderr=file, env=env or environment(), **options
        )
    try:
        yield Running(process, log)
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()
