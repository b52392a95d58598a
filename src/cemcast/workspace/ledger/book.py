"""One table's samples as they stand now, in arrays that an export can be compared with quickly.

A sample's identity is its row in these arrays. Every text is held as its position in `texts`, so
that all cells are floats and all names are integers, with 0 for none.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from cemcast.records.exports.export import SampleRows
from cemcast.workspace.ledger.notes import LAB_NUMBER, VOID, Arrival, Presence, Table, Word

NO_DAY = -(10**6)  # of the rows that are kept free for samples to come
NO_FILE = -1  # of a sample that a source has not given
PRODUCT, NUMBER, DAY, TIME = range(4)  # the columns of `names`


@dataclass
class Voice:
    """What one source says of each sample. `holds` is `said` with the side files' corrections."""

    said: np.ndarray
    holds: np.ndarray
    file: np.ndarray
    presence: np.ndarray


@dataclass(frozen=True)
class Rows:
    """An export's rows in a book's terms. `has` marks the columns that the export has."""

    names: np.ndarray
    values: np.ndarray
    has: np.ndarray
    place: np.ndarray
    is_per_result: bool = False

    def __len__(self) -> int:
        return len(self.names)

    @property
    def day(self) -> np.ndarray:
        return self.names[:, DAY]

    def only(self, rows: np.ndarray) -> Rows:
        return replace(
            self, names=self.names[rows], values=self.values[rows], place=self.place[rows]
        )


@dataclass(frozen=True)
class Block:
    """Entries that were made together, before they become a table."""

    samples: np.ndarray
    names: np.ndarray
    labels: np.ndarray
    values: np.ndarray
    place: np.ndarray
    source: str
    word: Word
    is_withdrawn: bool
    arrival: Arrival


