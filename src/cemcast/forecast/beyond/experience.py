"""The inputs that a model has seen, and what is assumed of a sample that lies beyond them.

An input's *span* runs from its 1st to its 99th percentile, and experience reaches a *margin* past
each end. Inside that nothing is assumed. Over the next margin the assumed effect is faded in,
counted from the end of the span, and from there on it applies in full.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.forecast.beyond.effects import Changes, Effects, Levers
from cemcast.forecast.models.arrays import Beyond
from cemcast.forecast.models.layout import ColumnLayout, category_names
from cemcast.learning.filling import MARGIN, MIN_VALUES
from cemcast.learning.folds import day_numbers
from cemcast.records.columns import strength_age, value_columns
from cemcast.records.prefixes import is_amount, split_prefix
from cemcast.records.quantities import quantity_of
from cemcast.records.timeline import known_days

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

    def effects(self, layout: ColumnLayout, levers: Levers) -> Effects:
        usual = {column: span[0] for column, span in self.spans.items()}
        return Effects(usual, dict(zip(layout.ages, self.strengths, strict=True)), levers)

    def margins_past(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """How many margins each value lies beyond experience. It is zero for one within it."""
        values, (_, low, high, margin) = self.values_in(inputs).to_numpy(), self._table
        past = np.nan_to_num(np.abs(values - values.clip(low, high)) / margin - 1).clip(0)
        return pd.DataFrame(past, inputs.index, list(self.spans))

    def values_in(self, records: pd.DataFrame) -> pd.DataFrame:
        return records.reindex(columns=list(self.spans)).astype(float)

    def changes(self, records: pd.DataFrame, effects: Effects) -> Changes:
        """What each input beyond experience is assumed to add to each sample."""
        read, (_, low, high, _) = effects.readings(self.values_in(records)), self._table
        fade = self.margins_past(read).clip(upper=1)
        ends = pd.DataFrame(read.to_numpy().clip(low, high), read.index, read.columns)
        return effects.between(ends, read, fade**2 * (3 - 2 * fade))

    def beyond(self, records: pd.DataFrame, layout: ColumnLayout, levers: Levers) -> Beyond:
        """The same in total, as the models read it."""
        effects, found = self.effects(layout, levers), Beyond.nothing(len(records), layout)
        rows = np.flatnonzero(self.margins_past(records).to_numpy().any(axis=1))
        if not len(rows) or not (changes := self.changes(records.iloc[rows], effects)).columns:
            return found
        size = np.abs(changes.mpa).sum(axis=2)
        known = [known_days(records.iloc[rows], c, layout.delays) for c in changes.columns]
        families = [effect.family for c in changes.columns if (effect := effects.of(c))]
        found.mpa[rows], found.doubt[rows] = changes.total, changes.doubt
        found.cause[rows] = pd.factorize(np.array(families))[0][size.argmax(axis=1)]
        found.known[rows] = np.where(size > 0, day_numbers(np.array(known).T), -np.inf).max(axis=1)
        return found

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
