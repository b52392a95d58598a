"""The advice that was given. Rows are only added, in one file for each month.

Beside the advice's own columns, each row has the day it was `issued_on`, an `issue` that names its
mill's advice, and that mill's latest sample, by which a renamed mill is known again.
"""

from dataclasses import replace
from datetime import date
from pathlib import Path
from uuid import uuid4

import pandas as pd

from cemcast.records.columns import KEY
from cemcast.workspace.files import RESTORE_OR_DELETE, reading, write_parquet
from cemcast.workspace.folder import Workspace
from cemcast.workspace.store import Store

FOLDER = "advice"
MILL = ["product", "mill"]
_SAID = ["lever", "now", "advised"]


def load_advised(workspace: Workspace, store: Store) -> pd.DataFrame:
    """What was advised by the workspace's day, in order, under today's products and mills."""
    months = [_read(path, workspace.day) for path in _months(workspace)]
    if not months:
        columns = [*MILL, *_SAID, *KEY[1:], "issue"]
        return pd.DataFrame(columns=columns).assign(issued_on=pd.DatetimeIndex([]))
    given = pd.concat(months, ignore_index=True)
    names = {name: store.present_name(name) or name for name in given["product"].unique()}
    return given.assign(product=given["product"].map(names), mill=_present_mills(given, store))


def keep_advised(workspace: Workspace, store: Store, rows: pd.DataFrame) -> None:
    """Add each mill's advice rows, unless they repeat its last of the same day."""
    today, samples = pd.Timestamp(workspace.day), _samples(store)
    given = load_advised(workspace, store)
    last = given[(given["issued_on"] == today) & is_last_of_day(given)]
    said = {mill: own[_SAID].to_numpy().tolist() for mill, own in last.groupby(MILL)}
    new = [
        own.assign(issued_on=today, issue=uuid4().hex)
        for mill, own in rows.groupby(MILL)
        if own[_SAID].to_numpy().tolist() != said.get(mill)
    ]
    if new:
        workspace.update(last_run=workspace.day)
        added = pd.concat(new).merge(samples.drop_duplicates(MILL, keep="last"), "left", MILL)
        path = workspace.root / FOLDER / f"{today:%Y-%m}.parquet"
        write_parquet(path, pd.concat([_read(path), added]) if path.exists() else added)


def is_last_of_day(given: pd.DataFrame) -> pd.Series:
    return given["issue"] == given.groupby([*MILL, "issued_on"])["issue"].transform("last")


def drop_advised_after(workspace: Workspace) -> None:
    """Remove what was advised after the workspace's day."""
    for path in _months(replace(workspace, day=date.max)):
        write_parquet(path, _read(path, workspace.day))


def _present_mills(given: pd.DataFrame, store: Store) -> pd.Series:
    """A name that no sample has any more gives way to the one that most of its samples took."""
    samples = _samples(store)
    anchors = store.under_present_keys(given[[*KEY, "issued_on"]])
    now = anchors.merge(samples.drop_duplicates(KEY), "left", KEY)["mill"]
    named = pd.MultiIndex.from_arrays([anchors["product"], given["mill"]])
    is_gone = ~named.isin(pd.MultiIndex.from_frame(samples[MILL])) | (given["mill"] == "")
    mills = given["mill"].copy()
    for rows in given[is_gone].groupby(MILL).groups.values():
        if len(taken := now[rows].mode()):
            mills[rows] = taken[0]
    return mills


def _samples(store: Store) -> pd.DataFrame:
    samples = store.records.reindex(columns=[*KEY, "mill"])
    return samples.assign(mill=samples["mill"].astype("str").fillna(""))


def _months(workspace: Workspace) -> list[Path]:
    last = workspace.day.isoformat()[:7]
    return sorted(path for path in workspace.root.glob(f"{FOLDER}/*.parquet") if path.stem <= last)


def _read(path: Path, by: date | None = None) -> pd.DataFrame:
    with reading(path, RESTORE_OR_DELETE):
        rows = pd.read_parquet(path)
    return rows[rows["issued_on"] <= pd.Timestamp(by)] if by else rows
