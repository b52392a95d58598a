"""An export's rows enter a book: they add, correct, move and withdraw, as far as each may."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from cemcast.records.timeline import age_of
from cemcast.workspace.ledger.book import DAY, NUMBER, PRODUCT, TIME, Book, Rows
from cemcast.workspace.ledger.labels import label_samples
from cemcast.workspace.ledger.matching.match import FEW, NEW, Match
from cemcast.workspace.ledger.matching.succession import Loss, loss_of
from cemcast.workspace.ledger.notes import FORMAT_1, VOID, Arrival, Presence, Question, Word


@dataclass(frozen=True)
class Occasion:
    """When an export is entered, and the sources that are listed before its own."""

    arrival: Arrival
    delays: Mapping[str, int]
    superiors: Sequence[str] = ()

    @property
    def today(self) -> int:
        return int(np.datetime64(self.arrival.day).astype(int))

    def ages(self, book: Book) -> np.ndarray:
        return np.array([age_of(column, self.delays) for column in book.columns], int)


def enter_newer(match: Match, occasion: Occasion, is_cut: bool = False) -> np.ndarray:
    """Enter an export that is the source's latest word, and give each row's sample."""
    book, rows = match.book, match.rows
    loss = loss_of(match, occasion.ages(book)) if len(match.in_range) else None
    waiting = _to_wait(match, loss, is_cut) if loss else None
    values = rows.values.copy()
    if loss and waiting is not None:
        values[loss.cells & ~waiting[match.sample][:, None]] = VOID
    _note_absence(match, loss)
    is_entered = np.ones(len(rows), bool)
    is_entered[list(match.held)] = False
    name = match.files[match.file].name
    withdraw(book, match.displaced, name, match.source, occasion.arrival)
    samples = enter_rows(match, replace(rows, values=values), is_entered, occasion)
    if loss and waiting is not None:
        gone = loss.samples[~waiting[loss.samples]]
        withdraw(book, gone, name, match.source, occasion.arrival)
        _ask_about_loss(match, loss, waiting, occasion.arrival)
    _ask_about_rows(match, occasion.arrival)
    return samples


def enter_older(match: Match, occasion: Occasion) -> np.ndarray:
    """Enter what an old export has that no newer one speaks of, and give each row's sample."""
    book, rows, voice = match.book, match.rows, match.voice
    is_matched = match.sample != NEW
    is_open = np.isnan(voice.holds[match.sample])
    is_new = ~is_matched
    is_new[list(match.held)] = False
    if (
        match.continues and match.is_taken.sum() > FEW
    ):  # the newer one speaks of blanks and gaps too
        is_open &= ~_marks(book, book.notes.columns.get(match.source, ()))
        kin = np.flatnonzero(match.is_kin)
        for product in np.unique(book.names[kin, PRODUCT]):
            start = book.day[kin[book.names[kin, PRODUCT] == product]].min()
            is_new &= (rows.names[:, PRODUCT] != product) | (rows.day < start)
    filling = np.where(is_open & np.isfinite(rows.values), rows.values, np.nan)
    at = np.flatnonzero(is_matched & ~np.isnan(filling).all(axis=1))
    at = at[voice.presence[match.sample[at]] == Presence.PRESENT]
    _write_cells(match, match.sample[at], filling[at], rows.place[at], occasion.arrival)
    return np.where(is_matched, match.sample, enter_rows(match, rows, is_new, occasion))


def enter_rows(match: Match, rows: Rows, chosen: np.ndarray, occasion: Occasion) -> np.ndarray:
    """Give the chosen rows' names and values to their samples, and make those that are new."""
    book, voice, at = match.book, match.voice, np.flatnonzero(chosen)
    samples, values = match.sample[at], rows.values[at]
    is_new = samples == NEW
    names = rows.names[at]
    if not is_new.all():
        names[~is_new] = _names_after(match, samples[~is_new], names[~is_new], occasion)
    samples[is_new] = book.add_samples(is_new.sum())

    before = voice.presence[samples]
    said = (voice.holds if match.is_side else voice.said)[samples]
    if (is_back := before == Presence.WITHDRAWN).any():  # it has only what its row now says
        said[is_back] = voice.holds[samples[is_back]]
        values[is_back[:, None] & np.isnan(values) & np.isfinite(said)] = VOID
    fresh = np.where(values != said, values, np.nan)
    mills = book.mills(np.where(np.isnan(fresh), voice.holds[samples], fresh))
    is_renamed = (book.names[samples] != names).any(axis=1)
    needs_label = (book.names[samples, :TIME] != names[:, :TIME]).any(axis=1)
    needs_label |= (before != Presence.UNSEEN) & (mills != book.mills(voice.holds[samples]))
    book.names[samples] = names
    label_samples(book, samples[needs_label], mills[needs_label])

    has_news = ~np.isnan(fresh).all(axis=1) | is_renamed | is_back | (before == Presence.UNSEEN)
    given = samples[has_news], fresh[has_news], rows.place[at][has_news]
    _write_cells(match, *given, occasion.arrival)
    is_blank = np.isnan(values).all(axis=1) & (names[:, NUMBER] == 0) & (names[:, TIME] == 0)
    is_claimed = is_back | (before == Presence.UNSEEN) | (voice.file[samples] == match.file)
    if not match.is_side:
        is_claimed |= ~is_blank | np.isin(voice.file[samples], match.kin)
    voice.file[samples[is_claimed]] = match.file
    voice.presence[samples[is_claimed]] = Presence.PRESENT
    entered = np.full(len(rows), NEW)
    entered[at] = samples
    return entered


