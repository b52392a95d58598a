"""The Python calls on a plant's records: tables in, tables out, and no server."""

from datetime import date
from pathlib import Path

import pandas as pd

from cemcast.errors import InputError
from cemcast.settings import Settings
from cemcast.workspace.exports import merge, read_exports, source_for


def read_records(
    path: str | Path, settings: Settings | None = None, as_of: date | None = None
) -> pd.DataFrame:
    """The cleaned records of a file, folder or glob; with `as_of`, what was known by that day."""
    settings = settings or Settings()
    return merge(read_exports(source_for(path, settings), settings), settings, as_of)


def forecast_strength(
    records: pd.DataFrame, as_of: date | None = None, settings: Settings | None = None
) -> pd.DataFrame:
    """Train on the results known by a day, and forecast the samples that are then still curing.

    These are the forecasts of a first `cemcast run`. A product with too few results is left out,
    and records in which all have too few are refused.
    """
    from cemcast.forecast.readiness import MIN_LABELLED, readiness
    from cemcast.forecast.training import train

    settings = settings or Settings()
    day = as_of or settings.schedule.today()
    forecasts = [
        train(own, product, day, settings).forecast(own, day, settings.product(product).band)
        for product, own in records.groupby("product")
        if readiness(own, product, day, settings).state != "collecting"
    ]
    if not forecasts:
        raise InputError(
            f"No product has {MIN_LABELLED} {settings.target_age}-day results by {day}, "
            "which a first model needs. Give a longer history."
        )
    return pd.concat(forecasts, ignore_index=True)
