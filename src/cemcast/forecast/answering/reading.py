"""A product's records as one forecaster reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cemcast.forecast.beyond.assumptions import Assumptions
from cemcast.forecast.beyond.experience import Experience
from cemcast.forecast.known import known_records
from cemcast.forecast.models.arrays import ForecastRequests, SampleArrays, day_number
from cemcast.forecast.models.borrowed import Borrowed
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.forecast.models.layout import ColumnLayout
from cemcast.records.checks.screening import screen
from cemcast.records.columns import KEY

if TYPE_CHECKING:
    from cemcast.forecast.forecaster import Forecaster


@dataclass(frozen=True)
class Reading:
    """The same rows as typed, without their slips, and as arrays."""

    typed: pd.DataFrame
    screened: pd.DataFrame
    samples: SampleArrays
    assumptions: Assumptions

    @classmethod
    def of(
        cls,
        forecaster: Forecaster,
        records: pd.DataFrame,
        as_of: date | None = None,
        since: date | None = None,
        is_screened: bool = False,
    ) -> Reading:
        """Read the forecaster's product from a plant's records, and any sibling that is there."""

        def read(product: str, layout: ColumnLayout) -> tuple[pd.DataFrame, pd.DataFrame]:
            typed = known_records(records, product, as_of, layout.delays, layout.numbers, since)
            return typed, typed if is_screened else screen(typed, layout.delays)

        layout, model, beside = forecaster.layout, forecaster.model, None
        typed, own = read(forecaster.product, layout)
        if isinstance(model, Hybrid) and (sibling := model.sibling):
            beside = SampleArrays.of(read(sibling.product, sibling.layout)[1], sibling.layout)
        experience = _experience(own, forecaster)
        assumptions = Assumptions(experience, layout, forecaster.levers, model)
        return cls(typed, own, _arrays(own, assumptions, beside), assumptions)

    def changed_to(self, screened: pd.DataFrame) -> Reading:
        """The reading of other values, such as a user has typed."""
        samples = _arrays(screened, self.assumptions, self.samples.sibling)
        return replace(self, screened=screened, samples=samples)

    def rows_of(self, keys: pd.DataFrame) -> np.ndarray:
        own = pd.MultiIndex.from_frame(self.samples.keys)
        return np.flatnonzero(own.isin(pd.MultiIndex.from_frame(keys[KEY])))

    def at_latest_stage(
        self, rows: np.ndarray, stages: Sequence[int], as_of: date
    ) -> ForecastRequests:
        """Request each row at the latest stage that it has reached, if it has reached one."""
        today = day_number(as_of)
        days = self.samples.request_stages(rows, stages).day.reshape(-1, len(stages))
        reached = (days <= today).sum(axis=1)
        stage = np.array(stages)[reached - 1]
        return self.samples.request(rows[reached > 0], stage[reached > 0], today)


def _arrays(own: pd.DataFrame, assumed: Assumptions, sibling: SampleArrays | None) -> SampleArrays:
    return replace(
        SampleArrays.of(own, assumed.layout), beyond=assumed.beyond(own), sibling=sibling
    )


def _experience(own: pd.DataFrame, forecaster: Forecaster) -> Experience:
    """A borrowed model has its lender's, and for one of format 1 the records must tell it."""
    layout, saved = forecaster.layout, forecaster.experience
    if saved is None:
        return Experience.of(own[own["sampled_at"] <= str(forecaster.trained_through)], layout)
    if isinstance(forecaster.model, Borrowed):
        return saved.lent_to(own, layout, forecaster.model.ratio)
    return saved
