"""A workspace as a night and the view read it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from typing import Protocol

import pandas as pd

from cemcast.advice.following import Fate, moves_in
from cemcast.drift.episodes import Episode
from cemcast.drift.store import load_episodes, save_episodes
from cemcast.drift.withdrawn import unless_withdrawn
from cemcast.forecast.accuracy import score_issued
from cemcast.night.plant_day import Models, PlantDay
from cemcast.workspace.folder import Workspace
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import PlantEvent
from cemcast.workspace.store import Store
from cemcast.workspace.told.advised import load_advised
from cemcast.workspace.told.issued import append_issued, load_issued


class RenamableModels(Models, Protocol):
    def following(self, former_names: Mapping[str, Sequence[str]]) -> Models:
        """The same models, with each product's found under its former names too."""


@dataclass(frozen=True)
class StoredPlant(PlantDay):
    """A plant's day in a workspace. Each file is read when it is first needed, and only then."""

    workspace: Workspace
    store: Store

    @classmethod
    def of(cls, workspace: Workspace, store: Store, models: RenamableModels) -> StoredPlant:
        """A product that was renamed keeps its settings and its models."""
        settings = workspace.settings.following(store.former_products)
        followed = models.following(store.former_products)
        return cls(workspace.day, settings, store.records, followed, workspace, store)

    @property
    def journal(self) -> Journal:
        return self.store.journal

    @cached_property
    def issued(self) -> pd.DataFrame:
        return self.store.under_present_keys(load_issued(self.workspace))

    @cached_property
    def scored(self) -> pd.DataFrame:
        return score_issued(fit_to_score(self.issued, self.store), self.records, self.settings)

    @cached_property
    def episodes(self) -> tuple[Episode, ...]:
        return self._unless_withdrawn(self._watched)

    @cached_property
    def _watched(self) -> tuple[Episode, ...]:
        names = {old: name for name, own in self.store.former_products.items() for old in own}
        return tuple(e.of(names.get(e.product, e.product)) for e in load_episodes(self.workspace))

    @cached_property
    def tried_effects(self) -> Callable[[str], Mapping[str, Mapping[int, float]]]:
        """By a product's name, the effects that its trials show. Each is worked out once."""
        from cemcast.advice.advising import tried_effects

        given = self.day, self.settings, self.journal
        return cache(lambda product: tried_effects(self.records, product, *given))

    def keep_forecasts(self, forecasts: pd.DataFrame) -> None:
        append_issued(self.workspace, forecasts)

    def check_drift(self, trained_through: Mapping[str, date]) -> tuple[Episode, ...]:
        """Evidently gives the verdicts, and each source's silence is watched by itself."""
        from cemcast.drift.evidently_tests import judge_with_evidently as judge
        from cemcast.drift.watch import watch

        given = self.records, self.scored, self._watched, self.day, self.settings, trained_through
        last_check, feeds = self.workspace.state.last_drift_check, self.store.feeds()
        meant = Journal((*self.journal.entries, *self._advised_events()))
        episodes = watch(*given, last_check, feeds=feeds, judge=judge, journal=meant)
        save_episodes(self.workspace, episodes)
        self.workspace.update(last_drift_check=self.day)
        return self._unless_withdrawn(episodes)

    def _advised_events(self) -> Iterator[PlantEvent]:
        """A move that was advised is no cause for alarm, even if nobody has logged it."""
        for move in moves_in(load_advised(self.workspace, self.store)):
            if move.fate is not Fate.LAPSED and move.lever in self.records:
                event = PlantEvent(day=move.since, date=move.since, text="", product=move.product)
                yield event.model_copy(update={"set_points": {move.lever: move.advised}})

    def _unless_withdrawn(self, episodes: Sequence[Episode]) -> tuple[Episode, ...]:
        """This is never stored, so that an alert comes back if the withdrawal is undone."""
        return tuple(unless_withdrawn(episode, self.journal) for episode in episodes)


def fit_to_score(issued: pd.DataFrame, store: Store) -> pd.DataFrame:
    """The issued forecasts without those that a faulty test misled, and without an unfair rival.

    The first release, whose forecasts have no `outside`, kept a weaker plain regression.
    """
    issued = store.withdrawn.without_misled(issued)
    if "spreadsheet" not in issued:
        return issued
    is_fair = issued.reindex(columns=["outside"])["outside"].notna()
    return issued.assign(spreadsheet=issued["spreadsheet"].where(is_fair))


def last_day_of_work(workspace: Workspace, store: Store) -> date | None:
    """The latest day, up to the workspace's, on which a sample arrived or a forecast was issued."""
    arrivals = store.saved.ledger.samples["_arrived_on"]
    days = pd.concat([arrivals, load_issued(workspace, since=date.min)["issued_on"]]).dt.date
    return max(days[days <= workspace.day], default=None)
