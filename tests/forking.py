"""Runs the command in forks of one process that has loaded the libraries, which is much quicker.

Each line of input is a command as JSON, and each line of output is its exit code.
"""

import gc
import json
import multiprocessing
import os
import sys
from importlib import import_module

# Not Prefect, which must be imported after a command has set it up.
LIBRARIES = [
    "cemcast",
    "catboost",
    "evidently.metrics",
    "matplotlib.backends.backend_svg",
    "mlflow.store.model_registry.sqlalchemy_store",
    "mlflow.store.tracking.sqlalchemy_store",
    "optuna",
    "shap",
    "xgboost",
]


def run(arguments, cwd, env, outputs):
    from cemcast.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    import_module("cemcast.environment").set_library_defaults()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), stream)
    sys.argv = ["cemcast", *arguments]
    main()


if __name__ == "__main__":
    gc.disable()
    for name in LIBRARIES:
        import_module(name)
    gc.freeze()
    gc.enable()
    for line in sys.stdin:
        command = multiprocessing.get_context("fork").Process(target=run, kwargs=json.loads(line))
        command.start()
        command.join()
        print(command.exitcode, flush=True)
