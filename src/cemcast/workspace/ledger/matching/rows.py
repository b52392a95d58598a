"""The order in which rows find their samples, the surest way first. A row's place never decides."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count

import numpy as np

from cemcast.workspace.ledger.book import DAY, NUMBER, PRODUCT, TIME, Book, Rows, keys_of
from cemcast.workspace.ledger.matching.match import NEW, Match
from cemcast.workspace.ledger.matching.moves import match_moved, match_renumbered
from cemcast.workspace.ledger.matching.same_day import SameDay
from cemcast.workspace.ledger.notes import File

MANY_ROWS = 20  # from which a shortcut pays


def match_rows(
    book: Book, rows: Rows, files: Sequence[File], file: int, departed: Sequence[int] = ()
) -> Match:
    """Find each row's sample. `departed` are those that other files have lost in this pull."""
    match = Match(book, rows, files, file)
    same_day = SameDay(match)
    if len(match.in_range):
        _by_number(match)
        _by_equal_values(match)
        same_day.match_sure()
    match.find_kin()
    match_renumbered(match)
    match_moved(match, departed)
    if len(match.in_range):
        same_day.match_expected_corrections()
        same_day.hold_doubtful()
    return match


def _by_number(match: Match) -> None:
    """By product, date and number, and then by the number as a spreadsheet would retype it."""
    book, names = match.book, match.rows.names
    rows = np.flatnonzero(names[:, NUMBER])
    samples = match.in_range[book.names[match.in_range, NUMBER] > 0]
    samples = samples[np.argsort(book.is_live(samples), kind="stable")]  # the last of a key counts
    stored = dict(zip(keys_of(book.names[samples]).tolist(), samples.tolist(), strict=True))
    found = np.array([stored.get(key, NEW) for key in keys_of(names[rows]).tolist()], int)
    match.take(rows[found != NEW], found[found != NEW])

    def plain(own: np.ndarray) -> list[Hashable]:
        return [(product, day, _plain(book.texts[n])) for product, n, day, _ in own.tolist()]

    rows, samples = rows[found == NEW], samples[~match.is_taken[samples]]
    if len(samples := samples[np.isin(book.day[samples], names[rows, DAY])]):
        _pair(match, _sole(plain(names[rows]), rows), _sole(plain(book.names[samples]), samples))


def _by_equal_values(match: Match) -> None:
    """The rows without a number that have not changed. This only saves time."""
    book, given = match.book, match.rows
    rows, samples = np.flatnonzero(given.names[:, NUMBER] == 0), match.free_samples()
    if len(rows) < MANY_ROWS or not len(samples := samples[book.is_live(samples)]):
        return
    stored = book.known(samples, match.source)
    columns = given.has & ~np.isnan(stored).all(axis=0)
    names = [PRODUCT, DAY, TIME] if given.names[:, TIME].any() else [PRODUCT, DAY]

    def whole(own: np.ndarray, values: np.ndarray) -> list[Hashable]:
        cells = np.hstack([own[:, names], values[:, columns]])
        cells = np.ascontiguousarray(np.where(np.isfinite(cells), cells, np.inf))
        return cells.view(f"V{cells.shape[1] * 8}").ravel().tolist()

    keyed = _sole if book.are_samples else _counted  # equal samples may differ in other columns
    own = keyed(whole(given.names[rows], given.values[rows]), rows)
    _pair(match, own, keyed(whole(book.names[samples], stored), samples))


def _pair(match: Match, rows: dict[Hashable, int], samples: dict[Hashable, int]) -> None:
    both = rows.keys() & samples.keys()
    match.take([rows[key] for key in both], [samples[key] for key in both])


def _plain(number: str) -> str:
    """A sample number without what retyping changes.

    >>> _plain("007"), _plain("100.000"), _plain("k 12")
    ('7', '100', 'k12')
    """
    return re.sub(r"^0+(?=\d+$)|(?<=\d)\.0+$|\s", "", number).casefold()


def _sole(keys: list[Hashable], items: np.ndarray) -> dict[Hashable, int]:
    """The items whose key no other has."""
    last = dict(zip(keys, items.tolist(), strict=True))
    if len(last) == len(keys):
        return last
    first = dict(zip(keys[::-1], items[::-1].tolist(), strict=True))
    return {key: item for key, item in last.items() if first[key] == item}


def _counted(keys: list[Hashable], items: np.ndarray) -> dict[Hashable, int]:
    """All the items, each by its key and the number of those before it that have that key."""
    seen: dict[Hashable, count] = defaultdict(count)
    return {(key, next(seen[key])): item for key, item in zip(keys, items.tolist(), strict=True)}
