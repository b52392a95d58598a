"""A file of analyses, read as the plant's own exports are, though it needs no strength or date."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import KEY, ORDER, strength_age
from cemcast.records.exports.cleaning import exports_of
from cemcast.records.exports.export import Export, RawExport, SampleRows
from cemcast.records.exports.stacks import Stack
from cemcast.records.exports.tables import read_stack
from cemcast.records.joining import Measurements, join, mills_as_spelt_in
from cemcast.records.moduli import add_moduli
from cemcast.records.sources.contents import read_sheets
from cemcast.records.sources.delimited import delimited_sheet
from cemcast.records.sources.files import list_files
from cemcast.records.sources.sheets import as_sheet
from cemcast.records.timeline import age_of, known_on
from cemcast.settings import Settings, Source
from cemcast.wording import count
from cemcast.workspace.exports import source_for
from cemcast.workspace.ledger.notes import DAY
from cemcast.workspace.pulling.owners import Owners
from cemcast.workspace.store import Store

PASTED, SENT = "The pasted text", "The request"
UNNAMED = "unnamed"  # the product of a row for which neither the file nor the caller names one


@dataclass(frozen=True)
class Analyses:
    """Rows in the records' columns, the headers that were not read, and the cells set aside."""

    rows: pd.DataFrame
    ignored: list[str]
    flagged: list[str]

    @property
    def notes(self) -> list[str]:
        ignored = [f"Ignored: {', '.join(self.ignored)}"] if self.ignored else []
        return [*ignored, *(f"Flagged: {line}" for line in self.flagged)]


def read_analyses(
    path: str | Path, store: Store, day: date, product: str | None, encoding: str | None = None
) -> Analyses:
    """Read a file, folder or glob. Rows without dates are of `day`, and unnamed ones of `product`.

    The plant's stored measurements are joined to the rows, as they would be to a sample.
    """
    exports = dict(_exports(Path(path).expanduser().absolute(), store, day, product, encoding))
    if not exports:
        raise InputError(f"{path}: it is set to be ignored under `files`.")
    return _analyses(exports, str(path), store, day)


def pasted_analyses(text: str, store: Store, day: date, product: str) -> Analyses:
    """Read rows that were copied with their headers, as a file that held them would be read."""
    file = store.settings.folder / PASTED
    source = Owners(store.settings, store.settings.folder).for_side_file(file)
    sheets = [delimited_sheet(text.encode(), PASTED, "utf-8")]
    export = _export(RawExport(PASTED, sheets, _of_product(source, product)), store, day)
    return _analyses({file: export}, PASTED, store, day)


def sent_analyses(
    rows: Sequence[Mapping[str, Any]], store: Store, day: date, product: str | None
) -> Analyses:
    """Read a program's rows, which have our names and units whatever the lab's files have."""
    table = pd.DataFrame(rows, dtype=object).dropna(axis=1, how="all")
    table = table.fillna({"sampled_at": day.isoformat()})
    raw = RawExport(SENT, [as_sheet(table, SENT)], _of_product(Source(), product or UNNAMED))
    return _analyses({Path(SENT): _export(raw, store, day)}, SENT, store, day)


def typed_analysis(
    values: Mapping[str, float], mill: str | None, store: Store, day: date, product: str
) -> pd.DataFrame:
    """One analysis of a day as a row of the records. Its values are in the records' units."""
    names = {"sampled_at": day, "product": product, "sample_id": None, "mill": mill}
    types = {"sampled_at": DAY, "sample_id": "str", "mill": "str"}
    return _joined(_named(pd.DataFrame([{**names, **values}]).astype(types), store), [], store)


def _analyses(exports: Mapping[Path, Export], path: str, store: Store, day: date) -> Analyses:
    tables, measurements, flagged = [], [], list[str]()
    for file, export in exports.items():
        flagged += _flagged(export)
        measurements += [Measurements(file.name, _table(m)) for m in export.measurements.values()]
        if export.samples is None:
            continue
        rows = _named(_table(export.samples), store)
        if "sampled_at" in export.mapping.values():
            unused = _unusable(rows, store, day)
            rows = rows.assign(**rows[unused.columns].mask(unused))
            if number := int(unused.to_numpy().sum()):
                results = count(number, "result")
                flagged.append(f"{file.name}: {results} withdrawn or not due by {day}, so not used")
        tables.append(rows)
    if not sum(map(len, tables)):
        raise InputError(f"{path}: it has no row to forecast. Put each analysis below the headers.")
    rows = _joined(pd.concat(tables, ignore_index=True), measurements, store)
    ignored = dict.fromkeys(header for export in exports.values() for header in export.ignored)
    return Analyses(rows, list(ignored), flagged)


