"""Whatever goes wrong, no record is lost or doubled, and the next run finishes the work."""

import errno
import json
import multiprocessing
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, suppress

import pytest
from killing import MLFLOW_WRITES, run_until_killed
from plants import (
    PRODUCT,
    assert_same_work,
    day,
    export,
    history,
    load_records,
    new_plant,
    snapshot,
    view,
)
from processes import environment, eventually, free_port, have_ended, started

from cemcast.errors import InputError
from cemcast.flows.nightly import nightly
from cemcast.plant.concerns.assessing import assess
from cemcast.registry.versions import Registry
from cemcast.tasks.result import RunFailed
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.state import FORMAT

LATER = day(50)
VERDICT = {"report.html", "concerns", ".cache"}
# What each killed run would otherwise import for itself.
PRELOADED = [
    "cemcast.flows.nightly",
    "cemcast.forecast.training",
    "cemcast.reports.candidate",
    "matplotlib.backends.backend_agg",
    "mlflow.store.model_registry.sqlalchemy_store",
    "mlflow.store.tracking.sqlalchemy_store",
    "pytest",
    "shap",
]


def versions(root, as_of=LATER):
    return len(Registry(open_workspace(root, as_of)).history(PRODUCT).candidates)


def champions(root):
    return view(root, LATER).descriptions


def assert_finishes(root, undisturbed):
    nightly(root, LATER)
    assert_same_work(root, undisturbed, LATER)
    assert versions(root) == versions(undisturbed)


@pytest.fixture(scope="module")
def caught_up(settled, tmp_path_factory):
    return shutil.copytree(settled, tmp_path_factory.mktemp("caught up") / "plant")


@pytest.fixture
def undisturbed(caught_up, on_prefect):
    """The settled plant, after one run ten nights on."""
    if versions(caught_up) == 1:
        nightly(caught_up, LATER)
    return caught_up


def test_ten_missed_nights_are_made_up_by_one_run_and_one_candidate(undisturbed):
    assert len(load_records(open_workspace(undisturbed, LATER))) == 51
    assert versions(undisturbed) == 2


def test_a_quiet_run_adds_no_file_and_no_byte(undisturbed):
    before = {path: len(content) for path, content in snapshot(undisturbed).items()}
    nightly(undisturbed, LATER)
    assert {path: len(content) for path, content in snapshot(undisturbed).items()} == before


def kill_at_each_write(root, as_of, api, after_each):
    if sys.platform == "win32":
        pytest.skip("without fork, each run would import the libraries again")
    forking = multiprocessing.get_context("forkserver")
    forking.set_forkserver_preload(PRELOADED)
    survived = root.with_name("survived.txt")
    survived.touch()
    while True:
        run = forking.Process(target=run_until_killed, args=(root, as_of, api, survived))
        run.start()
        run.join()
        if run.exitcode == 0:
            return set(survived.read_text(encoding="utf-8").split())
        assert run.exitcode == -9
        after_each()


def test_a_first_run_that_is_killed_at_each_write_is_finished_and_told_once(
    settled, prefect_api, receiver, tmp_path
):
    root = new_plant(tmp_path / "plant")
    writes = kill_at_each_write(root, day(40), prefect_api, lambda: champions(root))
    assert writes >= {"ledger.parquet", "mlflow.db", "2023-02.parquet", "report.html"}
    assert writes >= set(MLFLOW_WRITES)
    assert_same_work(root, settled, day(40))
    registry = Registry(open_workspace(root, day(40)))
    client, name = registry.tracking.client, registry.name(PRODUCT)
    assert versions(root) == int(client.get_model_version_by_alias(name, "champion").version) == 1
    runs = client.search_runs([registry.tracking.experiment(name)])
    assert {run.info.status for run in runs} == {"FINISHED", "KILLED"}
    assert len(receiver.messages) == 1


def test_the_champion_loads_wherever_a_later_run_is_killed(plant, undisturbed, prefect_api):
    def champion_loads():
        assert champions(plant)

    assert "create_model_version" in kill_at_each_write(plant, LATER, prefect_api, champion_loads)
    assert_finishes(plant, undisturbed)


@pytest.fixture
def small_disk(tmp_path, lacking):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        lacking("a small disk needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk, leaving):
    (disk / "filler").unlink(missing_ok=True)
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - leaving))


def test_a_full_disk_costs_nothing_and_is_told_once(
    cemcast, plant, undisturbed, small_disk, receiver
):
    nightly(plant, day(40))
    root = shutil.copytree(plant, small_disk / "plant")
    assert champions(root)
    receiver.messages.clear()
    fill(small_disk, 0)
    for _ in range(2):
        told = cemcast("run", "--workspace", root, "--as-of", LATER, code=1).stderr
        assert told.startswith(f"[Errno {errno.ENOSPC}]")
    assert len(receiver.messages) == 1
    for leaving in 0, 12_000, 40_000:
        fill(small_disk, leaving)
        with pytest.raises(RunFailed):
            nightly(root, LATER)
        assert champions(root)
        assert len(load_records(open_workspace(root, LATER))) in (41, 51)
    (small_disk / "filler").unlink()
    assert_finishes(root, undisturbed)


