"""`records/ledger.parquet`: the ledger that follows from what was said, so no night replays."""

import base64
import zlib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from pydantic import BaseModel

from cemcast.workspace.files import reading, write_parquet
from cemcast.workspace.history.former_keys import FormerKey
from cemcast.workspace.kept.archive import REMEDY
from cemcast.workspace.ledger.notes import ENTRY_TYPES, Ledger, Notes, cell_columns

_KEY = b"cemcast.ledger"


class Basis(BaseModel):
    """What a ledger follows from: the reading settings, and how much of what was said."""

    fingerprint: str = ""
    exports: int = 0  # the last one's number
    answers: int = 0  # the acceptances in the journal
    has_format_1: bool = False
    former_keys: list[FormerKey] = []


class _Metadata(BaseModel):
    basis: Basis
    notes: Notes
    columns: dict[str, list[str]]  # of each table


@dataclass(frozen=True)
class SavedLedger:
    """If it was just made anew, `remade` says why, and `notices` what the user should look into."""

    ledger: Ledger
    basis: Basis
    notices: tuple[str, ...] = ()
    remade: str = ""


def ledger_path(root: Path) -> Path:
    return root / "records" / "ledger.parquet"


def read_ledger(path: Path) -> SavedLedger:
    with reading(path, REMEDY):
        table = pq.ParquetFile(path).read()
        packed = base64.b64decode(table.schema.metadata[_KEY])
        metadata, every = _Metadata.model_validate_json(zlib.decompress(packed)), table.to_pandas()
    entries = {}
    for name, columns in metadata.columns.items():
        own = every[every["_table"] == name] if len(metadata.columns) > 1 else every
        entries[name] = own[[*ENTRY_TYPES, *columns]].reset_index(drop=True)
    return SavedLedger(Ledger(entries, metadata.notes), metadata.basis)


def write_ledger(path: Path, saved: SavedLedger) -> None:
    """All tables and their notes go into one file, which is replaced in one step."""
    entries = saved.ledger.entries
    columns = {name: cell_columns(own) for name, own in entries.items()}
    metadata = _Metadata(basis=saved.basis, notes=saved.ledger.notes, columns=columns)
    packed = base64.b64encode(zlib.compress(metadata.model_dump_json().encode(), 1)).decode()
    tables = [own.assign(_table=name) for name, own in entries.items()]
    write_parquet(path, pd.concat(tables or [saved.ledger.samples]), {_KEY: packed})
