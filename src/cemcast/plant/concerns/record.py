"""`concerns/record.json`: when each concern opened, worsened and closed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from hashlib import sha256
from pathlib import Path

from pydantic import TypeAdapter

from cemcast.errors import DamagedFileError
from cemcast.plant.concerns.concern import Concern, Extent, Level, Topic
from cemcast.workspace.files import RESTORE_OR_DELETE, reading, write_atomically
from cemcast.workspace.folder import Workspace
from cemcast.workspace.kept.journal import Acknowledgement

KEPT_DAYS = 40  # of those on which records came: more than any rule looks back


@dataclass(frozen=True)
class Raising:
    """A concern as it opened or worsened: as of `day`, and by the clock `at`."""

    day: date
    at: datetime
    level: Level
    text: str
    extent: Extent


@dataclass(frozen=True)
class Spell:
    """A concern from its opening to its closing. If it comes back later, that is another spell.

    `eased_on` is the latest day on which its level fell.
    """

    id: str
    kind: Topic
    product: str
    mill: str
    cause: str
    since: date
    raisings: tuple[Raising, ...]
    last_level: Level
    newest: date | None = None
    closed_on: date | None = None
    eased_on: date | None = None

    @property
    def level(self) -> Level:
        """The highest that it reached."""
        return self._worst.level

    @property
    def text(self) -> str:
        """Its words when it was at its worst."""
        return self._worst.text

    @property
    def _worst(self) -> Raising:
        return min(reversed(self.raisings), key=lambda raising: raising.level.rank)

    def on(self, day: date) -> Spell:
        """The spell as it stood at the end of a day on which it had opened."""
        raisings = tuple(raising for raising in self.raisings if raising.day <= day)
        is_current = raisings == self.raisings and (self.eased_on or day) <= day
        level = self.last_level if is_current else raisings[-1].level
        closed_on = self.closed_on if self.closed_on and self.closed_on <= day else None
        return replace(self, raisings=raisings, last_level=level, closed_on=closed_on)


@dataclass(frozen=True)
class Record:
    """The spells in the order of their opening, and the latest days on which records were read."""

    spells: tuple[Spell, ...] = ()
    days: tuple[date, ...] = ()

    def between(self, first: date, last: date) -> list[Spell]:
        """The spells that were open at some time in a period, as they stood at its end."""
        then = self.on(last).spells
        return [spell for spell in then if spell.closed_on is None or spell.closed_on >= first]

    def on(self, day: date) -> Record:
        spells = (spell.on(day) for spell in self.spells if spell.raisings[0].day <= day)
        return Record(tuple(spells), tuple(each for each in self.days if each <= day))

    def renamed(self, name: Callable[[str], str]) -> Record:
        """The record with each product under the name that it has now."""
        names = {old: old and name(old) for old in {spell.product for spell in self.spells}}
        return replace(
            self, spells=tuple(replace(s, product=names[s.product]) for s in self.spells)
        )

    def read_on(self, day: date) -> Record:
        return replace(self, days=tuple(sorted({*self.days, day}))[-KEPT_DAYS:])

    def follow(
        self,
        found: Sequence[Concern],
        day: date,
        seen: Mapping[str, Acknowledgement],
        unjudged: Collection[tuple[Topic, str]] = (),
    ) -> tuple[Record, list[Concern]]:
        """The record after a day, and that day's concerns with their ids and their past.

        A spell stays open while its kind and product are `unjudged`. One that closed earlier in the
        day goes on, since a day may see several runs and entries.
        """
        spells, followed = list(self.spells), []
        latest = {(s.kind, s.product, s.cause): place for place, s in enumerate(spells)}
        for concern in found:
            place = latest.get(concern.key)
            if place is None or (spells[place].closed_on or day) < day:
                id_ = concern_id(concern) if place is None else spells[place].id
                place = len(spells)
                spells.append(_opened(concern, id_, day))
            spell = spells[place] = _continued(spells[place], concern, day, seen)
            times = sum(other.id == spell.id for other in spells)
            followed.append(_with_its_past(concern, spell, times, seen))
        current = {concern.id for concern in followed}
        current |= {spell.id for spell in spells if (spell.kind, spell.product) in unjudged}
        kept = (
            spell if spell.closed_on or spell.id in current else replace(spell, closed_on=day)
            for spell in spells
            if spell.id in current or spell.level is not Level.NOTE
        )
        return replace(self, spells=tuple(kept)), followed


_FILE = TypeAdapter(Record)


def concern_id(concern: Concern) -> str:
    """The id that a concern gets when it first opens, and keeps if its product is renamed."""
    digest = sha256(repr((concern.product, concern.cause)).encode(errors="replace"))
    return f"{concern.kind.replace('_', '-')}-{digest.hexdigest()[:6]}"


def read_record(workspace: Workspace) -> Record:
    """The record as it stood on the workspace's day."""
    path = _path(workspace)
    with reading(path, RESTORE_OR_DELETE):
        return _FILE.validate_json(path.read_bytes() if path.exists() else "{}").on(workspace.day)


