"""Scales a model's inputs, and fills a missing one from the rest of its row.

The centred columns are taken as jointly normal with covariance Σ. For a row in which the columns k
are known, the regression of all columns on those gives

    slopes B        = Σ[k, k]⁻¹ Σ[k, :]
    expected row    = x[k] B
    covariance left = Σ − Σ[:, k] B
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

MIN_VALUES = 10  # a column with fewer teaches nothing
MARGIN = 0.3  # of the span from the 1st to the 99th percentile; inputs are clipped this far past
_ROUNDS = 6


def rows_by_gaps(known: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Group the rows of a mask (rows, columns): each distinct row, and where it occurs."""
    packed = np.packbits(np.c_[known, np.ones(len(known), dtype=bool)], axis=1)
    codes = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
    _, first, group = np.unique(codes, return_index=True, return_inverse=True)
    for number, row in enumerate(first):
        yield known[row], np.flatnonzero(group == number)


def regress(covariance: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """B and the covariance left, both (columns, columns). B is zero in the unknown rows."""
    slopes = np.zeros_like(covariance)
    slopes[known] = np.linalg.solve(covariance[np.ix_(known, known)], covariance[known])
    return slopes, covariance - covariance @ slopes


def fill(centred: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The table (rows, columns) with each gap replaced by its expected value."""
    filled = np.nan_to_num(centred)
    gaps = np.flatnonzero(np.isnan(centred).any(axis=1))
    for known, rows in rows_by_gaps(~np.isnan(centred[gaps])):
        filled[gaps[rows]] = filled[gaps[rows]] @ regress(covariance, known)[0]
    return filled


def covariance_despite_gaps(centred: np.ndarray, ridge: float) -> np.ndarray:
    """Σ by expectation–maximisation, with `ridge` added to its diagonal to keep it invertible.

    Each round sets Σ to the mean over the rows of fᵀ f + the covariance left, for filled rows f.
    """
    padding = ridge * np.eye(centred.shape[1])
    groups = list(rows_by_gaps(~np.isnan(centred)))
    given = np.nan_to_num(centred)
    covariance = given.T @ given / len(given)
    for _ in range(_ROUNDS):
        total = np.zeros_like(covariance)
        for known, rows in groups:
            slopes, left = regress(covariance + padding, known)
            filled = given[rows] @ slopes
            total += filled.T @ filled + len(rows) * left
        covariance = total / len(given)
    return covariance + padding


@dataclass(frozen=True)
class Scaler:
    """Clips inputs to about their training range, standardises them, and fills their gaps.

    `covariance` is Σ of the standardised inputs. The other fields have one value for each input.
    """

    centre: np.ndarray
    scale: np.ndarray  # infinite for a column that is left out
    low: np.ndarray
    high: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, inputs: np.ndarray, is_category: np.ndarray) -> Scaler:
        centre, low, high = np.zeros((3, inputs.shape[1]))
        scale = np.full(inputs.shape[1], np.inf)
        for column, values in enumerate(inputs.T):
            values = values[~np.isnan(values)]
            if len(values) < MIN_VALUES or not np.ptp(values):
                continue
            low[column], high[column] = (0, 1) if is_category[column] else _limits(values)
            values = values.clip(low[column], high[column])
            centre[column] = values.mean()
            scale[column] = 0.5 if is_category[column] else values.std()
        scaled = (inputs.clip(low, high) - centre) / scale
        scaled[:, np.isinf(scale)] = 0
        return cls(centre, scale, low, high, covariance_despite_gaps(scaled, 0.05))

    @property
    def used(self) -> np.ndarray:
        return np.isfinite(self.scale)

    def transform(self, inputs: np.ndarray) -> np.ndarray:
        scaled = (inputs.clip(self.low, self.high) - self.centre) / self.scale
        return fill(np.where(self.used, scaled, 0), self.covariance)

    def clipped_by(self, inputs: np.ndarray) -> np.ndarray:
        """By how many standard deviations each input was clipped."""
        return np.nan_to_num(np.abs(inputs - inputs.clip(self.low, self.high)) / self.scale)

    def filling_variance(self, inputs: np.ndarray, slopes: np.ndarray, error: float) -> np.ndarray:
        """The variance that filling adds to each row's forecast, given its slopes b (rows, inputs).

        With the covariance left U, it is bᵀ U b + error² trace(U).
        """
        variance = np.zeros(len(inputs))
        for known, rows in rows_by_gaps(~np.isnan(inputs) | ~self.used):
            left = regress(self.covariance, known)[1]
            variance[rows] = ((slopes[rows] @ left) * slopes[rows]).sum(axis=1)
            variance[rows] += error**2 * left.trace()
        return variance.clip(0)


def _limits(values: np.ndarray) -> tuple[float, float]:
    """The values at which an input is clipped."""
    low, high = np.quantile(values, [0.01, 0.99])
    if low == high:
        return values.min(), values.max()
    margin = MARGIN * (high - low)
    return low - margin, high + margin
