"""History replayed night by night, through the functions that production calls.

A product's nights depend on the others' records but not on their models, unless it borrows one.
So the products of a long replay are taken through some weeks at a time in processes of their own.
"""

import gc
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from datetime import date
from functools import cached_property
from itertools import batched

import pandas as pd
from joblib import Parallel, delayed

from cemcast.drift.episodes import Episode
from cemcast.drift.watch import watch
from cemcast.errors import InputError
from cemcast.events import Event, Kind
from cemcast.forecast.accuracy import actuals
from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.issuing import nothing_issued
from cemcast.forecast.promotion.candidate import Candidate
from cemcast.forecast.promotion.history import Decision, History
from cemcast.forecast.readiness import DORMANT_AFTER, MIN_LABELLED, readiness
from cemcast.learning.cores import core_count, serial_algebra
from cemcast.night.plant_day import PlantDay
from cemcast.night.sequence import directly, run_night
from cemcast.progress import track
from cemcast.records.columns import KEY, ORDER
from cemcast.records.timeline import due_on, known_by
from cemcast.settings import Settings, parse_settings

NIGHTS_AT_A_TIME = 35
WORTH_PROCESSES = 100  # nights of all products together; fewer are done before a process is up
# As in the command, the collector need not keep looking at all that the imports have made.
_WORKERS = {"initializer": gc.set_threshold, "initargs": (50_000,), "max_nbytes": None}
_FEED = ""  # in place of a product, for the alerts about the records as a whole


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

    def part(self, products: Sequence[str]) -> _Memory:
        return _Memory(
            issued=self.issued[self.issued["product"].isin(products)],
            episodes=tuple(episode for episode in self.episodes if episode.product in products),
            last_drift_check=self.last_drift_check,
            histories={name: own for name, own in self.histories.items() if name in products},
            champions={name: own for name, own in self.champions.items() if name in products},
        )

    @classmethod
    def joined(cls, parts: Sequence[_Memory]) -> _Memory:
        return cls(
            issued=pd.concat([part.issued for part in parts], ignore_index=True),
            episodes=tuple(episode for part in parts for episode in part.episodes),
            last_drift_check=parts[0].last_drift_check,
            histories={name: own for part in parts for name, own in part.histories.items()},
            champions={name: own for part in parts for name, own in part.champions.items()},
        )


@dataclass(frozen=True)
class _ReplayedDay(PlantDay):
    """The night of some `products`, which may read all the plant's records."""

    models: _Memory
    products: Sequence[str]
    last_sampled: date  # after it the file has ended, and the plant has not gone silent

    @cached_property
    def own_records(self) -> pd.DataFrame:
        return self.records[self.records["product"].isin(self.products)]

    @property
    def issued(self) -> pd.DataFrame:
        return self.models.issued

    @property
    def episodes(self) -> tuple[Episode, ...]:
        return self.models.episodes

    def keep_forecasts(self, forecasts: pd.DataFrame) -> None:
        self.models.issued = pd.concat([self.issued, forecasts], ignore_index=True)

    def check_drift(self, trained_through: Mapping[str, date]) -> tuple[Episode, ...]:
        records, day = self.own_records, self.day
        given = records, self.scored, self.episodes, day, self.settings, trained_through
        is_fed = _FEED in self.products and day <= self.last_sampled
        feeds = {"": self.records["sampled_at"]} if is_fed else {}
        self.models.episodes = watch(*given, self.models.last_drift_check, feeds=feeds)
        self.models.last_drift_check = self.day
        return self.episodes


def replay(
    records: pd.DataFrame, start: date, settings: Settings, stages: Sequence[int] | None = None
) -> Replay:
    """What cemcast would have said of the samples taken from `start` on, had it run every night."""
    settings = _with_stages(settings, stages) if stages else settings
    last = _last_night(records, start, settings)
    days = pd.date_range(max(start, records["sampled_at"].min().date()), last).date
    memory, events = _all_nights(records, list(days), settings)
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


def _all_nights(
    records: pd.DataFrame, days: Sequence[date], settings: Settings
) -> tuple[_Memory, list[Event]]:
    """What the nights leave behind, and their events in the order in which a night tells them."""
    names = sorted(set(records["product"]))
    is_long = len(names) > 1 and core_count() > 1 and len(names) * len(days) >= WORTH_PROCESSES
    # With one process more than the cores, no core idles while an odd product is finished.
    parallel = Parallel(min(len(names), core_count() + 1), batch_size=1, **_WORKERS)
    memory, events = _Memory(), list[Event]()
    everything = [*names, _FEED]
    spans = list(batched(days, NIGHTS_AT_A_TIME, strict=False))
    for span in track(spans, "Replaying the nights"):
        modelless = set(names) - set(memory.champions)
        if is_long and not any(_is_new(records, name, span, settings) for name in modelless):
            apart = delayed(_nights)
            done = parallel(
                apart(records, span, settings, memory.part([n]), [n]) for n in everything
            )
        else:
            done = [_nights(records, span, settings, memory, everything)]
        memory = _Memory.joined([part for part, _ in done])
        events += [event for _, own in done for event in own]
    return memory, sorted(events, key=lambda event: (event.date, event.event is not Kind.ALERT))


def _nights(
    records: pd.DataFrame,
    days: Sequence[date],
    settings: Settings,
    memory: _Memory,
    products: Sequence[str],
) -> tuple[_Memory, list[Event]]:
    events, last_sampled = [], records["sampled_at"].max().date()
    with serial_algebra():
        for day in days:
            known = known_by(records, day, settings.delays)
            plant = _ReplayedDay(day, settings, known, memory, products, last_sampled)
            events += run_night(plant, directly).events
    return memory, events


def _is_new(records: pd.DataFrame, product: str, days: Sequence[date], settings: Settings) -> bool:
    """Whether a product is made on these days with too few results, and so may borrow a model."""
    sampled = records.loc[records["product"] == product, "sampled_at"].dt.date
    return (
        not settings.product(product).reference
        and sampled.between(days[0] - DORMANT_AFTER, days[-1]).any()
        and readiness(records, product, days[0], settings).state == "collecting"
    )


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
