"""Tells whether a new row lies outside the training data, and why."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cemcast.studies.tables.headers import short
from cemcast.studies.tables.inputs import Inputs
from cemcast.studies.tables.table import blank, level_keys

_EXACT = 0.002  # of the columns' ranges: a relation this tight holds up to rounding
_BROKEN = 0.02


class Extent:
    """The region that the training mixes cover.

    `mix_columns` are the inputs that vary, apart from the age. `points` holds the training rows in
    those columns, as `scaled` gives them.
    """

    def __init__(self, table: pd.DataFrame, inputs: Inputs, age: str | None) -> None:
        self.inputs = inputs
        values = inputs.encode(table)
        self.low, self.high = values.min(), values.max()
        self.mix_columns = [c for c in values if c != age and self.high[c] > self.low[c]]
        self.span = (self.high - self.low)[self.mix_columns]
        self.usual = values.mean()
        self.complete = values[self.mix_columns].notna().all(axis=1).to_numpy()
        self.points = self.scaled(values)

    def scaled(self, values: pd.DataFrame) -> np.ndarray:
        """Give each input's distance from its training mean, as a share of its range, or 0."""
        offsets = (values[self.mix_columns] - self.usual[self.mix_columns]) / self.span
        return offsets.fillna(0).to_numpy(float)

    @cached_property
    def relations(self) -> tuple[np.ndarray, np.ndarray]:
        """Find the weighted sums that are equal in all training mixes, as shares make 100%.

        It gives `weights` (relations × mix columns) and `totals` (relations), such that weights @
        point = totals for every scaled training point.
        """
        points = np.unique(self.points[self.complete], axis=0)
        if len(points) < len(self.mix_columns) + 3:  # so few points satisfy some relation by chance
            return np.zeros((0, len(self.mix_columns))), np.zeros(0)
        _, sizes, directions = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
        weights = directions[sizes / np.sqrt(len(points)) < _EXACT]
        return weights, weights @ points.mean(axis=0)

    @cached_property
    def _mixes(self) -> KDTree:
        return KDTree(np.unique(self.points, axis=0))

    def distance(self, values: pd.DataFrame) -> np.ndarray:
        """Give each row's distance to the nearest training mix.

        The unit is the distance within which 99% of the training mixes have a neighbour.
        """
        if not self.mix_columns:
            return np.zeros(len(values))
        lonely = np.quantile(self._mixes.query(self._mixes.data, k=2)[0][:, 1], 0.99)
        return self._mixes.query(self.scaled(values))[0] / lonely

    def reasons(self, table: pd.DataFrame) -> pd.Series:
        """Say why each row is outside the data. The text is empty for a row that is inside."""
        values = self.inputs.encode(table)
        found = pd.Series("", table.index)
        for column in self.inputs.columns:
            for outside, why in self._checks(table[column], values):
                found[outside] += f"{short(column)} {why}; "
        weights, totals = self.relations
        broken = (np.abs(self.scaled(values) @ weights.T - totals) > _BROKEN).any(axis=1)
        found[broken & found.eq("")] = "the inputs don't add up as they do in every training row"
        found[(self.distance(values) > 1) & found.eq("")] = "far from every training mix"
        return found.str.removesuffix("; ")

    def _checks(self, cells: pd.Series, values: pd.DataFrame) -> list[tuple[pd.Series, str]]:
        column, empty = str(cells.name), (blank(cells), "is blank")
        if column in self.inputs.levels:
            known = level_keys(cells).isin([v.casefold() for v in self.inputs.levels[column]])
            return [empty, (~known & ~empty[0], "has a value that no training row has")]
        low, high = self.low[column], self.high[column]
        slack = 1e-9 * max(abs(low), abs(high))
        return [
            empty,
            (values[column] < low - slack, f"is below {low:g}"),
            (values[column] > high + slack, f"is above {high:g}"),
        ]
