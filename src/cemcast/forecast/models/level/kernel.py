"""The neighbours' residuals as daily means, and the covariance K of those.

Residuals of one age and sampling day that arrived together are averaged, so that the cost does not
grow with the samples a day. That leaves n means, each with its age a, sampling day d and p mean
inputs x. With the parts C of `covariance`,

    K[i, j] = Σ_k C[level k][aᵢ, aⱼ] exp(−|dᵢ − dⱼ| / memory k) × (1, or the coupling)
            + C[scatter][aᵢ, aⱼ] (samples that i and j share) / (countᵢ countⱼ)
            + C[slopes][aᵢ, aⱼ] xᵢ·xⱼ / p
            + U[i, j]

The coupling applies between the product's own results and those of its sibling. U is the covariance
of two things that training could not settle: a lasting offset at each age, and the error of the
effects that are assumed beyond experience.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cemcast.forecast.models.arrays import Beyond, Rows, StrengthResults
from cemcast.forecast.models.level.covariance import (
    LEVELS,
    SCATTER,
    SLOPES,
    age_correlation,
    between,
    closeness,
)

# The error of an assumed effect is alike for samples of one cause and of about one size. A part
# of it is new each day, so that one mistyped analysis can't talk the next real failure away.
_NEW_EACH_DAY = 0.35
_MEMORY = 60.0  # days
_EARLY_WITH_LATE = 0.7  # its correlation between 2 and 28 days


@dataclass(frozen=True)
class Points(Rows):
    """Strengths that were measured or are to be forecast, as far as U depends on them."""

    day: np.ndarray  # of sampling
    age: np.ndarray  # positions in `ColumnLayout.ages`
    of_sibling: np.ndarray
    cause: np.ndarray
    doubt: np.ndarray  # MPa, at that age
    size: np.ndarray  # the sample's doubt, summed over all ages

    @classmethod
    def of(cls, day: np.ndarray, age: np.ndarray, beyond: Beyond) -> Points:
        doubt, size = beyond.doubt[np.arange(len(day)), age], beyond.doubt.sum(axis=1)
        return cls(day, age, np.zeros(len(day), dtype=bool), beyond.cause, doubt, size)


@dataclass(frozen=True)
class DailyMeans:
    """The n means, in order of arrival."""

    known: np.ndarray  # (n,)
    points: Points
    residual: np.ndarray  # (n,)
    inputs: np.ndarray  # x: (n, p)
    sample_weights: csr_array  # (n, samples): 1 / count for each sample that is in a mean

    @classmethod
    def of(cls, results: StrengthResults) -> DailyMeans:
        """Average results whose values are residuals. Off-grade cement is kept apart, by size."""
        each = Points.of(results.day, results.age, results.beyond)
        size = np.ceil(np.log2(1 + each.size))
        apart = [results.of_sibling, each.cause, size]
        labels = np.array([results.known, results.day, results.age, *apart], dtype=np.intp)
        shifted = labels - labels.min(axis=1, keepdims=True)
        code = np.ravel_multi_index(tuple(shifted), tuple(shifted.max(axis=1) + 1))
        _, first, group, count = np.unique(code, True, True, True)
        average = csr_array((1 / count[group], (group, np.arange(len(group)))))  # (n, results)
        samples = csr_array((1 / count[group], (group, 2 * results.rows + results.of_sibling)))
        known, day, age, of_sibling, cause, _ = labels[:, first]
        points = Points(day, age, of_sibling > 0, cause, average @ each.doubt, average @ each.size)
        return cls(known, points, average @ results.value, average @ results.inputs, samples)


@dataclass(frozen=True)
class Kernel:
    """All that K is made from, but the means."""

    ages: tuple[int, ...]
    parts: np.ndarray  # C: (5, ages, ages)
    offsets: np.ndarray  # the covariance (ages, ages) of the lasting offset
    coupling: float = 0.0
    sibling_scatter: np.ndarray | None = None  # (ages,): its variance beyond the product's own
    sibling_lookback: int = 0  # days

    def of(self, means: DailyMeans) -> np.ndarray:
        """K, of shape (n, n)."""
        day, age, ages = means.points.day, means.points.age, len(self.ages)
        # Looking the levels up in a table (lags, ages, ages) is quicker than summing them n² times.
        # The lasting offset is among them, as a level that never fades.
        decay = closeness(np.arange(np.ptp(day) + 1), np.zeros(1))[..., 0]
        by_lag = np.tensordot(decay.T, self.parts[LEVELS], 1) + self.offsets
        kernel = by_lag.take(np.abs(day[:, None] - day) * ages**2 + (age * ages)[:, None] + age)
        shared = (means.sample_weights @ means.sample_weights.T).tocoo()
        one, other = shared.coords
        if (of_sibling := means.points.of_sibling).any() and self.sibling_scatter is not None:
            kernel *= np.where(of_sibling[:, None] == of_sibling, 1, self.coupling)
            more = of_sibling * self.sibling_scatter[age] * shared.diagonal()
            kernel[np.diag_indices_from(kernel)] += more
        kernel[one, other] += self.parts[SCATTER][age[one], age[other]] * shared.data
        kernel += between(self.per_input(means), age) * (means.inputs @ means.inputs.T)
        return self._with_assumed(kernel, means.points, means.points)

    def per_input(self, means: DailyMeans) -> np.ndarray:
        return self.parts[SLOPES] / max(means.inputs.shape[1], 1)

    def unsettled(self, one: Points, other: Points) -> np.ndarray:
        """U, between each of some points and each of some others."""
        found = self.offsets[one.age].take(other.age, axis=1)
        if one.of_sibling.any() or other.of_sibling.any():
            found *= np.where(one.of_sibling[:, None] == other.of_sibling, 1, self.coupling)
        return self._with_assumed(found, one, other)

    def _with_assumed(self, found: np.ndarray, one: Points, other: Points) -> np.ndarray:
        """Add to a covariance, in place, the part of U that the assumed effects bring."""
        rows, columns = np.flatnonzero(one.doubt), np.flatnonzero(other.doubt)
        one, other = one[rows], other[columns]
        apart = np.abs(one.day[:, None] - other.day)
        alike = (1 - _NEW_EACH_DAY) * np.exp(-apart / _MEMORY) + _NEW_EACH_DAY * (apart == 0)
        alike *= np.exp(-np.abs(np.log(one.size[:, None] / other.size)))
        alike *= (one.cause[:, None] == other.cause) * self._by_age[np.ix_(one.age, other.age)]
        found[np.ix_(rows, columns)] += np.outer(one.doubt, other.doubt) * alike
        return found

    def unsettled_variance(self, weights: np.ndarray, beyond: Beyond) -> np.ndarray:
        """The variance under U of each sample's sum of strengths, by `weights` (samples, ages)."""
        doubt = weights * beyond.doubt
        return ((weights @ self.offsets) * weights + (doubt @ self._by_age) * doubt).sum(axis=1)

    @property
    def _by_age(self) -> np.ndarray:
        return age_correlation(self.ages, _EARLY_WITH_LATE)
