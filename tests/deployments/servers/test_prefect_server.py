"""A workspace's own Prefect server, started as the commands start it."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest
from processes import environment, free_port

from cemcast.deployments.servers.endpoint import listen
from cemcast.deployments.servers.prefect_server import clear_unless_sound
from cemcast.deployments.servers.processes import child_server

# Prefect reads its settings once, so each connection needs a process of its own.
COMMAND = """
import json, os, sys, types
from pathlib import Path
from cemcast.deployments.servers.prefect_client import local_prefect

sys.modules["cemcast.flows.nightly"] = types.ModuleType("nightly")  # slow to import, and not used
with local_prefect(Path(sys.argv[1])):
    import httpx, matplotlib.font_manager, prefect

    prefect.flow(name="probe")(lambda: None)()
    runs = len(prefect.get_client(sync_client=True).read_flow_runs())
    with httpx.Client(base_url=os.environ["PREFECT_API_URL"], trust_env=False) as other:
        stranger = other.post("/flow_runs/count").status_code
        user = other.post("/flow_runs/count", auth=("me", "s3cret")).status_code
print(json.dumps({"runs": runs, "stranger": stranger, "user": user}))
"""


def run_a_flow(root, **variables):
    command = sys.executable, "-c", COMMAND, root
    env = {k: v for k, v in environment(**variables).items() if k != "MPLCONFIGDIR"}
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A folder with an awkward name, in which a flow has run behind a proxy that is down."""
    root = tmp_path_factory.mktemp("first") / "a%20b %25 #1?x=y"
    root.mkdir()
    proxy = f"http://127.0.0.1:{free_port()}"
    return root, run_a_flow(root, http_proxy=proxy, no_proxy="", NO_PROXY="")


@pytest.fixture
def home(first, tmp_path):
    return shutil.copytree(first[0], tmp_path / "copy") / "prefect/temporary"


def stored_runs(home):
    with closing(sqlite3.connect(home / "prefect.db")) as store:
        if store.execute("SELECT * FROM sqlite_master").fetchone():
            return store.execute("SELECT count(*) FROM flow_run").fetchone()[0]
    return None


def test_the_database_is_inside_a_workspace_whose_path_looks_like_an_address(first, home):
    root, seen = first
    assert seen["runs"] == stored_runs(home) == 1
    assert list(root.parent.iterdir()) == [root]
    assert sorted(path.name for path in root.iterdir()) == [".cache", "prefect"]


def test_the_server_of_a_single_run_refuses_other_users(first):
    assert first[1]["stranger"] == first[1]["user"] == 401


def test_a_run_recovers_from_cut_files_and_takes_the_users_own_login(home):
    root = home.parents[1]
    files = [path for path in root.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} >= {".db", ".json"}
    for file in files:
        os.truncate(file, file.stat().st_size // 2)
    seen = run_a_flow(root, PREFECT_SERVER_API_AUTH_STRING="me:s3cret")
    assert seen == {"runs": 1, "stranger": 401, "user": 200}


def test_a_sound_database_keeps_its_history(home):
    clear_unless_sound(home / "prefect.db")
    assert stored_runs(home) == 1


@pytest.mark.parametrize("name", ["prefect.db", "prefect.db-wal", "prefect.db-shm"])
@pytest.mark.parametrize("left", [None, 0, 0.001, 0.5, 0.9999])
def test_whichever_file_is_cut_or_deleted_the_database_is_whole_or_new(first, home, name, left):
    if left is None:
        (home / name).unlink()
    else:
        os.truncate(home / name, int((home / name).stat().st_size * left))
    clear_unless_sound(home / "prefect.db")
    assert stored_runs(home) in (None, 0, 1)
    with closing(sqlite3.connect(home / "prefect.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert store.execute("PRAGMA user_version").fetchone() == (0,)


def test_a_database_that_was_left_in_a_migration_is_started_afresh(home):
    with closing(sqlite3.connect(home / "prefect.db")) as store:
        store.execute("PRAGMA user_version = 1")
    clear_unless_sound(home / "prefect.db")
    assert stored_runs(home) is None


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (partial(os._exit, 3), "its process ended with code 3"),
        (partial(int, "x"), "invalid literal for int() with base 10: 'x'"),
    ],
)
def test_a_server_that_does_not_start_gives_the_cause_and_no_guess(build, cause):
    with child_server("Prefect", build, listen(None)) as server, pytest.raises(OSError) as error:
        server.wait()
    assert str(error.value) == f"Prefect's server did not start: {cause}"
