"""History replayed night by night, through the functions that production calls."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from datetime import date

import pandas as pd

from cemcast.drift.episodes import Episode
from cemcast.drift.watch import watch
from cemcast.errors import InputError
from cemcast.events import Kind
from cemcast.forecast.accuracy import actuals
from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.issuing import nothing_issued
from cemcast.forecast.promotion.candidate import Candidate
from cemcast.forecast.promotion.history import Decision, History
from cemcast.forecast.readiness import MIN_LABELLED
from cemcast.night.plant_day import PlantDay
from cemcast.night.sequence import directly, run_night
from cemcast.progress import track
from cemcast.records.columns import KEY, ORDER
from cemcast.records.timeline import due_on, known_by
from cemcast.settings import Settings, parse_settings


@dataclass(frozen=True)
class Replay:
    """Each sample's forecast at the end of each stage's day, and what happened on the way.

    `actual` is blank for a sample that has no result.
    """

    forecasts: pd.DataFrame
    events: pd.DataFrame


@dataclass
class _Memory:
    """What a workspace and its registry would hold. Of the models, only the champions are kept."""

    keeps_every_model: bool = False
    issued: pd.DataFrame = field(default_factory=nothing_issued)
    episodes: tuple[Episode, ...] = ()
    last_drift_check: date | None = None
    histories: dict[str, History] = field(default_factory=dict)
    champions: dict[str, Forecaster] = field(default_factory=dict)

    def history(self, product: str) -> History:
        return self.histories.get(product, History(product))

    def load(self, product: str, version: int) -> Forecaster:
        return self.champions[product]

    def register(
        self, candidate: Candidate, verdict: Decision, records: pd.DataFrame, reason: str
    ) -> int:
        if verdict.outcome is Kind.PROMOTED:
            self.champions[candidate.forecaster.product] = candidate.forecaster
        return verdict.version

    def settle(self, history: History) -> History:
        self.histories[history.product] = history
        return history


@dataclass(frozen=True)
class _ReplayedDay(PlantDay):
    models: _Memory
    last_sampled: date  # after it the file has ended, and the plant has not gone silent

    @property
    def issued(self) -> pd.DataFrame:
        return self.models.issued

    @property
    def episodes(self) -> tuple[Episode, ...]:
        return self.models.episodes

    def keep_forecasts(self, forecasts: pd.DataFrame) -> None:
        self.models.issued = pd.concat([self.issued, forecasts], ignore_index=True)

    def check_drift(self, trained_through: Mapping[str, date]) -> tuple[Episode, ...]:
        given = self.records, self.scored, self.episodes, self.day, self.settings, trained_through
        feeds: dict[str, pd.Series] | None = {} if self.day > self.last_sampled else None
        self.models.episodes = watch(*given, self.models.last_drift_check, feeds=feeds)
        self.models.last_drift_check = self.day
        return self.episodes


def replay(
    records: pd.DataFrame, start: date, settings: Settings, stages: Sequence[int] | None = None
) -> Replay:
    """What cemcast would have said of the samples taken from `start` on, had it run every night."""
    settings = _with_stages(settings, stages) if stages else settings
    memory, events = _Memory(), []
    last = _last_night(records, start, settings)
    days = pd.date_range(max(start, records["sampled_at"].min().date()), last).date
    for day in track(days, "Replaying the nights"):
        known = known_by(records, day, settings.delays)
        plant = _ReplayedDay(day, settings, known, memory, records["sampled_at"].max().date())
        events += run_night(plant, directly).events
    issued = memory.issued[memory.issued["sampled_at"] >= pd.Timestamp(start)]
    forecasts = _on_stage_days(issued, records).merge(actuals(records, settings), on=KEY)
    if forecasts["actual"].isna().all():
        raise InputError(
            f"No sample from {start} on was both forecast and tested. A product's first model "
            f"needs {MIN_LABELLED} {settings.target_age}-day results, so give a longer history."
        )
    table = pd.DataFrame(map(astuple, events), columns=["date", "product", "event", "detail"])
    forecasts = forecasts.sort_values([*ORDER, "stage"], ignore_index=True)
    return Replay(forecasts, table.astype({"event": "str"}))


def _with_stages(settings: Settings, stages: Sequence[int]) -> Settings:
    given = settings.model_dump()
    given["stages"] = tuple(stages)
    given["products"] = {name: own | {"stages": None} for name, own in given["products"].items()}
    return parse_settings(given, "--stages")


def _last_night(records: pd.DataFrame, start: date, settings: Settings) -> date:
    """The day by which the last sample was taken and the last result was due."""
    tested = records[records.reindex(columns=[settings.target]).notna().to_numpy()[:, 0]]
    if not (tested["sampled_at"] >= pd.Timestamp(start)).any():
        latest = f" The last one is of {tested['sampled_at'].max().date()}." if len(tested) else ""
        raise InputError(
            f"No sample from {start} on has a {settings.target_age}-day result to score against."
            f"{latest} Start the backtest earlier."
        )
    return max(records["sampled_at"].max(), due_on(tested, settings.target_age).max()).date()


def _on_stage_days(issued: pd.DataFrame, records: pd.DataFrame) -> pd.DataFrame:
    """Leave out what was issued later in a stage, by a new champion or for a late test."""
    samples = issued[KEY].merge(records.filter([*KEY, "cast_at"]), on=KEY, how="left")
    stage_day = samples["sampled_at"]
    for stage in issued["stage"].unique():
        later = (issued["stage"] == stage).to_numpy() & (due_on(samples, stage) > stage_day)
        stage_day = stage_day.mask(later, due_on(samples, stage))
    that_day = issued[issued["issued_on"].to_numpy() == stage_day.to_numpy()]
    return that_day.drop_duplicates([*KEY, "stage"], keep="last")
