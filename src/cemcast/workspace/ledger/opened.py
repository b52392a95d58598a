"""A ledger that is open for writing, into which exports and the user's answers are entered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cemcast.records.exports.export import Export, Finding, SampleRows
from cemcast.settings import Settings, Source, product_key
from cemcast.workspace.ledger import products, remarks
from cemcast.workspace.ledger.answers import answer
from cemcast.workspace.ledger.book import Book, Rows
from cemcast.workspace.ledger.entering import (
    Occasion,
    enter_newer,
    enter_older,
    forget_unshown,
    spare_corrections,
)
from cemcast.workspace.ledger.entries import book_of, entries_of
from cemcast.workspace.ledger.matching.match import NEW, Match
from cemcast.workspace.ledger.matching.rows import match_rows
from cemcast.workspace.ledger.matching.succession import is_old
from cemcast.workspace.ledger.notes import SAMPLES, Arrival, File, Ledger, Table, no_entries


@dataclass(frozen=True)
class Incoming:
    """An export that was read, the number of its file, and when it came."""

    export: Export
    file: int
    arrival: Arrival
    digest: str
    source: Source


class OpenLedger:
    """Works on a copy, so the ledger that it was opened on stays as it was."""

    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self.settings, self.notes = settings, ledger.notes.model_copy(deep=True)
        self._entries, self._books = ledger.entries, dict[str, Book]()
        self._numbers = {(f.source, f.path): n for n, f in enumerate(self.notes.files)}

    def closed(self) -> Ledger:
        """The ledger with all that was entered."""
        written = {
            name: entries_of(book, self._entries.get(name, no_entries()))
            for name, book in self._books.items()
        }
        return Ledger(self._entries | written, self.notes)

    def file(self, source: str, path: str) -> int:
        """The number of a source's path or query among the notes' files."""
        if (source, path) not in self._numbers:
            self._numbers[source, path] = len(self.notes.files)
            self.notes.files.append(File(source=source, path=path))
        return self._numbers[source, path]

    def departed(self, incoming: Sequence[Incoming]) -> list[int]:
        """The samples whose rows have left their files, perhaps for another month's."""
        found: list[int] = []
        for each in incoming if len(incoming) > 1 else ():
            if each.export.samples is not None and self.notes.files[each.file].digest:
                book = self._book(SAMPLES)
                rows = self._rows(book, each.export.samples)
                match = match_rows(book, rows, self.notes.files, each.file)
                found += np.flatnonzero((match.voice.file == each.file) & ~match.is_taken).tolist()
        return found

    def enter(self, incoming: Incoming, departed: Sequence[int] = ()) -> np.ndarray:
        """Enter an export, and give the sample of each of its rows of samples.

        An export that is refused changes no sample.
        """
        export, file = incoming.export, self.notes.files[incoming.file]
        file.names_products, earlier = export.names_products, file.findings
        file.findings = list(export.findings)
        samples, given = np.empty(0, int), export.samples
        measurements = dict(export.measurements)
        if given is None and file.is_side and self._are_corrections(measurements):
            given = measurements.popitem()[1]
        try:
            if given is not None:
                samples = self._enter(SAMPLES, given, incoming, departed)
        except Exception:
            file.findings = earlier
            raise
        for sheet, rows in measurements.items():
            self._enter(self._table_of(file, sheet, rows, incoming.source), rows, incoming, ())
        return samples

    def say_yes(self, export: int, place: str, sample: str | None, arrival: Arrival) -> None:
        """Answer the question that an export raised at a place, if it is still open."""
        for name, table in self.notes.tables.items():
            for question in table.questions:
                if (question.export, question.place) == (export, place):
                    occasion = Occasion(arrival, self.settings.delays)
                    answer(self._book(name), question, sample, self.notes.files, occasion)

    def _book(self, name: str) -> Book:
        if name not in self._books:
            notes = self.notes.tables.setdefault(name, Table())
            entries = self._entries.get(name, no_entries())
            self._books[name] = book_of(entries, notes, are_samples=name == SAMPLES)
        return self._books[name]

    def _rows(self, book: Book, given: SampleRows) -> Rows:
        """The rows in the book's terms, with each product spelt as it first was."""
        names, spellings = given.product.tolist(), book.notes.spellings
        spelt = {
            name: spellings.setdefault(product_key(name), name) for name in dict.fromkeys(names)
        }
        return book.rows_of(replace(given, product=np.array([spelt[n] for n in names], object)))

    def _table_of(self, file: File, sheet: str, rows: SampleRows, source: Source) -> str:
        """The table that a sheet of measurements belongs to: that of the files named like its own.

        A side file adds to the one table that has all its columns, if there is just one.
        """
        name = f"{file.source}/{file.family}/{sheet}"
        tables = self.notes.tables
        if file.is_side and name not in tables:
            columns = {n: t.columns.get(file.source, ()) for n, t in tables.items() if n != SAMPLES}
            fitting = [n for n, known in columns.items() if rows.cells.keys() <= set(known)]
            if len(fitting) == 1:
                return fitting[0]
        place = rows.place[0].rpartition(", row ")[0] if len(rows) else file.name
        notes, joining = self._book(name).notes, {"name", "prefix", "days_before"}
        notes.name, notes.source = place, Source(**source.model_dump(include=joining))
        return name

    def _are_corrections(self, measurements: dict[str, SampleRows]) -> bool:
        """Whether a side file without strengths only has cells of stored samples, by number."""
        if len(measurements) != 1 or SAMPLES not in self.notes.tables:
            return False
        (given,), book = measurements.values(), self._book(SAMPLES)
        if not all(given.number) or not given.cells.keys() <= book.columns.keys():
            return False
        stored = set(zip(book.labels, book.day, strict=True))
        return set(zip(given.number, given.day, strict=True)) <= stored

    def _enter(
        self, table: str, given: SampleRows, incoming: Incoming, departed: Sequence[int]
    ) -> np.ndarray:
        book, files, file = self._book(table), self.notes.files, incoming.file
        source, arrival = files[file].source, incoming.arrival
        if fractions := remarks.fractions_in(book, rows := self._rows(book, given), source):
            rows = self._rows(book, given := _without(fractions, given))
        if table == SAMPLES and not incoming.export.names_products:
            rows = products.with_stored_products(book, rows, files, file)
        listed = [own.name for own in self.settings.source]
        superiors = listed[: listed.index(source)] if source in listed else listed
        occasion = Occasion(arrival, self.settings.delays, superiors)

        others = products.other_names(book, rows, self.notes, file)
        others, shared_out = products.without_splits(book, others)
        departed = [*departed, *shared_out]
        match = match_rows(book, products.translated(rows, others), files, file, departed)
        products.refuse_other_cement(match)
        forget_unshown(match, occasion)
        if len(match.in_range) and is_old(match, occasion.ages(book), occasion.today):
            return _enter_old(match, given, occasion)
        if renamed := [other for other in others if other.is_new]:
            for other in renamed:
                products.rename(book, other, self.notes, files[file], arrival)
            former = products.translated(rows, (other for other in others if not other.is_new))
            match = match_rows(book, former, files, file, departed)
        was_in_format_1 = incoming.digest in self.notes.digests_of_format_1
        if table == SAMPLES and was_in_format_1 and not files[file].digest:
            spare_corrections(match, self._entries[SAMPLES], arrival)
        remarks.drop_kin_findings(match)
        samples = enter_newer(match, occasion, incoming.export.is_cut)
        remarks.renew_findings(match, given.findings, samples)
        remarks.remark_on_kept(match, samples)
        if table == SAMPLES:
            products.note_names(book, rows, files[file])
        return samples


