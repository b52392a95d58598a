"""An export's rows beside a book's samples, while and after they are paired."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cemcast.workspace.ledger.book import DAY, PRODUCT, Book, Rows
from cemcast.workspace.ledger.matching.likeness import Comparer
from cemcast.workspace.ledger.notes import File, Presence

NEW = -1
FEW = 5  # rows or cells that a person edits at once
MIN_SAMPLES, MIN_DATES = 10, 3  # that an export shares with one that it succeeds
NEARLY_ALL = 0.8
CLEAR = 2.5  # the lead in evidence over the next sample that settles which one a row is

Options = dict[int, dict[int, float]]  # by row: the samples that it fits, and how well


class Match:
    """`sample` has each row's sample or NEW, and `held` the samples that a held row may be.

    After `find_kin`, `kin` are the files whose samples the export repeats: its own, and those that
    it may succeed. `is_kin` marks their samples, and `was_present` lists those that their latest
    exports had. With `has_same_dates`, it has rows on nearly all the dates of its own file's last.
    """

    def __init__(self, book: Book, rows: Rows, files: Sequence[File], file: int) -> None:
        self.book, self.rows, self.files, self.file = book, rows, files, file
        self.source, self.is_side = files[file].source, files[file].is_side
        self.voice = book.voice(self.source)
        self.sample = np.full(len(rows), NEW)
        self.held: dict[int, list[int]] = {}
        self.displaced = np.empty(0, int)  # the samples whose numbers have gone to others
        self.is_taken = np.zeros(len(book.names), bool)  # by a row, or kept for a held one
        self.first: int = rows.day.min() if len(rows) else 0
        self.last: int = rows.day.max() if len(rows) else -1
        self.in_range = np.flatnonzero((book.day >= self.first) & (book.day <= self.last))

    def find_kin(self) -> None:
        """Another file is kin if the export has half of its samples on these dates.

        The book gets room for the other rows now, so that the marks keep their length.
        """
        self.book.make_room(int((self.sample == NEW).sum()))
        room = np.zeros(len(self.book.names) - len(self.is_taken), bool)
        self.is_taken, voice = np.append(self.is_taken, room), self.voice
        presence = voice.presence[self.in_range]
        given = self.in_range[(presence == Presence.PRESENT) | (presence == Presence.WAITING)]
        taken = np.bincount(voice.file[given[self.is_taken[given]]])
        expected = np.bincount(voice.file[given], minlength=len(taken))[: len(taken)]
        self.kin = [self.file, *np.flatnonzero((taken > 0) & (2 * taken >= expected)).tolist()]
        marks = np.zeros(len(self.files) + 1, bool)  # the last is for samples of no file
        marks[self.kin] = True
        self.is_kin = marks[voice.file]
        self.was_present = np.flatnonzero(self.is_kin & (voice.presence == Presence.PRESENT))
        self.starts_as_before = not (self.book.day[self.was_present] < self.first).any()
        own = self.book.day[self.was_present[voice.file[self.was_present] == self.file]]
        self.has_same_dates = len(own) >= MIN_SAMPLES and _are_same_dates(own, self.rows.day)

    @property
    def continues(self) -> bool:
        """Whether the export still has its dates or most of its kin's rows, unlike a daily file."""
        days = self.book.day[self.was_present]
        expected = self.was_present[(days >= self.first) & (days <= self.last)]
        return self.has_same_dates or 2 * int(self.is_taken[expected].sum()) >= len(expected) - 1

    @cached_property
    def compare(self) -> Comparer:
        return Comparer(self.book, self.rows, self.source)

    @property
    def is_entered(self) -> np.ndarray:
        """Mark the rows that are not held."""
        marks = np.ones(len(self.rows), bool)
        marks[list(self.held)] = False
        return marks

    def open_rows(self) -> np.ndarray:
        return np.flatnonzero((self.sample == NEW) & self.is_entered)

    def free_samples(self) -> np.ndarray:
        """The samples on the export's dates that no row has taken."""
        return self.in_range[~self.is_taken[self.in_range]]

    def is_missed(self, samples: np.ndarray) -> np.ndarray:
        """Mark the samples that the export should have, since they have not just scrolled off."""
        is_inside = (self.book.day[samples] > self.first) | self.starts_as_before
        return self.is_kin[samples] & is_inside & self.continues

    def blanked(self, rows: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """Mark the cells that these rows leave blank, though the source gave their samples one."""
        is_blank = self.rows.has & np.isnan(self.rows.values[rows])
        return is_blank & np.isfinite(self.voice.said[samples])

    def renamings(self, row: int, samples: np.ndarray) -> np.ndarray:
        """In how many of product, date, number, time and mill the row and each sample disagree."""
        own, theirs = self.rows.names[row], self.book.names[samples]
        is_given = (own != 0) & (theirs != 0)
        is_given[:, [PRODUCT, DAY]] = True
        count = (is_given & (theirs != own)).sum(axis=1)
        if mill := self.book.mills(self.rows.values[[row]])[0]:
            mills = self.book.mills(self.book.known(samples, self.source))
            count += (mills != 0) & (mills != mill)
        return count

    def take(self, rows: Sequence[int] | np.ndarray, samples: Sequence[int] | np.ndarray) -> None:
        self.sample[rows], self.is_taken[samples] = samples, True

    def choose(self, options: Options, hold: bool = False) -> None:
        """Give each row the sample that it clearly fits best, and hold the rows that have none.

        With `hold`, even a row's only sample is in doubt. A measurement is never held, since it is
        only averaged with the others of its day.
        """
        may_hold = self.book.are_samples
        while (options := self._still_free(options)) and not (hold and may_hold):
            best_offer: dict[int, float] = defaultdict(lambda: -np.inf)
            for fitting in options.values():
                for sample, rank in fitting.items():
                    best_offer[sample] = max(best_offer[sample], rank)
            before = self.is_taken.sum()
            for row, fitting in options.items():
                best = max(fitting, key=lambda sample: (fitting[sample], not self.is_taken[sample]))
                is_first = not self.is_taken[best] and fitting[best] == best_offer[best]
                if is_first and (not may_hold or self._is_clear(best, fitting)):
                    self.take([row], [best])
            if self.is_taken.sum() == before:
                break
        for row, fitting in options.items():
            self.held[int(row)], self.is_taken[list(fitting)] = sorted(fitting), True

    def _still_free(self, options: Options) -> Options:
        free = {
            row: {sample: rank for sample, rank in fitting.items() if not self.is_taken[sample]}
            for row, fitting in options.items()
            if self.sample[row] == NEW
        }
        return {row: fitting for row, fitting in free.items() if fitting}

    def _is_clear(self, best: int, fitting: dict[int, float]) -> bool:
        """Whether every sample that fits nearly as well is just like the best one."""
        close = np.array([s for s, rank in fitting.items() if rank > fitting[best] - CLEAR])
        if len(close) == 1:
            return True
        whole = np.hstack([self.book.names[close], self.book.known(close, self.source)])
        return len(np.unique(np.nan_to_num(whole, nan=np.inf), axis=0)) == 1


def _are_same_dates(before: np.ndarray, now: np.ndarray) -> bool:
    """Whether there are about as many rows as before on nearly all the dates."""
    is_kept, is_known = np.isin(before, now), np.isin(now, before)
    is_as_full = min(is_kept.sum(), is_known.sum()) >= NEARLY_ALL * len(before)
    return bool(is_as_full) and len(np.unique(before[is_kept])) >= MIN_DATES
