"""Small simulated plants, and a receiver for their notifications."""

import json
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pandas as pd

from cemcast.plant.stored import StoredPlant
from cemcast.plant.view import PlantView
from cemcast.records.simulation import START, as_export, simulate
from cemcast.registry.versions import Registry
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.store import load_store
from cemcast.workspace.told.issued import load_issued

PRODUCT = "CEM I 52.5 N"
# With a 3-day target, a first model needs few days and a verdict few more.
SETTINGS = 'target_age = 3\nstages = [0]\nsource = {path = "exports"}\n'
INPUTS = ["sampled_at", "sample_id", "product", "loi", "so3", "blaine", "strength_3d"]


def day(number):
    return START + timedelta(days=number)


def history(days=80, **options):
    return simulate(days, ages=(2, 3), **options)[INPUTS]


def export(root, records, name="lab.csv"):
    (root / "exports").mkdir(parents=True, exist_ok=True)
    as_export(records).to_csv(root / "exports" / name, index=False)


def new_plant(root, records=None, settings=""):
    export(root, history() if records is None else records)
    (root / "cemcast.toml").write_text(SETTINGS + settings, encoding="utf-8")
    return root


def assert_same_work(root, other, as_of):
    """Two workspaces hold the same records and have issued the same forecasts."""
    one, two = open_workspace(root, as_of), open_workspace(other, as_of)
    pd.testing.assert_frame_equal(load_records(one), load_records(two))
    pd.testing.assert_frame_equal(load_issued(one), load_issued(two), check_exact=True)
    assert len(load_issued(one))


def load_records(workspace):
    return load_store(workspace).records


def view(root, as_of):
    workspace = open_workspace(root, as_of)
    return PlantView(StoredPlant.of(workspace, load_store(workspace), Registry(workspace)))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def receiving():
    """A webhook on loopback with an Apprise `address`. It keeps its `messages` while it `is_up`."""

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.is_up:
                server.messages.append(
                    message.get("text") or "{title}\n{message}".format(**message)
                )
            self.send_response(200 if server.is_up else 503)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.messages, server.is_up = [], True
        server.address = f"json://user:s3cret@127.0.0.1:{server.server_port}/t0ken"
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
