"""Logs a study to MLflow from a second process.

Importing MLflow and creating a store take as long as a small study, so that process does both
meanwhile. It builds the store in a scratch folder, so that a refused study leaves nothing.
"""

import gc
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, parent_process
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, Self, cast

from cemcast.errors import InputError


class StudyLog:
    """The store of the plant's `workspace`, or else the one in the study's folder `out`."""

    def __init__(self, out: Path, workspace: Path | None) -> None:
        self.workspace, self.folder = workspace, workspace or out
        self.has_store = (self.folder / "mlflow").exists()

    def __enter__(self) -> Self:
        self.scratch = TemporaryDirectory(prefix="cemcast-", ignore_cleanup_errors=True)
        self.blank = None if self.has_store or self.workspace else Path(self.scratch.name)
        self.process = ProcessPoolExecutor(1, get_context("spawn"), initializer=_settle)
        self.ready = self.process.submit(_connect, self.blank)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate_workers()
        self.scratch.cleanup()

    def check(self) -> None:
        """Refuse before the work a store that can't be opened, or that is not cemcast's."""
        from cemcast.reports.outputs import commands_of
        from cemcast.workspace.files import require_drive_letter
        from cemcast.workspace.folder import open_workspace

        if self.workspace:
            open_workspace(self.workspace)
        elif self.has_store and not any(c.startswith("study") for c in commands_of(self.folder)):
            raise InputError(
                f"--out: the study would be logged in {self.folder / 'mlflow'}, which no study "
                "made. Name another folder."
            )
        require_drive_letter(self.folder)
        if self.has_store:
            self.process.submit(_connect, self.folder).result()

    def add(self, *run: Any) -> None:
        """Log a run, given as `log_study` takes it, and wait until it is on the disk."""
        self.ready.result()
        self.process.submit(_log, run, self.folder, self.blank).result()


def _settle() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to answer
    gc.set_threshold(50_000)
    Thread(target=_end_with_command, daemon=True).start()


def _end_with_command() -> None:
    """End this process if the command is killed, since it would wait for work for ever."""
    cast(BaseProcess, parent_process()).join()
    os._exit(1)


def _connect(folder: Path | None) -> None:
    from cemcast.registry.tracking import connect

    if folder:
        connect(folder)


def _log(run: tuple, folder: Path, blank: Path | None) -> None:
    from cemcast.registry.studies import log_study, start_store

    if blank:
        start_store(folder, blank)
    log_study(folder, *run)
