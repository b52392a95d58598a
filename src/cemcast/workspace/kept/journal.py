"""`journal.jsonl`: what people have done and decided, with who and when. Lines are only added."""

import codecs
import getpass
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from datetime import date as Date
from enum import StrEnum
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, JsonValue, TypeAdapter

from cemcast.errors import InputError
from cemcast.workspace.files import reading, write_atomically

FILE_NAME = "journal.jsonl"
LOCK_WAIT_SECONDS = 30


_signer = ContextVar("signer", default="")


def author() -> str:
    """Who new entries are by: the system's user, unless someone else has signed."""
    with suppress(KeyError, OSError):  # a container's user may have no name
        return _signer.get() or getpass.getuser()
    return "unknown"


@contextmanager
def sign_as(name: str) -> Iterator[None]:
    """Make the entries inside the block this person's."""
    with _signer.set(name):
        yield


class Entry(BaseModel):
    """A line of the journal. It counts from `day`, the plant's day on which it was written."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    number: int = 0  # given when it is added
    kind: str
    who: str = Field(default_factory=author)
    when: datetime = Field(default_factory=lambda: datetime.now(UTC))
    day: Date
    text: str
    product: str | None = None  # None stands for the whole plant

    def covers(self, product: str) -> bool:
        return self.product in (None, product)


class Acceptance(Entry):
    """A yes to the question that an export raised at a place. No setting changes those two."""

    kind: Literal["accepted"] = "accepted"
    export: int
    place: str
    sample: str | None = None  # the one that a held row belongs to
    after_export: int  # the latest that had come


class EventKind(StrEnum):
    NOTE = "note"
    PRESS = "press"
    SAND = "sand"
    LAB = "lab"  # any other change to how cement is tested
    MATERIAL = "material"
    MAINTENANCE = "maintenance"
    SET_POINT = "set-point"
    TRIAL = "trial"

    @property
    def is_of_the_lab(self) -> bool:
        """Whether it bears on the tests made from its date, rather than on the cement."""
        return self in (EventKind.PRESS, EventKind.SAND, EventKind.LAB)


class PlantEvent(Entry):
    """What happened on `date`, or from then to `until`. Either may be still to come."""

    kind: EventKind = EventKind.NOTE
    date: Date
    until: Date | None = None
    mill: str | None = None
    set_points: dict[str, float] = {}  # by column, in the records' units


class Withdrawal(Entry):
    """The strength tests made from `date` to `until`, both included, don't count."""

    kind: Literal["withdrawal"] = "withdrawal"
    date: Date
    until: Date


class ResultWithdrawal(Entry):
    """One value of one sample, as that was then called, doesn't count. A corrected value does."""

    kind: Literal["result-withdrawal"] = "result-withdrawal"
    sampled_at: Date
    sample_id: str
    column: str
    value: float


class Acknowledgement(Entry):
    """A person has seen a concern, which then had this level and severity. More is worse."""

    kind: Literal["acknowledged"] = "acknowledged"
    concern: str
    level: str
    severity: float = 0
    note: str | None = None  # the person's words, since `text` has the concern's


class Approval(Entry):
    """A person has let a version that won the gate become the champion."""

    kind: Literal["approved"] = "approved"
    version: int


class Rollback(Entry):
    """A person has put an earlier version back in use."""

    kind: Literal["rolled-back"] = "rolled-back"
    version: int


class SettingsChange(Entry):
    """A person has changed `cemcast.toml` from the app. The text has the old and new values."""

    kind: Literal["settings"] = "settings"
    values: list[tuple[tuple[str | int, ...], JsonValue]] = []  # the new ones, each by its place


class Deed(Entry):
    """Anything else that a person has done in the app, such as uploading a file."""

    kind: Literal["app"] = "app"


class Undoing(Entry):
    """An earlier entry was a mistake, and no longer counts."""

    kind: Literal["undone"] = "undone"
    undoes: int


_LINE: TypeAdapter[Entry] = TypeAdapter(
    Acceptance
    | PlantEvent
    | Withdrawal
    | ResultWithdrawal
    | Acknowledgement
    | Approval
    | Rollback
    | SettingsChange
    | Deed
    | Undoing
)


def read_journal(root: Path) -> list[Entry]:
    """Every entry, oldest first. A line without a number follows the one before it."""
    entries: list[Entry] = []
    for place, line in enumerate(_written(root).splitlines(), start=1):
        if line.strip():
            remedy = f"Restore it from a backup, or delete line {place}, which then doesn't count."
            with reading(root / FILE_NAME, remedy):
                entry = _LINE.validate_json(line)
            entries.append(entry if entry.number else _following(entries, entry))
    return entries


def read_answers(root: Path) -> list[Acceptance]:
    """The entries from which the ledger follows."""
    return [entry for entry in read_journal(root) if isinstance(entry, Acceptance)]


def add_to_journal[AnyEntry: Entry](root: Path, entry: AnyEntry) -> AnyEntry:
    """Add an entry, and give it back with its number. This needs no lock on the workspace."""
    with only_writer(root):
        entry = _following(read_journal(root), entry)
        lines = [*_written(root).splitlines(), entry.model_dump_json(exclude_none=True).encode()]
        write_atomically(root / FILE_NAME, b"\n".join(lines) + b"\n")
    return entry


def _following[AnyEntry: Entry](earlier: list[Entry], entry: AnyEntry) -> AnyEntry:
    return entry.model_copy(update={"number": earlier[-1].number + 1 if earlier else 1})


def _written(root: Path) -> bytes:
    """The file's lines, without the mark that Notepad may put before them."""
    path = root / FILE_NAME
    return path.read_bytes().removeprefix(codecs.BOM_UTF8) if path.exists() else b""


@contextmanager
def only_writer(root: Path) -> Iterator[None]:
    """The journal has a lock of its own, so that a person need not wait for a run to end."""
    try:
        lock = FileLock(root.resolve() / ".journal.lock", is_singleton=True)  # so it may be nested
        with lock.acquire(timeout=LOCK_WAIT_SECONDS):
            yield
    except Timeout:
        raise InputError(
            f"Another cemcast has been writing to {root / FILE_NAME} for {LOCK_WAIT_SECONDS} "
            "seconds, so nothing was added. Run this again."
        ) from None
