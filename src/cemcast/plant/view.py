"""Everything that the plant's page shows, and the same cut by product."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import pandas as pd

from cemcast.conformity import limits
from cemcast.conformity.characteristic import Characteristic, characteristics
from cemcast.drift.episodes import Episode
from cemcast.forecast.promotion.history import History
from cemcast.forecast.readiness import DORMANT_AFTER, Readiness
from cemcast.forecast.risk import chance_outside
from cemcast.records.checks.screening import screen
from cemcast.records.columns import FINDING_COLUMNS, IDENTITY, KEY, strength
from cemcast.records.timeline import known_on
from cemcast.settings import Limits, Product, Settings

_FORECAST_NUMBERS = ["stage", "forecast", "lower", "upper", "risk"]
_SCORED_NUMBERS = [*_FORECAST_NUMBERS, "spreadsheet", "recent_mean", "actual"]


@dataclass(frozen=True)
class PlantView:
    """A plant as of one day. The tables hold all products, and any of them may be empty."""

    as_of: date
    settings: Settings
    records: pd.DataFrame  # as known on that day
    readiness: Mapping[str, Readiness]  # of every product
    forecasts: pd.DataFrame = field(default_factory=pd.DataFrame)  # the latest of each sample
    explanations: pd.DataFrame = field(default_factory=pd.DataFrame)
    scored: pd.DataFrame = field(default_factory=pd.DataFrame)
    histories: Mapping[str, History] = field(default_factory=dict)
    descriptions: Mapping[str, str] = field(default_factory=dict)  # of the champions
    episodes: Sequence[Episode] = ()
    drift_pages: Mapping[Episode, str] = field(default_factory=dict)  # relative to the page
    findings: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=FINDING_COLUMNS))
    problems: Sequence[str] = ()  # of tonight's run, as sentences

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
        return self.records["sampled_at"].max().date()

    @property
    def idle(self) -> bool:
        """Dormant, or given up before it had enough results for a model."""
        return self.plant.as_of - self.last_sampled > DORMANT_AFTER

    @property
    def history(self) -> History:
        return self.plant.histories.get(self.name, History(self.name))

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
        records = self.plant.records
        needed = [
            c for c in records if c in (*IDENTITY, "sample_type") or c.startswith("strength_")
        ]
        return screen(records.loc[records["product"] == self.name, needed], {})

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """With `spec_risk`, the chance of missing the specification."""
        mine = self._mine(self.plant.forecasts, _FORECAST_NUMBERS)
        return mine.assign(spec_risk=chance_outside(mine, limits.sample_bounds(self.spec)))

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self._mine(self.plant.scored, _SCORED_NUMBERS).dropna(subset="actual")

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
