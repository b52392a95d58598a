"""The Python calls on a plant's records. They take and return tables, and start no server."""

import warnings
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from cemcast.errors import InputError
from cemcast.forecast.issuing import GROUNDS_TYPES
from cemcast.records.columns import KEY
from cemcast.settings import Settings
from cemcast.workspace.exports import read_files

if TYPE_CHECKING:
    import shap

    from cemcast.forecast.answering.answers import CuringForecasts


def read_records(
    path: str | Path | None = None, settings: Settings | None = None, as_of: date | None = None
) -> pd.DataFrame:
    """Read and clean a file, folder or glob. With `as_of`, give only what was known by that day.

    Measurements among the files, and those of the other sources in the settings, are joined to the
    samples. Without a path, all the sources are read.
    """
    files = read_files(path, settings or Settings(), as_of).settled()
    for message in files.problems:
        warnings.warn(message, stacklevel=2)
    return files.records


def forecast_strength(
    records: pd.DataFrame, as_of: date | None = None, settings: Settings | None = None
) -> pd.DataFrame:
    """Train on the results known by a day, and forecast the samples that are then still curing.

    These are the forecasts of a first `cemcast run`. A product with too few results borrows a
    model, and records in which all have too few are refused.
    """
    from cemcast.conformity.risks import with_risks

    curing = _train_and_forecast(records, as_of, settings)
    table = pd.concat([forecasts.table for forecasts in curing.values()], ignore_index=True)
    return with_risks(table.drop(columns=list(GROUNDS_TYPES)), settings or Settings())


def explain(
    records: pd.DataFrame, as_of: date | None = None, settings: Settings | None = None
) -> dict[str, shap.Explanation]:
    """Take the forecasts of `forecast_strength` apart, into a `shap.Explanation` for each product.

    Each has a row per curing sample, named by its number, and a column per input, named in the
    lab's words. A row's base value and SHAP values add up to its forecast in MPa. `data` holds the
    measured values, with NaN for a category and for a test that the forecast did not use. A
    product with no curing sample is left out.
    """
    import shap

    from cemcast.reports.drivers import drivers

    explained = {}
    for product, forecasts in _train_and_forecast(records, as_of, settings).items():
        if forecasts.table.empty:
            continue
        parts = forecasts.explanation
        base = parts[parts["part"] == "base"].set_index(KEY)["mpa"]
        by_input = drivers(parts).pivot(index=KEY, columns="label").reindex(base.index)
        explained[product] = shap.Explanation(
            by_input["mpa"].fillna(0).to_numpy(float),
            base_values=base.to_numpy(),
            data=by_input["value"].to_numpy(float),
            feature_names=list(by_input["mpa"].columns),
            instance_names=list(forecasts.table["sample_id"]),
        )
    return explained


def advise(
    records: pd.DataFrame, as_of: date | None = None, settings: Settings | None = None
) -> pd.DataFrame:
    """The set points of a first `cemcast run`, in a row for each product, mill and lever.

    It trains models, to tell whether a mill's latest cement is beyond experience. A warning says
    what a product lacks for its advice.
    """
    from cemcast.advice.guidance import Grounds, advice_rows
    from cemcast.causes.lab import lab_offset
    from cemcast.records.timeline import known_by

    settings = settings or Settings()
    day = as_of or settings.schedule.today()
    known = known_by(records, day, settings.delays)
    made = {name: settings.product(name) for name in sorted(set(known["product"]))}
    names = [name for name, aims in made.items() if aims.levers and not aims.reference]
    if not names:
        warnings.warn(
            "Advice needs a lever, and the settings give these products none.", stacklevel=2
        )
        return advice_rows([])
    forecasts = pd.concat(own.table for own in _train_and_forecast(records, day, settings).values())
    grounds = Grounds(known, day, settings, forecasts, lab_offset(known, day, settings))
    advices = [grounds.guidance(name).advice for name in names]
    for advice in advices:
        for need in advice.needs:
            warnings.warn(f"{advice.product}: {need}", stacklevel=2)
    return advice_rows(advices)


def _train_and_forecast(
    records: pd.DataFrame, as_of: date | None, settings: Settings | None
) -> dict[str, CuringForecasts]:
    """Give each product a model, its own or a borrowed one, and forecast its curing samples."""
    from cemcast.forecast.aims import curing_under
    from cemcast.forecast.readiness import MIN_LABELLED, readiness
    from cemcast.forecast.sharing.lending import borrow, choose_lender
    from cemcast.forecast.training import train
    from cemcast.learning.cores import on_all_cores

    settings = settings or Settings()
    day = as_of or settings.schedule.today()
    names = [
        name for name in sorted(set(records["product"])) if not settings.product(name).reference
    ]
    new = [name for name in names if readiness(records, name, day, settings).state == "collecting"]
    ready = [name for name in names if name not in new]
    trained = on_all_cores(lambda name: train(records, name, day, settings), ready)
    models = dict(zip(ready, trained, strict=True))
    for name in new:
        if lender := choose_lender(records, name, models, day, settings):
            models[name] = borrow(records, name, models[lender], day, settings)
    curing = {name: curing_under(models[name], records, day, settings) for name in sorted(models)}
    if not curing:
        raise InputError(
            f"No product has {MIN_LABELLED} {settings.target_age}-day results by {day}, "
            "which a first model needs. Give a longer history."
        )
    return curing
