"""The forecasts that were issued. Rows are appended, in one file per month of sampling."""

from datetime import timedelta
from pathlib import Path

import pandas as pd

from cemcast.workspace.files import write_parquet
from cemcast.workspace.folder import Workspace

RECENT = timedelta(days=2 * 365)  # all that the drift check and the report look at


def load_issued(workspace: Workspace) -> pd.DataFrame:
    """What was issued by the workspace's day for recent samples, each sample's in order."""
    first = f"{workspace.day - RECENT:%Y-%m}"
    months = [path for path in sorted(_folder(workspace).glob("*.parquet")) if path.stem >= first]
    if not months:
        return pd.DataFrame()
    issued = pd.concat(map(pd.read_parquet, months), ignore_index=True)
    return issued[issued["issued_on"] <= pd.Timestamp(workspace.day)]


def append_issued(workspace: Workspace, forecasts: pd.DataFrame) -> None:
    for month, rows in forecasts.groupby(forecasts["sampled_at"].dt.strftime("%Y-%m")):
        workspace.update(last_run=workspace.day)
        path = _folder(workspace) / f"{month}.parquet"
        write_parquet(path, pd.concat([pd.read_parquet(path), rows]) if path.exists() else rows)


def _folder(workspace: Workspace) -> Path:
    return workspace.root / "forecasts"
