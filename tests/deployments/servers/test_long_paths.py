"""Windows' limit on paths, with the limit switched on in place of a Windows."""

from importlib.metadata import files
from pathlib import Path
from types import SimpleNamespace

import pytest

from cemcast.deployments.servers import long_paths
from cemcast.errors import InputError

STORE_PYTHON = (
    "C:/Users/lab/AppData/Local/Packages/PythonSoftwareFoundation.Python.3.11_qbz5n2kfra8p0/"
    "LocalCache/local-packages/Python311/site-packages"
)
SHORT, LONG = Path("C:/plant"), Path("C:/" + "x" * 150)


def install(monkeypatch, folder, is_limited=True):
    spec = SimpleNamespace(origin=f"{folder}/prefect/__init__.py")
    monkeypatch.setattr(long_paths, "find_spec", lambda name: spec)
    monkeypatch.setattr(long_paths, "_is_limited", lambda: is_limited)


def test_store_pythons_own_folder_is_refused_and_the_remedy_is_accepted(monkeypatch):
    install(monkeypatch, STORE_PYTHON)
    with pytest.raises(InputError, match=r"python -m venv C:\\cemcast"):
        long_paths.require_short_paths(SHORT)
    install(monkeypatch, "C:/cemcast/.venv/Lib/site-packages")
    long_paths.require_short_paths(SHORT)


def test_a_deep_workspace_is_refused_only_where_paths_are_limited(monkeypatch):
    install(monkeypatch, "C:/cemcast/.venv/Lib/site-packages")
    with pytest.raises(InputError, match="Move the workspace"):
        long_paths.require_short_paths(LONG)
    install(monkeypatch, STORE_PYTHON, is_limited=False)
    long_paths.require_short_paths(LONG)


def test_no_file_of_prefect_lies_deeper_than_is_allowed_for():
    sources = [str(file) for file in files("prefect") if file.suffix != ".pyc"]
    assert max(map(len, sources)) - len("prefect") <= long_paths.IN_PREFECT
