"""The inputs that a model has seen.

An input's *span* runs from its 1st to its 99th percentile, and experience reaches a *margin* past
each end.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from cemcast.forecast.models.layout import ColumnLayout, category_names
from cemcast.learning.filling import MARGIN, MIN_VALUES
from cemcast.records.columns import strength_age, value_columns
from cemcast.records.prefixes import is_amount, split_prefix
from cemcast.records.quantities import quantity_of

LATEST = 3000  # samples, or a year's if those are more
FEW_DAYS = 10  # a history of n days has its margin widened by this over n, in spans
NEW_WAY = np.timedelta64(20, "D")  # from which a spell far from the rest is a way of working
GAP = 4  # sampling days; ordinary ones for as long as this end a spell
HABIT = 10  # separate spells far from the rest, from which they are the input's ordinary scatter
CENTRED_ON = (1, 3, 7, 15, 30)  # a new cement's first sampling days


class Span(NamedTuple):
    usual: float
    low: float
    high: float
    margin: float


@dataclass(frozen=True)
class Experience:
    """Each input's usual value, span and margin, the usual strengths, and the mills."""

    spans: dict[str, Span]  # by column
    strengths: np.ndarray  # at the layout's ages
    mills: tuple[str, ...]

    def __post_init__(self) -> None:
        self.spans.update({column: Span(*span) for column, span in self.spans.items()})  # as loaded

    @classmethod
    def of(cls, own: pd.DataFrame, layout: ColumnLayout) -> Experience:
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

    def lent_to(self, own: pd.DataFrame, layout: ColumnLayout, ratio: float) -> Experience:
        """A new cement's experience: spans as wide as these, around its own first samples.

        It is set anew only a few times, so that its forecasts stand. An input that the new cement
        shows to vary more gets its own span.
        """
        days = own["sampled_at"].drop_duplicates()
        count = max((n for n in CENTRED_ON if n <= len(days)), default=1)
        first = own[own["sampled_at"].isin(days.head(count))]
        seen, spans = Experience.of(first, layout), {}
        for column, usual in self.values_in(first).median().dropna().items():
            lent, wider = self.spans[column], 1 + 1.5 / count**0.5
            scale = max(usual / lent.usual, 1) if lent.usual > 0 else 1
            low, high = (usual + scale * (end - lent.usual) for end in (lent.low, lent.high))
            spans[column] = Span(usual, max(low, 0), high, scale * wider * lent.margin)
        for column, span in seen.spans.items():
            if column not in spans or span.high - span.low > spans[column].high - spans[column].low:
                spans[column] = span
        return Experience(spans, self.strengths * ratio, seen.mills)

    @cached_property
    def usual(self) -> dict[str, float]:
        return {column: span.usual for column, span in self.spans.items()}

    def values_in(self, records: pd.DataFrame) -> pd.DataFrame:
        """The records' inputs in the order of `spans`, as the next two methods take them."""
        values = records.reindex(columns=list(self.spans)).to_numpy(float, na_value=np.nan)
        return pd.DataFrame(values, columns=list(self.spans))

    def within(self, values: np.ndarray) -> np.ndarray:
        """The values, with each that lies beyond experience brought back to its limit."""
        spans = self._columns
        return values.clip(spans.low - spans.margin, spans.high + spans.margin)

    def margins_past(self, values: np.ndarray) -> np.ndarray:
        """How many margins each value lies beyond experience. It is zero for one within it."""
        return np.nan_to_num(np.abs(values - self.within(values)) / self._columns.margin)

    @cached_property
    def _columns(self) -> Span:
        """All spans as one, with an array for each field."""
        return Span(*np.array(list(self.spans.values())).reshape(-1, len(Span._fields)).T)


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


def _span(values: np.ndarray, days: np.ndarray) -> Span:
    """A few off-grade spells are no experience, so values far from the rest are dropped."""
    last_digit = next((10.0**-n for n in range(4) if (values.round(n) == values).all()), 1e-4)
    distinct, day = np.unique(days, return_inverse=True)
    for tail, widths in (0.25, 3), (0.05, 1):  # for a normal input, both are about five deviations
        lowish, highish = np.quantile(values, [tail, 1 - tail])
        reach = max(widths * (highish - lowish), 2 * last_digit)
        far = (values < lowish - reach) | (values > highish + reach)
        far_days = np.unique(day[far])
        spells = np.split(far_days, np.flatnonzero(np.diff(far_days) > GAP) + 1)
        if len(spells) < HABIT:
            break
    low, high = np.quantile(values[~far], [0.01, 0.99])
    lasting = [s for s in spells if len(s) > GAP and np.ptp(distinct[s]) >= NEW_WAY]
    if lasting:
        kept = values[far & np.isin(day, np.concatenate(lasting))]
        lower, higher = np.quantile(kept, [0.05, 0.95])
        low, high = min(low, lower), max(high, higher)
    margin = max((MARGIN + FEW_DAYS / len(distinct)) * (high - low), 1.5 * last_digit)
    return Span(*map(float, (np.median(values), low, high, margin)))
