"""What a night works on: the records of one day, and what earlier nights have left behind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import pandas as pd

from cemcast.drift.episodes import Episode
from cemcast.events import Event
from cemcast.forecast.accuracy import score_issued
from cemcast.forecast.promotion.history import Decision, History
from cemcast.settings import Settings

if TYPE_CHECKING:
    from cemcast.forecast.forecaster import CuringForecasts, Forecaster
    from cemcast.forecast.promotion.candidate import Candidate


class Archive(Protocol):
    """Where forecasts and alerts are kept: in a workspace, or in a backtest's memory."""

    def issued(self) -> pd.DataFrame: ...

    def add_issued(self, forecasts: pd.DataFrame) -> None: ...

    def episodes(self) -> tuple[Episode, ...]: ...

    def save_drift_check(self, episodes: Sequence[Episode]) -> None: ...

    def last_drift_check(self) -> date | None: ...

    def feeds(self) -> Mapping[str, pd.Series] | None:
        """The sampling dates that each source has given, or None if sources are not told apart."""


class Models(Protocol):
    """Where models and their verdicts are kept: in MLflow, or in a backtest's memory."""

    keeps_every_model: bool  # if not, a candidate that must wait needs no training

    def name(self, product: str) -> str:
        """The name under which a product's models are kept."""

    def history(self, product: str) -> History: ...

    def load(self, product: str, version: int) -> "Forecaster": ...

    def register(
        self, candidate: "Candidate", verdict: Decision, records: pd.DataFrame, reason: str
    ) -> int:
        """Store a candidate together with its verdict, and give the version that it became."""

    def settle(self, history: History) -> History:
        """Bring what is stored about a product into line with its history, and give that back."""


@dataclass(frozen=True)
class PlantDay:
    """A plant as a day finds it. Each part is read when it is first needed, and only then."""

    day: date
    settings: Settings
    records: pd.DataFrame
    archive: Archive
    models: Models

    @cached_property
    def records_of(self) -> dict[str, pd.DataFrame]:
        """Each product's records, in the order of their names."""
        return dict(list(self.records.groupby("product")))

    @cached_property
    def issued(self) -> pd.DataFrame:
        return self.archive.issued()

    @cached_property
    def scored(self) -> pd.DataFrame:
        """The issued forecasts whose result is in. Tonight's own can't be among them."""
        return score_issued(self.issued, self.records, self.settings)

    @cached_property
    def episodes(self) -> tuple[Episode, ...]:
        return self.archive.episodes()


@dataclass(frozen=True)
class ProductDay:
    """One product, as far as the steps have taken it. `champion` is None if it has no model."""

    history: History
    champion: "Forecaster | None" = None
    forecasts: "CuringForecasts | None" = None
    events: tuple[Event, ...] = ()  # tonight's

    @property
    def name(self) -> str:
        return self.history.product
