"""Which source a file belongs to, and so which settings read it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from cemcast.records.sources.files import is_glob, would_list
from cemcast.settings import Settings, Source
from cemcast.workspace.files import full_path

_QUERY = "query:"
_READING = ["date_format", "decimal", "encoding", "columns", "units", "sheets"]


class Owners:
    """A plant's sources. `earlier` has their former settings as `Archive.sources` gives them."""

    def __init__(
        self, settings: Settings, root: Path, earlier: Sequence[tuple[Source, float]] = ()
    ) -> None:
        self.sources, self.root, self.earlier = settings.source, full_path(root), earlier
        self._folders: dict[Path, Path] = {}
        self._patterns = {s.name: self.pattern(s) for s in self.sources if s.path}

    def pattern(self, source: Source) -> Path:
        return self.root / Path(source.path or "").expanduser()

    def path_of(self, file: Path) -> str:
        """A file's path as it is stored: from the root if it is inside, so that both can move."""
        if file.parent not in self._folders:  # one spelling, however the folder was named
            folder = full_path(file.parent)
            is_inside = folder.is_relative_to(self.root)
            self._folders[file.parent] = folder.relative_to(self.root) if is_inside else folder
        path = (self._folders[file.parent] / file.name).as_posix()
        return path.encode(errors="surrogateescape").decode(errors="backslashreplace")

    def of(self, path: str, listed_by: str | None = None) -> list[Source]:
        """The sources that name a file or query most narrowly. Two may share a workbook."""
        if list(self._patterns) == [listed_by]:
            return [source for source in self.sources if source.name == listed_by]
        if queries := [s for s in self.sources if s.query and path_of_query(s) == path]:
            return queries
        narrowness = {
            name: _narrowness(pattern)
            for name, pattern in self._patterns.items()
            if would_list(pattern, self.root / path)
        }
        narrowest = max(narrowness.values(), default=None)
        return [s for s in self.sources if narrowest and narrowness.get(s.name) == narrowest]

    def for_side_file(self, file: Path) -> Source:
        """How to read a file that is no source's own: as one beside it, or else as the first."""
        folder = file.parent.resolve() if len(self._patterns) > 1 else None
        beside = [s for s in self.sources if s.path and self.pattern(s).parent.resolve() == folder]
        others = [source for source in self.sources if not (source.query or source.is_joined)]
        if fitting := sorted(beside, key=lambda source: source.is_joined) or others:
            return fitting[0]
        first = next((source for source in self.sources if not source.is_joined), Source())
        return Source(**first.model_dump(include={"name", "product"}, exclude_unset=True))

    def of_kept(self, path: str, source: str, is_side: bool) -> tuple[list[Source], bool]:
        """The sources that read a kept export now, and whether it is still a side file."""
        is_file = not is_side and not path.startswith(_QUERY)
        if owners := self.of(path, source if is_file else None):
            return owners, False
        if is_side:
            return [self.for_side_file(self.root / path)], True
        every = (*self.sources, *(own for own, _ in self.earlier))  # it may have been removed
        return [next((own for own in every if own.name == source), Source(name=source))], False

    def as_before(self, source: Source, kept_by: str, export: int) -> list[Source]:
        """A source with each way of reading that a kept export has had, the latest first."""
        ways = [own for own, last in self.earlier if own.name == kept_by and export <= last]
        former = (source.model_copy(update={f: getattr(way, f) for f in _READING}) for way in ways)
        return [own for own in former if dict(own) != dict(source)]


def path_of_query(source: Source) -> str:
    """What stands for a query's path. It changes with the query, which is then pulled in full."""
    digest = hashlib.sha256(f"{source.url_env} {source.query}".encode()).hexdigest()[:12]
    return f"{_QUERY}{digest}/the query"


def _narrowness(pattern: Path) -> tuple[int, int]:
    """A file is narrower than a glob, and a glob than a folder; so is a longer glob."""
    return 1 if pattern.is_dir() else 2 if is_glob(pattern) else 3, len(pattern.name)
