"""The posterior of a Gaussian process on the neighbours' residuals at all ages.

y holds the n daily means of the residuals, and `kernel` gives their covariance K. H (n, steps)
holds the shapes of the possible `steps`, and β their expected sizes. From the means known on a day,
with α = K⁻¹ (y − H β), a sample of day d has at age a

    level           = Σᵢ αᵢ Σ_k C[level k][a, aᵢ] exp(−|d − dᵢ| / memory k) + h(d, a)·β
    change in slope = Σᵢ αᵢ C[slopes][a, aᵢ] xᵢ / p
    settled         = Σᵢ αᵢ U[(d, a), i]

The means are in order of arrival, so the leading corner of K's Cholesky factor L is the factor for
any earlier day. With `seen` being 1 for the means known on a day and 0 for the rest, that day's α
is L⁻ᵀ (seen ∘ L⁻¹ (y − H β)). One factor thus serves four weeks of forecasts, and none of them can
depend on a later result.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from cemcast.forecast.models.arrays import ForecastRequests, StrengthResults
from cemcast.forecast.models.level import steps
from cemcast.forecast.models.level.covariance import LEVELS, closeness
from cemcast.forecast.models.level.kernel import DailyMeans, Kernel, Points
from cemcast.forecast.models.level.steps import Steps

PERIOD = 28  # days that share a factor, counted on the calendar so that any batch agrees
NEWS = 14  # days that a step takes to show, once results of the target age have it
LOOKBACK = 120  # days of samples with a final result that a period starts with


@dataclass(frozen=True)
class Level:
    """What the neighbours say about each request. `level` and `slopes` are summed over the ages."""

    level: np.ndarray  # (requests,), without what is `settled`
    slopes: np.ndarray  # (requests, p)
    settled: np.ndarray  # (requests, ages): the lasting offset, and the assumed effects' error
    correction: np.ndarray  # (requests, ages): the second of those alone
    doubt: np.ndarray  # (requests,): the variance that is left of those two, and of a step


def first_neighbour(day: float, target_age: int) -> float:
    """The sampling day of the oldest sample that a forecast on this day reads."""
    return day // PERIOD * PERIOD - target_age - LOOKBACK


def recent_level(
    residuals: StrengthResults, kernel: Kernel, requests: ForecastRequests, weights: np.ndarray
) -> Level:
    """Read the neighbours as known on each request's day, with `weights` (requests, ages).

    Only the doubt also heeds a step that has shown since then, by the request's `today`.
    """
    count, prior = len(weights), kernel.unsettled_variance(weights, requests.beyond)
    slopes, stepped = np.zeros((count, residuals.inputs.shape[1])), np.zeros(count)
    found = Level(np.zeros(count), slopes, np.zeros(weights.shape), np.zeros(weights.shape), prior)
    days = np.unique(np.r_[requests.day, requests.today])
    for number in np.unique(days // PERIOD):
        if (period := _Period.of(residuals, kernel, days[days // PERIOD == number])) is None:
            continue
        if len(rows := np.flatnonzero(requests.day // PERIOD == number)):
            own = requests[rows], weights[rows]
            level, found.slopes[rows] = period.level(*own)
            stepped[rows] = period.step(*own)
            found.level[rows] = level + stepped[rows]
            found.settled[rows], found.correction[rows], explained = period.settled(*own)
            found.doubt[rows] -= explained
        if len(rows := np.flatnonzero(requests.today // PERIOD == number)):
            found.doubt[rows] += period.step_doubt(requests[rows], weights[rows], stepped[rows])
    return replace(found, doubt=found.doubt.clip(0))


@dataclass(frozen=True)
class _Period:
    """The solution for each of some days of one period."""

    kernel: Kernel
    means: DailyMeans
    days: np.ndarray
    root: np.ndarray  # L
    seen: np.ndarray  # (days, n)
    alpha: np.ndarray  # (days, n)
    starts: np.ndarray  # of the possible steps
    steps: Steps

    @classmethod
    def of(cls, residuals: StrengthResults, kernel: Kernel, days: np.ndarray) -> _Period | None:
        """Solve for these days, or give None if they knew of no neighbour."""
        first = first_neighbour(days[-1], kernel.ages[-1])
        theirs = max(first, days[-1] // PERIOD * PERIOD - kernel.sibling_lookback)
        since = np.where(residuals.of_sibling, theirs, first)
        if not (near := (residuals.day >= since) & (residuals.known <= days[-1])).any():
            return None
        means = DailyMeans.of(residuals[near])
        starts = first + np.arange(0, LOOKBACK + kernel.ages[-1] + PERIOD, steps.EVERY)
        shapes = steps.shapes(means.points, kernel, starts)
        root = cholesky(kernel.of(means), lower=True, overwrite_a=True, check_finite=False)
        white = _whiten(root, np.c_[means.residual, shapes])
        seen = (means.known <= days[:, None]).astype(float)
        weighed = steps.weigh(white[:, 1:], white[:, 0], seen)
        rest = (white[:, 0] - weighed.expected @ white[:, 1:].T) * seen
        alpha = solve_triangular(root, rest.T, lower=True, trans="T", check_finite=False).T
        return cls(kernel, means, days, root, seen, alpha, starts, weighed)

    def level(self, requests: ForecastRequests, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        """The wandering level (requests,), and the change in the slopes (requests, p)."""
        means, kernel, age = self.means, self.kernel, self.means.points.age
        # Requests of one day and sampling day have one answer, so each such pair is solved once.
        on = np.searchsorted(self.days, requests.day)
        pairs, pair = np.unique(np.c_[on, requests.sampled], axis=0, return_inverse=True)
        shared = self.alpha * np.where(means.points.of_sibling, kernel.coupling, 1)
        pull = closeness(pairs[:, 1], means.points.day) * shared[pairs[:, 0].astype(int)]
        level = (pull @ kernel.parts[LEVELS][:, age]).sum(axis=0)  # (pairs, ages)
        slopes = (self.alpha[:, None, :] * kernel.per_input(means)[:, age]) @ means.inputs
        return (weights * level[pair]).sum(axis=1), np.einsum("ia,iaj->ij", weights, slopes[on])

    def step(self, requests: ForecastRequests, weights: np.ndarray) -> np.ndarray:
        expected = self.steps.expected[np.searchsorted(self.days, requests.day)]
        return (self._moved(requests, weights, self.starts) * expected).sum(axis=1)

    def step_doubt(
        self, requests: ForecastRequests, weights: np.ndarray, allowed: np.ndarray
    ) -> np.ndarray:
        """The expected square of what a step adds beyond the MPa already `allowed` for it.

        Once a step is likely, each day is tried for its start. Only that tells a step in the press,
        which also hits the older samples, from one in the cement.
        """
        on, doubt = np.searchsorted(self.days, requests.today), np.zeros(len(weights))
        if len(rows := np.flatnonzero(self._of_late(self.steps, self.starts).is_likely[on])):
            starts = np.arange(self.starts[0], self.starts[-1] + steps.EVERY)
            shapes = steps.shapes(self.means.points, self.kernel, starts)
            white = _whiten(self.root, np.c_[self.means.residual, shapes])
            daily = steps.weigh(white[:, 1:], white[:, 0], self.seen, every=1)
            moved = self._moved(requests[rows], weights[rows], starts)
            doubt[rows] = self._of_late(daily, starts)[on[rows]].squared_error(moved, allowed[rows])
        return doubt

    def _of_late(self, weighed: Steps, starts: np.ndarray) -> Steps:
        """Only the steps that may be news. Every forecast has long allowed for an older one."""
        is_new = starts > self.days[:, None] - 2 * self.kernel.ages[-1] - NEWS
        kinds = weighed.chance.shape[1] // len(starts)
        return replace(weighed, chance=weighed.chance * np.tile(is_new, kinds))

    def settled(self, requests: ForecastRequests, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        """`Level.settled`, `Level.correction`, and the variance under U that the means explain."""
        on, own = np.searchsorted(self.days, requests.day), self.means.points
        offsets = self.kernel.offsets[:, own.age] * np.where(
            own.of_sibling, self.kernel.coupling, 1
        )
        white = _whiten(self.root, offsets.T)
        per_day = np.einsum("dn,na,nb->dab", self.seen, white, white, optimize=True)
        explained = np.einsum("ia,iab,ib->i", weights, per_day[on], weights)
        settled = (self.alpha @ offsets.T)[on]
        offset = settled.copy()
        if len(rows := np.flatnonzero(requests.beyond.doubt.any(axis=1))):
            off_grade, cross = requests[rows], np.zeros((len(rows), len(own.day)))
            for age in range(weights.shape[1]):
                points = Points.of(off_grade.sampled, np.full(len(rows), age), off_grade.beyond)
                at_age = self.kernel.unsettled(points, own)
                settled[rows, age] = (at_age * self.alpha[on[rows]]).sum(axis=1)
                cross += weights[rows, age, None] * at_age
            explained[rows] = (_whiten(self.root, cross.T).T ** 2 * self.seen[on[rows]]).sum(axis=1)
        return settled, settled - offset, explained

    def _moved(
        self, requests: ForecastRequests, weights: np.ndarray, starts: np.ndarray
    ) -> np.ndarray:
        """How far each possible step of 1 MPa moves each forecast, as (requests, steps)."""
        days, day = np.unique(requests.sampled, return_inverse=True)
        ages, count = self.kernel.ages, len(days) * len(self.kernel.ages)
        none = np.zeros(count)
        each = np.repeat(days, len(ages)), np.tile(np.arange(len(ages)), len(days))
        points = Points(*each, none > 0, none, none, none)
        shapes = steps.shapes(points, self.kernel, starts)
        return np.einsum("ia,ias->is", weights, shapes.reshape(len(days), len(ages), -1)[day])


def _whiten(root: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return solve_triangular(root, columns, lower=True, check_finite=False)
