"""The places that `--out` names, where a command may replace only what it wrote itself.

A folder lists the digests of the files that commands wrote to it, in a hidden file. A table that is
saved on its own is known by its content instead, unless a lab's own file could look the same.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from cemcast.errors import InputError
from cemcast.records.sources.contents import read_sheets
from cemcast.records.sources.files import would_list
from cemcast.reports.sheets import check_suffix, table_file
from cemcast.settings import FILE_NAME, load_settings
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import APP_FOLDER

PAGE = "report.html"
WORKBOOK = "report.xlsx"
MANIFEST = ".cemcast-outputs.json"

# What each command writes beside its page, so that a clash is found before the long work.
FILES = {
    "backtest": "forecasts.csv events.csv",
    "backtest --steer": "advice.csv samples.csv",
    "compare": "metrics.csv gains.csv losses.csv predictions.csv preprocessing.csv "
    "best_parameters.json",
    "study fit": "metrics.csv predictions.csv residual_tests.csv importance.csv shap.csv "
    "correlations.csv test_metrics.csv test_predictions.csv model.json",
    "study design": "mixes.csv",
    "study formula": "metrics.csv coefficients.csv predictions.csv published.csv formulas.txt",
    "study hydrate": "phases.csv degrees.csv",
    "study effect": "effects.csv checks.csv overlap.csv shap.csv surface.csv effect.json",
    "study augment": "rounds.csv predictions.csv virtual.csv",
}

# The first release left no manifest, so its folders are known by how their page's title starts.
_RELEASED_TITLES = {
    "Backtest of ": "backtest",
    "The published method beside cemcast": "compare",
    "Study: models compared": "study fit",
    "Study: mix design": "study design",
    "Study: formulas": "study formula",
    "Study: hydration": "study hydrate",
    "The effect of ": "study effect",
    "Virtual samples for ": "study augment",
}
_WORKSPACE_PARTS = {
    *("records", "forecasts", "advice", "alerts", "concerns", "notifications", "mlflow", "prefect"),
    *(".cache", APP_FOLDER, PAGE, FILE_NAME, "workspace.json", "journal.jsonl", "last-failure.log"),
}

Manifest = dict[str, dict[str, list[str]]]  # digests, by command and then by file name


@dataclass(frozen=True)
class Output:
    """Where a command is to write, the files, folders or globs that it reads, and its workspace."""

    command: str
    path: Path
    inputs: Sequence[Path | None]
    workspace: Path

    def check_table(self, is_own: Callable[[Path], bool]) -> None:
        """Refuse a place for one table. `is_own` tells whether the command wrote a given file."""
        check_suffix(self.path)
        self._check([self.path], is_own, "Name another file")

    def check_folder(self, names: Iterable[str] = ()) -> None:
        """Refuse a folder in which the command's files, or those named, would do harm."""
        if (self.path / FILE_NAME).exists():
            raise InputError(
                f"--out: {self.path} is a workspace, with a report of its own. Name another folder."
            )
        own = _manifest(self.path).get(self.command, {})
        files = [self.path / name for name in names or (*FILES[self.command].split(), PAGE)]
        self._check(files, lambda f: _digest(f) in own.get(f.name, ()), "Name another folder")

    def write_folder(self, files: Mapping[str, str | bytes]) -> None:
        """Write files to the folder. It is checked again, since the work may have taken long."""
        self.check_folder(files)
        self._write(
            self.path, {n: d.encode() if isinstance(d, str) else d for n, d in files.items()}
        )

    def write_listed_table(self, table: pd.DataFrame) -> None:
        """Save one table that its content would not tell from a file of the user's."""
        own = _manifest(self.path.parent).get(self.command, {})
        self.check_table(lambda file: _digest(file) in own.get(file.name, ()))
        self._write(self.path.parent, {self.path.name: table_file(table, self.path)})

    def _write(self, folder: Path, contents: Mapping[str, bytes]) -> None:
        manifest = _manifest(folder)
        own = manifest.setdefault(self.command, {})
        for name, content in contents.items():
            # Listed first and with the old digest, so a crash halfway makes no file foreign.
            old = [_digest(folder / name)] if (folder / name).exists() else []
            own[name] = sorted({*old, hashlib.sha256(content).hexdigest()})
        write_atomically(folder / MANIFEST, json.dumps(manifest, indent=2) + "\n")
        for name, content in contents.items():
            write_atomically(folder / name, content)

    def _check(self, files: list[Path], is_own: Callable[[Path], bool], remedy: str) -> None:
        folder = files[0].parent
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        if not nearest.is_dir():
            raise InputError(f"--out: {nearest} is a file, and not a folder. {remedy}.")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"--out: {nearest} can't be written to. {remedy}.")
        roots = [p for p in (self.workspace, *folder.resolve().parents, folder) if _is_workspace(p)]
        sources = dict(_sources_of(roots)) | {p: "this command's input" for p in self.inputs if p}
        for file in files:
            if harm := _harm_to_sources(file, sources) or self._other_harm(file, roots, is_own):
                raise InputError(f"--out: {harm}. {remedy}.")

    def _other_harm(self, file: Path, roots: list[Path], is_own: Callable[[Path], bool]) -> str:
        if not file.exists():
            parts = (root.resolve() / part for root in roots for part in _WORKSPACE_PARTS)
            taken = next((part for part in parts if file.resolve().is_relative_to(part)), None)
            return f"{taken} is kept for the workspace's own files" if taken else ""
        if file.is_file() and (file.stat().st_size == 0 or is_own(file)):
            return ""
        return (
            f"the results would replace {file}, which `cemcast {self.command}` did not write, or "
            "which has been changed since"
        )


def header_of(table: Path) -> list[str]:
    """The first row of a CSV file, or of a workbook with one sheet. Any other file has none."""
    with suppress(InputError):
        sheets = read_sheets(table)
        if len(sheets) == 1 and len(sheets[0].cells):
            return list(sheets[0].cells.iloc[0])
    return []


def commands_of(folder: Path) -> list[str]:
    """The commands that have written their results to a folder."""
    return list(_manifest(folder))


def _is_workspace(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


def _sources_of(workspaces: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    """The path of each configured source of files, with the words that name it."""
    for root in workspaces:
        with suppress(InputError):  # a study must not fail on the settings of a plant nearby
            for source in load_settings(root / FILE_NAME).source:
                if source.path:
                    words = f'source "{source.name}" in {root / FILE_NAME}'
                    yield root / Path(source.path).expanduser(), words


def _harm_to_sources(file: Path, sources: Mapping[Path, str]) -> str:
    source = next((words for path, words in sources.items() if would_list(path, file)), None)
    if source is None:
        return ""
    if file.exists():
        return f"the results would replace {file}, which is read as {source}"
    return f"{file} would be read as an export from then on, as part of {source}"


def _manifest(folder: Path) -> Manifest:
    """What commands wrote to a folder. Without a readable list of that, its page tells."""
    with suppress(OSError, ValueError):
        return TypeAdapter(Manifest).validate_json((folder / MANIFEST).read_bytes())
    with suppress(OSError):
        page = (folder / PAGE).read_text(encoding="utf-8", errors="replace")
        for title, command in _RELEASED_TITLES.items():
            if f"<title>{title}" in page and "<footer>Made by cemcast " in page:
                files = (folder / name for name in (*FILES[command].split(), PAGE))
                return {command: {file.name: [_digest(file)] for file in files if file.is_file()}}
    return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
