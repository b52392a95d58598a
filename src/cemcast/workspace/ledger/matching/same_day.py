"""A row that no number ties to a sample, beside the free samples of its product, day and mill."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

import numpy as np

from cemcast.workspace.ledger.book import TIME
from cemcast.workspace.ledger.matching.likeness import Likeness
from cemcast.workspace.ledger.matching.match import FEW, Match, Options
from cemcast.workspace.ledger.notes import Presence

# Evidence in log odds, as in `likeness`.
SURE = 3.5  # that a row corrects a sample, whichever file gave that
DOUBTFUL = 1.0  # from here up to sure, the row is held
HINT = 3.0  # from the row's file or its age, or against it from a value that it lacks
SAME_TIME = 10.0

Rule = Callable[[int, np.ndarray, Likeness], np.ndarray]  # marks the samples that a row fits


class SameDay:
    def __init__(self, match: Match) -> None:
        self.match, self.book, self.rows, self.voice = match, match.book, match.rows, match.voice

    def match_sure(self) -> None:
        """By the same time, unless another file says other things of it; or by their values."""

        def fits(row: int, samples: np.ndarray, like: Likeness) -> np.ndarray:
            is_own = self.voice.file[samples] == self.match.file
            by_time = self._has_its_time(row, samples) & (is_own | (like.evidence > -SAME_TIME))
            is_live = self.book.is_live(samples)
            unchanged = (like.differ == 0) & (is_live | (like.agree > 0))
            corrected = (like.evidence + self._lateness(row) >= SURE) & (like.agree >= like.differ)
            return by_time | unchanged | (corrected & is_live)

        self.match.choose(self._options(fits))

    def match_expected_corrections(self) -> None:
        """Less evidence will do where the sample's row should be here, and no other is."""
        is_short = self.match.is_side and len(self.rows) <= FEW

        def fits(row: int, samples: np.ndarray, like: Likeness) -> np.ndarray:
            is_fix = is_short & ((like.agree > 0) | bool(self._lateness(row)))
            from_elsewhere = self.voice.presence[samples] == Presence.UNSEEN
            is_expected = self.match.is_missed(samples) | from_elsewhere | is_fix
            is_near = (like.differ <= 1) | (like.evidence >= 0)
            return is_expected & is_near & self.book.is_live(samples)

        self.match.choose(self._options(fits))

    def hold_doubtful(self) -> None:
        """A row that may be a correction or a new sample waits for a person to say which."""

        def fits(row: int, samples: np.ndarray, like: Likeness) -> np.ndarray:
            return (like.evidence + self._lateness(row) >= DOUBTFUL) & self.book.is_live(samples)

        self.match.choose(self._options(fits), hold=True)

    def _options(self, fits: Rule) -> Options:
        match, options = self.match, {}
        rows, free = match.open_rows(), match.free_samples()
        days, groups = set(self.rows.day[rows].tolist()), defaultdict(list)
        for sample, (product, _, day, _) in zip(free, self.book.names[free].tolist(), strict=True):
            if day in days:
                groups[product, day].append(sample)
        for row in rows if groups else ():
            product, _, day, _ = self.rows.names[row].tolist()
            samples = np.array(groups.get((product, day), ()), int)
            if len(samples) and len(samples := samples[match.renamings(row, samples) == 0]):
                like = match.compare(row, match.compare.values_of(samples))
                rank = like.evidence + SAME_TIME * self._has_its_time(row, samples)
                rank += HINT * (self.voice.file[samples] == match.file) - HINT * (like.lost > 0)
                chosen = fits(row, samples, like)
                options[row] = dict(zip(samples[chosen].tolist(), rank[chosen], strict=True))
        return options

    def _has_its_time(self, row: int, samples: np.ndarray) -> np.ndarray:
        time = self.rows.names[row, TIME]
        return (self.book.names[samples, TIME] == time) & (time != 0)

    def _lateness(self, row: int) -> float:
        """A few rows for days long past are more likely corrections than new samples."""
        return HINT * (self._late_rows <= FEW and self.rows.day[row] < self._yesterday)

    @cached_property
    def _late_rows(self) -> int:
        return int((self.rows.day[self.match.open_rows()] < self._yesterday).sum())

    @cached_property
    def _yesterday(self) -> int:
        """The day before the latest that has samples, whose shifts may still be coming in."""
        days = np.sort(self.book.day[: self.book.size])
        return int(days[-1 - len(days) // 100]) - 1  # not the very last, which may be mistyped
