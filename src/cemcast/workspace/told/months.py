"""A table that runs only add to, kept as one Parquet file for each month."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from cemcast.workspace.files import RESTORE_OR_DELETE, reading, write_parquet
from cemcast.workspace.folder import Workspace


@dataclass(frozen=True)
class Months:
    """The files in one of a workspace's folders. Each row has the day it was `issued_on`."""

    workspace: Workspace
    folder: str

    def load(self, is_wanted: Callable[[str], bool]) -> pd.DataFrame | None:
        """What some months, such as "2024-03", had by the workspace's day. None without a file."""
        tables = [_read(path) for path in self._paths() if is_wanted(path.stem)]
        return self._issued(pd.concat(tables, ignore_index=True)) if tables else None

    def add(self, month: str, rows: pd.DataFrame) -> None:
        self.workspace.update(last_run=self.workspace.day)
        path = self.workspace.root / self.folder / f"{month}.parquet"
        write_parquet(path, pd.concat([_read(path), rows]) if path.exists() else rows)

    def drop_later(self) -> None:
        """Remove what was issued after the workspace's day."""
        for path in self._paths():
            write_parquet(path, self._issued(_read(path)))

    def _paths(self) -> list[Path]:
        return sorted(self.workspace.root.glob(f"{self.folder}/*.parquet"))

    def _issued(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["issued_on"] <= pd.Timestamp(self.workspace.day)]


def month_of(day: date) -> str:
    return day.isoformat()[:7]


def _read(path: Path) -> pd.DataFrame:
    with reading(path, RESTORE_OR_DELETE):
        return pd.read_parquet(path)
