"""The advice that was given. Rows are only added, in one file for each month.

Beside the advice's own columns, each row has the day it was `issued_on`, an `issue` that names its
mill's advice, and that mill's latest sample, by which a renamed mill is known again.
"""

from uuid import uuid4

import pandas as pd

from cemcast.records.columns import KEY
from cemcast.workspace.folder import Workspace
from cemcast.workspace.store import Store
from cemcast.workspace.told.months import Months, month_of

FOLDER = "advice"
MILL = ["product", "mill"]
_SAID = ["lever", "now", "advised"]


def load_advised(workspace: Workspace, store: Store) -> pd.DataFrame:
    """What was advised by the workspace's day, in order, under today's products and mills."""
    given = Months(workspace, FOLDER).load(lambda month: month <= month_of(workspace.day))
    if given is None:
        columns = [*MILL, *_SAID, *KEY[1:], "issue"]
        return pd.DataFrame(columns=columns).assign(issued_on=pd.DatetimeIndex([]))
    given = given.reset_index(drop=True)
    return store.with_present_products(given).assign(mill=_present_mills(given, store))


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
        added = pd.concat(new).merge(samples.drop_duplicates(MILL, keep="last"), "left", MILL)
        Months(workspace, FOLDER).add(month_of(workspace.day), added)


def is_last_of_day(given: pd.DataFrame) -> pd.Series:
    return given["issue"] == given.groupby([*MILL, "issued_on"])["issue"].transform("last")


def drop_advised_after(workspace: Workspace) -> None:
    """Remove what was advised after the workspace's day."""
    Months(workspace, FOLDER).drop_later()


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
