"""One product's records as they were known on a day, from a table that anyone may have made."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import KEY, KNOWN_AT, ORDER
from cemcast.records.moduli import OXIDES_OF, add_moduli
from cemcast.records.repeats import pair_repeats
from cemcast.records.timeline import known_by

EARLIER_ROWS = 200  # kept before the first day that matters, for screening to compare with
_REMEDY = "Give the table that `cemcast read` prints."


def known_records(
    records: pd.DataFrame,
    product: str,
    as_of: date | None,
    delays: Mapping[str, int],
    numbers: Iterable[str] = (),
    since: date | None = None,
) -> pd.DataFrame:
    """One product's samples in order and with their moduli, without repeats and not yet screened.

    Without `as_of`, nothing is hidden. Samples long before `since` are left out. The types are put
    right, since another program's CSV reader may have left dates as text, and made integers or
    objects of the columns in `numbers`.
    """
    own = recent_records(records, product, since)
    wanted = {*numbers, *OXIDES_OF, *OXIDES_OF["lsf"]}
    untyped = [c for c, kind in own.dtypes.items() if c in wanted and kind != np.float64]
    own = _converted(own, untyped, lambda column: column.astype(float))
    own = _converted(own, ["product", "sample_id"], lambda column: column.astype("str"))
    own = own.sort_values(ORDER, ignore_index=True)
    own = own.drop(pair_repeats(own).index).reset_index(drop=True)
    return add_moduli(known_by(own, as_of, delays) if as_of else own)


def recent_records(records: pd.DataFrame, product: str, since: date | None) -> pd.DataFrame:
    """One product's rows, without those from long before a day."""
    _require_keys(records)
    own = typed_dates(records[records["product"].astype("str") == product])
    if since:
        earlier = np.sort(own["sampled_at"][own["sampled_at"] < pd.Timestamp(since)])
        if len(earlier) > EARLIER_ROWS:
            own = own[own["sampled_at"] >= earlier[-EARLIER_ROWS]]
    return own


def typed_dates(records: pd.DataFrame) -> pd.DataFrame:
    _require_keys(records)
    days = [c for c in records.columns if c in ("sampled_at", "cast_at") or c.endswith(KNOWN_AT)]
    return _converted(records, days, _days)


def _require_keys(records: pd.DataFrame) -> None:
    if absent := [column for column in KEY if column not in records]:
        raise InputError(f'The records have no column "{absent[0]}". {_REMEDY}')


def _converted(
    records: pd.DataFrame, columns: Iterable[str], convert: Callable[[pd.Series], pd.Series]
) -> pd.DataFrame:
    records = records.copy(deep=False)
    for column in columns:
        try:
            records[column] = convert(records[column])
        except TypeError, ValueError:
            raise InputError(f'Column "{column}" holds text that is no value. {_REMEDY}') from None
    return records


def _days(column: pd.Series) -> pd.Series:
    days = column if column.dtype.kind == "M" else pd.to_datetime(column, format="ISO8601")
    return days.dt.tz_localize(None).dt.normalize().astype("datetime64[ns]")
