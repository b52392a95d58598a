"""One product's forecaster: the object that is registered, loaded and used each night."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cemcast.forecast import storage
from cemcast.forecast.answering.analyses import Asked, among_records, within_reach
from cemcast.forecast.answering.answers import LATE, Band, CuringForecasts, answer
from cemcast.forecast.answering.reading import Reading
from cemcast.forecast.beyond.experience import Experience
from cemcast.forecast.issuing import GROUNDS_TYPES
from cemcast.forecast.known import typed_dates
from cemcast.forecast.models.arrays import day_number
from cemcast.forecast.models.borrowed import Borrowed
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.forecast.models.layout import ColumnLayout
from cemcast.forecast.models.level.posterior import LOOKBACK, PERIOD
from cemcast.forecast.models.model import Model
from cemcast.forecast.models.rules import LineRule
from cemcast.forecast.ranges import Ranges
from cemcast.learning.decay import HORIZON


@dataclass(frozen=True)
class Forecaster:
    """One product's trained model, with the simple rules beside it and the scale of its ranges.

    A forecast depends on this, on the records and on the date, and on nothing else. It reads the
    other samples as they were known on its stage's day, and its own values up to its stage as known
    on the date. So it stands until its stage, its model or its own inputs change, and only a step
    that shows in between widens its range.
    """

    product: str
    stages: tuple[int, ...]
    trained_through: date  # the sampling day of the last result that it learned from
    description: str
    params: dict[str, Any]
    layout: ColumnLayout
    model: Model
    rules: dict[str, LineRule]
    ranges: Ranges
    experience: Experience | None = None  # if not, the records tell it
    levers: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def target_age(self) -> int:
        return self.layout.ages[-1]

    @property
    def early_ages(self) -> list[int]:
        """The stages whose own strength is forecast too, while it is still to come."""
        return [age for age in self.layout.ages[:-1] if age in self.stages]

    @property
    def known_through(self) -> date:
        """The day on which its last result was due. Only later samples can test it."""
        return self.trained_through + timedelta(days=self.target_age)

    @property
    def is_provisional(self) -> bool:
        """Whether its model is borrowed from another product."""
        return isinstance(self.model, Borrowed)

    def renamed(self, product: str, present: Mapping[str, str]) -> Forecaster:
        """The same for this product, with its sibling under that one's `present` name."""
        model = self.model
        if isinstance(model, Hybrid) and (sibling := model.sibling):
            name = present.get(sibling.product, sibling.product)
            model = replace(model, sibling=replace(sibling, product=name))
        return replace(self, product=product, model=model)

    def save(self, folder: Path) -> None:
        storage.save(self, Path(folder))

    @classmethod
    def load(cls, folder: Path) -> Forecaster:
        """Read what `save` wrote. The code inside every stored MLflow model calls this."""
        return storage.load(cls, Path(folder))

    def read(self, records: pd.DataFrame) -> Reading:
        """All of its product's samples in a plant's records."""
        return Reading.of(self, records)

    def curing(
        self, records: pd.DataFrame, as_of: date, band: Band | None = None
    ) -> CuringForecasts:
        """Forecast the samples still curing on a day, each at the latest stage it has reached.

        The records may be the whole plant's, or the product's alone.
        """
        reading = Reading.of(self, records, as_of, self._reach(as_of))
        measured = reading.screened.reindex(columns=self.layout.strengths[-1:]).notna().to_numpy()
        is_due = reading.samples.cast + self.target_age >= day_number(as_of)
        rows = np.flatnonzero(~measured[:, 0] & is_due)
        return answer(self, reading, reading.at_latest_stage(rows, self.stages, as_of), band)

    def forecast(
        self, records: pd.DataFrame, as_of: date, band: Band | None = None
    ) -> pd.DataFrame:
        """The table of `curing` for users. The code inside every stored MLflow model calls this."""
        return self.curing(records, as_of, band).table.drop(columns=list(GROUNDS_TYPES))

    def analyses(
        self,
        records: pd.DataFrame,
        analyses: pd.DataFrame,
        as_of: date,
        band: Band | None = None,
        moves: Mapping[str, float] | None = None,
    ) -> CuringForecasts:
        """Forecast any samples of its product as if they were curing among the records.

        Each takes the place of a stored sample with its date and number. `moves` are set points
        that the mill would change to on purpose, so the assumed effects apply to them in full.
        """
        return self.asked(records, analyses, as_of).answer(band, moves or {})

    def asked(self, records: pd.DataFrame, analyses: pd.DataFrame, as_of: date) -> Asked:
        """The reading behind `analyses`, which then answers any number of moves."""
        oldest = min(typed_dates(analyses.assign(product=""))["sampled_at"].min().date(), as_of)
        since = self._reach(oldest - timedelta(days=self.target_age))  # one may be dated back
        plant, keys = among_records(within_reach(records, self, since), analyses, self, as_of)
        reading = Reading.of(self, plant, as_of, self._reach(keys["sampled_at"].min().date()))
        return Asked(self, reading, reading.rows_of(keys), as_of)

    def at_stages(self, screened: pd.DataFrame) -> pd.DataFrame:
        """Every sample at every stage, each as of that stage's day, beside its `actual` result.

        This is for scoring a history, which the caller has already screened.
        """
        reading = Reading.of(self, screened, is_screened=True)
        requests = reading.samples.request_stages(np.arange(len(reading.samples)), self.stages)
        actual = reading.screened.reindex(columns=self.layout.strengths[-1:]).to_numpy(float)
        return answer(self, reading, requests).table.assign(actual=actual[requests.rows, 0])

    def _reach(self, day: date) -> date:
        """The oldest sampling day that the forecasts of a day read."""
        return day - timedelta(days=3 * self.target_age + 2 * LATE + HORIZON + PERIOD + LOOKBACK)
