"""Exports with the same headers, put one below the other so that they are read as one table.

Reading a table costs about as much for three rows as for three thousand.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from cemcast.errors import InputError
from cemcast.records.exports.export import RawExport
from cemcast.records.parsing.fields import HeaderMapper
from cemcast.records.parsing.layout import SheetTable, find_table
from cemcast.records.samples.cut_files import without_cut_end
from cemcast.records.sources.sheets import CsvLines, Sheet, as_cells
from cemcast.settings import Settings

_NO_TABLE_ROWS = 20  # by which one sheet without a table is told from another
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Stack:
    """Some exports by their positions, and how many rows at the top of each sheet are its head."""

    members: dict[int, RawExport]
    heads: Sequence[int | None] = ()  # None for a sheet without a table

    def __len__(self) -> int:
        return len(self.members)

    @property
    def first(self) -> RawExport:
        return next(iter(self.members.values()))

    @cached_property
    def sheets(self) -> Sequence[Sheet]:
        if len(self) == 1:
            return self.first.sheets
        return [self._stacked(at, head) for at, head in enumerate(self.heads)]

    def origins(self, sheet: Sheet, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For rows of one of `sheets`: the member that each is from, and its place there."""
        at = [own.name for own in self.sheets].index(sheet.name)
        own = [raw.sheets[at] for raw in self.members.values()]
        head = (self.heads[at] or 0) if len(self) > 1 else 0
        starts = np.cumsum([0, *(len(each.cells) - head for each in own[:-1])])
        member = np.searchsorted(starts, rows - head - 1, side="right") - 1
        places = np.array([f"{each.place}, row " for each in own], object)
        return member, places[member] + (rows - starts[member]).astype(str).astype(object)

    def parts(self, apart: np.ndarray | None = None) -> list[Stack]:
        """Two stacks, of the members marked and of the rest, or else of the two halves.

        If all are marked, each stands alone.
        """
        members = list(self.members.items())
        if apart is None:
            apart = np.arange(len(self)) < len(self) // 2
        if apart.all():
            return [Stack(dict([member]), self.heads) for member in members]
        return [Stack(dict(compress(members, marks)), self.heads) for marks in (~apart, apart)]

    def _stacked(self, at: int, head: int | None) -> Sheet:
        first, *others = (raw.sheets[at] for raw in self.members.values())
        if head is None:
            return first
        grids = [first.cells.to_numpy(object), *(s.cells.to_numpy(object)[head:] for s in others)]
        cells, lines = as_cells(np.concatenate(grids)), first.lines
        if lines:
            widths = [lines.widths, *(s.lines.widths[head:] for s in others if s.lines)]
            lines = CsvLines(lines.delimiter, np.concatenate(widths), is_ended=True)
        starts = tuple((np.cumsum([len(grid) for grid in grids[:-1]]) + 1).tolist())
        cells = cells.infer_objects() if first.names else cells
        return replace(first, cells=cells, lines=lines, starts=starts)


def stacks_of(exports: Sequence[RawExport], settings: Settings) -> Iterator[Stack]:
    """Group the exports. One that may be cut short, or whose headers are refused, stays alone."""
    groups: list[_Group] = []
    for position, raw in enumerate(exports):
        group = next((group for group in reversed(groups) if group.fits(raw)), None)
        if group is None and len(exports) > 1 and (group := _Group.like(raw, settings)):
            groups.append(group)
        if group and not group.may_be_cut(raw):
            group.members[position] = raw
        else:
            yield Stack({position: raw})
    yield from (Stack(group.members, group.heads) for group in groups if group.members)


class _Group:
    """The exports whose sheets start like those of a first one."""

    def __init__(self, first: RawExport, mapper: HeaderMapper) -> None:
        self.source, self.mapper = first.source, mapper
        self.tables = [find_table(sheet, mapper) for sheet in first.sheets]
        self.heads = [len(t.sheet.cells) - len(t.cells) if t else None for t in self.tables]
        self.shapes = list(map(_shape, first.sheets, self.heads, strict=True))
        self.members: dict[int, RawExport] = {}

    @classmethod
    def like(cls, raw: RawExport, settings: Settings) -> _Group | None:
        try:
            return cls(raw, HeaderMapper(raw.source, settings))
        except InputError:
            return None

    def fits(self, raw: RawExport) -> bool:
        is_alike = len(raw.sheets) == len(self.heads) and raw.source == self.source
        return is_alike and list(map(_shape, raw.sheets, self.heads, strict=True)) == self.shapes

    def may_be_cut(self, raw: RawExport) -> bool:
        sheet, table = raw.sheets[0], self.tables[0]
        if not (table and sheet.lines) or sheet.lines.is_ended:
            return False
        own = SheetTable(sheet, table.headers, sheet.cells.iloc[self.heads[0] :])
        return bool(without_cut_end(own, self.mapper)[1])


def _shape(sheet: Sheet, head: int | None) -> tuple[object, ...]:
    """All that is the same in sheets which can be stacked. A title may have another date."""
    rows = sheet.cells.to_numpy(object)[: _NO_TABLE_ROWS if head is None else head].tolist()
    is_title = [head is None or sum(cell != "" for cell in row) < 3 for row in rows]
    top = [
        _DIGITS.sub("", str(row)) if loose and at + 1 != head else row
        for at, (row, loose) in enumerate(zip(rows, is_title, strict=True))
    ]
    delimiter = sheet.lines and sheet.lines.delimiter
    about = sheet.name, sheet.names, sheet.is_hidden, sheet.is_1904
    return about, sheet.cells.shape[1], delimiter, top
