"""The columns of a forecast, and which of tonight's differ from those already issued."""

from datetime import date

import pandas as pd

from cemcast.records.columns import KEY

DECIMALS = 2  # so that rounding in the last bit never makes a forecast look new
RULES = {"spreadsheet": "Spreadsheet rule", "recent_mean": "Recent mean"}  # columns, and labels
FORECAST_TYPES = {
    "sampled_at": "datetime64[ns]",
    "sample_id": "str",
    "product": "str",
    "stage": "int64",
    **dict.fromkeys(["forecast", "lower", "upper", "risk", *RULES], "float64"),
    "mill": "str",
    "outside": "str",
    "provisional": "bool",
}
# What the concerns are judged by: the columns that `outside` tells of, the MPa that they add in
# all, and the MPa that the values which were set aside would add.
GROUNDS_TYPES = {"beyond": "str", "assumed": "float64", "if_real": "float64"}
ISSUED_TYPES = {**FORECAST_TYPES, "model_version": "int64", "issued_on": "datetime64[ns]"}

_COMPARED = [*KEY, "stage", "forecast", "lower", "upper", "risk", "model_version"]


def early_columns(age: int) -> list[str]:
    """The columns that forecast an early strength."""
    return [f"{name}_{age}d" for name in ("forecast", "lower", "upper")]


def nothing_issued() -> pd.DataFrame:
    """An empty table of issued forecasts, with its columns and types."""
    return pd.DataFrame(columns=list(ISSUED_TYPES)).astype(ISSUED_TYPES)


def to_issue(
    forecasts: pd.DataFrame, issued: pd.DataFrame, version: int, as_of: date
) -> pd.DataFrame:
    """The rows to append to `issued`: the forecasts that differ from their sample's last one."""
    new = forecasts.assign(model_version=version, issued_on=pd.Timestamp(as_of).as_unit("ns"))
    if new.empty or issued.empty:
        return new
    last = issued[issued["sampled_at"] >= new["sampled_at"].min()].drop_duplicates(KEY, keep="last")
    repeated = pd.concat([last[_COMPARED], new[_COMPARED]]).duplicated().to_numpy()[len(last) :]
    return new[~repeated].reset_index(drop=True)
