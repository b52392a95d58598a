"""`workspace.json`: the folder's format, its identity, and the days on which things last ran."""

import json
from datetime import date, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from pydantic import BaseModel, ConfigDict

from cemcast.errors import DamagedFileError, InputError
from cemcast.settings import Notify
from cemcast.workspace.files import RESTORE_OR_DELETE, write_atomically

FILE_NAME = "workspace.json"
FORMAT = 2


class State(BaseModel):
    """The file holds each field as text, and each entry of a table under the key `field:name`."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    id: str = ""  # given by the first write, and the same in a copy
    last_run: date | None = None
    last_pull: dict[str, date] = {}  # by source
    stored_through: date | None = None  # what falls due after this day waits for the next pull
    champion: dict[str, int] = {}  # by model, as last seen, which shows when one is deleted
    last_drift_check: date | None = None
    last_night_began: datetime | None = None  # of the last scheduled run that reached its end
    scheduled_since: date | None = None
    served_as: str = ""  # the plant's name in the deployments on its own Prefect server
    notify_env: str = Notify().urls_env  # to report that the settings themselves are broken
    notify_since: date | None = None

    @property
    def last_stored(self) -> date | None:
        return self.stored_through or max(self.last_pull.values(), default=None)

    def without_days_after(self, today: date) -> State:
        """The state without any day that has not come."""
        future = [name for name, value in self if type(value) is date and value > today]
        pulls = {source: day for source, day in self.last_pull.items() if day <= today}
        return self.model_copy(update={**dict.fromkeys(future), "last_pull": pulls})


def read_state(root: Path) -> State:
    """A folder's state. A folder that a newer cemcast wrote is refused."""
    path, fields = root / FILE_NAME, dict[str, Any]()
    try:
        for key, text in json.loads(path.read_bytes()).items() if path.exists() else ():
            field, is_entry, name = key.partition(":")
            fields[field] = {**fields.get(field, {}), name: text} if is_entry else text
        if (written := int(fields.get("format", FORMAT))) <= FORMAT:
            return State(**fields)
    except ValueError, TypeError, AttributeError:
        raise DamagedFileError(path, RESTORE_OR_DELETE) from None
    raise InputError(
        f"{root} has format {written}, from a newer cemcast; this one reads format {FORMAT}. "
        "Upgrade cemcast. Nothing was changed."
    )


def written_on(root: Path) -> date:
    """The day on which the state last changed, by the clock as it was then."""
    return date.fromtimestamp((root / FILE_NAME).stat().st_mtime)


def update_state(root: Path, **changes: Any) -> None:
    """Change some fields. This is the file's only writer, and its caller holds the lock."""
    before = read_state(root)
    after = State(**{**dict(before), "id": before.id or uuid4().hex, **changes})
    if after == before:
        return
    stored: dict[str, str] = {}
    for field, value in after.model_dump(mode="json", exclude_none=True).items():
        if isinstance(value, dict):
            stored |= {f"{field}:{name}": str(entry) for name, entry in value.items()}
        else:
            stored[field] = str(value)
    write_atomically(root / FILE_NAME, json.dumps(stored, indent=2) + "\n")
