"""How strongly a row's values say that it is a certain sample's row.

Evidence is in log odds. A value that agrees counts by how rarely two samples share it, so a
constant column, or an analysis that the lab copies from sample to sample, counts for nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cemcast.workspace.ledger.book import Book, Rows

RECENT = 300  # samples, which say how common a value is
USUAL_CHANCE, PRIOR_SAMPLES = 0.05, 2  # of a shared value, while there are few samples
LEAST_CHANCE = 0.02
CORRECTION = 3.5  # against, for each value that differs: about one cell in 30 is ever corrected


@dataclass(frozen=True)
class Likeness:
    """One row beside some samples. `lost` counts their values that it has a column for, blank."""

    agree: np.ndarray
    differ: np.ndarray
    lost: np.ndarray
    evidence: np.ndarray


class Comparer:
    """Compares one export's rows with a book's samples. The mill is a name, and no evidence."""

    def __init__(self, book: Book, rows: Rows, source: str) -> None:
        self.book, self.source = book, source
        self.columns = rows.has.copy()
        if "mill" in book.columns:
            self.columns[book.columns["mill"]] = False
        values = rows.values[:, self.columns]
        self.values = np.where(np.isfinite(values), values, np.nan)

    def values_of(self, samples: np.ndarray) -> np.ndarray:
        return self.book.known(samples, self.source)[:, self.columns]

    def __call__(self, row: int, theirs: np.ndarray) -> Likeness:
        """Compare a row with what `values_of` gives."""
        own = self.values[row]
        filled, same = ~np.isnan(theirs), theirs == own
        both = filled & ~np.isnan(own)
        agree, differ = same.sum(axis=1), (both & ~same).sum(axis=1)
        evidence = (same @ self._weights(own) if agree.any() else 0) - CORRECTION * differ
        return Likeness(agree, differ, (filled & ~both).sum(axis=1), evidence)

    def in_pairs(self, rows: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many values agree, and how many differ, between each row and its own sample."""
        own, theirs = self.values[rows], self.values_of(samples)
        agree = (own == theirs).sum(axis=1)
        return agree, (~np.isnan(own - theirs)).sum(axis=1) - agree

    def _weights(self, own: np.ndarray) -> np.ndarray:
        recent, counts, by_column = self._recent
        others = (recent == own).sum(axis=0) - 1  # one of them is the sample itself
        return -np.log(np.maximum(by_column, others / (counts + PRIOR_SAMPLES)))

    @cached_property
    def _recent(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Recent values, their number in each column, and how often neighbours share one."""
        recent = self.values_of(np.arange(max(self.book.size - RECENT, 0), self.book.size))
        filled = ~np.isnan(recent)
        shared = (recent[1:] == recent[:-1]).sum(axis=0) + USUAL_CHANCE * PRIOR_SAMPLES
        pairs = (filled[1:] & filled[:-1]).sum(axis=0) + PRIOR_SAMPLES
        return recent, filled.sum(axis=0), np.maximum(shared / pairs, LEAST_CHANCE)
