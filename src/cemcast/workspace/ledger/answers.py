"""What the user's yes does: it enters a held row, or makes a large withdrawal."""

from collections.abc import Sequence

import numpy as np

from cemcast.records.exports.export import SampleRows
from cemcast.workspace.ledger.book import Book
from cemcast.workspace.ledger.entering import Occasion, enter_rows, withdraw
from cemcast.workspace.ledger.matching.match import NEW, Match
from cemcast.workspace.ledger.notes import VOID, File, Presence, Question


def answer(
    book: Book, question: Question, sample: str | None, files: Sequence[File], occasion: Occasion
) -> None:
    """A held row becomes the sample with this number, or without a number a new one."""
    if question.row:
        named = [own for own in question.samples if book.labels[own] == sample]
        if sample is not None and not named:
            return
        rows = book.rows_of(_row_of(question))
        match = Match(book, rows, files, question.file)
        match.find_kin()
        match.sample[:] = named[0] if named else NEW
        enter_rows(match, rows, np.ones(1, bool), occasion)
    else:
        _withdraw_waiting(book, question, files[question.file].source, occasion)
    book.notes.questions = [other for other in book.notes.questions if other is not question]


def _row_of(question: Question) -> SampleRows:
    cells = {
        name: np.array([value], object if isinstance(value, str) else float)
        for name, value in question.row.items()
    }
    names = cells.pop("_product"), cells.pop("_number")
    when = cells.pop("_day").astype(int), cells.pop("_time").astype(int)
    return SampleRows(*names, *when, np.array([question.place], object), cells)


def _withdraw_waiting(book: Book, question: Question, source: str, occasion: Occasion) -> None:
    """Withdraw all but what another file has given again since."""
    voice, place = book.voice(source), question.place
    is_waiting = voice.presence == Presence.WAITING
    values = np.full((book.size, len(book.columns)), np.nan)
    for column, samples in question.blanked.items():
        values[samples, book.columns[column]] = VOID
    values[(voice.holds != voice.said)[: book.size]] = np.nan  # a side file has spoken since
    blanked = np.flatnonzero((values == VOID).any(axis=1) & is_waiting[: book.size])
    book.write(blanked, values[blanked], place, source, occasion.arrival)
    for samples in question.blanked.values():
        voice.presence[np.array(samples)[is_waiting[samples]]] = Presence.PRESENT
    gone = np.array(question.samples, int)
    withdraw(book, gone[is_waiting[gone]], place, source, occasion.arrival)
