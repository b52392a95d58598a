"""A workspace as a night and the view read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from cemcast.drift.episodes import Episode
from cemcast.drift.store import load_episodes, save_episodes
from cemcast.night.plant_day import Models, PlantDay
from cemcast.workspace.folder import Workspace
from cemcast.workspace.issued import append_issued, load_issued
from cemcast.workspace.store import Store


@dataclass(frozen=True)
class WorkspaceArchive:
    """The forecasts and alerts in a workspace's files."""

    workspace: Workspace
    store: Store

    def issued(self) -> pd.DataFrame:
        return load_issued(self.workspace)

    def add_issued(self, forecasts: pd.DataFrame) -> None:
        append_issued(self.workspace, forecasts)

    def episodes(self) -> tuple[Episode, ...]:
        return load_episodes(self.workspace)

    def save_drift_check(self, episodes: Sequence[Episode]) -> None:
        save_episodes(self.workspace, episodes)
        self.workspace.update(last_drift_check=self.workspace.day)

    def last_drift_check(self) -> date | None:
        return self.workspace.state.last_drift_check

    def feeds(self) -> dict[str, pd.Series]:
        return self.store.feeds(self.workspace)


@dataclass(frozen=True)
class StoredPlant(PlantDay):
    """A plant's day whose archive is a workspace."""

    archive: WorkspaceArchive

    @classmethod
    def of(cls, workspace: Workspace, store: Store, models: Models) -> "StoredPlant":
        archive = WorkspaceArchive(workspace, store)
        return cls(workspace.day, workspace.settings, store.records(workspace), archive, models)

    @property
    def workspace(self) -> Workspace:
        return self.archive.workspace
