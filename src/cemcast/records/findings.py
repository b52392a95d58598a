"""The cleaning log: what was set aside or looks wrong, and where."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from cemcast.records.columns import FINDING_COLUMNS, KEY


@dataclass(frozen=True)
class RowProblems:
    """What is wrong in some rows of a sheet, before it is known which samples they become.

    `problem` is one text for all the rows, or one for each. `column` is blank if the whole row is
    affected, and `cells` holds what was typed, by row number.
    """

    rows: Sequence[int] | pd.Index
    problem: str | pd.Series
    column: str = ""
    cells: pd.Series | None = None


def findings(
    samples: pd.DataFrame,
    problem: str | Iterable[str],
    column: str = "",
    values: Iterable[object] | None = None,
) -> pd.DataFrame:
    """A line of the log for each of these rows, with as much of KEY and `place` as they have."""
    lines = samples.reindex(columns=[*KEY, "place"]).reset_index(drop=True)
    lines["column"] = column
    lines["value"] = "" if values is None else [shown(value) for value in values]
    lines["problem"] = problem if isinstance(problem, str) else list(problem)
    return lines


def gather(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One log, oldest sample first, with the same types even when it is empty."""
    filled = [part for part in parts if len(part)]
    log = pd.concat(filled) if filled else pd.DataFrame()
    log = log.reindex(columns=FINDING_COLUMNS)
    text = {name: log[name].astype("str").fillna("") for name in FINDING_COLUMNS[1:]}
    log = log.assign(sampled_at=pd.to_datetime(log["sampled_at"]).dt.as_unit("ns"), **text)
    return log.sort_values("sampled_at", kind="stable", ignore_index=True)


def shown(value: object) -> str:
    """A value as the log gives it."""
    return f"{value:.6g}" if isinstance(value, float) else str(value)[:80]