def _joined(rows: pd.DataFrame, measurements: list[Measurements], store: Store) -> pd.DataFrame:
    rows = _numbered(rows).groupby(KEY, as_index=False).last().sort_values(ORDER, ignore_index=True)
    return add_moduli(join(rows, [*measurements, *store.measurements], store.settings).records)


def _exports(
    pattern: Path, store: Store, day: date, product: str | None, encoding: str | None
) -> Iterator[tuple[Path, Export]]:
    settings = store.settings.with_encoding(encoding)
    for file in list_files(pattern):
        if source := _source(file, settings, product or UNNAMED).for_file(file.name):
            raw = RawExport(file.name, read_sheets(file, source.encoding), source)
            yield file, _export(raw, store, day)


def _export(raw: RawExport, store: Store, day: date) -> Export:
    settings, habits = store.settings, store.saved.ledger.notes.habits
    return exports_of(read_stack(Stack({0: raw}), settings, habits, day), settings)[0]


def _source(file: Path, settings: Settings, product: str) -> Source:
    """How to read a file. A source's `product` is true of its own files, and of no others."""
    source = source_for(file, settings)
    if source.names_product and Owners(settings, settings.folder).of(str(file)):
        return source
    return _of_product(source, product)


def _of_product(source: Source, product: str) -> Source:
    """The source with another default product, which does not count as one that the user set."""
    return Source.model_construct(source.model_fields_set, **dict(source) | {"product": product})


def _table(rows: SampleRows) -> pd.DataFrame:
    names = {"product": rows.product, "sample_id": rows.number}
    table = pd.DataFrame({"sampled_at": rows.day, **names, **rows.cells})
    for column in table:
        if column in ("sampled_at", "cast_at"):
            table[column] = pd.to_datetime(table[column], unit="D").astype(DAY)
        elif table[column].dtype.kind != "f":
            table[column] = table[column].astype("str").replace("", np.nan)
    return table


def _named(rows: pd.DataFrame, store: Store) -> pd.DataFrame:
    """The rows with their products and mills as the records name them."""
    if "mill" in rows:
        rows = rows.assign(mill=mills_as_spelt_in(store.records, rows["mill"]))
    return store.with_present_products(rows)


def _unusable(rows: pd.DataFrame, store: Store, day: date) -> pd.DataFrame:
    """Mark the results that fall due after a day, and those that the journal withdraws."""
    marks, delays = pd.DataFrame(index=rows.index), store.settings.delays
    for column in [column for column in rows if age_of(column, delays)]:
        tested_on = known_on(rows, column, delays)
        marks[column] = tested_on > pd.Timestamp(day)
        for name, own in tested_on.groupby(rows["product"]) if strength_age(column) else ():
            marks.loc[own.index, column] |= store.journal.withdraws(str(name), own)
    for column in rows.columns.intersection(store.withdrawn.singles["column"]):
        cells = rows[KEY].assign(column=column, value=rows[column])
        is_named = cells.merge(store.withdrawn.results, "left")["since"].notna().to_numpy()
        marks[column] = marks.get(column, False) | is_named
    return marks


def _numbered(rows: pd.DataFrame) -> pd.DataFrame:
    """A row that the lab did not number goes by its place among the analyses."""
    places = (rows.index.to_series() + 1).astype("str").str.zfill(len(str(len(rows))))
    return rows.assign(sample_id=rows["sample_id"].fillna("analysis " + places))


def _flagged(export: Export) -> Iterator[str]:
    of_rows = export.samples.findings if export.samples else ()
    for found in (*export.findings, *(finding for _, finding in of_rows)):
        where = filter(None, [found.place, f"{found.column} {found.value}".strip()])
        yield f"{', '.join(where)}: {found.problem}"
