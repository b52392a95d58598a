"""Finds steps in the daily means, and weighs whose they are.

A fault of the press moves every age from one day of *testing*, which is another day of casting at
each age. A change in the cement moves them from one day of casting, and leaves the reference cement
and the repeats alone. Each such story is tried on every span of days by generalised least squares,
and the stories are compared by their posterior odds.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy import sparse

from cemcast.causes.days import DailyMeans
from cemcast.causes.readings import CEMENT, REFERENCE, REPEAT
from cemcast.causes.steady import precision

SIZE = 0.06  # the assumed standard deviation of a step, as a share of the strength
ENDED = 0.01  # the prior odds that a step ended on one given day, against its lasting
SHORTEST = 3  # days that a step lasts
BEFORE = 10  # days of tests that must precede a step, to say what was usual
MOST_STEPS = 5


class Cause(Enum):
    """What made a step."""

    PRESS = auto()  # or anything else that goes by the day of testing, such as the curing bath
    MORTAR = auto()  # new sand, or another mixer: the lab's, but by the day of casting
    BAD_DAY = auto()  # in the lab; it is over too soon to be an offset
    CEMENT = auto()
    REFERENCE_LOT = auto()

    @property
    def is_lab(self) -> bool:
        return self in (Cause.PRESS, Cause.MORTAR)

    @property
    def is_by_test_day(self) -> bool:
        return self in (Cause.PRESS, Cause.BAD_DAY)


# Assumed: the days between two steps of each cause, which give the prior odds.
_EVERY = {
    Cause.PRESS: 1000,
    Cause.MORTAR: 10_000,
    Cause.BAD_DAY: 500,
    Cause.CEMENT: 200,
    Cause.REFERENCE_LOT: 700,
}


@dataclass(frozen=True)
class Step:
    """A change over a span of day numbers: of testing for the press, and else of casting.

    `share` and `mpa` add up to it, since it may be in proportion to the strength or the same at
    every age. `size` and `error` are of the logarithm of a strength of `usual` MPa.
    """

    cause: Cause
    first: int
    last: int | None
    size: float
    error: float
    share: float
    mpa: float
    odds: float  # that it is on this side, the lab's or the cement's, against all else


@dataclass(frozen=True)
class _Story:
    """One cause with one pattern over the ages. Its `design` is (means, days)."""

    cause: Cause
    design: sparse.csc_array
    information: np.ndarray  # (days, days), between the steps that start on any two days
    spans: tuple[np.ndarray, np.ndarray, np.ndarray]  # first day, day after the last, log prior
    in_mpa: bool


@dataclass(frozen=True)
class _Fit:
    """A story's best span, with its size there and its evidence over all spans."""

    story: _Story
    start: int
    end: int
    size: float
    variance: float
    log_odds: float  # against no step

    @property
    def pattern(self) -> np.ndarray:
        return self.story.design[:, self.start : self.end].sum(axis=1)


def find_steps(means: DailyMeans, usual: float) -> list[Step]:
    """The steps that are likelier than none, each judged with the others allowed for."""
    if np.ptp(means.tested) < 2 * BEFORE + means.width:
        return []
    search = _Search(means, usual)
    found: list[_Fit] = []
    while len(found) < MOST_STEPS and (best := _best(search.fits(found))).log_odds > 0:
        found.append(best)
    steps = []
    for at in range(len(found)):
        fits = search.fits(found[:at] + found[at + 1 :])
        found[at] = _best(fits)
        steps.append(search.step(found[at], fits, usual))
    return steps


def _best(fits: Iterable[_Fit]) -> _Fit:
    return max(fits, key=lambda fit: fit.log_odds)


