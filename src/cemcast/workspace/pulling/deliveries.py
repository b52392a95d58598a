"""Fetches what the sources hold: each file or query whose content is not the one last entered."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from cemcast.errors import InputError
from cemcast.records.sources.contents import Content, content_of, read_bytes
from cemcast.records.sources.files import list_files
from cemcast.settings import Source
from cemcast.workspace.kept.archive import Delivery
from cemcast.workspace.kept.lines import as_lines
from cemcast.workspace.ledger.notes import Arrival, File
from cemcast.workspace.pulling.owners import Owners, path_of_query


@dataclass
class Fetch:
    """Gathers one pull's deliveries. `files` are the known ones, by their source and path.

    `arrival` is the first delivery's. `answered` are the sources that had a file or gave a result.
    """

    owners: Owners
    arrival: Arrival
    files: Mapping[tuple[str, str], File] = field(default_factory=dict)
    last_pulls: Mapping[str, date] = field(default_factory=dict)
    deliveries: list[Delivery] = field(default_factory=list)
    unchanged: int = 0
    answered: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)

    def from_source(self, source: Source) -> None:
        """One bad file among good ones is a problem to report, and stops none of them."""
        try:
            if source.query:
                self._query(source)
            else:
                self._files(source)
        except InputError as error:
            self.problems.append(str(error))

    def from_path(self, pattern: str | Path) -> None:
        """Fetch files that were named on the spot. One that is a source's own counts as that."""
        for file in list_files(Path(pattern).expanduser().absolute()):
            owners = self.owners.of(self.owners.path_of(file))
            self._file(file, owners or [self.owners.for_side_file(file)], is_side=not owners)

    def _files(self, source: Source) -> None:
        for file in list_files(self.owners.pattern(source)):
            owners = self.owners.of(self.owners.path_of(file), source.name) or [source]
            if owners[0] is source:
                self._file(file, owners, is_side=False)

    def _file(self, file: Path, owners: list[Source], is_side: bool) -> None:
        if not (owners := [owner for owner in owners if owner.for_file(file.name)]):
            return
        path = self.owners.path_of(file)
        try:
            data = read_bytes(file)
            digest = _digest(data)
            if is_side or not self._skips(owners, path, digest):
                content = content_of(data, path.rpartition("/")[2])
                self._add(owners[0], path, digest, is_side, content)
        except InputError as error:
            self.problems.append(str(error))
        else:
            self.answered |= {owner.name for owner in owners if not is_side}

    def _query(self, source: Source) -> None:
        from cemcast.records.sources.database import read_database

        path = path_of_query(source)
        known = self.files.get((source.name, path))
        since = self.last_pulls.get(source.name) if known and not known.is_refused else None
        content: Content = [read_database(source, since)]
        digest = _digest(b"".join(as_lines(content)))
        if not self._skips([source], path, digest):
            self._add(source, path, digest, False, content)
        self.answered.add(source.name)

    def _skips(self, owners: list[Source], path: str, digest: str) -> bool:
        """Whether this content has been entered already. If so, it is counted as unchanged."""
        known = (self.files.get((owner.name, path)) for owner in owners)
        is_entered = all(file and file.digest == digest and not file.is_refused for file in known)
        self.unchanged += is_entered
        return is_entered

    def _add(self, source: Source, path: str, digest: str, is_side: bool, content: Content) -> None:
        first, lacking_on = self.arrival, self.last_pulls.get(source.name)
        number = first.export + len(self.deliveries)
        arrival = Arrival(first.pull, number, first.day, first.last_run, lacking_on)
        self.deliveries.append(Delivery(arrival, source.name, path, digest, is_side, content))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
