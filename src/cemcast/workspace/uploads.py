"""A file that a person hands over: its safe name, and its place in the workspace."""

import shutil
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import BinaryIO

from cemcast.errors import InputError
from cemcast.records.exports.export import RawExport
from cemcast.records.exports.reading import read_together
from cemcast.records.sources.contents import read_sheets
from cemcast.records.sources.files import SUFFIXES, is_glob, would_list
from cemcast.settings import Source
from cemcast.workspace.files import replace_file
from cemcast.workspace.folder import Workspace
from cemcast.workspace.pull import collect
from cemcast.workspace.pulling.owners import Owners
from cemcast.workspace.setup import is_demo
from cemcast.workspace.store import load_store

SIDE_FILES = "uploads"
LONGEST_NAME = 60  # characters, of up to four bytes each


def export_name(given: str) -> str:
    """A file's own name without any folder, which every system takes and a source would list.

    >>> export_name("..\\\\..\\\\lab <1>.XLSX"), export_name("../.hidden.txt")
    ('lab _1_.XLSX', 'hidden.csv')
    """
    path = PureWindowsPath(given)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"{path.name}: this is no CSV, Excel or Parquet file. Save the lab's records as xlsx "
            "or CSV, and choose that file."
        )
    stem = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in path.stem)
    suffix = ".csv" if path.suffix.lower() == ".txt" else path.suffix  # in a folder that is a note
    return (stem.lstrip(".~$ ")[:LONGEST_NAME] or "export") + suffix


def save_stream(content: BinaryIO, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)


def take_in(workspace: Workspace, name: str, content: BinaryIO) -> tuple[Path, bool]:
    """Save an export, and give its path and whether a source reads it there.

    It goes to a source inside the workspace that takes its name, and is otherwise a side file.
    One that can't be read is refused, since it would fail every night. The caller holds the lock.
    """
    root, name = workspace.root, export_name(name)
    if is_demo(root):
        raise InputError("This plant is simulated, and takes no real records. Start your own.")
    owners = Owners(workspace.settings, root)
    path = _place_at_a_source(owners, name)
    with TemporaryDirectory(prefix=".upload-", dir=root) as scratch:
        save_stream(content, staged := Path(scratch, name))
        readers = owners.of(owners.path_of(path)) if path else []
        try:
            if not readers or owners.for_side_file(staged) in readers:
                collect(workspace, str(staged))  # which tries it as a side file
            else:
                _read_as(readers[0], staged, workspace)
        except InputError as error:
            said = str(error).replace(f"{staged.parent.name}/", "")
            raise InputError(f"{said}\nThe file was not taken, and nothing has changed.") from None
        place = path or root / SIDE_FILES / name
        place.parent.mkdir(parents=True, exist_ok=True)
        replace_file(staged, place)
    return place, path is not None


def _place_at_a_source(owners: Owners, name: str) -> Path | None:
    """Where inside the workspace a source would list a file of this name, if any would.

    A source that asks for such a name, as "kiln*.csv" does, comes before one that takes any.
    """
    patterns = [owners.pattern(source) for source in owners.sources if source.path]
    for pattern in sorted(patterns, key=lambda own: own.is_dir() or not own.stem.strip("*")):
        folders = [pattern] if pattern.is_dir() else pattern.parents
        folder = next(folder for folder in folders if not is_glob(folder))
        if would_list(pattern, folder / name) and folder.resolve().is_relative_to(owners.root):
            return folder / name
    return None


def _read_as(owner: Source, file: Path, workspace: Workspace) -> None:
    """Refuse a file that its source could not read."""
    if source := owner.for_file(file.name):
        raw = RawExport(file.name, read_sheets(file, source.encoding), source)
        habits = load_store(workspace).saved.ledger.notes.habits
        (outcome,), _ = read_together([raw], workspace.settings, habits)
        if isinstance(outcome, InputError):
            raise outcome
