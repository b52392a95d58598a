"""One cement's samples of a period, from one mill or from all."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import pandas as pd

from cemcast.conformity.performance import Performance, performance
from cemcast.conformity.period import Period
from cemcast.plant.product import ProductView
from cemcast.records.columns import KEY

USUAL_DAYS = 112


@dataclass(frozen=True)
class ProductPeriod:
    """`mill` is None for all mills."""

    product: ProductView
    period: Period
    mill: str | None = None

    @classmethod
    def latest(cls, product: ProductView, days: int = USUAL_DAYS) -> ProductPeriod:
        """The days up to the cement's last sample."""
        last = product.last_sampled
        return cls(product, Period(last - timedelta(days=days - 1), last))

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows that are of these samples, in a table of the cement's."""
        rows = self.period.of(table)
        if self.mill is None:
            return rows
        if "mill" not in rows:
            rows = rows.merge(self.period.of(self.product.records)[[*KEY, "mill"]])
        return rows[rows["mill"] == self.mill]

    @cached_property
    def samples(self) -> pd.DataFrame:
        """Oldest first, each with its forecast while it is curing."""
        ahead = self.product.forecasts[[*KEY, "forecast", "lower", "upper", "risk"]]
        return self.of(self.product.records).merge(ahead, "left", KEY)

    @property
    def overall(self) -> Performance:
        return self._performance(self.samples)

    @property
    def by_mill(self) -> dict[str, Performance]:
        return {str(mill): self._performance(own) for mill, own in self.samples.groupby("mill")}

    def _performance(self, samples: pd.DataFrame) -> Performance:
        results = samples[self.product.plant.settings.target]
        return performance(results, samples["forecast"], self.product.aims)
