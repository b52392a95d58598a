"""One view of a plant on a day, and the same cut by product."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import pandas as pd

from cemcast.conformity import limits
from cemcast.conformity.characteristic import Characteristic, characteristics
from cemcast.drift.episodes import Episode
from cemcast.drift.store import page_of
from cemcast.forecast.promotion.history import History
from cemcast.forecast.readiness import DORMANT_AFTER, Readiness, readiness
from cemcast.forecast.risk import chance_outside
from cemcast.night.plant_day import ProductDay
from cemcast.night.sequence import Night
from cemcast.night.steps import with_champion, with_forecasts
from cemcast.plant.questions import questions_in
from cemcast.plant.stored import StoredPlant
from cemcast.records.checks.screening import screen
from cemcast.records.checks.suspects import find_suspects
from cemcast.records.columns import IDENTITY, KEY, strength
from cemcast.records.findings import gather
from cemcast.records.timeline import known_on
from cemcast.settings import Limits, Product, Settings

_FORECAST_NUMBERS = ["stage", "forecast", "lower", "upper", "risk"]
_SCORED_NUMBERS = [*_FORECAST_NUMBERS, "spreadsheet", "recent_mean", "actual"]


@dataclass(frozen=True)
class PlantView:
    """A plant as of one day. The tables hold all products, and any of them may be empty.

    Each part is worked out when it is first asked for, so `status` loads no model. After a `night`
    the view takes over what that made. `problems` are the run's failures, and `notices` the
    damage that it found and got past, as sentences.
    """

    stored: StoredPlant
    night: Night | None = None
    problems: Sequence[str] = ()
    notices: Sequence[str] = ()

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
        return _stacked(
            product.forecasts.table.assign(model_version=product.history.champion)
            for product in self.product_days.values()
            if product.forecasts
        )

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
    def questions(self) -> Sequence[str]:
        return questions_in(self.stored.store)

    @cached_property
    def products(self) -> list["ProductView"]:
        """Active products first, then those still collecting, then those no longer made."""
        views = [ProductView(name, self) for name, ready in self.readiness.items() if ready.samples]
        return sorted(views, key=lambda view: (view.idle, view.readiness.state, view.name))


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

    @property
    def spec(self) -> Limits:
        """The specification at the target age."""
        return self.aims.spec.get(self.plant.settings.target_age, Limits())

    @cached_property
    def records(self) -> pd.DataFrame:
        """Its dates and strengths, without the typing slips that would pass for results."""
        records = self.plant.stored.records_of[self.name]
        needed = [
            c for c in records if c in (*IDENTITY, "sample_type") or c.startswith("strength_")
        ]
        return screen(records[needed], {})

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """With `spec_risk`, the chance of missing the specification."""
        mine = self._mine(self.plant.forecasts, _FORECAST_NUMBERS)
        return mine.assign(spec_risk=chance_outside(mine, limits.sample_bounds(self.spec)))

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

    def results(self, age: int) -> pd.DataFrame:
        """The strengths measured at an age, as `value`, with the day each was `known_on`."""
        column = strength(age)
        records = self.records if column in self.records else self.records.assign(**{column: None})
        known = known_on(records, column, {})
        return records[KEY].assign(value=records[column].astype(float), known_on=known).dropna()

    def _mine(self, table: pd.DataFrame, numbers: list[str]) -> pd.DataFrame:
        if table.empty:
            return self.records[KEY][:0].assign(**dict.fromkeys(numbers, 0.0))
        mine = table[table["product"] == self.name].reindex(columns=[*KEY, *numbers])
        return mine.astype(dict.fromkeys(numbers, float)).reset_index(drop=True)


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
