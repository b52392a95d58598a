"""A person's changes to `cemcast.toml`: checked as the file is, never lost, and journalled."""

import stat
import tomllib
from codecs import BOM_UTF8
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from cemcast.conformity.requirements import requirements
from cemcast.errors import InputError
from cemcast.forecast.aims import levers_of
from cemcast.settings import FILE_NAME, load_settings, parse_settings
from cemcast.settings.editing import Place, as_written, edited, name_of, value_at
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import Workspace
from cemcast.workspace.kept.journal import SettingsChange, add_to_journal, only_writer, read_journal

RECENT = timedelta(days=14)
# All else names the server's files, variables or addresses, or is its keeper's to choose.
_OF_PLANT = {"products", "inputs", "approve_promotions"}
_OF_SOURCE = {"columns", "units", "sheets", "product", "encoding", "date_format", "decimal"}


class ConflictError(InputError):
    """Somebody else has changed a setting since this person saw it."""


def written_settings(workspace: Workspace) -> dict[str, Any]:
    """The file's tables as they now stand, without any default."""
    return tomllib.loads((workspace.root / FILE_NAME).read_text(encoding="utf-8-sig"))


def change_settings(
    workspace: Workspace,
    changes: Mapping[Place, Any],
    seen: Mapping[Place, Any] | None = None,
) -> SettingsChange | None:
    """Write each value at its place, all or none. None removes one. Gives None if nothing differs.

    `seen` holds what the person was shown. A value that they left as it was is not written, so a
    change that somebody else has made to it stands, and one that both have changed is refused.
    """
    seen, path = seen or {}, (workspace.root / FILE_NAME).resolve()
    meant = {p: value for p, value in changes.items() if p not in seen or value != seen[p]}
    for place in meant:
        _require_changeable(place)
    with only_writer(workspace.root):
        load_settings(path)  # names the line, if a hand has broken the file
        before, mode = path.read_bytes(), stat.S_IMODE(path.stat().st_mode)
        text = before.decode("utf-8-sig")
        now = {place: value_at(tomllib.loads(text), place) for place in meant}
        if not (meant := {p: value for p, value in meant.items() if value != now[p]}):
            return None
        if taken := [place for place in meant if seen.get(place, now[place]) != now[place]]:
            raise ConflictError(_conflict({place: now[place] for place in taken}))
        after = edited(text, meant)
        _check(after)
        encoding = "utf-8-sig" if before.startswith(BOM_UTF8) else "utf-8"
        write_atomically(path, after.encode(encoding), mode)
        try:
            return add_to_journal(workspace.root, _entry(workspace, now, meant))
        except Exception:
            write_atomically(path, before, mode)  # no change stands without its entry
            raise


def since_edited_by_hand(workspace: Workspace) -> list[str]:
    """A sentence on each recent change that the file no longer has.

    Whoever had the file open in an editor, and saves it, takes such changes back unawares.
    """
    last: dict[Place, tuple[SettingsChange, Any]] = {}
    for entry in read_journal(workspace.root):
        if isinstance(entry, SettingsChange) and workspace.day - entry.day <= RECENT:
            for place, value in entry.values:
                last = {p: own for p, own in last.items() if p[: len(place)] != place[: len(p)]}
                last[place] = entry, value
    written = written_settings(workspace)
    return [
        f"{entry.who} set {name_of(place)} to {_said(value)} on {entry.day}. The file has been "
        f"edited by hand since, and has {_said(now)}."
        for place, (entry, value) in last.items()
        if (now := value_at(written, place)) != value
    ]


def _said(value: Any) -> str:
    return "blank" if value is None else as_written(value)


def _require_changeable(place: Place) -> None:
    match place:
        case (first, *_) if first in _OF_PLANT:
            return
        case ("source", int(), key, *_) if key in _OF_SOURCE:
            return
    raise InputError(f"{name_of(place)} can be changed only in {FILE_NAME} itself.")


def _check(text: str) -> None:
    """Refuse now whatever the next run would refuse."""
    settings = parse_settings(tomllib.loads(text))
    for name in settings.products:
        levers_of(name, settings)
        requirements(name, settings)


def _conflict(now: Mapping[Place, Any]) -> str:
    values = "; ".join(f"{name_of(p)} is now {_said(v)}" for p, v in now.items())
    return (
        f"Nothing was saved, since somebody else has changed the same settings meanwhile: {values}."
        " Save again to put your values in their place."
    )


def _entry(
    workspace: Workspace, before: Mapping[Place, Any], after: Mapping[Place, Any]
) -> SettingsChange:
    """The entry is one product's if all its changes are, and then leaves out that one's name."""
    tables = {place[:2] if place[0] == "products" and place[2:] else () for place in after}
    table = tables.pop() if len(tables) == 1 else ()
    said = [
        f"{name_of(place[len(table) :])} from {_said(before[place])} to {_said(value)}"
        for place, value in after.items()
    ]
    product = str(table[1]) if table else None
    text, values = "; ".join(said) + ".", list(after.items())
    return SettingsChange(day=workspace.day, text=text, product=product, values=values)
