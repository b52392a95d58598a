"""A forecaster under the plant's present settings, which may have changed since it was trained."""

from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import strength_ages
from cemcast.settings import Settings

if TYPE_CHECKING:
    from cemcast.forecast.answers import CuringForecasts
    from cemcast.forecast.forecaster import Forecaster

FAR = 0.15  # of the usual strength


def curing_under(
    forecaster: "Forecaster", records: pd.DataFrame, as_of: date, settings: Settings
) -> "CuringForecasts":
    """The forecasts of the curing samples, with their risks against the product's band."""
    band = band_of(records, forecaster.product, settings)
    return under(forecaster, settings).curing(records, as_of, band)


def under(forecaster: "Forecaster", settings: Settings) -> "Forecaster":
    """The forecaster with the levers that the settings give its product today."""
    return replace(forecaster, levers=levers_of(forecaster.product, settings))


def levers_of(product: str, settings: Settings) -> dict[str, dict[str, Any]]:
    return settings.product(product).model_dump(mode="json", exclude_none=True)["levers"]


def band_of(records: pd.DataFrame, product: str, settings: Settings) -> tuple[float, float] | None:
    """The product's band. One that was left in from another `target_age` is refused."""
    band, ages = settings.product(product).band, strength_ages(records)
    if band is None or settings.target_age == Settings().target_age:
        return band
    usual = records.loc[records["product"] == product, list(ages)].median().rename(ages).dropna()
    off = (usual - usual.clip(*band)).abs() / usual
    age = settings.target_age
    if age in off and off[age] > FAR and off.min() < off[age] / 3:
        raise InputError(
            f"The band of {product}, {band[0]:g} to {band[1]:g} MPa, fits its {off.idxmin()}-day "
            f"strength, but target_age is {age}, where {usual[age]:.1f} MPa is usual. Give `band` "
            f"and `target` for {age} days in cemcast.toml, or remove them."
        )
    return band
