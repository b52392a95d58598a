"""What a file holds, before any setting has a say in how it is read."""

import zipfile
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError

from cemcast.errors import InputError
from cemcast.records.sources.delimited import delimited_sheet
from cemcast.records.sources.sheets import MAX_BYTES, Sheet, as_sheet, check_limit, check_size
from cemcast.records.sources.workbooks import workbook_sheets

Content = bytes | list[Sheet]  # a CSV file stays as bytes, since its encoding is a setting

_DAMAGE = (CalamineError, zipfile.BadZipFile, pa.ArrowException, zlib.error, OSError, EOFError)


def read_sheets(path: Path, encoding: str = "utf-8") -> list[Sheet]:
    """The sheets of a workbook, or a CSV or Parquet file as one."""
    return sheets_in(content_of(read_bytes(path), path.name), path.name, encoding)


def read_bytes(path: Path) -> bytes:
    """A file's bytes. One that is too large or can't be opened is refused."""
    try:
        check_limit(path.name, "bytes", path.stat().st_size, MAX_BYTES)
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Check the path, and that no program has the file locked."
        ) from None


def content_of(data: bytes, name: str) -> Content:
    """Unpack a workbook or a Parquet file. The bytes decide which it is, and not the name."""
    try:
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return workbook_sheets(data, name)
        if data.startswith(b"PAR1"):
            return [_parquet(data, name)]
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{name}: it is damaged, locked by a password or still being written ({error}). "
            "Save or export it again."
        ) from None
    return data


def sheets_in(content: Content, name: str, encoding: str) -> list[Sheet]:
    return [delimited_sheet(content, name, encoding)] if isinstance(content, bytes) else content


def _parquet(data: bytes, place: str) -> Sheet:
    file = pq.ParquetFile(pa.BufferReader(data))
    check_size(place, file.metadata.num_rows, file.metadata.num_columns)
    table = file.read()
    nested = [field.name for field in table.schema if pa.types.is_nested(field.type)]
    frame = table.drop_columns(nested).to_pandas(ignore_metadata=True)
    for name in frame.select_dtypes("float32"):  # so that 58.3 doesn't become 58.299999
        frame[name] = frame[name].astype("str").astype(float)
    return as_sheet(frame, place)
