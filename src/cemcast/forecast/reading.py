"""From anyone's records table to what one product's model may see of it on a day."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import CATEGORIES, KEY, KNOWN_AT, ORDER
from cemcast.records.moduli import add_moduli
from cemcast.records.screening import screen
from cemcast.records.timeline import known_by

EARLIER_ROWS = 200  # kept before the first day that matters, for screening to compare with


def visible(
    records: pd.DataFrame,
    product: str,
    as_of: date | None,
    delays: Mapping[str, int],
    since: date | None = None,
) -> pd.DataFrame:
    """One product's records in order, as known on a day and without typing slips."""
    if absent := [column for column in KEY if column not in records]:
        raise InputError(
            f'The records have no column "{absent[0]}". Give the table that `cemcast read` prints.'
        )
    own = records[records["product"].astype(str) == product]
    days = [c for c in own.columns if c in ("sampled_at", "cast_at") or c.endswith(KNOWN_AT)]
    own = own.assign(**{c: _days(own[c]) for c in days})
    if since:
        earlier = np.sort(own["sampled_at"][own["sampled_at"] < pd.Timestamp(since)])
        own = (
            own[own["sampled_at"] >= earlier[-EARLIER_ROWS]] if len(earlier) > EARLIER_ROWS else own
        )
    own = _typed(own, days).sort_values(ORDER, ignore_index=True)
    return screen(add_moduli(known_by(own, as_of, delays) if as_of else own), delays)


def _days(column: pd.Series) -> pd.Series:
    days = column if column.dtype.kind == "M" else pd.to_datetime(column, format="ISO8601")
    return days.dt.tz_localize(None).dt.normalize().astype("datetime64[ns]")


def _typed(records: pd.DataFrame, days: list[str]) -> pd.DataFrame:
    """Another program's CSV reader makes whole numbers of results, and numbers of names."""
    others = records.dtypes.drop([*KEY, *CATEGORIES, *days], errors="ignore")
    numbers = [
        column
        for column, kind in others.items()
        if kind != np.float64
        and (records[column].infer_objects().dtype.kind in "iuf" or records[column].isna().all())
    ]
    return records.astype({"product": "str", "sample_id": "str", **dict.fromkeys(numbers, float)})
