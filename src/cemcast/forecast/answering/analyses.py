"""Samples that are only asked about, and set points that the mill would move to on purpose."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.forecast.answering.answers import Band, CuringForecasts, answer
from cemcast.forecast.answering.reading import Reading
from cemcast.forecast.beyond.effects import Changes, Measured
from cemcast.forecast.known import recent_records, typed_dates
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.records.columns import KEY, KNOWN_AT
from cemcast.records.labels import label
from cemcast.records.moduli import add_moduli, oxides_of
from cemcast.records.timeline import age_of

if TYPE_CHECKING:
    from cemcast.forecast.forecaster import Forecaster


@dataclass(frozen=True)
class Asked:
    """Some `rows` of a reading, put to a forecaster on a day."""

    forecaster: Forecaster
    reading: Reading
    rows: np.ndarray
    as_of: date

    def answer(
        self, band: Band | None, moves: Mapping[str, float], measured: Measured | None = None
    ) -> CuringForecasts:
        """`measured` effects take the place of the assumed ones, for the moves alone."""
        reading, moved = moved_on_purpose(self.reading, self.rows, moves, measured or {})
        requests = reading.at_latest_stage(self.rows, self.forecaster.stages, self.as_of)
        return answer(self.forecaster, reading, requests, band, moved)

    def has_effect(self, column: str) -> bool:
        """Whether the plant gives an effect for a move in this input, or one is assumed."""
        effect = self.reading.assumptions.effects.of(column)
        return bool(effect and effect.late)


def within_reach(records: pd.DataFrame, forecaster: Forecaster, since: date) -> pd.DataFrame:
    """All that a forecaster reads of a plant, so that a long history costs a question no time."""
    sibling = forecaster.model.sibling if isinstance(forecaster.model, Hybrid) else None
    products = [forecaster.product, *([sibling.product] if sibling else [])]
    return pd.concat(recent_records(records, product, since) for product in products)


def among_records(
    records: pd.DataFrame, analyses: pd.DataFrame, forecaster: Forecaster, as_of: date
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The records with the analyses among them, and the keys of those.

    Whatever an analysis gives is known, so one that is too young for its own results is dated back.
    One that replaces a stored sample keeps that one's final result, which its neighbours read.
    """
    layout, given = forecaster.layout, typed_dates(analyses.assign(product=forecaster.product))
    given = given.drop(columns=[column for column in given if column.endswith(KNOWN_AT)])
    ages = pd.Series({column: age_of(column, layout.delays) for column in given})
    oldest = (given.notna() * ages.where(ages < forecaster.target_age, 0)).max(axis=1)
    latest = pd.Timestamp(as_of) - pd.to_timedelta(oldest, "D")
    for column in given.columns.intersection(["sampled_at", "cast_at"]):
        given[column] = given[column].mask(given[column] > latest, latest)
    stored, asked = typed_dates(records).set_index(KEY), given.set_index(KEY)
    is_replaced = stored.index.isin(asked.index)
    kept = [c for c in stored if c == layout.strengths[-1] or c.endswith(KNOWN_AT)]
    asked = stored.loc[is_replaced, kept].combine_first(asked)
    return pd.concat([stored[~is_replaced], asked]).reset_index(), given[KEY]


def moved_on_purpose(
    reading: Reading, rows: np.ndarray, moves: Mapping[str, float], measured: Measured
) -> tuple[Reading, Changes]:
    """What the moves with a known effect add to these rows, and the reading with the others made.

    The records' own slopes judge only the second kind.
    """
    effects, own = reading.assumptions.effects.with_measured(measured), reading.screened
    levers = {column: value for column, value in moves.items() if effects.of(column)}
    before = own.iloc[rows].reindex(columns=list(levers)).astype(float).fillna(dict(effects.usual))
    for column in before.columns[before.isna().any()]:
        raise InputError(
            f"The records have no {label(column)} of {own['product'].iloc[0]}, so a change in it "
            "can't be judged. Log its present set point with `cemcast log --set`, or choose an "
            "input that the lab reports."
        )
    then, now = (effects.readings(t).to_numpy(float) for t in (before, before.assign(**levers)))
    changes = effects.between(list(levers), then, now)
    if others := {column: value for column, value in moves.items() if column not in levers}:
        typed, screened = (_with(table, rows, others) for table in (reading.typed, own))
        reading = replace(reading.changed_to(screened), typed=typed)
    return reading, changes


def _with(own: pd.DataFrame, rows: np.ndarray, values: Mapping[str, float]) -> pd.DataFrame:
    """The records with these values in these rows, and the moduli that follow from them."""
    moduli = {c: np.nan for c in own if not values.keys().isdisjoint(oxides_of(c))}
    changed = own.copy()
    for column, value in (moduli | dict(values)).items():
        changed.loc[changed.index[rows], column] = value
    return add_moduli(changed)
