"""An export's rows enter a book: they add, correct, move and withdraw, as far as each may."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cemcast.records.timeline import age_of
from cemcast.workspace.ledger.asking import ask_about_loss, ask_about_rows, to_wait
from cemcast.workspace.ledger.book import NUMBER, PRODUCT, TIME, Book, Rows, keys_of
from cemcast.workspace.ledger.labels import label_samples
from cemcast.workspace.ledger.matching.match import FEW, NEW, Match
from cemcast.workspace.ledger.matching.succession import Loss, loss_of
from cemcast.workspace.ledger.notes import FORMAT_1, VOID, Arrival, Presence, Word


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
    book, rows, arrival = match.book, match.rows, occasion.arrival
    loss = loss_of(match, occasion.ages(book)) if len(match.in_range) else None
    gone = match.displaced
    if loss:
        waiting = to_wait(match, loss, is_cut)
        gone = np.union1d(gone, loss.samples[~waiting[loss.samples]])
        blanked = loss.cells & ~waiting[match.sample][:, None]
        rows = replace(rows, values=np.where(blanked, VOID, rows.values))
    _note_absence(match, loss)
    withdraw(book, gone, match.files[match.file].name, match.source, arrival)
    samples = enter_rows(match, rows, match.is_entered, occasion)
    if loss:
        ask_about_loss(match, loss, waiting, arrival)
    ask_about_rows(match, arrival)
    return samples


def enter_older(match: Match, occasion: Occasion) -> np.ndarray:
    """Enter what an old export has that no newer one speaks of, and give each row's sample."""
    book, rows, voice = match.book, match.rows, match.voice
    is_matched = match.sample != NEW
    is_open, is_new = np.isnan(voice.holds[match.sample]), match.is_entered & ~is_matched
    # A newer export that is whole speaks of its blanks and gaps too.
    if match.continues and match.is_taken.sum() > FEW:
        is_open &= ~book.had(match.source)
        kin = np.flatnonzero(match.is_kin)
        for product in np.unique(book.names[kin, PRODUCT]):
            start = book.day[kin[book.names[kin, PRODUCT] == product]].min()
            is_new &= (rows.names[:, PRODUCT] != product) | (rows.day < start)
    filling = np.where(is_open & np.isfinite(rows.values), rows.values, np.nan)
    at = np.flatnonzero(is_matched & ~np.isnan(filling).all(axis=1))
    at = at[voice.presence[match.sample[at]] == Presence.PRESENT]
    _write_changes(match, match.sample[at], filling[at], rows.place[at], occasion.arrival)
    return np.where(is_matched, match.sample, enter_rows(match, rows, is_new, occasion))


def enter_rows(match: Match, rows: Rows, chosen: np.ndarray, occasion: Occasion) -> np.ndarray:
    """Give the chosen rows to their samples or make new ones, and give each row's sample."""
    book, samples = match.book, np.where(chosen, match.sample, NEW)
    if len(known := np.flatnonzero(samples != NEW)):
        _update(match, rows.only(known), samples[known], occasion)
    if len(new := np.flatnonzero(chosen & (samples == NEW))):
        samples[new] = _add(match, rows if len(new) == len(rows) else rows.only(new), occasion)
    had = book.notes.columns.setdefault(match.source, [])
    had += [column for column, at in book.columns.items() if rows.has[at] and column not in had]
    return samples


def _add(match: Match, rows: Rows, occasion: Occasion) -> np.ndarray:
    book, samples = match.book, match.book.add_samples(len(rows))
    book.names[samples] = rows.names
    label_samples(book, samples, book.mills(rows.values))
    book.write(samples, rows.values, rows.place, match.source, occasion.arrival, _word_of(match))
    match.voice.file[samples], match.voice.presence[samples] = match.file, Presence.PRESENT
    return samples


