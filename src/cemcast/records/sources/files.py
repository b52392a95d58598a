"""Which files a source's path stands for."""

import glob
from pathlib import Path

from cemcast.errors import InputError

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")


def list_files(pattern: str | Path) -> list[Path]:
    """A file, a folder's exports or a glob's matches, oldest first, without lock files."""
    path = Path(pattern).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():  # a .txt file in a folder is more often a note than an export
        found = [p for p in path.iterdir() if p.suffix.lower() in set(SUFFIXES) - {".txt"}]
    elif any(sign in str(path) for sign in "*?["):
        found = _matches(path)
    else:
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    files = [p for p in found if p.is_file() and not p.name.startswith(("~$", "."))]
    if not files:
        raise InputError(
            f"{path}: no CSV, Excel or Parquet file is there. Check the path, or export one to it."
        )
    return sorted(files, key=lambda p: (p.stat().st_mtime_ns, p.name))


def _matches(pattern: Path) -> list[Path]:
    # The folders that exist are taken as written: "Plant [north]" is a name, not a pattern.
    base = next(parent for parent in pattern.parents if parent.is_dir())
    found = glob.glob(str(pattern.relative_to(base)), root_dir=base, recursive=True)  # noqa: PTH207
    paths = [base / name for name in found]
    return [p for p in paths if p.suffix.lower() in (*SUFFIXES, pattern.suffix.lower())]
