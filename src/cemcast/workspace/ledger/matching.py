"""Which sample each row of an export is. A row's place in the file never decides."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property

import numpy as np

from cemcast.workspace.ledger.book import DAY, NUMBER, PRODUCT, TIME, Book, Rows
from cemcast.workspace.ledger.likeness import CORRECTION, LEAST_CHANCE, RECENT, Comparer, Likeness
from cemcast.workspace.ledger.notes import FORMAT_1, File, Presence

NEW = -1
FEW = 5  # rows or cells that a person edits at once

# Evidence in log odds, as in `likeness`.
SURE = 3.5  # that a row corrects a sample of its day, whichever file gave that
DOUBTFUL = 1.0  # from here up to sure, the row is held
MOVED, MOVED_UNEXPECTEDLY = 2.5, 7.0  # that a row is one that has gone, under another name
CLEAR = 2.5  # the lead over the next sample that settles which one a row is
HINT = 3.0  # from the row's file, from its age, or against it from a value that it lacks
SAME_TIME = 10.0
MOVE_DAYS = 45  # before an export's first date, a sample that went earlier is not looked for

Options = dict[int, dict[int, float]]  # by row: the samples that it fits, and how well
Rule = Callable[[int, np.ndarray, Likeness], np.ndarray]  # marks the samples that a row fits


class Match:
    """An export's rows beside a book. Working it out changes nothing.

    `sample` has each row's sample or NEW, and `held` the samples that a held row may be. `kin` are
    the files whose samples the export repeats: its own, and those that it may succeed.
    `is_kin` marks their samples, and `was_present` lists those in their latest exports. `departed`
    are samples that other exports of this pull have lost.
    """

    def __init__(
        self, book: Book, rows: Rows, files: Sequence[File], file: int, departed: Iterable[int] = ()
    ) -> None:
        self.book, self.rows, self.files, self.file = book, rows, files, file
        self.source, self.is_side = files[file].source, files[file].is_side
        self.voice = book.voice(self.source)
        self.sample = np.full(len(rows), NEW)
        self.held: dict[int, list[int]] = {}
        self.is_taken = np.zeros(len(book.names), bool)  # by a row, or kept for a held one
        self.first: int = rows.day.min() if len(rows) else 0
        self.last: int = rows.day.max() if len(rows) else -1
        self.in_range = np.flatnonzero((book.day >= self.first) & (book.day <= self.last))
        if len(self.in_range):
            self._by_number()
            self._by_equal_values()
            self._on_its_day(self._is_sure)
        # From here on the arrays keep their length, even while the export is entered.
        book.make_room(len(self._open_rows()) + len(self.held))
        self.is_taken = np.append(
            self.is_taken, np.zeros(len(book.names) - len(self.is_taken), bool)
        )
        self.kin = self._kin()
        marks = np.zeros(len(files) + 1, bool)
        marks[self.kin] = True
        self.is_kin = marks[self.voice.file]
        self.was_present = np.flatnonzero(self.is_kin & (self.voice.presence == Presence.PRESENT))
        self.starts_as_before = not (book.day[self.was_present] < self.first).any()
        self._by_moves(list(departed))
        if len(self.in_range):
            self._on_its_day(self._is_expected_correction)
            self._on_its_day(self._is_doubtful, hold=True)

    @property
    def continues(self) -> bool:
        """Whether the export still has most of its kin's rows, as a daily file has not."""
        days = self.book.day[self.was_present]
        expected = self.was_present[(days >= self.first) & (days <= self.last)]
        return 2 * self.is_taken[expected].sum() >= len(expected) - 1

    @cached_property
    def _compare(self) -> Comparer:
        return Comparer(self.book, self.rows, self.source)

    def _open_rows(self) -> np.ndarray:
        rows = np.flatnonzero(self.sample == NEW)
        return rows[~np.isin(rows, list(self.held))] if self.held else rows

    def _free(self) -> np.ndarray:
        return self.in_range[~self.is_taken[self.in_range]]

    def _take(self, rows: Sequence[int], samples: Sequence[int]) -> None:
        self.sample[rows], self.is_taken[samples] = samples, True

    def _by_number(self) -> None:
        """By product, date and number, and then by the number as a spreadsheet would retype it."""
        rows = np.flatnonzero(self.rows.names[:, NUMBER])
        samples = self.in_range[self.book.names[self.in_range, NUMBER] > 0]
        samples = samples[np.argsort(self.book.is_live(samples), kind="stable")]  # the last counts
        stored = dict(zip(_keys(self.book.names[samples]), samples.tolist(), strict=True))
        found = np.array([stored.get(key, NEW) for key in _keys(self.rows.names[rows])], int)
        self._take(rows[found != NEW], found[found != NEW])

        def plain(names: np.ndarray) -> list[Hashable]:
            return [(p, d, _plain(self.book.texts[n])) for p, n, d, _ in names.tolist()]

        rows, samples = rows[found == NEW], samples[~self.is_taken[samples]]
        if len(samples := samples[np.isin(self.book.day[samples], self.rows.day[rows])]):
            self._pair(rows, plain(self.rows.names[rows]), samples, plain(self.book.names[samples]))

    def _by_equal_values(self) -> None:
        """The rows without a number that have not changed. This only saves time."""
        rows, samples = np.flatnonzero(self.rows.names[:, NUMBER] == 0), self._free()
        if len(rows) < 4 * FEW or not len(samples := samples[self.book.is_live(samples)]):
            return
        stored = self.book.known(samples, self.source)
        columns = self.rows.has & ~np.isnan(stored).all(axis=0)
        names = [PRODUCT, DAY, TIME] if self.rows.names[:, TIME].any() else [PRODUCT, DAY]

        def whole(own: np.ndarray, values: np.ndarray) -> list[Hashable]:
            cells = np.hstack([own[:, names], values[:, columns]])
            cells = np.ascontiguousarray(np.where(np.isfinite(cells), cells, np.inf))
            return cells.view(f"V{cells.shape[1] * 8}").ravel().tolist()

        given = whole(self.rows.names[rows], self.rows.values[rows])
        self._pair(rows, given, samples, whole(self.book.names[samples], stored))

    def _pair(
        self, rows: np.ndarray, keys: list[Hashable], samples: np.ndarray, theirs: list[Hashable]
    ) -> None:
        """Pair each row with the sample that has its key, where no other row or sample has it."""
        own, stored = _sole(keys, rows), _sole(theirs, samples)
        both = own.keys() & stored.keys()
        self._take([own[key] for key in both], [stored[key] for key in both])

    def _on_its_day(self, fits: Rule, hold: bool = False) -> None:
        """Match the open rows with the free samples of their product and day."""
        rows, free = self._open_rows(), self._free()
        days = set(self.rows.day[rows].tolist())
        groups = defaultdict(list)
        for sample, (product, _, day, _) in zip(free, self.book.names[free].tolist(), strict=True):
            if day in days:
                groups[product, day].append(sample)
        if not groups:
            return
        options: Options = {}
        for row, (product, _, day, _) in zip(rows, self.rows.names[rows].tolist(), strict=True):
            samples = np.array(groups.get((product, day), ()), int)
            if len(samples) and len(samples := samples[self._renamings(row, samples) == 0]):
                like = self._compare(row, self._compare.values_of(samples))
                rank = like.evidence + SAME_TIME * self._has_its_time(row, samples)
                rank += HINT * (self.voice.file[samples] == self.file) - HINT * (like.lost > 0)
                chosen = fits(row, samples, like)
                options[row] = dict(zip(samples[chosen].tolist(), rank[chosen], strict=True))
        self._choose(options, hold)

    def _renamings(self, row: int, samples: np.ndarray) -> np.ndarray:
        """In how many of product, date, number, time and mill the row and each sample disagree."""
        own, theirs = self.rows.names[row], self.book.names[samples]
        is_given = (own != 0) & (theirs != 0)
        is_given[:, [PRODUCT, DAY]] = True
        count = (is_given & (theirs != own)).sum(axis=1)
        if mill := self.book.mills(self.rows.values[[row]])[0]:
            mills = self.book.mills(self.book.known(samples, self.source))
            count += (mills != 0) & (mills != mill)
        return count

    def _has_its_time(self, row: int, samples: np.ndarray) -> np.ndarray:
        time = self.rows.names[row, TIME]
        return (self.book.names[samples, TIME] == time) & (time != 0)

    def _is_sure(self, row: int, samples: np.ndarray, like: Likeness) -> np.ndarray:
        """The same time, unless another file says other things of it; or values that agree."""
        is_own = self.voice.file[samples] == self.file
        by_time = self._has_its_time(row, samples) & (is_own | (like.evidence > -SAME_TIME))
        is_live = self.book.is_live(samples)
        unchanged = (like.differ == 0) & (is_live | (like.agree > 0))
        corrected = (like.evidence + self._lateness(row) >= SURE) & (like.agree >= like.differ)
        return by_time | unchanged | (corrected & is_live)

    def _is_expected_correction(self, row: int, samples: np.ndarray, like: Likeness) -> np.ndarray:
        """Less evidence will do where the sample's row should be here, and no other is."""
        is_short = self.is_side and len(self.rows) <= FEW
        is_fix = is_short & ((like.agree > 0) | bool(self._lateness(row)))
        from_elsewhere = self.voice.presence[samples] == Presence.UNSEEN
        expected = self._is_missed(samples) | from_elsewhere | is_fix
        is_near = (like.differ <= 1) | (like.evidence >= 0)
        return expected & is_near & self.book.is_live(samples)

    def _is_doubtful(self, row: int, samples: np.ndarray, like: Likeness) -> np.ndarray:
        return (like.evidence + self._lateness(row) >= DOUBTFUL) & self.book.is_live(samples)

    def _lateness(self, row: int) -> float:
        """A few rows for days long past are more likely corrections than new samples."""
        return HINT * (self._strangers <= FEW and self.rows.day[row] < self._latest_day - 1)

    @cached_property
    def _strangers(self) -> int:
        return int((self.rows.day[self._open_rows()] < self._latest_day - 1).sum())

    @cached_property
    def _latest_day(self) -> int:
        return int(self.book.day.max())

    def _is_missed(self, samples: np.ndarray) -> np.ndarray:
        """Mark the samples that the export should have, since they have not just scrolled off."""
        is_inside = (self.book.day[samples] > self.first) | self.starts_as_before
        return self.is_kin[samples] & is_inside & self.continues

    def _kin(self) -> list[int]:
        """The export's own file, and each one of whose samples on these dates it has half."""
        presence = self.voice.presence[self.in_range]
        given = self.in_range[(presence == Presence.PRESENT) | (presence == Presence.WAITING)]
        taken = np.bincount(self.voice.file[given[self.is_taken[given]]])
        expected = np.bincount(self.voice.file[given], minlength=len(taken))[: len(taken)]
        return [self.file, *np.flatnonzero((taken > 0) & (2 * taken >= expected)).tolist()]

    def _by_moves(self, departed: list[int]) -> None:
        """Let an open row take over a sample whose row has gone, if all their values agree."""
        if not len(rows := self._open_rows()) or not len(gone := self._gone(departed)):
            return
        theirs, options = self._compare.values_of(gone), {}
        for row in rows:
            alike = np.arange(len(gone))
            for at in np.flatnonzero(~np.isnan(own := self._compare.values[row])):
                stored = theirs[alike, at]
                if not len(alike := alike[(stored == own[at]) | np.isnan(stored)]):
                    break
            if len(alike):
                options[row] = self._moves_of(row, gone, alike, self._compare(row, theirs[alike]))
        self._choose(options)

    def _gone(self, departed: list[int]) -> np.ndarray:
        """The samples whose rows have gone from the file that gave them, and not long ago."""
        voice, is_gone = self.voice, self.is_kin & (self.voice.presence == Presence.PRESENT)
        is_gone &= (voice.file == self.file) | (self.continues and self.is_taken.sum() > 1)
        is_gone |= voice.file == FORMAT_1  # which may have been read under other settings
        is_gone |= (voice.presence > Presence.PRESENT) & (self.book.day >= self.first - MOVE_DAYS)
        is_gone[departed] = True
        return np.flatnonzero(is_gone & ~self.is_taken)

    def _moves_of(
        self, row: int, gone: np.ndarray, alike: np.ndarray, like: Likeness
    ) -> dict[int, float]:
        """The more samples a row could be by chance, the more evidence it takes."""
        samples, (_, number, day, _) = gone[alike], self.rows.names[row]
        same_day, is_missed = self.book.day[samples] == day, self._is_missed(samples)
        rivals = np.where(same_day, (self.book.day[gone] == day).sum(), len(gone))
        rivals = np.where(is_missed, np.minimum(rivals, self._is_missed(gone).sum()), rivals)
        evidence = like.evidence - np.log(rivals)
        recent = self.book.names[max(self.book.size - RECENT, 0) : self.book.size, NUMBER]
        if number and (recent == number).sum() <= 1:  # unlike numbers that start anew each day
            evidence -= np.log(LEAST_CHANCE) * (self.book.names[samples, NUMBER] == number)
        is_small_step = (self._renamings(row, samples) <= 1) & (like.lost == 0)
        is_small_step |= self.voice.file[samples] == FORMAT_1
        fits = (is_missed & (evidence >= MOVED)) | (
            is_small_step & (evidence >= MOVED_UNEXPECTEDLY)
        )
        rank = evidence + CORRECTION * self.book.is_live(samples)
        return dict(zip(samples[fits].tolist(), rank[fits], strict=True))

    def _choose(self, options: Options, hold: bool = False) -> None:
        """Give each row the sample that it clearly fits best, and hold the rows that have none.

        A measurement is never held, since it is only averaged with the others of its day.
        """
        may_hold = self.book.are_samples
        while (options := self._still_free(options)) and not (hold and may_hold):
            best_offer: dict[int, float] = defaultdict(lambda: -np.inf)
            for fitting in options.values():
                for sample, rank in fitting.items():
                    best_offer[sample] = max(best_offer[sample], rank)
            before = self.is_taken.sum()
            for row, fitting in options.items():
                best = max(fitting, key=fitting.__getitem__)
                is_first = not self.is_taken[best] and fitting[best] == best_offer[best]
                if is_first and (not may_hold or self._is_clear(best, fitting)):
                    self._take([row], [best])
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


def _keys(names: np.ndarray) -> list[int]:
    """Product, number and day as one integer."""
    return ((names[:, PRODUCT] << 40) + (names[:, NUMBER] << 16) + names[:, DAY]).tolist()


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