class Book:
    """The samples' names, each source's `Voice` on them, and the `blocks` written since."""

    def __init__(self, notes: Table, are_samples: bool) -> None:
        self.notes, self.are_samples = notes, are_samples
        self.size = 0
        self.names = np.empty((0, 4), int)
        self.labels = np.empty(0, object)  # the sample numbers that users see
        self.made_up: set[tuple[int, str]] = set()  # every such label so far, after its product
        self.columns: dict[str, int] = {}
        self.text_columns: set[str] = set()
        self.voices: dict[str, Voice] = {}
        self.texts, self._codes = [""], {"": 0}
        self.blocks: list[Block] = []

    @property
    def day(self) -> np.ndarray:
        return self.names[:, DAY]

    def voice(self, source: str) -> Voice:
        if source not in self.voices:
            said = np.full((len(self.names), len(self.columns)), np.nan)
            file = np.full(len(self.names), NO_FILE)
            presence = np.full(len(self.names), Presence.UNSEEN, "int8")
            self.voices[source] = Voice(said, said.copy(), file, presence)
        return self.voices[source]

    def code(self, texts: Iterable[str]) -> np.ndarray:
        given = list(texts)
        new = [text for text in dict.fromkeys(given) if text not in self._codes]
        self._codes.update(zip(new, count(len(self.texts))))
        self.texts += new
        return np.fromiter(map(self._codes.__getitem__, given), int, len(given))

    def add_columns(self, columns: Sequence[str], texts: Iterable[str]) -> None:
        new = [column for column in columns if column not in self.columns]
        self.text_columns.update(texts)
        self.columns |= {column: at for at, column in enumerate(new, len(self.columns))}
        for voice in self.voices.values() if new else ():
            voice.said, voice.holds = (
                np.pad(values, [(0, 0), (0, len(new))], constant_values=np.nan)
                for values in (voice.said, voice.holds)
            )

    def rows_of(self, given: SampleRows) -> Rows:
        """An export's rows in this book's codes and columns."""
        cells = dict(given.cells)
        if not self.are_samples:
            cells[LAB_NUMBER] = given.number
        texts = [column for column, values in cells.items() if values.dtype == object]
        self.add_columns(list(cells), texts)
        for column in texts:
            codes = self.code(cells[column])
            cells[column] = np.where(codes, codes, np.nan)
        at = [self.columns[column] for column in cells]
        values = np.full((len(given), len(self.columns)), np.nan)
        for place, own in zip(at, cells.values(), strict=True):
            values[:, place] = own
        for row, column in given.voids:
            values[row, self.columns[column]] = VOID
        has = np.zeros(len(self.columns), bool)
        has[at] = True
        number = self.code(given.number) * self.are_samples
        names = np.array([self.code(given.product), number, given.day, given.time]).T
        return Rows(names, values, has, given.place, given.is_per_result)

    def make_room(self, samples: int) -> None:
        """Lengthen the arrays, if they have no room for so many more samples."""
        if (lacking := self.size + samples - len(self.names)) > 0:
            more = max(lacking + lacking // 8, len(self.names) // 2)
            self.names = _longer(self.names, more, NO_DAY)
            self.labels = _longer(self.labels, more, "")
            for voice in self.voices.values():
                voice.said = _longer(voice.said, more, np.nan)
                voice.holds = _longer(voice.holds, more, np.nan)
                voice.file = _longer(voice.file, more, NO_FILE)
                voice.presence = _longer(voice.presence, more, Presence.UNSEEN)

    def add_samples(self, samples: int) -> np.ndarray:
        """Give the identities of some new samples."""
        self.make_room(samples)
        self.size += samples
        return np.arange(self.size - samples, self.size)

    def known(self, samples: np.ndarray, source: str) -> np.ndarray:
        """The samples' values as this source last said them, or else as anything else did."""
        own = self.voice(source)
        values = own.said[samples]
        for other in own.holds, *(v.holds for v in self.voices.values() if v is not own):
            values = np.where(np.isnan(values), other[samples], values)
        return np.where(values == VOID, np.nan, values)

    def had(self, source: str) -> np.ndarray:
        """Mark the columns that a source's exports have had."""
        had = self.notes.columns.get(source, ())
        return np.array([column in had for column in self.columns], bool)

    def is_live(self, samples: np.ndarray) -> np.ndarray:
        """Mark the samples that some source has given and not withdrawn."""
        live = np.zeros(len(samples), bool)
        for voice in self.voices.values():
            presence = voice.presence[samples]
            live |= (presence != Presence.UNSEEN) & (presence != Presence.WITHDRAWN)
        return live

    def mills(self, values: np.ndarray) -> np.ndarray:
        """The mill in each row of values, or 0."""
        if "mill" not in self.columns:
            return np.zeros(len(values), int)
        mills = values[:, self.columns["mill"]]
        return np.where(mills > 0, mills, 0).astype(int)

    def write(
        self,
        samples: np.ndarray,
        values: np.ndarray | None,
        place: np.ndarray | str,
        source: str,
        arrival: Arrival,
        word: Word = Word.SOURCE,
        is_withdrawn: bool = False,
    ) -> None:
        """Make an entry for each sample. A blank among the values says nothing."""
        if not len(samples):
            return
        voice = self.voice(source)
        if values is None:
            values = np.empty((len(samples), 0))
        else:
            blank = np.isnan(values)
            for stored, unless in (voice.holds, Word.ECHO), (voice.said, Word.SIDE_FILE):
                if word != unless:
                    own = stored[samples]
                    np.copyto(own, values, where=~blank)
                    stored[samples] = own
        places = np.full(len(samples), place, object) if isinstance(place, str) else place
        names = samples, self.names[samples], self.labels[samples]
        self.blocks.append(Block(*names, values, places, source, word, is_withdrawn, arrival))


def keys_of(names: np.ndarray) -> np.ndarray:
    """Each row's product, number and day as one integer."""
    return (names[:, PRODUCT] << 40) + (names[:, NUMBER] << 16) + names[:, DAY]


def _longer(array: np.ndarray, more: int, fill: object) -> np.ndarray:
    return np.concatenate([array, np.full((more, *array.shape[1:]), fill, array.dtype)])
