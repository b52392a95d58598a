"""Which samples and results are held to the limits."""

from datetime import date

import pandas as pd

from cemcast.records.checks.screening import screen
from cemcast.records.columns import IDENTITY
from cemcast.records.repeats import pair_repeats


def judged(records: pd.DataFrame) -> pd.DataFrame:
    """The records without repeats, and without the typing slips that would pass for strengths.

    Any other result stays as typed, since a soundness of 12 mm among ones of 1 mm may be real.
    """
    return without_slipped_strengths(records).drop(pair_repeats(records).index)


def without_slipped_strengths(records: pd.DataFrame) -> pd.DataFrame:
    strengths = [c for c in records if c in IDENTITY or c.startswith("strength_")]
    return records.assign(**screen(records[strengths], {}))


def of_type(records: pd.DataFrame, sample_type: str | None) -> pd.DataFrame:
    """The samples of a type, or all if none is named."""
    if sample_type is None:
        return records
    types = records.reindex(columns=["sample_type"])["sample_type"].astype("string")
    return records[types.str.casefold().isin([sample_type.casefold()])]


def counted(records: pd.DataFrame, sample_type: str | None, as_of: date) -> pd.DataFrame:
    """The samples that count: those of the last 12 months, and of the type if one is named."""
    year = records[records["sampled_at"] > pd.Timestamp(as_of) - pd.DateOffset(years=1)]
    return of_type(year, sample_type)
