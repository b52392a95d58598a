"""Paths, and writes that a crash, a power cut or a full disk can't leave half done."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from cemcast.errors import DamagedFileError, InputError

if TYPE_CHECKING:
    import pandas as pd

REPLACE_ATTEMPTS = 7  # with waits that double from 0.05 seconds, 3 seconds in all
RESTORE_OR_DELETE = "Restore it from a backup, or delete it: the next run goes on without it."


class FileInUseError(InputError, PermissionError):
    """The system does not let a file be replaced."""


def full_path(path: Path) -> Path:
    """A path from the root, with its links followed.

    A mapped drive on Windows keeps its letter, since MLflow refuses the server's name behind it.
    """
    resolved = path.resolve()
    return Path(os.path.abspath(path)) if _is_on_share(resolved) else resolved  # noqa: PTH100


def require_drive_letter(folder: Path) -> None:
    """Refuse a folder that is named by its Windows server, where MLflow can't keep a store."""
    if _is_on_share(full := full_path(folder)):
        raise InputError(
            f"{full}: MLflow can't keep its runs under a network address. Give the share a drive "
            f'letter with `net use Z: "{full.drive}"`, and name the folder by that letter.'
        )


def _is_on_share(path: Path) -> bool:
    return path.drive.startswith("\\\\")


@contextmanager
def reading(path: Path, remedy: str) -> Iterator[None]:
    """Name the file and the remedy in place of a library's error about what the file holds."""
    try:
        yield
    except (ValueError, KeyError, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, and not the file's
            raise
        raise DamagedFileError(path, remedy) from error


def write_atomically(path: Path, data: bytes | str, mode: int | None = None) -> None:
    """Replace a file whole or not at all. Text is written as UTF-8."""
    new_folders = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            if mode is not None:
                draft.chmod(mode)
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        replace_file(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    for folder in new_folders:
        _sync_folder(folder.parent)


def write_parquet(
    path: Path, table: pd.DataFrame, notes: Mapping[bytes, str] | None = None
) -> None:
    """Replace a Parquet file. The notes go into its metadata, so both change in one write."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrow = pa.Table.from_pandas(table, preserve_index=False)
    arrow = arrow.replace_schema_metadata({**arrow.schema.metadata, **(notes or {})})
    buffer = pa.BufferOutputStream()
    pq.write_table(arrow, buffer, compression="zstd")
    write_atomically(path, buffer.getvalue().to_pybytes())


def replace_file(draft: Path, path: Path) -> None:
    """Rename a finished file over another, and put the new name on the disk.

    Windows refuses while any program reads the old file, which a virus scanner does for a moment.
    """
    retrying = Retrying(
        retry=retry_if_exception_type(PermissionError),
        stop=stop_after_attempt(REPLACE_ATTEMPTS),
        wait=wait_exponential(0.05),
        reraise=True,
    )
    try:
        retrying(draft.replace, path)
    except PermissionError as error:
        raise FileInUseError(
            f"{path} can't be replaced ({error.strerror}). Close any program that has it open, "
            "check that you may change it, and run this again."
        ) from None
    _sync_folder(path.parent)


def sync_tree(folder: Path, top: Path) -> None:
    """Put all that a folder holds on the disk, and the folders that lead to it from `top`."""
    for path in folder.rglob("*"):
        if path.is_dir():
            _sync_folder(path)
        else:
            with path.open("r+b") as file:  # Windows syncs only what is open for writing
                os.fsync(file.fileno())
    for path in folder, *folder.parents:
        if path.is_relative_to(top):
            _sync_folder(path)


def _sync_folder(folder: Path) -> None:
    """Put a folder's list of names on the disk. Windows and some network disks can't."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
