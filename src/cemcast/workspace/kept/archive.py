"""`records/exports.db`: every export as it was typed, with the day on which it came.

An export is stored as the numbers of its lines, and the lines that no earlier one had.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate, count, pairwise
from math import inf
from pathlib import Path

import numpy as np

from cemcast.errors import DamagedFileError
from cemcast.records.sources.contents import Content
from cemcast.settings import Source
from cemcast.workspace.kept.lines import as_lines, from_lines
from cemcast.workspace.ledger.notes import Arrival

REMEDY = (
    "Restore it from a backup. Or rename the folder that it is in: the next run then stores anew "
    "what the sources still hold, without the history of its corrections."
)
_HASH_BYTES = 12
_SOURCES = "SELECT name, settings, after_export FROM sources ORDER BY number"
_TABLES = """
CREATE TABLE IF NOT EXISTS exports (
    number INTEGER PRIMARY KEY, pull, day, last_run, lacking_on, source, path, digest, is_side,
    is_text, sequence, new_hashes, new_lengths, new_lines
);
CREATE TABLE IF NOT EXISTS sources (number INTEGER PRIMARY KEY, name, settings, after_export);
"""


@dataclass(frozen=True)
class Delivery:
    """An export as it came. `path` is from the workspace's root, or stands for a query."""

    arrival: Arrival
    source: str
    path: str
    digest: str
    is_side: bool  # it was given to `run`, and is no source's own
    content: Content = field(repr=False)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Archive:
    """A workspace's kept exports, numbered in the order of their arrival."""

    def __init__(self, root: Path) -> None:
        self.path = root / "records" / "exports.db"

    def last_number(self) -> int:
        rows = self._select("SELECT coalesce(max(number), 0) FROM exports")
        return rows[0][0] if rows else 0

    def sources(self) -> list[tuple[Source, float]]:
        """Every way in which a source has been set, the latest first, with its last export."""
        found, ends = [], dict[str, float]()
        for name, settings, after in self._select(f"{_SOURCES} DESC"):
            found.append((Source.model_validate_json(settings), ends.get(name, inf)))
            ends[name] = after
        return found

    def deliveries(self, after: int = 0, latest: date = date.max) -> Iterator[Delivery]:
        """The exports with numbers above a given one, in the order of their arrival."""
        lines: list[bytes] = []
        rows = self._select("SELECT * FROM exports ORDER BY number")
        # A refused export is kept without a run, so its day may lie after the `latest` run's.
        # No export then counts as later than that run, or than one that came after it.
        days = accumulate((min(date.fromisoformat(row[2]), latest) for row in reversed(rows)), min)
        for row, day in zip(rows, reversed(list(days)), strict=True):
            number, pull, _, last_run, lacking_on, source, path, digest, is_side, is_text = row[:10]
            sequence, _, lengths, new_lines = row[10:]
            with self._reading():
                text, ends = zlib.decompress(new_lines), np.cumsum([0, *_numbers(lengths)])
                lines += (text[start:end] for start, end in pairwise(ends.tolist()))
                if number <= after:
                    continue
                own = [lines[at] for at in np.cumsum(_numbers(sequence)).tolist()]
            before = (given and date.fromisoformat(given) for given in (last_run, lacking_on))
            arrival = Arrival(pull, number, day, *before)
            yield Delivery(arrival, source, path, digest, bool(is_side), from_lines(own, is_text))

    def keep(self, deliveries: Sequence[Delivery], sources: Iterable[Source]) -> None:
        """Add exports and the sources' settings, all of them or none."""
        stored, last = {name: text for name, text, _ in self._select(_SOURCES)}, self.last_number()
        settings = {source.name: source.model_dump_json(exclude_unset=True) for source in sources}
        changed = [
            (name, text, last) for name, text in settings.items() if text != stored.get(name)
        ]
        if not (deliveries or changed):
            return
        select = "SELECT new_hashes FROM exports ORDER BY number"
        hashes = b"".join(own for (own,) in self._select(select))
        known = dict(zip(np.frombuffer(hashes, f"V{_HASH_BYTES}").tolist(), count()))
        rows = [_row(delivery, known) for delivery in deliveries]
        with self._writing() as database:
            database.executemany(f"INSERT INTO exports VALUES ({', '.join('?' * 14)})", rows)
            database.executemany("INSERT INTO sources VALUES (NULL, ?, ?, ?)", changed)

    def take_back(self, today: date, day: date) -> None:
        """Let what was kept as of a day after today have come on `day`."""
        days = {"today": str(today), "day": str(day)}
        with self._writing() as database:
            database.execute("UPDATE exports SET day = :day WHERE day > :today", days)
            database.execute("UPDATE exports SET last_run = :day WHERE last_run > :today", days)
            database.execute("UPDATE exports SET lacking_on = NULL WHERE lacking_on > :today", days)

    def _select(self, query: str) -> list[tuple]:
        if not self.path.exists():
            return []
        with self._reading(), closing(sqlite3.connect(self.path)) as database:
            has_tables = database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
            return database.execute(query).fetchall() if has_tables else []

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:  # the disk's fault, and not the file's
            raise OSError(f"{self.path}: {error}") from error
        except (sqlite3.DatabaseError, zlib.error, IndexError) as error:
            raise DamagedFileError(self.path, REMEDY) from error

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(exist_ok=True)
        with self._reading(), closing(sqlite3.connect(self.path)) as database, database:
            database.executescript(f"BEGIN; {_TABLES}")
            yield database


def _row(delivery: Delivery, known: dict[bytes, int]) -> tuple[object, ...]:
    """An export as it is stored. Its new lines join `known`, which numbers their hashes."""
    sequence, new = [], {}
    for line in as_lines(delivery.content):
        key = hashlib.blake2b(line, digest_size=_HASH_BYTES).digest()
        if key not in known:
            known[key], new[key] = len(known), line
        sequence.append(known[key])
    arrival = delivery.arrival
    days = (day and str(day) for day in (arrival.day, arrival.last_run, arrival.lacking_on))
    origin = delivery.source, delivery.path, delivery.digest, delivery.is_side
    steps, lengths = np.diff(sequence, prepend=0), [len(line) for line in new.values()]
    lines = _packed(steps), b"".join(new), _packed(lengths), zlib.compress(b"".join(new.values()))
    return arrival.export, arrival.pull, *days, *origin, isinstance(delivery.content, bytes), *lines


def _packed(numbers: Sequence[int] | np.ndarray) -> bytes:
    return zlib.compress(np.asarray(numbers, "<i4").tobytes())


def _numbers(packed: bytes) -> np.ndarray:
    return np.frombuffer(zlib.decompress(packed), "<i4")
