"""A pull: read what is new at the sources, then store the results that are due."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import value_columns
from cemcast.records.samples.export import Export, clean, read_export
from cemcast.records.sources.files import list_files
from cemcast.records.timeline import known_by
from cemcast.settings import FILE_NAME, Settings, Source, product_key
from cemcast.workspace.exports import source_for
from cemcast.workspace.folder import Workspace
from cemcast.workspace.ledger import Changes, enter, oldest_first
from cemcast.workspace.store import (
    SourceNotes,
    Store,
    extend_cleaning_log,
    has_cleaning_log,
    load_notes,
    load_store,
    save_store,
)

QUERY = "query"  # stands in for a file's digest


@dataclass(frozen=True)
class Delivery:
    """What one source holds that isn't stored yet, by digest, and what could not be read."""

    source: Source
    notes: SourceNotes
    lacking_on: date | None
    exports: dict[str, Export] = field(default_factory=dict)
    skipped: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def collect(
    workspace: Workspace, file: str | None = None, already_read: Mapping[str, Export] | None = None
) -> list[Delivery]:
    """Read the sources, or the given file in their place, and write nothing.

    One bad file among good ones is a problem to report. If nothing can be read, it is an error.
    `already_read` has the exports, by digest, from which the workspace was just set up.
    """
    notes = load_notes(workspace)
    deliveries = [
        _collect_from(source, notes.get(source.name, SourceNotes()), workspace, already_read or {})
        for source in _sources(workspace, file)
    ]
    if not any(delivery.exports or delivery.skipped for delivery in deliveries):
        raise InputError("\n".join(p for delivery in deliveries for p in delivery.problems))
    return deliveries


def store_deliveries(workspace: Workspace, deliveries: list[Delivery]) -> tuple[Store, Changes]:
    """Enter the results that are due by the workspace's day, in one atomic write."""
    before = load_store(workspace)
    ledger, notes, changes = before.ledger, dict(before.notes), Changes()
    delays, findings = workspace.settings.delays, []
    for delivery in deliveries:
        name = delivery.source.name
        taken = notes[name] = delivery.notes.model_copy(deep=True)
        for digest in oldest_first({d: e.records for d, e in delivery.exports.items()}, delays):
            export = delivery.exports[digest]
            due = known_by(export.records, workspace.day, delays)
            untaken = _after(due, taken.stored_through.get(digest), delays)
            ledger, brought = enter(ledger, untaken, name, workspace.day, delivery.lacking_on)
            changes += brought
            findings.append(export.findings[~(export.findings["sampled_at"] > str(workspace.day))])
            _note(taken, digest, export, due, workspace.day)

    store = Store(ledger, notes)
    workspace.update(last_run=workspace.day)
    extend_cleaning_log(workspace, findings)
    if ledger.shape != before.ledger.shape or notes != before.notes:
        save_store(workspace, store)
    # Last, since a pull that died before this point lacked nothing.
    pulled = {d.source.name: workspace.day for d in deliveries if d.exports or d.skipped}
    workspace.update(last_pull=workspace.state.last_pull | pulled)
    return store, changes


def _sources(workspace: Workspace, file: str | None) -> list[Source]:
    configured = workspace.settings.source
    if file:
        return [source_for(file, workspace.settings, workspace.root)]
    if not any(source.path or source.query for source in configured):
        raise InputError(
            f"{workspace.root / FILE_NAME} names no source. Set path under [source], "
            "or give a file: `cemcast run FILE`."
        )
    return list(configured)


def _collect_from(
    source: Source, notes: SourceNotes, workspace: Workspace, already_read: Mapping[str, Export]
) -> Delivery:
    if notes.product and product_key(notes.product) != product_key(source.product):
        raise InputError(
            f'{FILE_NAME}: the samples of source "{source.name}" are stored as product '
            f'"{notes.product}", and another name would store them twice. Set it back, or start a '
            "new workspace with `cemcast init`. For a second cement, add a second [[source]]."
        )
    fingerprint = _fingerprint(source, workspace.settings)
    if notes.fingerprint == fingerprint:
        last_pull = workspace.state.without_days_after(workspace.today).last_pull
        delivery = Delivery(source, notes, last_pull.get(source.name))
    else:  # read anew: what the old settings missed or misread was not late
        anew = {"fingerprint": fingerprint, "stored_through": {}}
        delivery = Delivery(source, notes.model_copy(update=anew), None)
    try:
        if source.path:
            # A lost cleaning log is rebuilt by reading every file again.
            stored = delivery.notes.stored_through if has_cleaning_log(workspace) else {}
            for path in list_files(workspace.root / Path(source.path).expanduser()):
                _collect_file(path, delivery, workspace, stored, already_read)
        else:
            from cemcast.records.sources.database import read_database

            sheet = read_database(source, delivery.lacking_on)
            delivery.exports[QUERY] = clean(source.name, [sheet], source, workspace.settings)
    except InputError as error:
        delivery.problems.append(str(error))
    return delivery


def _collect_file(
    path: Path,
    delivery: Delivery,
    workspace: Workspace,
    stored_through: Mapping[str, date],
    already_read: Mapping[str, Export],
) -> None:
    try:
        digest = digest_of(path)
        if stored_through.get(digest, date.min) >= workspace.day:
            delivery.skipped.append(path)
            return
        export = already_read.get(digest) or read_export(path, delivery.source, workspace.settings)
        if digest_of(path) != digest:
            raise InputError(f"{path} changed while it was read. The next run will take it.")
        delivery.exports[digest] = export
    except InputError as error:
        delivery.problems.append(str(error))


def digest_of(path: Path) -> str:
    """A name for a file's content."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:24]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Close it, or check who may read it.") from None


def _fingerprint(source: Source, settings: Settings) -> str:
    """Changes with any setting that changes how the same bytes are read."""
    reading = source.model_dump_json(exclude={"path"}, exclude_defaults=True)
    reading += settings.model_dump_json(include={"inputs", "target_age"}, exclude_defaults=True)
    return hashlib.sha256(reading.encode()).hexdigest()[:24]


def _after(due: pd.DataFrame, taken: date | None, delays: dict[str, int]) -> pd.DataFrame:
    """Blank what was already taken from this file, which a newer one may have corrected since."""
    if taken is None:
        return due
    old = known_by(due, taken, delays).set_axis(due.index[due["sampled_at"] <= str(taken)])
    return due.mask(old[value_columns(old.columns)].notna().reindex_like(due).eq(True))


def _note(notes: SourceNotes, digest: str, export: Export, due: pd.DataFrame, day: date) -> None:
    if digest != QUERY:
        in_full = due.count().equals(export.records.count())
        notes.stored_through[digest] = date.max if in_full else day
    if "product" not in export.mapping.values() and due["product"].eq(export.source.product).any():
        notes.product = export.source.product
    for header, column in export.mapping.items():
        notes.headers[column] = sorted({*notes.headers.get(column, []), header})
