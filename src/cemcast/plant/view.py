"""One view of a plant on a day."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import pandas as pd

from cemcast.causes.lab import LabOffset, lab_offset
from cemcast.conformity.risks import with_risks
from cemcast.drift.episodes import Episode
from cemcast.drift.store import page_of
from cemcast.forecast.promotion.history import History
from cemcast.forecast.readiness import Readiness, readiness
from cemcast.night.plant_day import ProductDay
from cemcast.night.sequence import Night
from cemcast.night.steps import with_champion, with_forecasts
from cemcast.plant.concerns.record import Record, read_record
from cemcast.plant.last_runs import LastRuns, last_runs
from cemcast.plant.product import ProductView
from cemcast.plant.questions import questions_in
from cemcast.plant.recall import recall
from cemcast.plant.stored import StoredPlant, last_day_of_work
from cemcast.records.checks.suspects import find_suspects
from cemcast.records.columns import KEY
from cemcast.records.findings import gather
from cemcast.settings import Settings
from cemcast.workspace.history.journal import Journal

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

    @property
    def last_run(self) -> date | None:
        """The day of the last run. Seen from an earlier day, it is the last that left a trace."""
        workspace = self.stored.workspace
        if (latest := workspace.state.last_run) is None or latest <= self.as_of:
            return latest
        days = *self.record.days, last_day_of_work(workspace, self.stored.store)
        return max(filter(None, days), default=None)

    @cached_property
    def last_read(self) -> date:
        """The day up to which the lab's records have been read."""
        return self.stored.store.day

    @cached_property
    def record(self) -> Record:
        """The concerns of earlier days, under their products' present names."""
        return read_record(self.stored.workspace).renamed(self.stored.store.present_name)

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


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
