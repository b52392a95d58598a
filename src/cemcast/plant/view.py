"""One view of a plant on a day, and the same cut by product."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from cemcast.advice.result import Advice
from cemcast.causes.lab import LabOffset, lab_offset
from cemcast.conformity.characteristic import Characteristic, characteristics, forecasts_of
from cemcast.conformity.requirements import Requirements, requirements
from cemcast.conformity.risks import early_ages, with_risks
from cemcast.conformity.samples import judged
from cemcast.drift.episodes import Episode
from cemcast.drift.store import page_of
from cemcast.forecast.issuing import early_columns
from cemcast.forecast.promotion.history import History
from cemcast.forecast.readiness import DORMANT_AFTER, Readiness, readiness
from cemcast.night.plant_day import ProductDay
from cemcast.night.sequence import Night
from cemcast.night.steps import with_champion, with_forecasts
from cemcast.plant.concerns.record import Record, read_record
from cemcast.plant.last_runs import LastRuns, last_runs
from cemcast.plant.questions import questions_in
from cemcast.plant.recall import recall
from cemcast.plant.risks import risks_of
from cemcast.plant.stored import StoredPlant
from cemcast.records.checks.suspects import find_suspects
from cemcast.records.columns import KEY, strength
from cemcast.records.findings import gather
from cemcast.records.timeline import due_on, known_on
from cemcast.settings import Product, Settings
from cemcast.workspace.history.journal import Journal

if TYPE_CHECKING:
    from cemcast.advice.guidance import Guidance

_FORECAST_NUMBERS = ["stage", "forecast", "lower", "upper", "risk"]
_SCORED_NUMBERS = [*_FORECAST_NUMBERS, "spreadsheet", "recent_mean", "actual"]
# What a forecast that has nothing to remark on holds.
_UNREMARKABLE = {
    **dict.fromkeys(["outside", "beyond", "weakened_by"], ""),
    **dict.fromkeys(["assumed", "if_real"], 0.0),
    "provisional": False,
}
TELLING_LOSS = 1.0  # MPa, from which an input counts as a cause of a weak forecast


@dataclass(frozen=True)
class PlantView:
    """A plant as of one day. The tables hold all products, and any of them may be empty.

    Each part is worked out when it is first asked for. After a `night` the view takes over what
    that made, and `notices` are sentences on the damage that it found and got past. A view that
    `recalls` loads no model while the last page's forecasts still stand.
    """

    stored: StoredPlant
    night: Night | None = None
    notices: Sequence[str] = ()
    recalls: bool = False
    is_lab_corrected: bool = False

    @property
    def name(self) -> str:
        return self.stored.workspace.name

    @property
    def as_of(self) -> date:
        return self.stored.day

    @property
    def settings(self) -> Settings:
        return self.stored.settings

    @property
    def records(self) -> pd.DataFrame:
        return self.stored.records

    @property
    def episodes(self) -> Sequence[Episode]:
        return self.night.episodes if self.night else self.stored.episodes

    @cached_property
    def journal(self) -> Journal:
        return self.stored.journal

    @cached_property
    def last_runs(self) -> LastRuns:
        return last_runs(self.stored.workspace)

    @cached_property
    def last_read(self) -> date:
        """The day up to which the lab's records have been read."""
        return self.stored.store.day

    @cached_property
    def record(self) -> Record:
        """The concerns of earlier days, under their products' present names."""
        former = self.stored.store.former_products
        names = {old: name for name, own in former.items() for old in own}
        spelt = {self.settings.product_name(name): name for name in self.readiness}
        return read_record(self.stored.workspace).renamed(
            lambda old: names.get(old) or spelt.get(self.settings.product_name(old), old)
        )

    @cached_property
    def readiness(self) -> Mapping[str, Readiness]:
        products = self.stored.records_of.items()
        return {name: readiness(own, name, self.as_of, self.settings) for name, own in products}

    @cached_property
    def histories(self) -> Mapping[str, History]:
        tonight = self.night.products if self.night else {}
        return {
            name: tonight[name].history if name in tonight else self.stored.models.history(name)
            for name in self.readiness
        }

    @cached_property
    def product_days(self) -> Mapping[str, ProductDay]:
        """Each product with its champion and that one's forecasts."""
        if self.night:
            return self.night.products
        plant = self.stored
        return {name: with_forecasts(plant, with_champion(plant, name)) for name in self.readiness}

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """The latest forecast of each curing sample, and the `model_version` that made it."""
        table = _stacked(
            product.forecasts.table.assign(model_version=product.history.champion)
            for product in self.product_days.values()
            if product.forecasts
        )
        return with_risks(table, self.settings)

    @cached_property
    def explained(self) -> pd.DataFrame:
        """The forecasts, with `weakened_by`: the inputs that cost much, joined by commas."""
        given = self.stored, self.histories, self.is_lab_corrected
        if self.recalls and (recalled := recall(*given)) is not None:
            return recalled
        if self.explanations.empty:
            return self.forecasts
        added = self.explanations.groupby([*KEY, "column"], as_index=False)["mpa"].sum()
        losses = added[added["mpa"] <= -TELLING_LOSS].groupby(KEY)["column"].agg(",".join)
        return self.forecasts.join(losses.rename("weakened_by"), on=KEY)

    @cached_property
    def lab(self) -> LabOffset | None:
        """What the lab is suspected of adding to the strengths."""
        if self.is_lab_corrected or self.records.empty:
            return None
        return lab_offset(self.records, self.as_of, self.settings)

    @cached_property
    def without_lab(self) -> PlantView | None:
        """The plant as a sound lab would have shown it, if the lab is suspected."""
        if self.lab is None:
            return None
        stored = replace(self.stored, records=self.lab.taken_out(self.records))
        return PlantView(stored, recalls=self.recalls, is_lab_corrected=True)

    @cached_property
    def explanations(self) -> pd.DataFrame:
        return _stacked(p.forecasts.explanation for p in self.product_days.values() if p.forecasts)

    @cached_property
    def descriptions(self) -> Mapping[str, str]:
        """A sentence on what each champion is."""
        return {name: p.champion.description for name, p in self.product_days.items() if p.champion}

    @cached_property
    def drift_pages(self) -> Mapping[Episode, str]:
        """The Evidently pages that exist, as paths from the workspace's root."""
        root = self.stored.workspace.root
        return {e: page_of(e) for e in self.episodes if (root / page_of(e)).exists()}

    @cached_property
    def findings(self) -> pd.DataFrame:
        """The cells that were set aside or look wrong."""
        return gather([self.stored.store.findings, find_suspects(self.records, self.settings)])

    @cached_property
    def corrections(self) -> pd.DataFrame:
        """Every correction, move and withdrawal, as `records --changes` lists them."""
        return self.stored.store.changes

    @cached_property
    def questions(self) -> Sequence[str]:
        return questions_in(self.stored.store)

    @cached_property
    def products(self) -> list[ProductView]:
        """Active cements first, then those still collecting, then those no longer made.

        The lab's reference cement is none of them.
        """
        views = [ProductView(name, self) for name, ready in self.readiness.items() if ready.samples]
        made = (view for view in views if not view.aims.reference)
        return sorted(made, key=lambda view: (view.idle, view.readiness.state, view.name))


@dataclass(frozen=True)
class ProductView:
    """One product's part of a plant."""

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


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
