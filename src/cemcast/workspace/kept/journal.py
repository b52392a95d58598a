"""`journal.jsonl`: what people have decided, with who and when. Lines are only ever added."""

import getpass
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from cemcast.workspace.files import reading, write_atomically

FILE_NAME = "journal.jsonl"
_REMEDY = "Restore it from a backup, or delete its broken line: that question is then asked again."


def _user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "unknown"


class Acceptance(BaseModel):
    """A yes to the question that an export raised at a place. No setting changes those two."""

    kind: Literal["accepted"] = "accepted"
    who: str = Field(default_factory=_user)
    when: datetime = Field(default_factory=lambda: datetime.now(UTC))
    day: date
    text: str  # the question, for people to read
    export: int
    place: str
    sample: str | None = None  # the one that a held row belongs to
    after_export: int  # the latest that had come


def read_journal(root: Path) -> list[Acceptance]:
    with reading(path := root / FILE_NAME, _REMEDY):
        lines = path.read_bytes().splitlines() if path.exists() else []
        return [Acceptance.model_validate_json(line) for line in lines if line.strip()]


def add_to_journal(root: Path, entry: Acceptance) -> None:
    lines = (f"{each.model_dump_json()}\n" for each in [*read_journal(root), entry])
    write_atomically(root / FILE_NAME, "".join(lines))
