"""The inputs that a model has seen.

An input's *span* runs from its 1st to its 99th percentile, and experience reaches a *margin* past
each end.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.forecast.models.layout import ColumnLayout, category_names
from cemcast.learning.filling import MARGIN, MIN_VALUES
from cemcast.records.columns import strength_age, value_columns
from cemcast.records.prefixes import is_amount, split_prefix
from cemcast.records.quantities import quantity_of

LATEST = 3000  # samples, or a year's if those are more
FEW_DAYS = 10  # a history of n days has its margin widened by this over n, in spans
NEW_WAY, OF_THE_LAST = 20, 60  # days far from the rest, from which they are the plant's new way


@dataclass(frozen=True)
class Experience:
    """Each input's usual value, span and margin, the usual strengths, and the mills."""

    spans: dict[str, list[float]]  # by column: the usual value, the two ends, and the margin
    strengths: np.ndarray  # at the layout's ages
    mills: tuple[str, ...]

    @classmethod
    def of(cls, own: pd.DataFrame, layout: ColumnLayout) -> "Experience":
        """Sum up one product's screened records. An input that never varied counts too."""
        last_year = own["sampled_at"] > own["sampled_at"].max() - pd.Timedelta(days=365)
        own, spans = own.tail(max(LATEST, int(last_year.sum()))), {}
        days = own["sampled_at"].to_numpy()
        for column in _inputs(own, layout):
            values = own[column].to_numpy(float)
            if len(np.unique(days[there := ~np.isnan(values)])) >= MIN_VALUES:
                spans[column] = _span(values[there], days[there])
        usual = own.reindex(columns=layout.strengths).astype(float).median()
        usual = usual.fillna({layout.strengths[-1]: layout.usual}).fillna(0)
        mills = category_names(own["mill"]).dropna().unique() if "mill" in own else ()
        return cls(spans, usual.to_numpy(), tuple(sorted(mills)))

    @cached_property
    def usual(self) -> dict[str, float]:
        return {column: span[0] for column, span in self.spans.items()}

    def values_in(self, records: pd.DataFrame) -> pd.DataFrame:
        """The records' inputs in the order of `spans`, as the next two methods take them."""
        values = records.reindex(columns=list(self.spans)).to_numpy(float, na_value=np.nan)
        return pd.DataFrame(values, columns=list(self.spans))

    def within(self, values: np.ndarray) -> np.ndarray:
        """The values, with each that lies beyond experience brought back to its limit."""
        _, low, high, margin = self._table
        return values.clip(low - margin, high + margin)

    def margins_past(self, values: np.ndarray) -> np.ndarray:
        """How many margins each value lies beyond experience. It is zero for one within it."""
        return np.nan_to_num(np.abs(values - self.within(values)) / self._table[3])

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array(list(self.spans.values())).reshape(-1, 4).T


def _inputs(own: pd.DataFrame, layout: ColumnLayout) -> list[str]:
    """The model's numeric inputs, and the recognised ones that it has no use for as yet."""
    delays = layout.delays
    return [
        column
        for column in value_columns(own.columns)
        if (column in layout.numbers or quantity_of(split_prefix(column)[1]) or column in delays)
        and own[column].dtype.kind in "fiu"
        and not (strength_age(column) or is_amount(column))
    ]


def _span(values: np.ndarray, days: np.ndarray) -> list[float]:
    """A few days of off-grade cement are no experience, so values far from the rest are dropped."""
    lowish, usual, highish = np.quantile(values, [0.05, 0.5, 0.95])
    last_digit = next((10.0**-n for n in range(4) if (values.round(n) == values).all()), 1e-4)
    reach, distinct = max(highish - lowish, 2 * last_digit), np.unique(days)
    far = (values < lowish - reach) | (values > highish + reach)
    lately = far & (days >= distinct[-OF_THE_LAST:][0])
    low, high = np.quantile(values[~far], [0.01, 0.99])
    if len(np.unique(days[lately])) >= NEW_WAY:
        lower, higher = np.quantile(values[lately], [0.05, 0.95])
        low, high = min(low, lower), max(high, higher)
    margin = max((MARGIN + FEW_DAYS / len(distinct)) * (high - low), 1.5 * last_digit)
    return [float(usual), float(low), float(high), float(margin)]
