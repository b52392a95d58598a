"""A repeated `run` is spared only while it would change nothing."""

import os
import sqlite3
from contextlib import closing, nullcontext

import pytest
from plants import PRODUCT, SETTINGS, day, export, history, snapshot
from typer.testing import CliRunner

from cemcast.cli.main import app
from cemcast.deployments.servers import prefect_client
from cemcast.flows import nightly
from cemcast.registry.versions import Registry
from cemcast.tasks.repeats import Occasion
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept.journal import Acknowledgement, add_to_journal
from cemcast.workspace.pull import collect


@pytest.fixture
def run(plant, monkeypatch):
    """The command on the tests' own server. It notes the `servers` that it would have started."""

    def command(code=0):
        done = CliRunner().invoke(app, ["run", f"--workspace={plant}", f"--as-of={day(40)}"])
        assert done.exit_code == code, done.output
        return done.output

    command.servers = []
    monkeypatch.setattr(
        prefect_client, "local_prefect", lambda root: nullcontext(command.servers.append(root))
    )
    return command


def is_spared(root, number=40):
    workspace = open_workspace(root, day(number))
    return Occasion.of(workspace, collect(workspace)).as_repeat() is not None


def write_entry(root):
    given = {"concern": "weak-0", "level": "act", "severity": 1, "note": ""}
    add_to_journal(root, Acknowledgement(day=day(40), text="Seen", **given))


def test_a_repeated_run_starts_no_server_writes_nothing_and_tells_the_same(plant, run):
    told, before = run(), snapshot(plant)
    assert run() == told
    assert len(run.servers) == 1
    assert snapshot(plant) == before
    assert not is_spared(plant, 41)
    export(plant, history())  # the same export, saved again
    assert is_spared(plant)


def test_any_change_since_the_last_run_brings_a_whole_one(plant, run, monkeypatch):
    run()
    workspace = open_workspace(plant, day(40))
    registry = Registry(workspace)
    changes = [
        lambda: export(plant, history(81)),
        lambda: (plant / "exports/empty.csv").touch(),
        lambda: (plant / "cemcast.toml").write_text(SETTINGS + "seed = 1"),
        lambda: write_entry(plant),
        lambda: monkeypatch.setenv("CEMCAST_NOTIFY", "json://127.0.0.1:9"),
        lambda: workspace.report.unlink(),
        lambda: next(plant.glob("forecasts/*")).unlink(),
        lambda: next(plant.rglob("manifest.json")).write_text(""),
        lambda: registry.tracking.client.delete_registered_model_alias(
            registry.name(PRODUCT), "champion"
        ),
    ]
    kept = {path: (data, path.stat()) for path, data in snapshot(plant).items()}
    for number, change in enumerate(changes):
        assert is_spared(plant), number
        change()
        assert not is_spared(plant), number
        monkeypatch.delenv("CEMCAST_NOTIFY", raising=False)
        restore(plant, kept)


def restore(root, kept):
    for path in snapshot(root).keys() - kept.keys():
        path.unlink()
    for path, (data, found) in kept.items():
        path.write_bytes(data)
        os.utime(path, ns=(found.st_atime_ns, found.st_mtime_ns))


def test_an_entry_that_was_written_during_a_run_is_not_taken_for_seen(plant, run, monkeypatch):
    flow = nightly.nightly_after_reading
    monkeypatch.setattr(
        nightly, "nightly_after_reading", lambda *given: (flow(*given), write_entry(plant))[0]
    )
    run()
    assert not is_spared(plant)


def test_a_notification_that_was_not_taken_is_tried_again(plant, run, receiver):
    receiver.is_up = False
    run(code=2)
    receiver.is_up = True
    run()
    assert len(receiver.messages) == 1
    assert is_spared(plant)


def test_a_database_is_asked_again_and_a_new_row_is_found(plant, run, monkeypatch, tmp_path):
    def save(days):
        with closing(sqlite3.connect(tmp_path / "lims.db")) as lims:
            history(days).to_sql("lab", lims, index=False, if_exists="replace")

    save(39)
    monkeypatch.setenv("LIMS", f"sqlite:///{tmp_path / 'lims.db'}")
    source = 'url_env = "LIMS", query = "SELECT * FROM lab"'
    (plant / "cemcast.toml").write_text(SETTINGS.replace('path = "exports"', source))
    run()
    assert is_spared(plant)
    save(40)
    assert not is_spared(plant)
