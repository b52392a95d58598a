"""Advice that is given and followed day after day, on a simulated plant or on a real history."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import pandas as pd

from cemcast.advice.advising import advise
from cemcast.advice.estimating.samples import MillSamples
from cemcast.advice.proposal import proposed_levers
from cemcast.advice.result import Advice, MillAdvice
from cemcast.advice.safe_target import safe_target
from cemcast.causes.lab import LabOffset, lab_offset
from cemcast.errors import InputError
from cemcast.progress import track
from cemcast.records.columns import KEY
from cemcast.records.simulation import SteeredPlant
from cemcast.records.timeline import known_by
from cemcast.settings import Settings
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import EventKind, PlantEvent

SETTLED_SAMPLES = 15  # whose median says where a real mill had its lever


@dataclass
class Steering:
    """One product of a plant, with the journal that its operators keep.

    A night works everything out afresh. To be quick, this learns how the results move, and the
    safe target, every `review`, and looks for a fault in the lab every `lab_check`.
    """

    plant: SteeredPlant
    product: str
    settings: Settings
    lab_check: timedelta | None = timedelta(days=7)
    review: timedelta = timedelta(days=28)
    events: list[PlantEvent] = field(default_factory=list)
    given: list[Advice] = field(default_factory=list)
    safe: float | None = None
    lab: LabOffset | None = None
    _reviewed: date = date.min
    _lab_checked: date = date.min

    def advise(self, day: date) -> Advice:
        records = self.plant.records(day)
        if self.lab_check and day >= self._lab_checked + self.lab_check:
            self.lab, self._lab_checked = lab_offset(records, day, self.settings), day
        given = (
            self.lab.at_worst(records) if self.lab else records,
            self.product,
            day,
            self.settings,
        )
        movement = self.given[-1].movement if self.given else None
        if day >= self._reviewed + self.review:
            self.safe, self._reviewed, movement = safe_target(*given).mpa, day, None
        advice = advise(
            *given,
            Journal(tuple(self.events)),
            safe_target=self.safe,
            doubts={None: "the lab is in doubt"} if self.lab else None,
            movement=movement,
        )
        self.given.append(advice)
        return advice

    def follow(self, mill: MillAdvice, day: date) -> None:
        """Make and log a mill's moves."""
        if moves := {point.lever.column: point.advised for point in mill.set_points if point.move}:
            self.set(day, mill.mill, moves)

    def set(
        self, day: date, mill: str, values: Mapping[str, float], trial_until: date | None = None
    ) -> None:
        for column, value in values.items():
            self.plant.set(day, mill, column, value)
        kind = EventKind.TRIAL if trial_until else EventKind.SET_POINT
        where = {"product": self.product, "mill": mill or None, "number": len(self.events) + 1}
        when = {"day": day, "date": day, "until": trial_until}
        entry = {"kind": kind, "who": "the replay", "text": "As advised.", "set_points": values}
        self.events.append(PlantEvent.model_validate(where | when | entry))

    def run(self, first: date, last: date) -> None:
        """Follow every advice on its day."""
        for day in track(pd.date_range(first, last).date, f"Steering {self.product}"):
            for mill in self.advise(day).mills:
                self.follow(mill, day)


@dataclass(frozen=True)
class SteeredHistory:
    """One product's samples from the first day on, as they `were` and as they would be, `steered`.

    `chosen` are sentences on the settings that the replay had to choose for itself.
    """

    product: str
    given: list[Advice]
    were: pd.DataFrame
    steered: pd.DataFrame
    chosen: list[str]


def steer_history(records: pd.DataFrame, start: date, settings: Settings) -> list[SteeredHistory]:
    """Replay each product as if its mills had followed the advice from `start` on.

    What a move does to strength is taken from the levers' effects, and can't be checked here.
    """
    found, obstacles = [], []
    for product in sorted(set(records["product"])):
        later = (records["product"] == product) & (records["sampled_at"] >= pd.Timestamp(start))
        if settings.product(product).reference or not later.any():
            continue
        completed, chosen = _completed(known_by(records, start, settings.delays), product, settings)
        first = advise(records, product, start, completed)
        if not first.mills:
            obstacles.append(f"{product}: {' '.join(first.needs)}")
            continue
        steering = Steering(_responding(records, first), product, completed)
        for mill in first.mills:  # from here on, the mills make no moves of their own
            steering.set(start, mill.mill, {p.lever.column: p.now for p in mill.set_points})
        last = records.loc[later, "sampled_at"].max().date()
        steering.run(start, last)
        were, steered = (
            _mill_samples(table, product, start, last, completed)
            for table in (records, steering.plant.records())
        )
        found.append(SteeredHistory(product, steering.given, were, steered, chosen))
    if not found:
        why = " ".join(obstacles) or "No sample is that late."
        raise InputError(f"Nothing can be steered from {start} on. {why}")
    return found


def _completed(known: pd.DataFrame, product: str, settings: Settings) -> tuple[Settings, list[str]]:
    """The settings with the levers that `init` would propose, and the past mean as the target."""
    aims, chosen = settings.product(product), []
    own = known[known["product"] == product]
    if not aims.levers:
        aims = aims.model_copy(update={"levers": proposed_levers(own, product, settings)})
        chosen.append("The settings give no levers, so those that `init` proposes were used.")
    results = own.reindex(columns=[settings.target])[settings.target].dropna().tail(365)
    if aims.target is None and len(results):
        aims = aims.model_copy(update={"target": round(float(results.median()), 1)})
        chosen.append("The settings give no target, so the usual strength until then was used.")
    products = settings.products | {settings.product_name(product): aims}
    return settings.model_copy(update={"products": products}), chosen


def _responding(records: pd.DataFrame, advice: Advice) -> SteeredPlant:
    """The history with each sample's scatter about its lever's setting, which advice replaces."""
    mills = records.reindex(columns=["mill"])["mill"].fillna("")
    standing = {}
    for lever in advice.levers:
        values = records[lever.column].groupby([records["product"], mills])
        settled = values.transform(
            lambda own: own.rolling(SETTLED_SAMPLES, 1, center=True).median().ffill().bfill()
        )
        standing[lever.column] = settled.fillna(np.mean(lever.range)).to_numpy()
    effects = {lever.column: lever.by_age for lever in advice.levers}
    return SteeredPlant(records, effects, standing, product=advice.product)


def _mill_samples(
    records: pd.DataFrame, product: str, start: date, last: date, settings: Settings
) -> pd.DataFrame:
    columns = [*KEY, "mill", *settings.product(product).levers, settings.target]
    day = last + timedelta(days=2 * settings.target_age)
    table = MillSamples.of(records, product, day, settings, since=start).table
    return table.filter(columns).reset_index(drop=True)
