import shutil

import pytest
from plants import day, new_plant, receiving
from prefect.settings import PREFECT_API_URL, temporary_settings

from cemcast.deployments.servers.endpoint import listen
from cemcast.deployments.servers.prefect_server import prefect_server
from cemcast.flows.nightly import nightly


@pytest.fixture(scope="session")
def prefect_api(tmp_path_factory):
    endpoint = listen(token=None)
    with prefect_server(tmp_path_factory.mktemp("prefect"), endpoint, temporary=True):
        yield f"{endpoint.address}/api"


@pytest.fixture
def on_prefect(prefect_api, monkeypatch):
    """Flows that are called in the test run on the real server, and notify nobody."""
    monkeypatch.delenv("CEMCAST_NOTIFY", raising=False)
    with temporary_settings({PREFECT_API_URL: prefect_api}):
        yield


@pytest.fixture(scope="session")
def settled(prefect_api, tmp_path_factory):
    """A plant whose first champion is of day 40."""
    root = new_plant(tmp_path_factory.mktemp("settled"))
    with temporary_settings({PREFECT_API_URL: prefect_api}), pytest.MonkeyPatch.context() as patch:
        patch.delenv("CEMCAST_NOTIFY", raising=False)
        nightly(root, day(40))
    return root


@pytest.fixture
def plant(settled, on_prefect, tmp_path):
    return shutil.copytree(settled, tmp_path / "the north plant")


@pytest.fixture
def receiver(on_prefect, monkeypatch):
    with receiving() as hook:
        monkeypatch.setenv("CEMCAST_NOTIFY", hook.address)
        yield hook
