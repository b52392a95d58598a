"""A row takes over a sample of another name if that one's row has gone and their values agree."""

from collections.abc import Sequence

import numpy as np

from cemcast.workspace.ledger.book import NUMBER
from cemcast.workspace.ledger.matching.likeness import LEAST_CHANCE, RECENT, Likeness
from cemcast.workspace.ledger.matching.match import NEW, Match
from cemcast.workspace.ledger.notes import FORMAT_1, Presence

# Evidence in log odds, as in `likeness`, beyond what the number of candidates gives by chance.
MOVED = 2.5  # where the export should still have the sample
MOVED_UNEXPECTEDLY = 7.0  # where it may just have scrolled off
NOT_WITHDRAWN = 3.0  # prefers a live sample to its withdrawn twin
MANY_VALUES = 4  # that agree, beside which one may have been corrected at the same time
MOVE_DAYS = 45  # before an export's first date, a sample that went earlier is not looked for


def match_moved(match: Match, departed: Sequence[int]) -> None:
    if len(rows := match.open_rows()) and len(gone := _gone(match, departed)):
        _take_over(match, rows, gone)


def match_renumbered(match: Match) -> None:
    """Give a row that contradicts the sample with its number to one whose values it has.

    That is the case when the lab deletes or inserts a row, and numbers those below it anew. A
    sample whose number has so gone to another, and that has no row left, is displaced.
    """
    rows = np.flatnonzero((match.sample != NEW) & (match.rows.names[:, NUMBER] > 0))
    rows = rows[match.is_kin[match.sample[rows]]]
    if match.is_side or not len(rows):
        return
    agree, differ = match.compare.in_pairs(rows, match.sample[rows])
    rows = rows[(differ > agree) & (differ > 1)]
    for other in filter(lambda voice: voice is not match.voice, match.book.voices.values()):
        rows = rows[other.presence[match.sample[rows]] == Presence.UNSEEN]
    if not len(rows):
        return
    samples = match.sample[rows]
    match.sample[rows], match.is_taken[samples] = NEW, False
    gone = np.union1d(samples, _gone(match, ()))
    _take_over(match, match.open_rows(), gone[np.isin(gone, match.in_range)])
    stays = np.isin(rows, match.open_rows()) & ~match.is_taken[samples]
    match.take(rows[stays], samples[stays])
    match.displaced = samples[~match.is_taken[samples]]
    match.is_taken[samples] = True


def _take_over(match: Match, rows: np.ndarray, gone: np.ndarray) -> None:
    theirs, options = match.compare.values_of(gone), {}
    for row in rows:
        own, alike = match.compare.values[row], np.arange(len(gone))
        filled, differ = np.flatnonzero(~np.isnan(own)), np.zeros(len(gone), int)
        most_differing = 1 if len(filled) > MANY_VALUES else 0
        for at in filled:  # the candidates dwindle with each value, so a mass move stays quick
            stored = theirs[alike, at]
            differ += (stored != own[at]) & ~np.isnan(stored)
            is_near = differ <= most_differing
            if not len(alike := alike[is_near]):
                break
            differ = differ[is_near]
        if len(alike):
            options[row] = _moves_of(match, row, gone, alike, match.compare(row, theirs[alike]))
    match.choose(options)


def _gone(match: Match, departed: Sequence[int]) -> np.ndarray:
    """The samples whose rows have gone from the file that gave them, and not long ago."""
    voice, present = match.voice, match.was_present
    is_gone = (voice.presence > Presence.PRESENT) & (match.book.day >= match.first - MOVE_DAYS)
    is_gone |= voice.file == FORMAT_1  # which may have been read under other settings
    is_gone[list(departed)] = True
    if len(present):
        succeeds = match.continues and match.is_taken.sum() > 1
        is_gone[present[(voice.file[present] == match.file) | succeeds]] = True
    return np.flatnonzero(is_gone & ~match.is_taken)


def _moves_of(
    match: Match, row: int, gone: np.ndarray, alike: np.ndarray, like: Likeness
) -> dict[int, float]:
    """The more samples a row could be by chance, the more evidence it takes."""
    book, samples, (_, number, day, _) = match.book, gone[alike], match.rows.names[row]
    same_day, is_missed = book.day[samples] == day, match.is_missed(samples)
    rivals = np.where(same_day, (book.day[gone] == day).sum(), len(gone))
    rivals = np.where(is_missed, np.minimum(rivals, match.is_missed(gone).sum()), rivals)
    evidence = like.evidence - np.log(rivals)
    recent = book.names[max(book.size - RECENT, 0) : book.size, NUMBER]
    has_its_number = np.zeros(len(samples), bool)
    if number and (recent == number).sum() <= 1:  # unlike numbers that start anew each day
        has_its_number = book.names[samples, NUMBER] == number
    evidence -= np.log(LEAST_CHANCE) * has_its_number
    is_small_step = (match.renamings(row, samples) <= 1) & (like.lost == 0)
    is_small_step |= match.voice.file[samples] == FORMAT_1
    fits = (is_missed & (evidence >= MOVED)) | (is_small_step & (evidence >= MOVED_UNEXPECTEDLY))
    is_vouched_for = (has_its_number | is_missed) & (like.agree >= MANY_VALUES) & (like.lost == 0)
    fits &= (like.differ == 0) | (is_vouched_for & (evidence >= MOVED_UNEXPECTEDLY))
    rank = evidence + NOT_WITHDRAWN * book.is_live(samples)
    return dict(zip(samples[fits].tolist(), rank[fits], strict=True))