def _enter_old(match: Match, given: SampleRows, occasion: Occasion) -> np.ndarray:
    """An old export is still the latest word on the rows that only its own file has."""
    book, rows, voice = match.book, match.rows, match.voice
    is_own = (match.sample != NEW) & (voice.file[match.sample] == match.file)
    newer = book.day[match.was_present[voice.file[match.was_present] != match.file]]
    if is_own.any() and len(newer):
        at = np.flatnonzero(is_own | ((match.sample == NEW) & (rows.day < newer.min())))
        own = match_rows(book, rows.only(at), match.files, match.file)
        if not is_old(own, occasion.ages(book), occasion.today):
            samples = match.sample.copy()
            samples[at] = enter_newer(own, occasion)
            positions = {row: position for position, row in enumerate(at.tolist())}
            found = [(positions[row], f) for row, f in given.findings if row in positions]
            remarks.renew_findings(own, found, samples[at])
            remarks.remark_on_old(match, np.setdiff1d(np.arange(len(rows)), at))
            return samples
    remarks.remark_on_old(match)
    samples = enter_older(match, occasion)
    remarks.renew_findings(match, given.findings, np.where(match.sample == NEW, samples, NEW))
    return samples


def _without(cells: list[tuple[int, str]], given: SampleRows) -> SampleRows:
    """Set aside the percentages that the stored records show to be fractions."""
    problem = "a hundredth of the usual, so set aside; if it is a fraction, set that under units"
    found = [
        (row, Finding(column, f"{given.cells[column][row]:g}", problem, given.place[row]))
        for row, column in cells
    ]
    kept = {column: values.copy() for column, values in given.cells.items()}
    for row, column in cells:
        kept[column][row] = np.nan
    return replace(given, cells=kept, findings=[*given.findings, *found])