def write_record(workspace: Workspace, record: Record) -> None:
    """An unchanged record leaves its file alone, so that the app's view of the plant stands."""
    path, content = _path(workspace), _FILE.dump_json(record)
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content)


def set_aside_if_damaged(workspace: Workspace) -> tuple[str, ...]:
    """Rename a record that can't be read, and give a sentence on that."""
    try:
        read_record(workspace)
    except DamagedFileError as error:
        error.path.replace(f"{error.path}.damaged")
        return (f"{error.cause}. Unless you restore it from a backup, the concerns start afresh.",)
    return ()


def _path(workspace: Workspace) -> Path:
    return workspace.root / "concerns" / "record.json"


def _raising(concern: Concern, day: date) -> Raising:
    return Raising(day, datetime.now(UTC), concern.level, concern.text, concern.extent)


def _opened(concern: Concern, id_: str, day: date) -> Spell:
    about = concern.kind, concern.product, concern.mill, concern.cause
    since = min(concern.since or day, day)
    return Spell(id_, *about, since, (_raising(concern, day),), concern.level)


def _continued(
    spell: Spell, concern: Concern, day: date, seen: Mapping[str, Acknowledgement]
) -> Spell:
    """Worse means worse than when a person last heard of it, so that small steps add up."""
    cases = tuple(case for raising in spell.raisings for case in raising.extent.cases)
    told = Extent(spell.raisings[-1].extent.severity, cases, spell.newest)
    if acknowledgement := _acknowledgement(spell, seen):
        told = replace(told, severity=max(told.severity, acknowledgement.severity))
    rise = spell.last_level.rank - concern.level.rank
    if rise > 0 or (rise == 0 and concern.extent.exceeds(told)):
        spell = replace(spell, raisings=(*spell.raisings, _raising(concern, day)))
    newest = max(filter(None, (spell.newest, concern.extent.newest)), default=None)
    spell = replace(spell, closed_on=None, eased_on=day if rise < 0 else spell.eased_on)
    return replace(spell, last_level=concern.level, mill=concern.mill, newest=newest)


def _acknowledgement(spell: Spell, seen: Mapping[str, Acknowledgement]) -> Acknowledgement | None:
    entry = seen.get(spell.id)
    return entry if entry and entry.when >= spell.raisings[-1].at else None


def _with_its_past(
    concern: Concern, spell: Spell, times: int, seen: Mapping[str, Acknowledgement]
) -> Concern:
    entry = _acknowledgement(spell, seen)
    return replace(
        concern,
        id=spell.id,
        since=spell.since,
        occasion=f"{spell.id} {spell.raisings[0].day} {times} {len(spell.raisings)}",
        has_worsened=len(spell.raisings) > 1,
        acknowledged_by=entry.who if entry else "",
    )