def spare_corrections(match: Match, entries: pd.DataFrame, arrival: Arrival) -> None:
    """For an export that format 1 had stored: what another file corrected after it, stands."""
    rows, voice, old = match.rows, match.voice, entries[entries["_export"] == FORMAT_1]
    at = np.flatnonzero(match.sample != NEW)
    samples, repeated = match.sample[at], np.full((len(at), len(rows.has)), np.nan)
    for column in old.select_dtypes(float):
        values = rows.values[at, place := match.book.columns[column]]
        earlier = set(zip(old["_sample"], old[column], strict=True))
        for row in np.flatnonzero(np.isfinite(values) & (values != voice.said[samples, place])):
            repeated[row, place] = values[row] if (samples[row], values[row]) in earlier else np.nan
    found = ~np.isnan(repeated).all(axis=1)
    given = samples[found], repeated[found], rows.place[at][found]
    match.book.write(*given, match.source, arrival, Word.ECHO)


def withdraw(book: Book, samples: np.ndarray, place: str, source: str, arrival: Arrival) -> None:
    """Withdraw whole rows. Their values stay in the book, to know them again."""
    book.write(samples, None, place, source, arrival, is_withdrawn=True)
    book.voice(source).presence[samples] = Presence.WITHDRAWN


def _names_after(
    match: Match, samples: np.ndarray, names: np.ndarray, occasion: Occasion
) -> np.ndarray:
    """A row fills in its sample's number and time, and renames it unless a prior source has it."""
    stored = match.book.names[samples]
    is_theirs = np.zeros(len(samples), bool)
    for source in match.book.voices.keys() & set(occasion.superiors):
        is_theirs |= match.book.voices[source].presence[samples] == Presence.PRESENT
    keeps = np.repeat(is_theirs[:, None], 4, axis=1)
    for part in NUMBER, TIME:
        keeps[:, part] = (names[:, part] == 0) | (is_theirs & (stored[:, part] != 0))
    return np.where(keeps, stored, names)


def _write_cells(
    match: Match, samples: np.ndarray, values: np.ndarray, place: np.ndarray, arrival: Arrival
) -> None:
    """Write the entries. A column that the source never had was not lacking, so it isn't late."""
    book, source = match.book, match.source
    word = Word.SIDE_FILE if match.is_side else Word.SOURCE

    def split_off(part: np.ndarray, when: Arrival, who: Word) -> None:
        if part.any():
            at = part.any(axis=1)
            cells = np.where(part, values, np.nan)[at]
            book.write(samples[at], cells, place[at], source, when, who)
            values[part] = np.nan

    if not match.is_side:
        _end_side_values(match, samples, values, place, arrival)
        split_off(values == match.voice.holds[samples], arrival, Word.ECHO)
    had = book.notes.columns.setdefault(source, [])
    if had and (is_first := match.rows.has & ~_marks(book, had)).any():
        split_off(is_first & ~np.isnan(values), replace(arrival, lacking_on=None), word)
    had += [c for c, at in book.columns.items() if match.rows.has[at] and c not in had]
    book.write(samples, values, place, source, arrival, word)


def _end_side_values(
    match: Match, samples: np.ndarray, values: np.ndarray, place: np.ndarray, arrival: Arrival
) -> None:
    """A side file's value stands until the cell changes, even at a source other than its own."""
    for source, other in match.book.voices.items():
        if other is not match.voice:
            ended = ~np.isnan(values) & np.isnan(other.said[samples])
            ended &= np.isfinite(other.holds[samples])
            at = ended.any(axis=1)
            cells = np.where(ended, VOID, np.nan)[at]
            match.book.write(samples[at], cells, place[at], source, arrival, Word.SIDE_FILE)


def _marks(book: Book, columns: Sequence[str]) -> np.ndarray:
    return np.array([column in columns for column in book.columns], bool)


def _to_wait(match: Match, loss: Loss, is_cut: bool) -> np.ndarray:
    """Mark the samples whose loss waits. A few new losses don't wait behind an earlier question."""
    losing = np.zeros(len(match.book.names), bool)
    losing[loss.samples] = losing[match.sample[loss.cells.any(axis=1)]] = True
    earlier = losing & (match.voice.presence == Presence.WAITING)
    if is_cut or not loss.is_successor or (losing & ~earlier).sum() > FEW:
        return losing
    return earlier if losing.sum() > FEW else earlier & False


def _note_absence(match: Match, loss: Loss | None) -> None:
    """Note the rows that the file no longer has. It inherits those of a file that it succeeds."""
    voice = match.voice
    is_lacking = (voice.file == match.file) & ~match.is_taken
    if loss:
        inherited = match.in_range[(match.is_kin & ~match.is_taken)[match.in_range]]
        if FORMAT_1 in match.kin:  # other files may still have its other samples
            inherited = loss.samples
        voice.file[inherited], is_lacking[inherited] = match.file, True
    voice.presence[is_lacking & (voice.presence == Presence.PRESENT)] = Presence.ABSENT


def _ask_about_loss(match: Match, loss: Loss, waiting: np.ndarray, arrival: Arrival) -> None:
    """Put this export's large withdrawal, if it has one, in the place of its kin's."""
    notes, name = match.book.notes, match.files[match.file].name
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


def _ask_about_rows(match: Match, arrival: Arrival) -> None:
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
