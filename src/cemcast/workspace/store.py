"""The stored records: one Parquet file that holds the ledger and notes on what it was read from."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from pydantic import BaseModel, TypeAdapter

from cemcast.errors import DamagedFileError, InputError
from cemcast.records.columns import IDENTITY, KEY
from cemcast.records.exclusions import idle_exclusions
from cemcast.records.findings import gather
from cemcast.workspace.files import RESTORE_OR_DELETE, reading, write_parquet
from cemcast.workspace.folder import Workspace
from cemcast.workspace.inventory import is_readable
from cemcast.workspace.ledger import conflicts, empty_ledger, records_on


class SourceNotes(BaseModel):
    """What has been taken from one source, under the reading settings with this fingerprint."""

    fingerprint: str = ""
    product: str | None = None  # given to the samples that came without one
    stored_through: dict[str, date] = {}  # by a file's digest; date.max once it is stored in full
    headers: dict[str, list[str]] = {}  # by column: the lab's headers that have fed it


_NOTES = TypeAdapter(dict[str, SourceNotes])
_NOTES_KEY = b"cemcast.sources"
_REMEDY = (
    "Restore it from a backup. Or rename the folder that it is in: the next run then stores anew "
    "what the sources still hold, without the history of its corrections."
)


@dataclass(frozen=True)
class Store:
    """The ledger and the notes on each source, which are written in one step."""

    ledger: pd.DataFrame
    notes: dict[str, SourceNotes]

    def records(self, workspace: Workspace) -> pd.DataFrame:
        """The records as they stood on the workspace's day."""
        return records_on(self.as_mapped(workspace), workspace.day, workspace.settings)

    def disputes(self, workspace: Workspace) -> list[pd.DataFrame]:
        """Findings on cells where sources disagree, and on exclusions that fit no sample."""
        settings = workspace.settings
        if len(settings.source) < 2 and not settings.exclude:
            return []
        ledger = self.as_mapped(workspace)
        return [conflicts(ledger, settings), idle_exclusions(ledger, settings.exclude)]

    def feeds(self, workspace: Workspace) -> dict[str, pd.Series]:
        """The dates of the samples that each configured source has given."""
        return {
            source.name: self.ledger.loc[self.ledger["_source"] == source.name, "sampled_at"]
            for source in workspace.settings.source
        }

    def as_mapped(self, workspace: Workspace) -> pd.DataFrame:
        """Leave out a column whose every header the user has since mapped to something else."""
        mappings = {source.name: source.columns for source in workspace.settings.source}
        fed: dict[str, bool] = {}
        for name, notes in self.notes.items():
            for column, headers in notes.headers.items():
                still = any(mappings.get(name, {}).get(h, column) == column for h in headers)
                fed[column] = fed.get(column, False) or still or column in IDENTITY
        return self.ledger.drop(columns=[c for c in fed if not fed[c]], errors="ignore")


def load_notes(workspace: Workspace) -> dict[str, SourceNotes]:
    """The notes alone, which spares reading the ledger."""
    if not _has_ledger(workspace):
        return {}
    with reading(path := _ledger_path(workspace), _REMEDY):
        return _NOTES.validate_json(pq.read_schema(path).metadata[_NOTES_KEY])


def load_store(workspace: Workspace) -> Store:
    if not _has_ledger(workspace):
        return Store(empty_ledger(), {})
    with reading(path := _ledger_path(workspace), _REMEDY):
        table = pq.ParquetFile(path).read()
        return Store(table.to_pandas(), _NOTES.validate_json(table.schema.metadata[_NOTES_KEY]))


def save_store(workspace: Workspace, store: Store) -> None:
    notes = {_NOTES_KEY: _NOTES.dump_json(store.notes).decode()}
    write_parquet(_ledger_path(workspace), store.ledger, notes)


def require_store(workspace: Workspace) -> Store:
    """The store, which is refused before the first pull."""
    if not _has_ledger(workspace):
        raise InputError(f"{workspace.root} holds no records yet. Pull them with `cemcast run`.")
    return load_store(workspace)


def load_cleaning_log(workspace: Workspace) -> pd.DataFrame:
    path = _log_path(workspace)
    with reading(path, RESTORE_OR_DELETE):
        return pd.read_parquet(path) if path.exists() else gather([])


def has_cleaning_log(workspace: Workspace) -> bool:
    return is_readable(_log_path(workspace))


def extend_cleaning_log(workspace: Workspace, findings: list[pd.DataFrame]) -> None:
    """Add the lines that are new. A fault that every export repeats is logged once."""
    before = load_cleaning_log(workspace)
    log = gather([before, *findings])
    fault = log["value"].mask(log["value"] == "", log["problem"])  # a cell's wording may vary
    log = log[~log.assign(fault=fault).duplicated([*KEY, "column", "fault"])]
    if len(log) > len(before) or not has_cleaning_log(workspace):
        write_parquet(_log_path(workspace), log)


def _has_ledger(workspace: Workspace) -> bool:
    """Starting afresh could lose results that the sources no longer hold, so a person decides."""
    path = _ledger_path(workspace)
    if not path.exists() and path.parent.exists() and workspace.state.last_pull:
        raise DamagedFileError(path, _REMEDY)
    return path.exists()


def _ledger_path(workspace: Workspace) -> Path:
    return workspace.root / "records" / "ledger.parquet"


def _log_path(workspace: Workspace) -> Path:
    return workspace.root / "records" / "cleaning-log.parquet"
