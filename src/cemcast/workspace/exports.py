"""Files read straight into records, as a first pull would store them, with no workspace."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from cemcast.records.samples.export import Export, read_export
from cemcast.records.sources.files import list_files
from cemcast.settings import Settings, Source
from cemcast.workspace.ledger import empty_ledger, enter, oldest_first, records_on


def source_for(path: str | Path, settings: Settings, root: Path = Path()) -> Source:
    """How to read a file that was named on the spot: as its own source, or else as the first."""
    files = [source for source in settings.source if not source.query]
    own = [source for source in files if root / str(source.path) == Path(path).absolute()]
    like = next(iter(own or files), Source(name="file") if settings.source else Source())
    return like.model_copy(update={"path": str(path)})


def read_exports(source: Source, settings: Settings) -> list[Export]:
    """Each file of a source."""
    return [read_export(path, source, settings) for path in list_files(str(source.path))]


def merge(exports: Sequence[Export], settings: Settings, as_of: date | None = None) -> pd.DataFrame:
    """One records table, in which a newer export corrects an older one."""
    day, ledger = as_of or pd.Timestamp.max.date(), empty_ledger()
    tables = {str(number): export.records for number, export in enumerate(exports)}
    for number in oldest_first(tables, settings.delays):
        ledger, _ = enter(ledger, tables[number], "", day)
    return records_on(ledger, day, settings)
