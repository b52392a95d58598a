"""From requests to the table of forecasts: every age still to come, each with its range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from operator import add
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cemcast.forecast.answering.explanation import EXPLANATION_COLUMNS, explanation
from cemcast.forecast.answering.reading import Reading
from cemcast.forecast.beyond.effects import Changes
from cemcast.forecast.beyond.intended import unintended_share
from cemcast.forecast.beyond.outside import outside, set_aside
from cemcast.forecast.issuing import DECIMALS, FORECAST_TYPES, GROUNDS_TYPES, early_columns
from cemcast.forecast.models.arrays import Beyond, ForecastRequests, day_number
from cemcast.forecast.models.borrowed import Borrowed
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.forecast.models.model import Forecasts, Model, forecast_with
from cemcast.forecast.models.rival import plain_regression
from cemcast.forecast.ranges import error_sizes
from cemcast.forecast.risk import HALF_WIDTH, chance_outside
from cemcast.learning.cores import serial_algebra
from cemcast.learning.decay import HORIZON

if TYPE_CHECKING:
    from cemcast.forecast.forecaster import Forecaster

LATE = 30  # days; a result that is later than this no longer adapts the ranges

Band = tuple[float, float]


@dataclass(frozen=True)
class CuringForecasts:
    """One day's forecasts, with what is needed to explain them without making them again."""

    table: pd.DataFrame
    requests: ForecastRequests
    forecasts: Forecasts | None = None  # None if nothing is curing
    assumed: Sequence[Changes] = ()

    @cached_property
    def explanation(self) -> pd.DataFrame:
        """What each input added, in MPa: each sample's rows add up to its forecast."""
        if self.forecasts is None:
            return pd.DataFrame(columns=EXPLANATION_COLUMNS)
        with serial_algebra():
            return explanation(self.requests, self.forecasts, self.assumed)


def answer(
    forecaster: Forecaster,
    reading: Reading,
    requests: ForecastRequests,
    band: Band | None = None,
    moved: Changes | None = None,
) -> CuringForecasts:
    """Forecast the requests. `moved` has a row for each, with what a move on purpose adds."""
    ages, rows = forecaster.layout.ages, requests.rows
    early = [ages.index(age) for age in forecaster.early_ages]
    types = FORECAST_TYPES | {c: "float64" for at in early for c in early_columns(ages[at])}
    types |= GROUNDS_TYPES
    if not len(rows):
        return CuringForecasts(pd.DataFrame(columns=list(types)).astype(types), requests)

    wanted = {len(ages) - 1: np.arange(len(rows))}
    wanted |= {age: np.flatnonzero(_is_to_come(requests.of_age(age))) for age in early}
    mpa: dict[str, np.ndarray] = {}
    with serial_algebra():
        found = _with_deviations(forecaster, [requests[at].of_age(a) for a, at in wanted.items()])
        for (age, at), (forecasts, deviation) in zip(wanted.items(), found, strict=True):
            by, doubt = (moved.total[at, age], moved.doubt[at, age]) if moved else (0.0, 0.0)
            mean, half = np.full((2, len(rows)), np.nan)
            mean[at], half[at] = forecasts.mean + by, HALF_WIDTH * np.hypot(deviation, doubt)
            names = early_columns(ages[age]) if age in early else ["forecast", "lower", "upper"]
            mpa |= zip(names, np.clip([mean, mean - half, mean + half], 0, None), strict=True)
        unmoved, recent_mean = found[0][0], forecaster.rules.get("recent_mean")
        mpa["assumed"] = unmoved.assumed + (moved.total[:, -1] if moved else 0)
        mpa["if_real"] = _if_real(forecaster.model, reading, requests, unmoved.mean)
        mpa["spreadsheet"] = plain_regression(requests)
        mpa["recent_mean"] = (
            recent_mean.predict(_as_measured(requests)).mean if recent_mean else np.nan * rows
        )

    assumptions, own = reading.assumptions, reading.screened.iloc[rows]
    changes, values = assumptions.changes(own), assumptions.experience.values_in(own).to_numpy()
    mpa["assumed"] += changes.shown[:, -1]
    mpa["assumed"] *= unintended_share(changes, values, assumptions)
    table = pd.concat([_described(reading, rows, changes, moved), pd.DataFrame(mpa)], axis=1)
    table = table.round(dict.fromkeys(mpa, DECIMALS))
    table = table.assign(stage=requests.stage, provisional=forecaster.is_provisional)
    table["risk"] = chance_outside(table, band).round(3) if band else np.nan
    final, assumed = replace(unmoved, mean=mpa["forecast"]), [changes, *filter(None, [moved])]
    return CuringForecasts(table[list(types)].astype(types), requests, final, assumed)


