"""A ledger of format 1, which counts as one kept export that can't be read anew.

Its rows are arrivals with cleaned cells, and a sample was its product, date and number.
"""

import json
import shutil
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from cemcast.records.checks.suspects import doubled_samples
from cemcast.records.columns import IDENTITY, KEY, strength_ages
from cemcast.settings import FILE_NAME, Settings, product_key
from cemcast.wording import count
from cemcast.workspace.files import (
    reading,
    replace_file,
    sync_tree,
    write_atomically,
    write_parquet,
)
from cemcast.workspace.history.days import TableOnDay
from cemcast.workspace.kept.archive import REMEDY
from cemcast.workspace.ledger.notes import (
    ENTRY_TYPES,
    FORMAT_1,
    SAMPLES,
    Ledger,
    Notes,
    Presence,
    Table,
    Word,
)

BACKUP = "backup-format-1"
_BACKED_UP = [FILE_NAME, "workspace.json", "records", "forecasts", "alerts"]
_NOTES_KEY = b"cemcast.sources"
_BEFORE_PULLS = pd.Timestamp("2200-01-01")  # from it, days count below every later pull's number
_ARRIVAL = ["_source", "_arrived_on", "_lacking_on"]


def kept_path(root: Path) -> Path:
    return root / "records" / "format-1.parquet"


def is_format_1(ledger: Path) -> bool:
    with reading(ledger, REMEDY):
        return _NOTES_KEY in pq.read_schema(ledger).metadata


def set_aside(root: Path, ledger: Path) -> None:
    """Back the workspace up, and keep its ledger. After a crash this goes on where it stopped."""
    if not (backup := root / BACKUP).exists():
        shutil.rmtree(draft := root / f".{BACKUP}.part", ignore_errors=True)
        draft.mkdir()
        for path in filter(Path.exists, (root / name for name in _BACKED_UP)):
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, draft / path.name)
        sync_tree(draft, root)
        replace_file(draft, backup)
    write_atomically(kept_path(root), ledger.read_bytes())
    (ledger.parent / "cleaning-log.parquet").unlink(missing_ok=True)


def take_back(root: Path, today: date, day: date) -> None:
    """Let what was stored as of a day after today have come on `day`."""
    if (path := kept_path(root)).exists():
        table = pq.ParquetFile(path).read()
        rows, limit = table.to_pandas(), pd.Timestamp(today)
        rows.loc[rows["_arrived_on"] > limit, "_arrived_on"] = pd.Timestamp(day)
        rows.loc[rows["_lacking_on"] > limit, "_lacking_on"] = pd.NaT
        write_parquet(path, rows, {_NOTES_KEY: table.schema.metadata[_NOTES_KEY]})


def read_format_1(path: Path, settings: Settings) -> Ledger:
    """The ledger as entries. Each row's place is its position, which no setting changes."""
    with reading(path, REMEDY):
        table = pq.ParquetFile(path).read()
        rows, sources = table.to_pandas(), json.loads(table.schema.metadata[_NOTES_KEY])
    rows = rows.drop(columns=_unmapped(sources, settings), errors="ignore")
    rows = rows[~_are_phantoms(rows, settings)]
    cells = rows.drop(columns=[*KEY, *_ARRIVAL])
    for name in cells.columns.intersection(list(settings.inputs)):  # its kind may have changed
        if (cells[name].dtype.kind == "f") == settings.inputs[name].category:
            del cells[name]
    if "cast_at" in cells:
        cells["cast_at"] = (cells["cast_at"] - pd.Timestamp(0)) / pd.Timedelta(days=1)
    names = rows["product"].map({n: settings.product_name(n) for n in rows["product"].unique()})
    rows = rows.assign(product=names, _source=_present_sources(rows["_source"], settings))
    stems = rows["sample_id"].str.extract(r"^(\d{4}-\d\d-\d\d)-(?:.+-)?\d+$", expand=False)
    entries = rows[[*KEY, *_ARRIVAL]].assign(
        _sample=rows.groupby(KEY, sort=False).ngroup(),
        _is_numbered=stems != rows["sampled_at"].dt.strftime("%Y-%m-%d"),
        _time=0,
        _word=Word.SOURCE.value,
        _is_withdrawn=False,
        _pull=(rows["_arrived_on"] - _BEFORE_PULLS).dt.days,
        _export=FORMAT_1,
        _place="the earlier ledger, row " + (rows.index + 1).astype("str"),
        _last_run=rows["_lacking_on"],
        _file=FORMAT_1,
        _presence=Presence.PRESENT.value,
    )
    spellings = {product_key(name): name for name in rows["product"].unique()[::-1]}
    digests = {digest for notes in sources.values() for digest in notes["stored_through"]}
    columns = {
        str(source): list(own.columns[own.notna().any()])
        for source, own in cells.groupby(rows["_source"])
    }
    entries = entries[list(ENTRY_TYPES)].astype(ENTRY_TYPES).join(cells).reset_index(drop=True)
    return Ledger(
        {SAMPLES: entries},
        Notes(
            tables={SAMPLES: Table(columns=columns, spellings=spellings)},
            digests_of_format_1=digests,
        ),
    )


def doubles_in(ledger: Ledger, settings: Settings) -> list[str]:
    """A notice of the samples that format 1 stored twice, if there are any."""
    records = TableOnDay(ledger.samples, _BEFORE_PULLS.date(), settings).table
    records = records.reset_index(drop=True)
    if not len(pairs := doubled_samples(records)):
        return []
    first, second = (
        "{sample_id} ({product}, {sampled_at:%Y-%m-%d})".format_map(records.loc[row])
        for row in (pairs.iloc[0], pairs.index[0])
    )
    return [
        f"The old format has stored {count(len(pairs), 'sample')} twice, such as {first} and "
        f"{second}. A copy that has gone from the lab's export is withdrawn, or held for your yes. "
        "For two names of one product, set `aliases`. The report lists any doubled samples left."
    ]


def _are_phantoms(rows: pd.DataFrame, settings: Settings) -> pd.Series:
    """Mark the samples that only a source of measurements made, by a blank column of strengths."""
    has_strength = rows[list(strength_ages(rows))].notna().any(axis=1)
    days = rows["sampled_at"].groupby(rows["_source"])
    is_old = (days.transform("max") - days.transform("min")).dt.days > 2 * settings.target_age
    is_measured = is_old & ~has_strength.groupby(rows["_source"]).transform("any")
    return is_measured.groupby([rows[name] for name in KEY]).transform("all") & has_strength.any()


def _unmapped(sources: dict[str, dict], settings: Settings) -> list[str]:
    """The columns whose every header the user has since mapped to something else."""
    mappings = {source.name: source.columns for source in settings.source}
    is_fed: dict[str, bool] = {}
    for name, notes in sources.items():
        for column, headers in notes["headers"].items():
            still = any(mappings.get(name, {}).get(h, column) == column for h in headers)
            is_fed[column] = is_fed.get(column, False) or still or column in IDENTITY
    return [column for column in is_fed if not is_fed[column]]


def _present_sources(stored: pd.Series, settings: Settings) -> pd.Series:
    """The sources' names. Where just one has been renamed since, it has its new name."""
    names, configured = set(stored.unique()), [source.name for source in settings.source]
    gone, new = names.difference(configured), [name for name in configured if name not in names]
    is_renamed = len(gone) == 1 and new and not names.intersection(configured)
    return stored.replace(gone.pop(), new[0]) if is_renamed else stored
