"""Deliveries are read and entered, pull by pull. A night and a replay take this same way."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.exports.export import Export, RawExport
from cemcast.records.exports.habits import Habits
from cemcast.records.exports.reading import Outcome, read_together
from cemcast.records.sources.contents import sheets_in
from cemcast.records.timeline import age_of
from cemcast.settings import Settings, Source
from cemcast.workspace.history.former_keys import Anchor
from cemcast.workspace.kept.archive import Delivery
from cemcast.workspace.ledger.matching.match import MIN_SAMPLES
from cemcast.workspace.ledger.matching.succession import FAR_OFF, span
from cemcast.workspace.ledger.opened import Incoming, OpenLedger
from cemcast.workspace.pulling.owners import Owners

BATCH_CELLS = 4_000_000  # read at once, which bounds the memory that many exports take
_BYTES_A_CELL = 5


@dataclass(frozen=True)
class _Reading:
    """A delivery as one source reads it."""

    delivery: Delivery
    source: Source
    is_side: bool
    file: int
    is_as_before: bool = False  # under the source's former settings


@dataclass
class Intake:
    """Enters deliveries into a ledger.

    It gathers why exports were `refused`, by their numbers, and the headers that were read and
    `ignored`. `samples` gives the sample that the row at each `wanted` anchor became.
    """

    ledger: OpenLedger
    owners: Owners
    wanted: Collection[Anchor] = ()
    only_measurements: Collection[int] = ()  # the exports whose samples are left out
    has_side_files: bool = True  # or else every file counts as a source's own
    refused: dict[int, str] = field(default_factory=dict)
    read_as_before: int = 0
    mapping: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, None] = field(default_factory=dict)
    samples: dict[Anchor, int] = field(default_factory=dict)

    def enter(self, deliveries: Iterable[Delivery]) -> None:
        """Many pulls are read at once, unless that would let a later one help with an earlier."""
        batches: list[list[Delivery]] = []
        cells = 0
        for batch in _batches(deliveries):
            batches.append(batch)
            if (cells := cells + sum(map(_cells, batch))) >= BATCH_CELLS or not self.mapping:
                self._enter(batches)
                batches, cells = [], 0
        self._enter(batches)

    def _enter(self, batches: Sequence[Sequence[Delivery]]) -> None:
        readings = [list(self._readings(batch)) for batch in batches]
        notes, every = self.ledger.notes, [reading for own in readings for reading in own]
        read, habits = self._read(every, notes.habits)
        if habits != notes.habits and len(batches) > 1:
            self._enter(batches[: len(batches) // 2])
            self._enter(batches[len(batches) // 2 :])
            return
        notes.habits = habits
        outcomes = iter(self._with_former_settings(every, read))
        for own in readings:
            self._enter_pull(list(islice(outcomes, len(own))))

    def _read(self, readings: Sequence[_Reading], habits: Habits) -> tuple[list[Outcome], Habits]:
        raws = [_raw(reading) for reading in readings]
        readable = [raw for raw in raws if isinstance(raw, RawExport)]
        read, habits = read_together(readable, self.ledger.settings, habits)
        remaining = iter(read)
        return [next(remaining) if isinstance(raw, RawExport) else raw for raw in raws], habits

    def _with_former_settings(
        self, readings: Sequence[_Reading], outcomes: Sequence[Outcome]
    ) -> list[tuple[_Reading, Outcome]]:
        """A kept export that the settings now refuse is read as it was, so that none is lost.

        That is the case once the lab has changed its headers, units or encoding.
        """
        pairs = list(zip(readings, outcomes, strict=True))
        ways = {
            at: self.owners.as_before(r.source, r.delivery.source, r.delivery.arrival.export)
            for at, (r, outcome) in enumerate(pairs)
            if isinstance(outcome, InputError)
        }
        while tries := {
            at: replace(readings[at], source=own.pop(0), is_as_before=True)
            for at, own in ways.items()
            if own and isinstance(pairs[at][1], InputError)
        }:
            read, _ = self._read(list(tries.values()), self.ledger.notes.habits)
            for (at, reading), outcome in zip(tries.items(), read, strict=True):
                if isinstance(outcome, Export):
                    pairs[at] = reading, outcome
                    self.read_as_before += 1
        return pairs

    def _readings(self, deliveries: Iterable[Delivery]) -> Iterator[_Reading]:
        for delivery in deliveries:
            owners, is_side = self.owners.of_kept(delivery.path, delivery.source, delivery.is_side)
            for owner in owners:
                if source := owner.for_file(delivery.name):
                    file = self.ledger.file(source.name, delivery.path)
                    yield _Reading(delivery, source, is_side and self.has_side_files, file)

    def _enter_pull(self, outcomes: Sequence[tuple[_Reading, Outcome]]) -> None:
        read = []
        for reading, outcome in outcomes:
            if isinstance(outcome, InputError):
                self._refuse(reading, outcome)
            elif reading.delivery.arrival.export not in self.only_measurements:
                read.append((reading, outcome))
            elif outcome.measurements:
                read.append((reading, outcome.without_samples()))
        read = _in_order(read, self.ledger.settings)
        incoming = [
            Incoming(export, r.file, r.delivery.arrival, r.delivery.digest, r.source)
            for r, export in read
        ]
        departed = self.ledger.departed(incoming)
        for (reading, export), each in zip(read, incoming, strict=True):
            try:
                self._enter_export(reading, each, departed)
            except InputError as error:
                self._refuse(reading, error)
            else:
                self.mapping |= export.mapping
                self.ignored |= dict.fromkeys(export.ignored)

    def _enter_export(self, reading: _Reading, incoming: Incoming, departed: list[int]) -> None:
        """A known copy under a new name changes nothing."""
        notes, digest = self.ledger.notes, reading.delivery.digest
        file, as_own = notes.files[reading.file], f"{reading.source.name} {digest}"
        mark = f"{as_own} as a side file" if reading.is_side else as_own
        file.is_side = reading.is_side
        if file.digest or notes.digests.isdisjoint([as_own, mark]):
            samples = self.ledger.enter(incoming, departed)
            if self.wanted and (rows := incoming.export.samples) is not None:
                self._note_anchors(incoming.arrival.export, rows.place, samples)
        notes.digests.add(mark)
        file.digest, file.is_refused = digest, reading.is_as_before

    def _note_anchors(self, export: int, places: np.ndarray, samples: np.ndarray) -> None:
        for place, sample in zip(places, samples.tolist(), strict=True):
            if (export, place) in self.wanted:
                self.samples[export, place] = sample

    def _refuse(self, reading: _Reading, error: InputError) -> None:
        file = self.ledger.notes.files[reading.file]
        file.digest, file.is_refused = reading.delivery.digest, True
        self.refused[reading.delivery.arrival.export] = str(error)


def _raw(reading: _Reading) -> RawExport | InputError:
    delivery, source = reading.delivery, reading.source
    try:
        sheets = sheets_in(delivery.content, delivery.name, source.encoding)
    except InputError as error:
        return error
    return RawExport(source.name if source.query else delivery.name, sheets, source)


def _cells(delivery: Delivery) -> int:
    if isinstance(delivery.content, bytes):
        return len(delivery.content) // _BYTES_A_CELL
    return sum(sheet.cells.size for sheet in delivery.content)


def _batches(deliveries: Iterable[Delivery]) -> Iterator[list[Delivery]]:
    """Each pull's deliveries, in parts if they are too many to hold at once."""
    for _, pull in groupby(deliveries, lambda delivery: delivery.arrival.pull):
        batch, cells = list[Delivery](), 0
        for delivery in pull:
            if cells >= BATCH_CELLS:
                yield batch
                batch, cells = [], 0
            batch.append(delivery)
            cells += _cells(delivery)
        yield batch


