"""A forecaster under the plant's present settings, which may have changed since it was trained."""

from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd

from cemcast.errors import InputError, suggest
from cemcast.forecast.beyond.effects import assumed_effect
from cemcast.records.columns import strength_age, strength_ages
from cemcast.records.labels import label, with_unit
from cemcast.records.prefixes import split_prefix
from cemcast.records.quantities import RESULTS, quantity_of
from cemcast.settings import Settings

if TYPE_CHECKING:
    from cemcast.forecast.answering.answers import CuringForecasts
    from cemcast.forecast.forecaster import Forecaster

OFF_BAND = 0.15  # of the usual strength
_FORECASTS_READ = {"range", "effect", "early_effect"}


def curing_under(
    forecaster: Forecaster, records: pd.DataFrame, as_of: date, settings: Settings
) -> CuringForecasts:
    """The forecasts of the curing samples, with their risks against the product's band."""
    band = band_of(records, forecaster.product, settings)
    return under(forecaster, settings).curing(records, as_of, band)


def under(forecaster: Forecaster, settings: Settings) -> Forecaster:
    """The forecaster with the levers that the settings give its product today."""
    return replace(forecaster, levers=levers_of(forecaster.product, settings))


def levers_of(product: str, settings: Settings) -> dict[str, dict[str, Any]]:
    """The product's levers by column. One that could have no effect as it is written is refused."""
    own = [name for name, given in settings.inputs.items() if not given.category]
    levers = {}
    for name, lever in settings.product(product).levers.items():
        column = name if name in own else name.strip().casefold()
        place = f"cemcast.toml, {product}, levers.{name}"
        if column not in own and (strength_age(column) or not quantity_of(split_prefix(column)[1])):
            choices = [*own, *RESULTS, "residue_45", "residue_90"]
            raise InputError(f"{place}: that is no numeric input. {suggest(name, choices)}")
        if lever.early_effect is not None and lever.effect is None and not assumed_effect(column):
            raise InputError(f"{place}: give `effect` too, since none is assumed for this input.")
        known = column not in own and quantity_of(split_prefix(column)[1])
        if known and lever.range and (lever.range[0] > known.high or lever.range[1] < known.low):
            raise InputError(
                f"{place}: its range is impossible, since {label(column)} runs from {known.low:g} "
                f"to {with_unit(f'{known.high:g}', column)}. Give the range in that unit."
            )
        levers[column] = lever.model_dump(mode="json", include=_FORECASTS_READ, exclude_none=True)
    return levers


def band_of(records: pd.DataFrame, product: str, settings: Settings) -> tuple[float, float] | None:
    """The product's band. One that was left in from another `target_age` is refused."""
    band, ages = settings.product(product).band, strength_ages(records)
    if band is None or settings.target_age == Settings().target_age:
        return band
    usual = records.loc[records["product"] == product, list(ages)].median().rename(ages).dropna()
    off = (usual - usual.clip(*band)).abs() / usual
    age = settings.target_age
    if age in off and off[age] > OFF_BAND and off.min() < off[age] / 3:
        raise InputError(
            f"The band of {product}, {band[0]:g} to {band[1]:g} MPa, fits its {off.idxmin()}-day "
            f"strength, but target_age is {age}, where {usual[age]:.1f} MPa is usual. Give `band` "
            f"and `target` for {age} days in cemcast.toml, or remove them."
        )
    return band
