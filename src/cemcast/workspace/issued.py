"""The forecasts that were issued. Rows are appended, in one file per month of sampling."""

from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from cemcast.workspace.files import RESTORE_OR_DELETE, reading, write_parquet
from cemcast.workspace.folder import Workspace

RECENT = timedelta(days=2 * 365)  # all that the drift check and the report look at


def load_issued(workspace: Workspace, since: date | None = None) -> pd.DataFrame:
    """What was issued by the workspace's day for recent samples, each sample's in order."""
    first = (since or workspace.day - RECENT).isoformat()[:7]
    return _load(workspace, [path for path in _months(workspace) if path.stem >= first])


def load_issued_of(workspace: Workspace, sampled_at: pd.Series) -> pd.DataFrame:
    """The same for the months in which some samples were taken, however long ago."""
    wanted = set(sampled_at.dt.strftime("%Y-%m"))
    return _load(workspace, [path for path in _months(workspace) if path.stem in wanted])


def append_issued(workspace: Workspace, forecasts: pd.DataFrame) -> None:
    for month, rows in forecasts.groupby(forecasts["sampled_at"].dt.strftime("%Y-%m")):
        workspace.update(last_run=workspace.day)
        path = workspace.root / "forecasts" / f"{month}.parquet"
        write_parquet(path, pd.concat([_read(path), rows]) if path.exists() else rows)


def drop_issued_after(workspace: Workspace) -> None:
    """Remove what was issued after the workspace's day."""
    for path in _months(workspace):
        write_parquet(path, _by(workspace.day, _read(path)))


def _load(workspace: Workspace, months: list[Path]) -> pd.DataFrame:
    if not months:
        return pd.DataFrame({"issued_on": pd.DatetimeIndex([]).as_unit("ns")})
    return _by(workspace.day, pd.concat(map(_read, months), ignore_index=True))


def _by(day: date, issued: pd.DataFrame) -> pd.DataFrame:
    return issued[issued["issued_on"] <= pd.Timestamp(day)]


def _months(workspace: Workspace) -> list[Path]:
    return sorted(workspace.root.glob("forecasts/*.parquet"))


def _read(path: Path) -> pd.DataFrame:
    with reading(path, RESTORE_OR_DELETE):
        return pd.read_parquet(path)
