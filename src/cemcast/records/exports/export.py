"""One file or query, before and after it is read. Its arrays are plain, as many files are tiny."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cemcast.records.sources.sheets import Sheet
from cemcast.settings import Source


@dataclass(frozen=True)
class RawExport:
    """The sheets of one file or query, and the source whose settings say how to read them."""

    name: str
    sheets: Sequence[Sheet]
    source: Source


class Finding(NamedTuple):
    """A cell or row that was set aside or looks wrong. `column` is blank for a whole row."""

    column: str
    value: str
    problem: str
    place: str


@dataclass(frozen=True)
class SampleRows:
    """One row for each sample of an export, or for each measurement, in the export's order.

    Days count from 1970, and times are minutes after midnight, or 0. A text that the lab did not
    give is "". `cells` has floats for results and for the casting day, and objects for categories.
    `voids` and `findings` start with the position of their row.
    """

    product: np.ndarray
    number: np.ndarray
    day: np.ndarray
    time: np.ndarray
    place: np.ndarray
    cells: Mapping[str, np.ndarray]
    voids: Sequence[tuple[int, str]] = ()  # the cells that hold text in place of a value
    findings: Sequence[tuple[int, Finding]] = ()
    is_per_result: bool = False  # the export has a row for each result

    def __len__(self) -> int:
        return len(self.day)


@dataclass(frozen=True)
class Export:
    """What one file or query held.

    `measurements` are its tables without strengths, by their sheets' names without dates.
    `findings` are those that belong to no sample. `mapping` gives our column for each header that
    was read.
    """

    samples: SampleRows | None
    measurements: Mapping[str, SampleRows]
    findings: Sequence[Finding]
    mapping: Mapping[str, str]
    ignored: Sequence[str]
    names_products: bool  # or else its rows were given the default product
    is_cut: bool  # it stops in mid-line

    @property
    def size(self) -> int:
        """Its number of samples and measurements."""
        return sum(len(rows) for rows in [self.samples or (), *self.measurements.values()])

    def without_samples(self) -> Export:
        return replace(self, samples=None)
