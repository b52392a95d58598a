"""Every correction, move and withdrawal. What one pull changed and changed back is none."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from cemcast.records.columns import KEY
from cemcast.records.timeline import age_of
from cemcast.workspace.history.days import TableOnDay, as_days, is_value, shown_columns
from cemcast.workspace.ledger.notes import Word

COLUMNS = ["date", *KEY, "column", "before", "after", "origin"]
WHOLE_SAMPLE = "sample"  # in place of a column


@dataclass(frozen=True)
class Changes:
    """What a pull brought: new samples, results and measurements, and changes to stored ones."""

    samples: int = 0
    results: int = 0
    corrections: int = 0
    moves: int = 0
    withdrawals: int = 0
    measurements: int = 0
    renames: tuple[tuple[str, str], ...] = ()  # products, by their old and new names


def changes_in(entries: pd.DataFrame, delays: Mapping[str, int]) -> pd.DataFrame:
    """The changes in the order of their arrival, each with its `_pull` and `_sample` too."""
    entries = entries[entries["_word"] != Word.ECHO]
    entries = entries[entries["_sample"].duplicated(keep=False)]
    parts = [*_moves(entries), _rows_withdrawn(entries)]
    for column in shown_columns(entries):
        given = entries["_sample"].to_numpy()[entries[column].notna().to_numpy()]
        if np.bincount(given, minlength=1).max() > 1:  # most columns of most nights have no change
            parts.append(_corrections(entries, column, delays))
    return pd.concat([part for part in parts if len(part)] or parts[:1]).sort_index(kind="stable")


def count_changes(changes: pd.DataFrame) -> tuple[int, int, int]:
    """The numbers of corrections, moves and withdrawals. What is restored counts as corrected."""
    is_move = changes["column"].isin(KEY)
    is_withdrawal = ~is_move & (changes["after"] == "")
    moves = changes.loc[is_move, "_sample"].nunique()
    return int((~is_move & ~is_withdrawal).sum()), moves, int(is_withdrawal.sum())


def count_news(view: TableOnDay, first_pull: int, since: date | None) -> tuple[int, int]:
    """How many samples, and results of other samples, show for the first time on the view's day.

    They came in a pull from `first_pull` on, or came earlier and have fallen due after `since`.
    """
    entries, earlier = view.entries, np.datetime64(since or date(1900, 1, 1))
    is_old_pull = entries["_pull"].to_numpy() < first_pull

    def news(column: str, among: np.ndarray) -> np.ndarray:
        shown, marks = view.shown_from(column), np.zeros(len(view.names), bool)
        marks[view.sample[among & (shown <= view.day)]] = True
        marks[view.sample[among & is_old_pull & (shown <= earlier)]] = False
        return marks

    is_new = news("sampled_at", np.ones(len(entries), bool))
    is_new &= view.names.index.isin(view.live)
    results = sum(
        (news(column, is_value(entries[column])) & ~is_new).sum()
        for column in shown_columns(entries)
    )
    return int(is_new.sum()), int(results)


def _steps(entries: pd.DataFrame, column: str, keys: list[str]) -> pd.DataFrame:
    """The entries with which a pull left a column changed, and its `before` and `after`."""
    given = entries[entries[column].notna()]
    last = given[~given.duplicated([*keys, "_pull"], keep="last")]
    before = last.groupby(keys)[column].shift()
    is_step = before.notna() & (before != last[column])
    return last[is_step].assign(before=before[is_step], after=last.loc[is_step, column])


def _moves(entries: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A made-up number follows the date and the mill, so its change is none of its own."""
    named = entries[[c for c in entries if c.startswith("_") or c in KEY]]
    named = named[~named["_is_withdrawn"]]
    for column in KEY:
        steps = _steps(named, column, ["_sample"])
        yield _lines(steps[steps["_is_numbered"] | (column != "sample_id")], column)


def _rows_withdrawn(entries: pd.DataFrame) -> pd.DataFrame:
    steps = _steps(entries, "_is_withdrawn", ["_sample", "_source"])
    steps = steps[~(steps["sampled_at"] > steps["_last_run"])]  # or else no run had shown it
    is_gone, name = steps["_is_withdrawn"], steps["sample_id"].replace("", "a row")
    steps = steps.assign(before=name.where(is_gone, ""), after=name.mask(is_gone, ""))
    return _lines(steps, WHOLE_SAMPLE)


def _corrections(entries: pd.DataFrame, column: str, delays: Mapping[str, int]) -> pd.DataFrame:
    """A first value is no correction, and neither is a change before any run had shown it."""
    given = entries[entries[column].notna()]
    given = given[given.duplicated(["_sample", "_source"], keep=False)]
    has_value = pd.Series(is_value(given[column]), given.index)
    has_had_value = has_value.groupby(given["_sample"]).cummax()
    steps = _steps(given[has_had_value.to_numpy(bool)], column, ["_sample", "_source"])
    due = steps["sampled_at"] + pd.Timedelta(days=age_of(column, delays))
    steps = steps[~(due > steps["_last_run"])]
    if column == "cast_at":
        steps = steps.assign(before=as_days(steps["before"]), after=as_days(steps["after"]))
    return _lines(steps, column)


def _lines(steps: pd.DataFrame, column: str) -> pd.DataFrame:
    lines = steps[["_pull", "_sample", *KEY]].assign(
        date=steps["_arrived_on"], column=column, origin=steps["_place"]
    )
    texts = {side: steps[side].map(as_text).astype("str") for side in ("before", "after")}
    return lines.assign(**texts)


def as_text(value: object) -> str:
    """A cell as the list of changes gives it. One that is blank or withdrawn is empty."""
    if isinstance(value, float):
        return f"{value:.10g}" if np.isfinite(value) else ""
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    return "" if value is pd.NaT else str(value)
