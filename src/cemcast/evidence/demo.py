"""The demo's simulated plant: one cement drifts, and the other takes the advice and saves."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from cemcast.advice.guidance import advice_rows
from cemcast.evidence.steering import Steering
from cemcast.records.columns import ORDER
from cemcast.records.simulation import PRODUCTS, Cement, Shift, SteeredPlant, as_export, simulate
from cemcast.records.simulation.wandering import EFFECTS, LEVER_SCATTER
from cemcast.settings import FILE_NAME, load_settings
from cemcast.settings.editing import Place, edited
from cemcast.workspace.files import write_atomically
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept.journal import SettingsChange, add_to_journal
from cemcast.workspace.setup import DEMO_EXPORT, set_up
from cemcast.workspace.store import load_store
from cemcast.workspace.told.advised import keep_advised

HISTORY_DAYS = 600
NIGHTS = (150, 90, 60, 30, 0)  # days ago; a real plant runs every night
ADVISED = range(87, 0, -3)  # days ago on which the mills follow the advice
SEED = 0
DRIFTING, STEERED, *_ = PRODUCTS
WHO = "the demo"
CLINKER, LOWER_TARGET = 88.0, 50.0
TONNES, CO2 = 400_000, 8.5  # a year, and kg a tonne for a point of clinker; all assumed
_AIMS = {
    "floor": 48.0,
    "tonnes_per_year": TONNES,
    "levers": {"clinker": {"range": [80, 92], "step": 1, "cost": 0.45, "co2": CO2}},
}


@dataclass(frozen=True)
class Demo:
    """A workspace with the simulated lab's export, and what its mills did between the nights."""

    root: Path
    today: date
    steering: Steering

    @classmethod
    def set_up(cls, root: Path, today: date) -> Self:
        plant, first = _plant(today), today - timedelta(days=NIGHTS[0])
        _export(root, plant, first)
        set_up(root, str(root / DEMO_EXPORT), first)
        aims: dict[Place, object] = {
            ("products", STEERED, name): value for name, value in _AIMS.items()
        }
        _edit(root, {("plant",): "Simulated plant", **aims})
        return cls(root, today, Steering(plant, STEERED, load_settings(root / FILE_NAME), None))

    @property
    def nights(self) -> list[date]:
        return [self.today - timedelta(days=ago) for ago in NIGHTS]

    def live_until(self, night: date) -> str:
        """Bring the export up to a night, and say what the mills have done since the last."""
        earlier = max((day for day in self.nights if day < night), default=night)
        days = [self.today - timedelta(days=ago) for ago in ADVISED]
        days = [day for day in days if earlier <= day < night]
        told = self._follow(days) if days else ""
        _export(self.root, self.steering.plant, night)
        return told

    @property
    def saving(self) -> str:
        """What the steered cement has saved since its target was lowered."""
        records = self.steering.plant.records()
        is_later = records["sampled_at"] > pd.Timestamp(self.steering.given[0].day)
        less = CLINKER - records.loc[is_later, "clinker"].mean()
        points = less * TONNES
        return (
            f"With the advice, {STEERED} has needed {less:.1f} points less clinker. At assumed "
            f"figures, a year of that saves {round(points / 100, -2):,.0f} t of clinker and "
            f"{round(points * CO2 / 1000, -2):,.0f} t of CO2."
        )

    def _follow(self, days: list[date]) -> str:
        told = "" if self.steering.given else self._lower_target(days[0])
        workspace, logged = open_workspace(self.root, days[0]), len(self.steering.events)
        store = load_store(workspace)
        for day in days:
            advice = self.steering.advise(day)
            keep_advised(replace(workspace, day=day), store, advice_rows([advice]))
            for mill in advice.mills:
                self.steering.follow(mill, day)
        for event in (moves := self.steering.events[logged:]):
            add_to_journal(self.root, event.model_copy(update={"who": WHO}))
        return f"{told}The mills follow the advice, and log {len(moves)} set points."

    def _lower_target(self, day: date) -> str:
        aims = self.steering.settings.product(STEERED)
        before, band = aims.target or LOWER_TARGET, np.array(aims.band)
        changes = {"target": LOWER_TARGET, "band": (band + LOWER_TARGET - before).round(1).tolist()}
        _edit(self.root, {("products", STEERED, name): value for name, value in changes.items()})
        self.steering.settings = load_settings(self.root / FILE_NAME)
        text = f"target from {before:g} to {LOWER_TARGET:g}, and the band with it."
        add_to_journal(self.root, SettingsChange(day=day, who=WHO, product=STEERED, text=text))
        return f"The plant lowers the target of {STEERED} from {before:g} to {LOWER_TARGET:g} MPa. "


def _plant(today: date) -> SteeredPlant:
    """The loss on ignition of one cement has lately risen. The other is too strong."""
    start = today - timedelta(days=HISTORY_DAYS - 1)
    rise = Shift("loi", today - timedelta(days=22), 1.3)
    simulated = partial(simulate, HISTORY_DAYS, start=start, seed=SEED, missing=0.05)
    drifting = simulated(products=[Cement(DRIFTING)], drifts=[rise])
    steady = simulated(products=[Cement(STEERED)], truth="linear", noise=0.8)
    records = pd.concat([drifting, steady]).sort_values(ORDER, ignore_index=True)
    random = np.random.default_rng(SEED)
    clinker = random.normal(CLINKER, LEVER_SCATTER["clinker"], len(records)).round(1)
    records["clinker"] = np.where(records["product"] == STEERED, clinker, np.nan)
    effects = {"clinker": EFFECTS["clinker"]}
    return SteeredPlant(records, effects, {"clinker": CLINKER}, product=STEERED)


def _export(root: Path, plant: SteeredPlant, day: date) -> None:
    export = as_export(plant.records(day))
    write_atomically(root / DEMO_EXPORT, export.to_csv(index=False, float_format="%g"))


def _edit(root: Path, changes: dict[Place, object]) -> None:
    text = (root / FILE_NAME).read_text(encoding="utf-8")
    write_atomically(root / FILE_NAME, edited(text, changes))