def test_a_source_that_is_down_changes_nothing_but_the_verdict(plant, undisturbed):
    away = (plant / "exports").rename(plant.with_name("away"))
    assert champions(plant)  # which points MLflow's paths at the copy
    before = snapshot(plant)
    with pytest.raises(RunFailed, match="exports"):
        nightly(plant, LATER)
    changed = {path for path, content in snapshot(plant).items() if before.get(path) != content}
    assert {path.relative_to(plant).parts[0] for path in changed} <= VERDICT
    assert assess(view(plant, LATER)).concerns[0].kind == "failure"
    away.rename(plant / "exports")
    assert_finishes(plant, undisturbed)
    assert "failure" not in {concern.kind for concern in assess(view(plant, LATER)).concerns}


def test_an_export_that_was_cut_at_any_place_leaves_no_trace_once_it_is_whole(plant):
    path = plant / "exports/lab.csv"
    export(plant, history()[:43])
    whole = path.read_bytes()
    last_row = whole.rindex(b"\n", 0, -1)
    for end in last_row + 6, last_row + 14, last_row + 24, len(whole) - 8:
        path.write_bytes(whole[:end])
        with suppress(RunFailed):
            nightly(plant, day(45))
    path.write_bytes(whole)
    nightly(plant, day(45))
    stored, expected = load_records(open_workspace(plant, day(45))), history()[:43]
    assert stored[list(expected)].to_numpy().tolist() == expected.to_numpy().tolist()


def test_a_failed_retrain_leaves_the_nights_forecasts_and_report(plant, undisturbed):
    with closing(sqlite3.connect(plant / "mlflow/mlflow.db")) as store:
        store.execute(
            "CREATE TRIGGER fault BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'no'); END"
        )
    with pytest.raises(RunFailed, match=f"Retraining {PRODUCT} failed") as failure:
        nightly(plant, LATER)
    assert len(str(failure.value).splitlines()) == 1
    assert_same_work(plant, undisturbed, LATER)
    assert "Retraining" in (plant / "report.html").read_text(encoding="utf-8")
    assert "Traceback" in (plant / "last-failure.log").read_text(encoding="utf-8")


def test_a_copy_works_and_never_touches_the_original(plant, undisturbed, tmp_path):
    assert champions(plant)
    before = snapshot(plant)
    assert_finishes(shutil.copytree(plant, tmp_path / "a copy, 100% #2"), undisturbed)
    assert snapshot(plant) == before


def test_a_moved_workspace_works_and_leaves_nothing_behind(plant, undisturbed, tmp_path):
    assert champions(plant)
    assert_finishes(plant.rename(tmp_path / "Çimento works"), undisturbed)
    assert not plant.exists()


def test_a_stray_mlflow_address_does_not_redirect_the_store(
    plant, undisturbed, tmp_path, monkeypatch
):
    for variable in "MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI":
        monkeypatch.setenv(variable, f"sqlite:///{tmp_path / 'stray.db'}")
    assert_finishes(plant, undisturbed)
    assert not (tmp_path / "stray.db").exists()


def test_a_workspace_of_a_newer_format_is_refused_unchanged(cemcast, plant, receiver):
    (plant / "workspace.json").write_text(json.dumps({"format": str(FORMAT + 1)}), encoding="utf-8")
    before = snapshot(plant)
    with pytest.raises(InputError, match="newer cemcast"):
        nightly(plant, LATER)
    for command in "run", "retrain", "serve", "ui":
        assert "newer cemcast" in cemcast(command, "--workspace", plant, code=2).stderr
    assert snapshot(plant) == before


def test_a_prefect_server_that_is_down_gets_one_message(cemcast, plant):
    down = environment(PREFECT_API_URL=f"http://me:s3cret@127.0.0.1:{free_port()}/api")
    (told,) = cemcast("run", "--workspace", plant, env=down, code=2).stderr.splitlines()
    assert "PREFECT_API_URL does not answer" in told
    assert "s3cret" not in told


def test_of_three_first_runs_at_once_one_is_killed_and_the_others_do_the_work_once(tmp_path):
    export(tmp_path, history(12).rename(columns={"strength_3d": "strength_28d"}))
    command = "cemcast", "run", "exports", "--as-of", day(60)
    with ExitStack() as stack:
        runs = [
            stack.enter_context(started(*command, log=tmp_path / f"{n}.log", cwd=tmp_path))
            for n in range(3)
        ]
        runs[0].until(lambda: list(tmp_path.glob("plant/prefect/temporary/prefect.db")))
        (first,) = (run for run in runs if run.process.children())
        server = first.process.children()
        first.process.kill()
        eventually(lambda: have_ended(server))
        others = [run for run in runs if run is not first]
        assert [run.process.wait() for run in others] == [0, 0], [run.output for run in others]
    assert sorted("Stored 12 new samples" in run.output for run in others) == [False, True]
    assert len(load_records(open_workspace(tmp_path / "plant"))) == 12
