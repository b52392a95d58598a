"""A workspace in the making. Nothing of it is the plant's until it is adopted."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO

import tomlkit

from cemcast.errors import InputError
from cemcast.plant.changing.configuring import change_settings
from cemcast.records.parsing.headers import recognise
from cemcast.records.parsing.layout import find_table, first_rows, table_below, text_of
from cemcast.records.sources.contents import read_sheets
from cemcast.settings import FILE_NAME, load_settings, parse_settings
from cemcast.settings.editing import Place, edited
from cemcast.workspace.exports import Files, read_files
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept import journal
from cemcast.workspace.setup import require_no_report, set_up
from cemcast.workspace.uploads import export_name, save_stream

EXPORTS = "exports"
SHOWN_ROWS = 4


@dataclass(frozen=True)
class Column:
    """A header in the file, its first cells as typed, and our column for it if it is read."""

    header: str
    cells: list[str]
    read_as: str | None


@dataclass(frozen=True)
class Preview:
    """What is made of the file. It has its `files` as read, or else the `problem` with them."""

    columns: list[Column]
    files: Files | None
    problem: str = ""


@dataclass(frozen=True)
class Draft:
    folder: Path
    as_of: date | None = None

    @property
    def file(self) -> Path | None:
        return next((self.folder / EXPORTS).glob("[!.]*"), None)

    @property
    def reading(self) -> dict[str, Any]:
        """What the person has said of how to read the file, as a source's settings."""
        given = load_settings(self._reading).source if self._reading.exists() else ()
        return given[0].model_dump(exclude_unset=True) if given else {}

    @property
    def version(self) -> str:
        """Changes with the file and with how it is read."""
        file = self.file and (self.file.name, self.file.stat().st_mtime_ns)
        return sha256(repr((file, self.reading)).encode()).hexdigest()[:16]

    def take(self, name: str, content: BinaryIO) -> None:
        """Start afresh with a file."""
        path = self.folder / EXPORTS / export_name(name)
        shutil.rmtree(self.folder, ignore_errors=True)
        save_stream(content, path)
        self.read_as({})

    def read_as(self, reading: Mapping[str, Any]) -> None:
        parse_settings({"source": reading}, "The file's settings")
        write_atomically(self._reading, tomlkit.dumps({"source": [reading]}))

    def preview(self) -> Preview:
        try:
            files = read_files(self.folder / EXPORTS, load_settings(self._reading), self.as_of)
        except InputError as error:
            return Preview(self._columns(None), None, str(error))
        return Preview(self._columns(files), files)

    def propose(self) -> None:
        """Write the settings that `init` would, for the file as it is now read."""
        shutil.copyfile(self._reading, self.folder / FILE_NAME)
        try:
            set_up(self.folder, str(self.folder / EXPORTS), self.as_of)
        except InputError:
            (self.folder / FILE_NAME).unlink()
            raise

    def adopt(self, root: Path, name: str, changes: Mapping[Place, Any]) -> None:
        """Make a folder the workspace, with these changes to the proposed settings."""
        if (root / FILE_NAME).exists():
            raise InputError("Somebody else has set this plant up meanwhile, so nothing was saved.")
        require_no_report(root)
        change_settings(open_workspace(self.folder, self.as_of), changes)
        text = (self.folder / FILE_NAME).read_text(encoding="utf-8")
        shutil.copytree(self.folder / EXPORTS, root / EXPORTS, dirs_exist_ok=True)
        for entry in journal.read_journal(self.folder):
            journal.add_to_journal(root, entry)
        write_atomically(root / FILE_NAME, edited(text, {("plant",): name}) if name else text)
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def _reading(self) -> Path:
        return self.folder / "reading.toml"

    def _columns(self, files: Files | None) -> list[Column]:
        """The headers of every visible sheet, even where the file as a whole can't be read."""
        reading, columns = self.reading, dict[str, Column]()
        by_hand = reading.get("columns", {})
        try:
            sheets = read_sheets(self.file, reading.get("encoding", "utf-8")) if self.file else []
            tables = [
                find_table(sheet, recognise)
                or table_below(sheet, *max(rows.items(), key=lambda row: sum(map(bool, row[1]))))
                for sheet in sheets
                if not sheet.is_hidden and (rows := first_rows(sheet))
            ]
        except InputError:
            return []
        for table in tables:
            for position, header in table.headers.items():
                cells = [text_of(cell) for cell in table.cells[position].head(SHOWN_ROWS)]
                usual = meaning.column if (meaning := recognise(header)) else None
                read_as = by_hand.get(header) or (files.mapping.get(header) if files else usual)
                columns.setdefault(header, Column(header, cells, read_as))
        return list(columns.values())
