"""The forecasts that were issued. Rows are appended, in one file per month of sampling."""

from collections.abc import Callable
from datetime import date, timedelta

import pandas as pd

from cemcast.workspace.folder import Workspace
from cemcast.workspace.told.months import Months, month_of

FOLDER = "forecasts"
RECENT = timedelta(days=2 * 365)  # all that the drift check and the report look at


def load_issued(workspace: Workspace, since: date | None = None) -> pd.DataFrame:
    """What was issued by the workspace's day for recent samples, each sample's in order."""
    first = month_of(since or workspace.day - RECENT)
    return _load(workspace, lambda month: month >= first)


def load_issued_of(workspace: Workspace, sampled_at: pd.Series) -> pd.DataFrame:
    """The same for the months in which some samples were taken, however long ago."""
    wanted = set(sampled_at.dt.strftime("%Y-%m"))
    return _load(workspace, lambda month: month in wanted)


def append_issued(workspace: Workspace, forecasts: pd.DataFrame) -> None:
    for month, rows in forecasts.groupby(forecasts["sampled_at"].dt.strftime("%Y-%m")):
        Months(workspace, FOLDER).add(month, rows)


def drop_issued_after(workspace: Workspace) -> None:
    """Remove what was issued after the workspace's day."""
    Months(workspace, FOLDER).drop_later()


def _load(workspace: Workspace, is_wanted: Callable[[str], bool]) -> pd.DataFrame:
    if (issued := Months(workspace, FOLDER).load(is_wanted)) is None:
        return pd.DataFrame({"issued_on": pd.DatetimeIndex([]).as_unit("ns")})
    return issued
