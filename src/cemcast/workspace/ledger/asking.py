"""What an export may not do without the user's yes, and the questions that this leaves open."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cemcast.workspace.ledger.book import DAY, NUMBER, PRODUCT, TIME, Book
from cemcast.workspace.ledger.matching.match import FEW, Match
from cemcast.workspace.ledger.matching.succession import Loss
from cemcast.workspace.ledger.notes import Arrival, Presence, Question


def to_wait(match: Match, loss: Loss, is_cut: bool) -> np.ndarray:
    """Mark the samples whose loss waits. A few new losses don't wait behind an earlier question."""
    losing = np.zeros(len(match.book.names), bool)
    losing[loss.samples] = losing[match.sample[loss.cells.any(axis=1)]] = True
    earlier = losing & (match.voice.presence == Presence.WAITING)
    if is_cut or not loss.is_successor or (losing & ~earlier).sum() > FEW:
        return losing
    return earlier if losing.sum() > FEW else np.zeros_like(losing)


def ask_about_loss(match: Match, loss: Loss, waiting: np.ndarray, arrival: Arrival) -> None:
    """Put this export's large withdrawal, if it has one, in the place of its kin's."""
    notes = match.book.notes
    name = notes.name or match.files[match.file].name  # a workbook may ask for several tables
    notes.questions = [q for q in notes.questions if q.row or q.file not in match.kin]
    was_waiting = np.flatnonzero(match.is_kin & (match.voice.presence == Presence.WAITING))
    match.voice.presence[was_waiting] = Presence.ABSENT
    if waiting.any():
        match.voice.presence[np.flatnonzero(waiting)] = Presence.WAITING
        cells = loss.cells & waiting[match.sample][:, None]
        blanked = {
            column: sorted(match.sample[cells[:, at]].tolist())
            for column, at in match.book.columns.items()
            if cells[:, at].any()
        }
        gone = loss.samples[waiting[loss.samples]].tolist()
        notes.questions.append(_question(match, arrival)(place=name, samples=gone, blanked=blanked))


def ask_about_rows(match: Match, arrival: Arrival) -> None:
    """Put the held rows in the place of those that the file or its kin had held on these days."""
    book, rows = match.book, match.rows
    if book.notes.questions:
        days = set(rows.day.tolist())
        book.notes.questions = [
            question
            for question in book.notes.questions
            if not (question.row and question.file in match.kin)
            or (not (match.continues and match.is_taken.any()) and question.row["_day"] not in days)
        ]
    for row, samples in match.held.items():
        values = rows.values[row]
        is_news = np.isfinite(values) & (book.known(np.array(samples), match.source) != values)
        if is_news.any(axis=1).all() or rows.names[row, NUMBER]:
            held = _as_typed(book, rows.names[row], values)
            book.notes.questions.append(
                _question(match, arrival)(place=rows.place[row], samples=samples, row=held)
            )


def _question(match: Match, arrival: Arrival) -> Callable[..., Question]:
    return partial(Question, file=match.file, export=arrival.export, asked_on=arrival.day)


def _as_typed(book: Book, names: np.ndarray, values: np.ndarray) -> dict[str, float | str]:
    cells = {
        column: book.texts[int(values[at])] if column in book.text_columns else values[at]
        for column, at in book.columns.items()
        if np.isfinite(values[at])
    }
    texts = {"_product": book.texts[names[PRODUCT]], "_number": book.texts[names[NUMBER]]}
    return {**texts, "_day": float(names[DAY]), "_time": float(names[TIME]), **cells}
