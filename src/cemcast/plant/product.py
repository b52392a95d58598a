"""One product's part of a plant's view."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from cemcast.advice.result import Advice
from cemcast.conformity.characteristic import Characteristic, characteristics, forecasts_of
from cemcast.conformity.requirements import Requirements, requirements
from cemcast.conformity.risks import early_ages
from cemcast.conformity.samples import judged
from cemcast.forecast.issuing import early_columns
from cemcast.forecast.promotion.history import History
from cemcast.forecast.readiness import DORMANT_AFTER, Readiness
from cemcast.plant.risks import risks_of
from cemcast.records.columns import KEY, strength
from cemcast.records.timeline import due_on, known_on
from cemcast.settings import Product

if TYPE_CHECKING:
    from cemcast.advice.guidance import Guidance
    from cemcast.plant.view import PlantView

_FORECAST_NUMBERS = ["stage", "forecast", "lower", "upper", "risk"]
_SCORED_NUMBERS = [*_FORECAST_NUMBERS, "spreadsheet", "recent_mean", "actual"]
# What a forecast that has nothing to remark on holds.
_UNREMARKABLE = {
    **dict.fromkeys(["outside", "beyond", "weakened_by"], ""),
    **dict.fromkeys(["assumed", "if_real"], 0.0),
    "provisional": False,
}


@dataclass(frozen=True)
class ProductView:
    """The view's tables cut to one product. Each is worked out when it is first asked for."""

    name: str
    plant: PlantView

    @property
    def readiness(self) -> Readiness:
        return self.plant.readiness[self.name]

    @cached_property
    def last_sampled(self) -> date:
        return self.plant.stored.records_of[self.name]["sampled_at"].max().date()

    @property
    def idle(self) -> bool:
        """Dormant, or given up before it had enough results for a model."""
        return self.plant.as_of - self.last_sampled > DORMANT_AFTER

    @property
    def history(self) -> History:
        return self.plant.histories[self.name]

    @property
    def aims(self) -> Product:
        return self.plant.settings.product(self.name)

    @cached_property
    def requirements(self) -> Requirements:
        return requirements(self.name, self.plant.settings)

    @cached_property
    def records(self) -> pd.DataFrame:
        """Its samples, each with a `mill`, without the slips that would pass for strengths."""
        records = judged(self.plant.stored.records_of[self.name])
        return records.assign(mill=records["mill"].fillna("") if "mill" in records else "")

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Each with its sample's `mill`, and with the forecast `without_lab`'s offset, if any."""
        every = self.plant.explained
        early = [c for age in early_ages(every) for c in (*early_columns(age), f"risk_{age}d")]
        mine = self._mine(every, [*_FORECAST_NUMBERS, *early], *_UNREMARKABLE)
        remarks = {
            name: mine[name].astype(object).fillna(usual).astype(type(usual))
            for name, usual in _UNREMARKABLE.items()
        }
        sound = self.plant.without_lab.explained if self.plant.without_lab else pd.DataFrame()
        without = self._mine(sound, ["forecast"]).rename(columns={"forecast": "without_lab"})
        return mine.assign(**remarks).merge(self.records[[*KEY, "mill"]]).merge(without, "left")

    @property
    def is_provisional(self) -> bool:
        """Whether its forecasts come from a model that it has borrowed."""
        return bool(self.forecasts["provisional"].any())

    @cached_property
    def risks(self) -> pd.DataFrame:
        """A row for each limit or edge of the band that a forecast could miss, the worst first."""
        settings, table = self.plant.settings, self.forecasts
        ages = settings.target_age, *early_ages(table)
        ahead = {
            age: forecasts_of(strength(age), table, settings).assign(mill=table["mill"])
            for age in ages
        }
        return risks_of(ahead, self.requirements, self.aims.band, settings.target_age)

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self._mine(self.plant.stored.scored, _SCORED_NUMBERS).dropna(subset="actual")

    @cached_property
    def last_year_scored(self) -> pd.DataFrame:
        days = self.scored["sampled_at"]
        return self.scored[days > days.max() - pd.Timedelta(days=365)]

    @cached_property
    def characteristics(self) -> list[Characteristic]:
        tables = self.records, self.forecasts, self.last_year_scored
        return characteristics(*tables, self.name, self.plant.as_of, self.plant.settings)

    @cached_property
    def guidance(self) -> Guidance:
        from cemcast.plant.steering import guidance_of  # `status` needs none of its libraries

        return guidance_of(self)

    @property
    def advice(self) -> Advice:
        return self.guidance.advice

    def results(self, age: int) -> pd.DataFrame:
        """The strengths measured at an age, as `value`, and when each was tested and known."""
        column = strength(age)
        records = self.records if column in self.records else self.records.assign(**{column: None})
        days = {"tested_on": due_on(records, age), "known_on": known_on(records, column, {})}
        return records[[*KEY, "mill"]].assign(value=records[column].astype(float), **days).dropna()

    def _mine(self, table: pd.DataFrame, numbers: list[str], *others: str) -> pd.DataFrame:
        mine = self.records[KEY][:0] if table.empty else table[table["product"] == self.name]
        mine = mine.reindex(columns=[*KEY, *numbers, *others])
        return mine.astype(dict.fromkeys(numbers, float)).reset_index(drop=True)
