"""The samples and results that the user has withdrawn in `cemcast.toml`."""

from collections.abc import Iterable

import pandas as pd

from cemcast.errors import InputError, suggest
from cemcast.records.columns import FINDING_COLUMNS, KEY, value_columns
from cemcast.settings import FILE_NAME, Exclusion


def withdraw(records: pd.DataFrame, exclusions: Iterable[Exclusion]) -> pd.DataFrame:
    """The records without what is excluded. An entry that fits several samples is refused."""
    remaining = records
    for exclusion in exclusions:
        rows = samples_named(records, exclusion).index
        if exclusion.column is None:
            remaining = remaining.drop(rows, errors="ignore")
        elif exclusion.column in value_columns(records.columns):
            results = remaining[exclusion.column].mask(remaining.index.isin(rows))
            remaining = remaining.assign(**{exclusion.column: results})
        elif len(rows):
            raise InputError(
                f'{FILE_NAME}, exclude: the records have no column "{exclusion.column}". '
                + suggest(exclusion.column, value_columns(records.columns))
            )
    return remaining.reset_index(drop=True)


def idle_exclusions(samples: pd.DataFrame, exclusions: Iterable[Exclusion]) -> pd.DataFrame:
    """Findings for the entries that name no stored sample, and so withdraw nothing."""
    idle = [
        {
            "sampled_at": pd.Timestamp(exclusion.date),
            "sample_id": exclusion.sample_id,
            "product": exclusion.product,
            "problem": "listed under exclude, but no stored sample fits",
            "place": FILE_NAME,
        }
        for exclusion in exclusions
        if samples_named(samples, exclusion).empty
    ]
    return pd.DataFrame(idle, columns=FINDING_COLUMNS)


def samples_named(samples: pd.DataFrame, exclusion: Exclusion) -> pd.DataFrame:
    """The sample that an exclusion names, if there is one. Several are refused."""
    named = samples.loc[samples["sample_id"] == exclusion.sample_id, KEY].drop_duplicates()
    if exclusion.date:
        named = named[named["sampled_at"] == pd.Timestamp(exclusion.date)]
    named = named.loc[[exclusion.covers(product) for product in named["product"]]]
    if len(named) > 1:
        which = ", ".join(
            f"{row.product} on {row.sampled_at:%Y-%m-%d}" for row in named.itertuples()
        )
        raise InputError(
            f'{FILE_NAME}, exclude: sample "{exclusion.sample_id}" could be {which}. '
            "Add its date or product to the entry."
        )
    return named
