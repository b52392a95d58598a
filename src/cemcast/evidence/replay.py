"""History replayed night by night, through the functions that production calls."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from datetime import date

import pandas as pd

from cemcast.drift.episodes import Episode
from cemcast.drift.watch import watch
from cemcast.errors import InputError
from cemcast.events import Event, Kind
from cemcast.forecast.accuracy import actuals, score_issued
from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.issuing import nothing_issued, to_issue
from cemcast.forecast.promotion.candidate import train_candidate
from cemcast.forecast.promotion.due import labelled_hash, must_wait, retrain_reason
from cemcast.forecast.promotion.history import Decision, History
from cemcast.forecast.readiness import MIN_LABELLED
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
class _Plant:
    """What a workspace and its registry would hold."""

    settings: Settings
    issued: pd.DataFrame = field(default_factory=nothing_issued)
    episodes: tuple[Episode, ...] = ()
    histories: dict[str, History] = field(default_factory=dict)
    champions: dict[str, Forecaster] = field(default_factory=dict)
    last_checked: date | None = None

    def night(self, known: pd.DataFrame, day: date) -> None:
        self._check_drift(known, day)
        for product, own in known.groupby("product"):
            history = self.histories.setdefault(str(product), History(str(product)))
            self._issue(own, history, day)
            if decision := self._retrain(own, history, day):
                history = self.histories[history.product] = history.add(decision)
                if decision.outcome is Kind.PROMOTED:
                    self._issue(own, history, day)

    def _check_drift(self, known: pd.DataFrame, day: date) -> None:
        scored = score_issued(self.issued, known, self.settings)
        trained = {product: c.trained_through for product, c in self.champions.items()}
        self.episodes = watch(
            known, scored, self.episodes, day, self.settings, trained, self.last_checked
        )
        self.last_checked = day

    def _issue(self, own: pd.DataFrame, history: History, day: date) -> None:
        if history.champion:
            band = self.settings.product(history.product).band
            forecasts = self.champions[history.product].forecast(own, day, band)
            news = to_issue(forecasts, self.issued, history.champion, day)
            self.issued = pd.concat([self.issued, news], ignore_index=True)

    def _retrain(self, own: pd.DataFrame, history: History, day: date) -> Decision | None:
        champion, version = self.champions.get(history.product), len(history.candidates) + 1
        through = champion.known_through if champion else None
        alerts = [e.opened_on for e in self.episodes if e.product == history.product and e.retrains]
        if not retrain_reason(own, history, alerts, through, day, self.settings):
            return None
        if detail := must_wait(own, history, through, day, self.settings):
            data = labelled_hash(own, history.product, self.settings)
            return Decision(day, Kind.WAITING, version, detail, data)
        candidate = train_candidate(own, history, champion, day, self.settings)
        if candidate.verdict is Kind.PROMOTED:
            self.champions[history.product] = candidate.forecaster
        return Decision(day, candidate.verdict, version, candidate.detail, candidate.data_hash)

    @property
    def events(self) -> list[Event]:
        verdicts = [event for history in self.histories.values() for event in history.events]
        return sorted([*(e.event for e in self.episodes), *verdicts], key=lambda e: e.date)


def replay(
    records: pd.DataFrame, start: date, settings: Settings, stages: Sequence[int] | None = None
) -> Replay:
    """What cemcast would have said of the samples taken from `start` on, had it run every night."""
    settings = _with_stages(settings, stages) if stages else settings
    plant = _Plant(settings)
    last = _last_night(records, start, settings)
    days = pd.date_range(max(start, records["sampled_at"].min().date()), last).date
    for day in track(days, "Replaying the nights"):
        plant.night(known_by(records, day, settings.delays), day)
    issued = plant.issued[plant.issued["sampled_at"] >= pd.Timestamp(start)]
    forecasts = _on_stage_days(issued, records).merge(actuals(records, settings), on=KEY)
    if forecasts["actual"].isna().all():
        raise InputError(
            f"No sample from {start} on was both forecast and tested. A product's first model "
            f"needs {MIN_LABELLED} {settings.target_age}-day results, so give a longer history."
        )
    events = pd.DataFrame(
        map(astuple, plant.events), columns=["date", "product", "event", "detail"]
    )
    forecasts = forecasts.sort_values([*ORDER, "stage"], ignore_index=True)
    return Replay(forecasts, events.astype({"event": "str"}))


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