def _update(match: Match, rows: Rows, samples: np.ndarray, occasion: Occasion) -> None:
    """Write an entry for each sample of which its row says something new."""
    book, voice, values = match.book, match.voice, rows.values
    is_first = voice.presence[samples] == Presence.UNSEEN  # another source has given it
    is_back = voice.presence[samples] == Presence.WITHDRAWN
    held = voice.holds[samples]
    said = held if match.is_side else np.where(is_back[:, None], held, voice.said[samples])
    fresh = np.where(values != said, values, np.nan)
    fresh[is_back[:, None] & np.isnan(values) & np.isfinite(held)] = VOID  # it has only this row

    names, stored = _names_after(match, samples, rows.names, occasion), book.names[samples]
    mills = book.mills(np.where(np.isnan(fresh), held, fresh))
    needs_label = (names[:, :TIME] != stored[:, :TIME]).any(axis=1)
    needs_label |= ~is_first & (mills != book.mills(held))
    book.names[samples] = names
    label_samples(book, samples[needs_label], mills[needs_label])
    news = ~np.isnan(fresh).all(axis=1) | (names != stored).any(axis=1) | is_back | is_first
    _write_changes(match, samples[news], fresh[news], rows.place[news], occasion.arrival)

    # Neither a side file nor a row that says nothing takes a sample from the file that gives it.
    is_claimed = is_back | is_first | (voice.file[samples] == match.file)
    if not match.is_side:
        is_blank = np.isnan(values).all(axis=1) & ~rows.names[:, [NUMBER, TIME]].any(axis=1)
        is_claimed |= ~is_blank | match.is_kin[samples]
    voice.file[samples[is_claimed]] = match.file
    voice.presence[samples[is_claimed]] = Presence.PRESENT


def _word_of(match: Match) -> Word:
    return Word.SIDE_FILE if match.is_side else Word.SOURCE


def forget_unshown(match: Match, occasion: Occasion) -> None:
    """Withdraw what was still waiting for its day, and has since gone from its own file."""
    book, rows, voice, arrival = match.book, match.rows, match.voice, occasion.arrival
    own = match.was_present[voice.file[match.was_present] == match.file]
    if arrival.last_run is None or not len(own):
        return
    last_run = np.datetime64(arrival.last_run).astype(int)
    at = np.flatnonzero(np.isin(match.sample, own))
    at = at[rows.day[at] + occasion.ages(book).max() > last_run]
    is_waiting = rows.day[at, None] + occasion.ages(book) > last_run
    blank = is_waiting & match.blanked(at, match.sample[at])
    at, blank = at[blank.any(axis=1)], blank[blank.any(axis=1)]
    voids = np.where(blank, VOID, np.nan)
    book.write(match.sample[at], voids, rows.place[at], match.source, arrival)
    if len(gone := own[~match.is_taken[own] & (book.day[own] > last_run)]):
        withdraw(book, gone, match.files[match.file].name, match.source, arrival)
        match.was_present = np.setdiff1d(match.was_present, gone)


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
    after = np.where(keeps, stored, names)
    if len(kept := np.flatnonzero(after[:, NUMBER] != names[:, NUMBER])):
        # A number that the row does not give is kept only while no other row or sample has it.
        others = match.in_range[match.book.is_live(match.in_range)]
        others = np.setdiff1d(others, np.append(match.sample, match.displaced))
        taken = keys_of(np.vstack([match.rows.names, match.book.names[others]]))
        after[kept[np.isin(keys_of(after[kept]), taken)], NUMBER] = 0
    return after


def _write_changes(
    match: Match, samples: np.ndarray, values: np.ndarray, place: np.ndarray, arrival: Arrival
) -> None:
    """Write the entries. A column that the source never had was not lacking, so it isn't late."""
    book, source, word = match.book, match.source, _word_of(match)

    def split_off(part: np.ndarray, when: Arrival, who: Word) -> None:
        if part.any():
            at = part.any(axis=1)
            cells = np.where(part, values, np.nan)[at]
            book.write(samples[at], cells, place[at], source, when, who)
            values[part] = np.nan

    if not match.is_side:
        _end_side_values(match, samples, values, place, arrival)
        split_off(values == match.voice.holds[samples], arrival, Word.ECHO)
    if (had := book.had(source)).any():
        split_off(~had & ~np.isnan(values), replace(arrival, lacking_on=None), word)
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
