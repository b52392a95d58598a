"""Files read straight into records, as a first pull would store them, with no workspace."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from cemcast.errors import InputError
from cemcast.records.exports.cleaning import undated_records
from cemcast.records.exports.export import RawExport
from cemcast.records.parsing.dates import FORMATS
from cemcast.records.sources.contents import read_sheets
from cemcast.settings import Settings, Source
from cemcast.workspace.kept.ledger_file import Basis, SavedLedger
from cemcast.workspace.ledger.notes import SAMPLES, Arrival, Ledger
from cemcast.workspace.ledger.opened import OpenLedger
from cemcast.workspace.pulling.deliveries import Fetch
from cemcast.workspace.pulling.intake import Intake
from cemcast.workspace.pulling.owners import Owners
from cemcast.workspace.store import Store

MOST_PROBLEMS = 5
_END_OF_TIME = date(2200, 1, 1)


@dataclass(frozen=True)
class Files:
    """What some files hold, our column for each header that was read, and the other headers.

    `source` is how they were read, with the date order and decimal mark that they showed.
    `problems` are those of other sources, whose measurements are then missing.
    """

    store: Store
    mapping: dict[str, str]
    ignored: list[str]
    source: Source
    problems: list[str]

    @property
    def records(self) -> pd.DataFrame:
        return self.store.records

    def settled(self) -> Files:
        """These files, which are refused while two of their tables disagree."""
        if questions := self.store.joined.questions:
            raise InputError("\n".join(questions))
        return self

    @property
    def findings(self) -> pd.DataFrame:
        return self.store.findings


def read_files(path: str | Path | None, settings: Settings, as_of: date | None = None) -> Files:
    """Read a file, folder or glob, or without one every source. What can't be read is refused.

    The measurements of the other sources in the settings are joined to the files' samples.
    """
    owners, today = Owners(settings, settings.folder), settings.schedule.today()
    fetch = Fetch(owners, Arrival(1, 1, as_of or today))
    if path is not None:
        fetch.from_path(path)
    elif not settings.source:
        raise InputError("Give a file, or a --workspace whose settings name the sources.")
    for source in settings.source if path is None else ():
        fetch.from_source(source)
    asked_for, used = len(fetch.deliveries), {delivery.source for delivery in fetch.deliveries}
    if fetch.problems or not asked_for:
        raise InputError("\n".join(fetch.problems) or f"{path}: it is set to be ignored.")
    for source in settings.source if path is not None else ():
        if source.name not in used and (source.path or source.is_joined):
            fetch.from_source(source)

    others = range(asked_for + 1, len(fetch.deliveries) + 1)
    intake = Intake(
        OpenLedger(Ledger(), settings), owners, only_measurements=others, has_side_files=False
    )
    intake.enter(fetch.deliveries)
    if refused := [problem for number, problem in intake.refused.items() if number not in others]:
        raise InputError("\n".join(refused[:MOST_PROBLEMS]))
    ledger = intake.ledger.closed()
    if SAMPLES not in ledger.entries:
        raise InputError(
            f"{path or 'The sources'}: there are only measurements, and no samples to join them "
            f"to. Give the file with the {settings.target_age}-day strengths, or its folder."
        )
    store = Store(SavedLedger(ledger, Basis()), settings, as_of or _END_OF_TIME)
    ignored = [header for header in intake.ignored if header not in intake.mapping]
    source = _with_habits(source_for(fetch.deliveries[0].path, settings), ledger)
    problems = [*fetch.problems, *intake.refused.values()]
    return Files(store, intake.mapping, ignored, source, problems)


def read_undated(file: Path, settings: Settings) -> pd.DataFrame | None:
    """The rows of a file that has no dates, in their order. None if it has dates."""
    source = source_for(file.absolute(), settings)
    raw = RawExport(file.name, read_sheets(file, source.encoding), source)
    return undated_records(raw, settings)


def source_for(path: str | Path, settings: Settings) -> Source:
    """How to read a file that was named on the spot: as its own source, or else as a side file."""
    owners = Owners(settings, settings.folder)
    return (owners.of(str(path)) or [owners.for_side_file(owners.root / path)])[0]


def _with_habits(source: Source, ledger: Ledger) -> Source:
    """The source with the date order and decimal mark that it has shown."""
    habits, shown = ledger.notes.habits, {}
    if len(orders := habits.orders_of(source.name)) == 1 and not source.date_format:
        shown["date_format"] = FORMATS[orders.pop()]
    if habits.mark_of(source.name) == "," and not source.decimal:
        shown["decimal"] = ","
    return source.model_copy(update=shown)