def _as_measured(requests: ForecastRequests) -> ForecastRequests:
    """The requests for a rival, which assumes nothing about any sample."""
    samples = requests.samples
    return replace(
        requests, samples=replace(samples, beyond=Beyond.nothing(len(samples), samples.layout))
    )


def _is_to_come(requests: ForecastRequests) -> np.ndarray:
    """Mark the requests whose strength is neither in, nor overtaken by a later one, nor overdue."""
    ages = np.array(requests.samples.layout.ages)
    is_in = ~np.isnan(requests.strengths) & (ages >= ages[requests.age, None])
    due = requests.samples.cast[requests.rows] + ages[requests.age]
    return ~is_in.any(axis=1) & (due >= requests.today)


def _with_deviations(
    forecaster: Forecaster, asked: Sequence[ForecastRequests]
) -> list[tuple[Forecasts, np.ndarray]]:
    """Each batch's forecasts and their standard deviations. The first is of the target age."""
    batches = [batch for now in asked for batch in (now, _recently_scored(forecaster, now))]
    if isinstance(forecaster.model, Hybrid | Borrowed):
        found = _in_one_go(forecaster.model, batches)
    else:  # it knows only the target age
        found = _in_one_go(forecaster.model, batches[:2])
        found += _in_one_go(forecaster.rules["spreadsheet"], batches[2:])
    answers = []
    for at in range(0, len(batches), 2):
        (now, past), (own, then) = batches[at : at + 2], found[at : at + 2]
        ranges = forecaster.ranges.for_early_ages() if at else forecaster.ranges
        size = error_sizes(then.mean - past.actual, np.hypot(then.spread, then.doubt))
        answers.append((own, np.hypot(ranges.deviation(now, own.spread, past, size), own.doubt)))
    return answers


def _in_one_go(model: Model, batches: Sequence[ForecastRequests]) -> list[Forecasts]:
    """Forecast all batches together, since most of the work is in reading the neighbours."""
    ends = np.cumsum([0, *(len(batch.rows) for batch in batches)])
    found = forecast_with(model, reduce(add, batches)) if ends[-1] else Forecasts.none()
    return [found[start:end] for start, end in pairwise(ends)]


def _recently_scored(forecaster: Forecaster, now: ForecastRequests) -> ForecastRequests:
    """The forecasts since training whose results came lately. Their errors set the ranges."""
    if not len(now.rows):
        return now
    samples, age = now.samples, now.age[0]
    known = samples.strengths_known[:, age]
    unseen = samples.day > day_number(forecaster.trained_through)
    recent = (known >= now.day.min() - HORIZON) & (known <= now.day.max())
    in_time = known <= samples.day + samples.layout.ages[age] + LATE
    stages = [stage for stage in forecaster.stages if stage < samples.layout.ages[age]]
    rows = np.flatnonzero(unseen & recent & in_time) if stages else np.arange(0)
    return samples.request_stages(rows, stages or [0]).of_age(age)


def _if_real(
    model: Model, reading: Reading, requests: ForecastRequests, mean: np.ndarray
) -> np.ndarray:
    """The MPa that each sample's set-aside values would add, if they were no slips."""
    rows, added = requests.rows, np.zeros(len(mean))
    cells = set_aside(reading.typed.iloc[rows], reading.screened.iloc[rows])
    if len(at := np.unique([row for row, _ in cells]).astype(int)):
        believed = reading.changed_to(reading.typed.iloc[rows[at]]).samples
        own = believed.request(np.arange(len(at)), requests.stage[at], requests.today.max())
        again = replace(own, samples=requests.samples, rows=rows[at])
        added[at] = forecast_with(model, again).mean - mean[at]
    return added


def _described(
    reading: Reading, rows: np.ndarray, changes: Changes, moved: Changes | None
) -> pd.DataFrame:
    """Each sample's key and mill, and what lies outside the model's experience."""
    values = dict(zip(moved.columns, moved.values.T, strict=True)) if moved else {}
    typed, screened = (own.iloc[rows].assign(**values) for own in (reading.typed, reading.screened))
    named = outside(typed, screened, reading.assumptions, changes)
    own = typed.reindex(columns=[*reading.samples.keys, "mill"]).reset_index(drop=True)
    return pd.concat([own, named], axis=1)
