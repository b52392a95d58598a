"""What a ledger holds: its entries, and notes on its files, its findings and its open questions.

An entry is one arrival for one sample. It has the sample's names as they then stood, the cells that
were new or different, and where and when it came from. Entries are only ever added.
"""

import hashlib
from dataclasses import dataclass, field
from datetime import date
from enum import IntEnum
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from pydantic import BaseModel

from cemcast.records.exports.export import Finding
from cemcast.records.exports.families import family_of
from cemcast.records.exports.habits import Habits
from cemcast.settings import Source

SAMPLES = ""  # the name of the table that is no table of measurements
FORMAT_1 = 0  # the number of the file and of the export that stand for a format-1 ledger
VOID = -np.inf  # a withdrawn value; in a column of text it is ""
LAB_NUMBER = "lab number"  # a measurement's number, which other rows may have too
DAY = "datetime64[ns]"
ENTRY_TYPES = {
    "product": "str",
    "sampled_at": DAY,
    "sample_id": "str",
    "_sample": "int64",
    "_is_numbered": "bool",  # or else `sample_id` is made up
    "_time": "int64",
    "_source": "str",
    "_word": "int8",
    "_is_withdrawn": "bool",
    "_pull": "int64",
    "_export": "int64",
    "_place": "str",
    "_arrived_on": DAY,
    "_last_run": DAY,
    "_lacking_on": DAY,
    "_file": "int64",  # this and the next are today's, on all of a sample's entries from a source
    "_presence": "int8",
}


class Word(IntEnum):
    """Who gave an entry's cells."""

    SOURCE = 0
    SIDE_FILE = 1
    ECHO = 2  # the source, with a word that changes nothing since a side file has had its say


class Presence(IntEnum):
    """Where a sample stands with one source."""

    UNSEEN = 0
    PRESENT = 1  # in the latest export of the file that gave it
    ABSENT = 2  # no longer in that file, but not withdrawn
    WAITING = 3  # part of a large withdrawal
    WITHDRAWN = 4


@dataclass(frozen=True)
class Arrival:
    """When an export came. `last_run` and `lacking_on` are the run and the source's pull before."""

    pull: int
    export: int
    day: date
    last_run: date | None = None
    lacking_on: date | None = None


class File(BaseModel):
    """A path or a query of one source, as its latest export left it."""

    source: str
    path: str
    is_side: bool = False
    digest: str = ""
    is_refused: bool = False
    names_products: bool = True
    products: list[str] = []  # as it spells them
    findings: list[Finding] = []  # those that belong to no sample

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.path).stem

    @property
    def family(self) -> str:
        return family_of(self.stem)


class Question(BaseModel):
    """What waits for the user's yes: a held row, or else a large withdrawal.

    `samples` are those that the row may be, or those whose rows have gone.
    """

    file: int
    export: int
    place: str
    asked_on: date
    samples: list[int]
    blanked: dict[str, list[int]] = {}  # by column, the samples whose cells are now blank
    row: dict[str, float | str] = {}  # the held row's product, number, day, time and cells

    @property
    def id(self) -> str:
        """A short name, which stays the same while later exports repeat the question."""
        content = self.model_dump_json(include={"samples", "blanked", "row"})
        return hashlib.sha256(content.encode()).hexdigest()[:6]


class Table(BaseModel):
    """The samples, or a table of measurements, which has its latest file's `name`."""

    name: str = ""
    source: Source = Source()  # as it was then set, for when it has been removed
    columns: dict[str, list[str]] = {}  # that each source has had
    spellings: dict[str, str] = {}  # each product's first, by its key
    findings: dict[int, list[Finding]] = {}  # by sample
    questions: list[Question] = []


class Notes(BaseModel):
    """All that a ledger knows besides its entries."""

    tables: dict[str, Table] = {}
    files: list[File] = [File(source="", path="")]  # by number
    digests: set[str] = set()  # of the exports that were entered, each after its source's name
    digests_of_format_1: set[str] = set()
    renamed: dict[str, str] = {}  # a product's name, by the key of a former one
    habits: Habits = Habits()


@dataclass(frozen=True)
class Ledger:
    """Each table's entries, oldest first."""

    entries: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)

    @property
    def samples(self) -> pd.DataFrame:
        return self.entries[SAMPLES] if SAMPLES in self.entries else no_entries()


def no_entries() -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in ENTRY_TYPES.items()})


def cell_columns(entries: pd.DataFrame) -> list[str]:
    return [column for column in entries if column not in ENTRY_TYPES]


def last_of_each(keys: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """The position of each key's last occurrence, in the keys' order. Keys are small integers."""
    positions = np.arange(len(keys)) if among is None else np.flatnonzero(among)
    last = np.full(keys.max(initial=-1) + 1, -1)
    np.maximum.at(last, keys[positions], positions)
    return last[last >= 0]
