import tarfile
from pathlib import Path

import pytest
from plants import receiving


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    """A new copy of an archive that `pin.py` made."""

    def unpacked(name):
        folder = tmp_path_factory.mktemp(name)
        with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
            archive.extractall(folder, filter="data")
        return folder

    return unpacked


@pytest.fixture
def receiver(monkeypatch):
    with receiving() as hook:
        monkeypatch.setenv("CEMCAST_NOTIFY", hook.address)
        yield hook
