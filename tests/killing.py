"""A night's run in a process that is killed at its first write that is not on a list."""

import os
import sys
from pathlib import Path

import psutil
from mlflow import MlflowClient
from prefect.settings import PREFECT_API_URL, temporary_settings

from cemcast.flows.nightly import nightly

MLFLOW_WRITES = [
    "create_experiment",
    "create_run",
    "log_artifacts",
    "create_registered_model",
    "create_model_version",
    "set_registered_model_alias",
]


def run_until_killed(root, day, api, survived):
    """`survived` is a file that lists the writes at which earlier runs were killed."""

    def reach(write):
        if write not in survived.read_text(encoding="utf-8").splitlines():
            with survived.open("a", encoding="utf-8") as file:
                print(write, file=file)
            psutil.Process().kill()

    def on_rename(event, arguments):
        if event == "os.rename" and Path(arguments[1]).is_relative_to(root):
            reach(Path(arguments[1]).name)

    def on_call(name, method):
        return lambda *arguments, **options: reach(name) or method(*arguments, **options)

    sys.addaudithook(on_rename)
    for name in MLFLOW_WRITES:
        setattr(MlflowClient, name, on_call(name, getattr(MlflowClient, name)))
    with temporary_settings({PREFECT_API_URL: api}):
        nightly(root, day)
    os._exit(0)
