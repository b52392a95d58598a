"""What a night works on: the records of one day, and what earlier nights have left behind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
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
    from cemcast.forecast.answering.answers import CuringForecasts
    from cemcast.forecast.forecaster import Forecaster
    from cemcast.forecast.promotion.candidate import Candidate


class Models(Protocol):
    """Where models and their verdicts are kept: in MLflow, or in a backtest's memory."""

    keeps_every_model: bool  # if not, a candidate that must wait needs no training

    def history(self, product: str) -> History: ...

    def load(self, product: str, version: int) -> Forecaster: ...

    def register(
        self, candidate: Candidate, verdict: Decision, records: pd.DataFrame, reason: str
    ) -> int:
        """Store a candidate together with its verdict, and give the version that it became."""

    def settle(self, history: History) -> History:
        """Bring what is stored about a product into line with its history, and give that back."""


@dataclass(frozen=True)
class PlantDay(ABC):
    """A plant as a day finds it. A subclass says where its forecasts and alerts are kept."""

    day: date
    settings: Settings
    records: pd.DataFrame
    models: Models

    @property
    def own_records(self) -> pd.DataFrame:
        """The records of the products that the night is for."""
        return self.records

    @cached_property
    def records_of(self) -> dict[str, pd.DataFrame]:
        """Each product's records, in the order of their names."""
        return dict(list(self.own_records.groupby("product")))

    @cached_property
    def scored(self) -> pd.DataFrame:
        """The issued forecasts whose result is in. Tonight's own can't be among them."""
        return score_issued(self.issued, self.own_records, self.settings)

    @property
    @abstractmethod
    def issued(self) -> pd.DataFrame:
        """The forecasts that earlier runs issued."""

    @property
    @abstractmethod
    def episodes(self) -> tuple[Episode, ...]:
        """The alerts as earlier runs left them."""

    @abstractmethod
    def keep_forecasts(self, forecasts: pd.DataFrame) -> None:
        """Add to the issued forecasts."""

    @abstractmethod
    def check_drift(self, trained_through: Mapping[str, date]) -> tuple[Episode, ...]:
        """Call `drift.watch`, and keep and give all episodes, with the new ones last."""


@dataclass(frozen=True)
class ProductDay:
    """One product, as far as the steps have taken it. `champion` is None if it has no model."""

    history: History
    champion: Forecaster | None = None
    forecasts: CuringForecasts | None = None
    events: tuple[Event, ...] = ()  # tonight's

    @property
    def name(self) -> str:
        return self.history.product

    @property
    def known_through(self) -> date | None:
        return self.champion.known_through if self.champion else None
