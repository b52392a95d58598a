"""Proposes new mixes near the tested ones.

Each is a weighted mean of tested mixes, so any sum that all of those keep, such as shares that make
100% or amounts that fill a cubic metre, holds for it too.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cemcast.studies.fit.model import StudyModel
from cemcast.studies.tables.table import level_keys

Bounds = dict[str, tuple[float, float] | str]  # a span for a number, a level for a text

NEIGHBOURS = 25
_SETTLING_STEPS = 4
_ADDS_UP = 0.002  # of the columns' ranges


class MixGenerator:
    """Makes seeded random mixes that are within the bounds and not outside the training data."""

    def __init__(self, model: StudyModel, bounds: Bounds) -> None:
        self.model, self.extent = model, model.extent
        self.random = np.random.default_rng(0)
        self.numeric = [c for c in model.inputs.columns if c not in model.inputs.levels]
        self.low, self.high = self.extent.low.copy(), self.extent.high.copy()
        known = model.training[model.inputs.columns].dropna()
        for column, bound in bounds.items():
            if isinstance(bound, str):
                known = known[level_keys(known[column]).eq(bound.casefold())]
            else:
                self.low[column], self.high[column] = bound
        self.known = self._clipped(known, [model.age] if model.age else []).drop_duplicates()
        self.tested = self._allowed(self.known)

    def propose(self, parents: pd.DataFrame | None, count: int) -> pd.DataFrame:
        """Make up to `count` mixes, each between a parent (or a tested mix) and a neighbour."""
        parents = self.known if parents is None else parents[self.known.columns]
        if parents.empty:
            return parents
        pool = pd.concat([self.known, parents]).drop_duplicates()
        most = min(NEIGHBOURS, len(pool))
        near = KDTree(self._points(pool)).query(self._points(parents), list(range(1, most + 1)))[1]
        first = self.random.integers(len(parents), size=count)
        second = near[first, self.random.integers(most, size=count)]
        anywhere = self.random.integers(len(pool), size=count)
        second = np.where(self.random.random(count) < 0.3, anywhere, second)
        mixes = parents.iloc[first].reset_index(drop=True)
        step = pool[self.numeric].to_numpy(float)[second] - mixes[self.numeric]
        mixes[self.numeric] += self.random.random((count, 1)) ** 2 * step
        return self._allowed(mixes)

    def _points(self, mixes: pd.DataFrame) -> np.ndarray:
        scaled = self.extent.scaled(self.model.inputs.encode(mixes))
        return np.pad(scaled, [(0, 0), (0, 1)])  # a tree needs a column even if only age varies

    def _clipped(self, mixes: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        return mixes.assign(**{c: mixes[c].clip(self.low[c], self.high[c]) for c in columns})

    def _allowed(self, mixes: pd.DataFrame) -> pd.DataFrame:
        """Move mixes into the bounds and round them. Drop those that are then outside the data."""
        for _ in range(_SETTLING_STEPS):
            mixes = self._rebalanced(self._clipped(mixes, self.numeric))
        mixes = self._clipped(self._rounded(mixes), self.numeric)
        adds_up = (np.abs(self._imbalance(mixes)) < _ADDS_UP).all(axis=1)
        return mixes[adds_up & self.extent.reasons(mixes).eq("")].reset_index(drop=True)

    def _imbalance(self, mixes: pd.DataFrame) -> np.ndarray:
        """Give how far each mix is from each fixed sum of the training data (mixes × sums)."""
        weights, totals = self.extent.relations
        return totals - self.extent.scaled(self.model.inputs.encode(mixes)) @ weights.T

    def _rounded(self, mixes: pd.DataFrame) -> pd.DataFrame:
        """Round each amount to four digits of its range.

        Rounding breaks fixed sums, so amounts that are not at a bound then make up the difference.
        """
        spans = self.extent.span.filter(self.numeric).sort_values(ascending=False)
        decimals = (4 - np.ceil(np.log10(spans))).astype(int)
        mixes = mixes.round(decimals)
        for column, span in spans.items():
            weights = self.extent.relations[0][:, self.extent.mix_columns.index(column)]
            if weights @ weights > _ADDS_UP:
                shift = span * self._imbalance(mixes) @ weights / (weights @ weights)
                moved = mixes[column] + shift
                free = mixes[column].between(self.low[column], self.high[column], "neither")
                mixes[column] = mixes[column].mask(free, moved.round(decimals[column]))
        return mixes

    def _rebalanced(self, mixes: pd.DataFrame) -> pd.DataFrame:
        """Restore the sums that clipping broke. An amount far from its bounds moves the most."""
        weights = self.extent.relations[0]
        if not len(weights) or mixes.empty:
            return mixes
        values = self.model.inputs.encode(mixes)[self.extent.mix_columns]
        room = np.minimum(values - self.low[values.columns], self.high[values.columns] - values)
        room = (room / self.extent.span).clip(lower=0).to_numpy()
        off = self._imbalance(mixes)
        shift = np.linalg.pinv(weights * np.sqrt(room)[:, None, :]) @ off[..., None]
        moved = values + shift[..., 0] * np.sqrt(room) * self.extent.span.to_numpy()
        return mixes.assign(**{c: moved[c] for c in self.numeric if c in moved})
