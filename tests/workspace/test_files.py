import errno
import os
import time
from pathlib import Path, PureWindowsPath

import pytest

from cemcast.errors import InputError
from cemcast.workspace.files import full_path, require_drive_letter, write_atomically

SHARE = PureWindowsPath(r"\\server\lab\plant")


def test_a_file_and_every_folder_that_gained_a_name_are_synced(tmp_path, monkeypatch):
    synced, path = set(), tmp_path / "new/newer/file"
    monkeypatch.setattr(os, "fsync", lambda handle: synced.add(os.fstat(handle).st_ino))
    write_atomically(path, "text")
    assert synced == {place.stat().st_ino for place in (path, *path.parents[:3])}


@pytest.fixture
def held(tmp_path, monkeypatch):
    """A file that can't be replaced so many times, as on Windows while a program reads it."""

    def hold(times):
        refusals, replace = iter(range(times)), os.replace

        def refusing(draft, path):
            if next(refusals, None) is not None:
                raise PermissionError(errno.EACCES, "Access is denied", str(draft))
            replace(draft, path)

        monkeypatch.setattr(os, "replace", refusing)
        monkeypatch.setattr(time, "sleep", lambda seconds: None)
        (tmp_path / "report.html").write_bytes(b"old")
        return tmp_path / "report.html"

    return hold


def test_a_file_that_is_read_for_a_moment_is_replaced_after_it(held):
    write_atomically(path := held(3), "new")
    assert path.read_bytes() == b"new"


def test_a_file_that_stays_open_is_named_with_the_remedy_and_kept(held):
    with pytest.raises(InputError, match=r"report\.html can't be replaced.*Close any program"):
        write_atomically(path := held(100), "new")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_a_mapped_drive_keeps_its_own_name(tmp_path, monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(Path, "resolve", lambda path: SHARE)
        assert full_path(tmp_path / "other/../plant") == tmp_path / "plant"
        require_drive_letter(tmp_path / "plant")


def test_a_share_without_a_drive_letter_is_refused_with_the_command_that_gives_one(monkeypatch):
    monkeypatch.setattr("cemcast.workspace.files.full_path", lambda path: path)
    with pytest.raises(InputError, match=r'net use Z: "\\\\server\\lab"'):
        require_drive_letter(SHARE)