class _Search:
    def __init__(self, means: DailyMeans, usual: float) -> None:
        self.means, self.precision = means, precision(means)
        self.origin = int(min(means.cast.min(), means.first_cast.min()))
        self.days = (int(means.tested.max()) - self.origin) // means.width + 1
        self.levels = means.series[:, None] == np.unique(means.series)
        self.stories = list(self._stories(usual))

    def fits(self, others: Sequence[_Fit]) -> list[_Fit]:
        """Each story at its best, once the series' levels and the other steps are allowed for."""
        fits = []
        for story, scores, information in self._sums(others):
            (start, end, prior), own = story.spans, information.diagonal()
            weight = (own[start] + own[end] - 2 * information[start, end]).clip(0)
            variance = 1 / (weight + SIZE**-2)
            score = scores[start] - scores[end]
            odds = (score**2 * variance + np.log(variance / SIZE**2)) / 2 + prior
            odds[weight * SIZE**2 < 1] = -1e9  # a span that no test tells of
            at = odds.argmax()
            total = odds[at] + np.log(np.exp((odds - odds[at]).clip(-50)).sum())
            size = score[at] * variance[at]
            fits.append(_Fit(story, start[at], end[at], size, variance[at], total))
        return fits

    def step(self, best: _Fit, fits: Sequence[_Fit], usual: float) -> Step:
        """The best fit as a step, its size averaged over its cause's patterns on that span."""
        cause, width = best.story.cause, self.means.width
        alike = [
            fit
            for fit in fits
            if fit.story.cause is cause and abs(fit.start - best.start) * width <= SHORTEST
        ]
        weights = np.exp([fit.log_odds - best.log_odds for fit in alike])
        weights /= weights.sum()
        sizes = np.array([fit.size for fit in alike])
        size = weights @ sizes
        variance = weights @ ([fit.variance for fit in alike] + (sizes - size) ** 2)
        in_mpa = (weights * sizes) @ [fit.story.in_mpa for fit in alike]
        ours = np.array([_side(fit.story.cause) == _side(cause) for fit in fits])
        odds = np.array([fit.log_odds for fit in fits])
        log_odds = np.logaddexp.reduce(odds[ours]) - np.logaddexp.reduce([0, *odds[~ours]])
        return Step(
            cause,
            first=self.origin + int(best.start) * width,
            last=None if best.end == self.days else self.origin + int(best.end) * width - 1,
            size=float(size),
            error=float(np.sqrt(variance)),
            share=float(np.expm1(size - in_mpa)),
            mpa=float(in_mpa * usual),
            odds=float(np.exp(min(log_odds, 50))),
        )

    def _sums(self, others: Sequence[_Fit]) -> Iterator[tuple[_Story, np.ndarray, np.ndarray]]:
        """Each story's scores and information for lasting steps, with the others projected out."""
        free = [self.levels, *(self._free(fit) for fit in others)]
        given = np.hstack(free).astype(float)
        weighed = self.precision @ given
        root = np.linalg.cholesky(given.T @ weighed + np.eye(given.shape[1]))
        taken = np.linalg.solve(root, weighed.T).T
        deviation = self.means.deviation
        left = self.precision @ deviation - taken @ (taken.T @ deviation)
        for story in self.stories:
            overlap = _onward(story.design.T @ taken)
            yield story, _onward(story.design.T @ left), story.information - overlap @ overlap.T

    def _free(self, fit: _Fit) -> np.ndarray:
        """The columns that allow for a step. It may have another size at each age."""
        return fit.pattern[:, None] * (self.means.age[:, None] == np.unique(self.means.age))

    def _stories(self, usual: float) -> Iterator[_Story]:
        means = self.means
        is_cement, is_late = means.kind == CEMENT, means.age == means.age.max()
        even, in_mpa = np.ones(len(means.age)), usual * means.per_mpa
        patterns = {  # a cause's second one is the same MPa at every age
            Cause.PRESS: [even, in_mpa],
            Cause.MORTAR: [even],
            Cause.BAD_DAY: [even],
            Cause.CEMENT: [is_cement * share for share in (even, in_mpa, is_late, ~is_late)],
            Cause.REFERENCE_LOT: [even * (means.kind == REFERENCE)],
        }
        for cause, shapes in patterns.items():
            start, end, prior = self._spans(cause)
            spans = start, end, prior - np.log(len(shapes))
            wait = means.age * cause.is_by_test_day
            for at, shape in enumerate(shapes):
                if shape.any():
                    design = self._design(shape.astype(float), wait)
                    daily = design.T @ (design.T @ self.precision).T
                    yield _Story(cause, design, _onward(_onward(daily).T), spans, in_mpa=at == 1)

    def _spans(self, cause: Cause) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The spans that a cause may have, as `_Story` holds them."""
        width = self.means.width
        start, end = np.triu_indices(self.days + 1, 1)
        before = self.origin + start * width - self.means.tested.min()
        length, lasts = (end - start) * width, end == self.days
        if cause is Cause.BAD_DAY:
            possible, prior = length < max(SHORTEST, width + 1), np.ones(len(start))
        else:  # a span that fills most of the past is the usual level, and its end is the step
            possible = (length >= SHORTEST) & (before >= BEFORE) & (lasts | (length < 3 * before))
            prior = np.where(lasts, 1, ENDED * width)
        return start[possible], end[possible], np.log(prior[possible] * width / _EVERY[cause])

    def _design(self, shape: np.ndarray, wait: np.ndarray) -> sparse.csc_array:
        """What a change on each day adds to each mean. A repeat is less its first test."""
        means, rows = self.means, np.arange(len(shape))
        days = (np.r_[means.cast + wait, means.first_cast + wait] - self.origin) // means.width
        sizes = np.r_[shape, -shape * (means.kind == REPEAT)]
        cells = np.r_[rows, rows], days.clip(max=self.days - 1)
        return sparse.csc_array((sizes, cells), shape=(len(rows), self.days))


def _side(cause: Cause) -> Cause:
    return Cause.PRESS if cause.is_lab else cause


def _onward(daily: np.ndarray) -> np.ndarray:
    """The sums from each day on, and a last row of zeros for after the last day."""
    return np.concatenate([daily[::-1].cumsum(axis=0)[::-1], np.zeros_like(daily[:1])])