def _in_order(
    read: list[tuple[_Reading, Export]], settings: Settings
) -> list[tuple[_Reading, Export]]:
    """Source by source, and oldest first.

    Copying a file changes its time, so exports are ordered by their newest results. Only a short
    one keeps its place, since it may be a correction of an old row.
    """
    names = [source.name for source in settings.source]

    def rank(reading: _Reading) -> int:
        return names.index(reading.source.name) if reading.source.name in names else len(names)

    read = sorted(read, key=lambda pair: rank(pair[0]))
    long = [at for at, (_, export) in enumerate(read) if export.size >= MIN_SAMPLES]
    if len(long) > 1:
        ordered = sorted(
            (read[at] for at in long), key=lambda p: (rank(p[0]), _newest(p[0], p[1], settings))
        )
        for at, pair in zip(long, ordered, strict=True):
            read[at] = pair
    return read


def _newest(reading: _Reading, export: Export, settings: Settings) -> int:
    """The day of an export's newest result, which a mistyped year does not make later."""
    today, newest = np.datetime64(reading.delivery.arrival.day).astype(int), []
    for rows in filter(None, [export.samples, *export.measurements.values()]):
        is_real = rows.day <= span(rows.day, FAR_OFF)[1]
        newest.append(rows.day[is_real].max())
        for column, cells in rows.cells.items():
            if age := age_of(column, settings.delays):
                due = rows.day[is_real & pd.notna(cells) & (cells != "")] + age
                newest.append(due[due <= today].max(initial=newest[0]))
    return int(max(newest))
