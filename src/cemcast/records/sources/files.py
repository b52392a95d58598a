"""Which files a source's path stands for."""

import glob
import re
from os.path import normcase
from pathlib import Path

from cemcast.errors import InputError

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")


def list_files(pattern: str | Path) -> list[Path]:
    """A file, a folder's exports or a glob's matches, oldest first, without lock files."""
    path = Path(pattern).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        found = list(path.iterdir())
    elif is_glob(path):
        base, rest = _split(path)
        found = [base / name for name in glob.glob(str(rest), root_dir=base, recursive=True)]  # noqa: PTH207
    else:
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    files = [file for file in found if _is_export(file, path) and file.is_file()]
    if not files:
        raise InputError(
            f"{path}: no CSV, Excel or Parquet file is there. Check the path, or export one to it."
        )
    return sorted(files, key=lambda p: (p.stat().st_mtime_ns, p.name))


def would_list(pattern: str | Path, file: Path) -> bool:
    """Whether `list_files` gives a file, or would once it is written."""
    path = Path(pattern).expanduser()
    if path.resolve() == file.resolve():
        return True
    if not _is_export(file, path):
        return False
    file = file.parent.resolve() / file.name
    if not is_glob(path):
        return file.parent == path.resolve()
    base, rest = _split(path)
    if not file.is_relative_to(base := base.resolve()):
        return False
    fitting = glob.translate(normcase(rest), recursive=True)
    return re.match(fitting, normcase(file.relative_to(base))) is not None


def is_glob(path: Path) -> bool:
    """Whether a path is a pattern, and not the name of something that exists."""
    return any(sign in str(path) for sign in "*?[") and not path.exists()


def _is_export(file: Path, pattern: Path) -> bool:
    """Whether a file of this name counts. In a folder, a .txt file is more often a note."""
    suffixes = {*SUFFIXES, pattern.suffix.lower()} if is_glob(pattern) else {*SUFFIXES} - {".txt"}
    return file.suffix.lower() in suffixes and not file.name.startswith(("~$", "."))


def _split(pattern: Path) -> tuple[Path, Path]:
    """A glob's folders that exist, and its rest. "Plant [north]" is a name, not a pattern."""
    base = next(parent for parent in pattern.parents if parent.is_dir())
    return base, pattern.relative_to(base)
