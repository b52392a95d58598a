"""A store that is damaged, old, new, read-only or oddly placed opens whole, or is refused."""

import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from mlflow.artifacts import download_artifacts
from mlflow.store.db.utils import _get_alembic_config
from plants import snapshot

from cemcast.errors import InputError
from cemcast.registry.database import address_of
from cemcast.registry.tracking import connect, database_of, has_store
from cemcast.workspace.folder import write_lock

ALTERS_TABLES, LACKS_TABLES = "8b6ad64cb8f5", "dc11669786a5"  # what came after each of them


def log_run(folder, experiment="cement", text="the model"):
    with connect(folder).run(experiment, "a run", {}) as (run, files):
        (files / "model").mkdir()
        (files / "model/trees.txt").write_text(text, encoding="utf-8")
    return run


def models(folder, experiment="cement"):
    client = connect(folder).client
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    return [Path(download_artifacts(f"{run.info.artifact_uri}/model/trees.txt")) for run in runs]


def execute(database, statement):
    with closing(sqlite3.connect(database)) as store, store:
        return store.execute(statement).fetchall()


def dump(database):
    with closing(sqlite3.connect(database)) as store:
        return list(store.iterdump())


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    log_run(folder)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "plant")


def downgrade(folder, revision):
    command.downgrade(_get_alembic_config(address_of(database_of(folder))), revision)


def test_a_runs_files_and_folders_are_synced_before_it_is_finished(folder, monkeypatch):
    synced, sync = set(), os.fsync

    def noting(handle):
        if execute(database_of(folder), "SELECT 1 FROM runs WHERE status = 'RUNNING'"):
            synced.add(os.fstat(handle).st_ino)
        sync(handle)

    monkeypatch.setattr(os, "fsync", noting)
    log_run(folder, "another")
    (model,) = models(folder, "another")
    needed = [model, *(path for path in model.parents if path.is_relative_to(folder / "mlflow"))]
    assert {path.stat().st_ino for path in needed} <= synced


@pytest.mark.parametrize("length", [0, 1, 16, 99, 100, 4096, 5000, 500_000, -4096, -100, -1])
def test_a_database_that_is_cut_at_any_length_is_refused_unchanged(folder, length):
    database = database_of(folder)
    database.write_bytes(database.read_bytes()[:length])
    before = snapshot(folder)
    with pytest.raises(InputError, match=r"mlflow\.db is damaged\. Restore it from a backup\. Or"):
        connect(folder)
    assert snapshot(folder) == before


def test_a_database_with_a_garbled_page_is_refused(folder):
    database = database_of(folder)
    [(page,)] = execute(database, "SELECT rootpage FROM sqlite_master WHERE name = 'runs'")
    with database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    with pytest.raises(InputError, match=r"mlflow\.db is damaged"):
        connect(folder)


def test_a_deleted_database_is_never_silently_started_again(folder):
    database_of(folder).unlink()
    assert has_store(folder)
    with pytest.raises(InputError, match=r"mlflow\.db is missing.*Restore it"):
        connect(folder)
    assert not database_of(folder).exists()


def test_both_remedies_work_in_a_process_that_had_the_store_open(original, folder):
    log_run(folder)
    database_of(folder).unlink()
    shutil.copy(database_of(original), database_of(folder))
    assert len(models(folder)) == 1

    (folder / "mlflow").rename(folder / "damaged")
    assert not has_store(folder)
    log_run(folder, text="a new model")
    assert [model.read_text(encoding="utf-8") for model in models(folder)] == ["a new model"]


@pytest.mark.parametrize("revision", [ALTERS_TABLES, LACKS_TABLES])
def test_an_older_schema_is_backed_up_and_upgraded_once(folder, revision):
    downgrade(folder, revision)
    before = dump(database_of(folder))
    assert models(folder)[0].is_relative_to(folder)
    log_run(folder)
    assert len(models(folder)) == 2
    (backup,) = folder.glob("mlflow/backup-*.db")
    assert dump(backup) == before


def test_an_upgrade_waits_for_the_workspaces_writer(folder):
    downgrade(folder, ALTERS_TABLES)
    with ThreadPoolExecutor() as threads:
        with write_lock(folder):
            before = snapshot(folder)
            opening = threads.submit(connect, folder)
            with pytest.raises(TimeoutError):
                opening.result(1)
            assert snapshot(folder) == before
        opening.result()
    assert len(models(folder)) == 1


KILLED_MIDWAY = """
import os, pathlib, sys, sqlalchemy
from cemcast.registry.tracking import connect

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *rest):
    if statement.strip().startswith("CREATE TABLE"):
        os._exit(9)

connect(pathlib.Path(sys.argv[1]))
"""


def test_an_upgrade_that_is_killed_midway_changes_nothing_and_is_done_next_time(folder, tmp_path):
    downgrade(folder, LACKS_TABLES)
    before = dump(database_of(folder))
    env = os.environ | {"TMPDIR": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, folder], env=env).returncode == 9
    assert dump(database_of(folder)) == before
    assert len(models(folder)) == 1


def test_a_store_from_a_newer_mlflow_is_refused_unchanged(folder):
    execute(database_of(folder), "UPDATE alembic_version SET version_num = 'ffffffffffff'")
    before = snapshot(folder)
    with pytest.raises(InputError, match=r"newer MLflow.*pip install --upgrade mlflow"):
        connect(folder)
    assert snapshot(folder) == before


def test_an_older_store_that_is_read_only_is_read_from_its_own_files(folder, read_only):
    downgrade(folder, LACKS_TABLES)
    before = snapshot(folder)
    with read_only(folder):
        assert models(folder)[0].is_relative_to(folder)
    assert snapshot(folder) == before


@pytest.mark.parametrize("name", ["AUX", "con", "NUL.1", "COM1", "LPT9.2-R_0a1b2c"])
def test_no_folder_is_named_like_a_windows_device(folder, name):
    log_run(folder, name)
    assert models(folder, name)[0].is_relative_to(folder / f"mlflow/artifacts/_{name}")


def test_models_that_were_stored_under_a_devices_name_are_still_found(folder):
    tracking = connect(folder)
    tracking.client.create_experiment("AUX", (tracking.artifacts / "AUX").as_uri())
    log_run(folder, "AUX")
    assert models(folder, "AUX")[0].is_relative_to(folder / "mlflow/artifacts/AUX")


def test_a_process_that_has_read_a_store_finds_its_files_after_a_move(folder, tmp_path):
    run = log_run(folder, text="moved along")
    client = connect(folder.rename(tmp_path / "elsewhere")).client
    assert (
        Path(client.download_artifacts(run, "model/trees.txt", tmp_path)).read_bytes()
        == b"moved along"
    )
