"""What a good plant does without cemcast: a plain regression over a moving window.

It is fitted afresh for each day, on the results that came in the window before it, so it needs no
training and stores nothing. A sample is regressed on those of the inputs that it has.
"""

from dataclasses import dataclass

import numpy as np

from cemcast.forecast.models.arrays import ColumnLayout, ForecastRequests, SampleArrays
from cemcast.learning.decay import decayed_sums
from cemcast.learning.filling import MIN_VALUES, rows_by_gaps

INPUTS = ("blaine", "loi", "so3", "k2o", "lsf")  # and the residue on the sieve nearest to 45 µm
WINDOW = 180  # days
FEWEST = 30  # results; the window of a rarely sampled product reaches back for as many
MIN_SHARE = 1 / 3  # of the window's samples, which must have all the inputs that are used
RIDGE = 10  # samples that show no effect, which steady the slopes while results are few
HALF_LIFE = 30  # days, of the mean of what it missed
PSEUDO_SAMPLES = 3  # that missed nothing, likewise


def plain_regression(requests: ForecastRequests) -> np.ndarray:
    """Each request's forecast in MPa, from the results known on its day.

    Before a product's first result, that is the layout's usual strength.
    """
    layout = requests.samples.layout
    forecasts = np.full(len(requests.rows), layout.usual)
    if not len(forecasts):
        return forecasts
    columns = _columns(layout)
    given = np.c_[requests.inputs[:, columns], requests.strengths[:, :-1]]
    history = _History.of(requests.samples, columns, requests.day)
    waiting = np.flatnonzero(requests.day >= history.known.min(initial=np.inf))
    counts = history.in_window(np.isfinite(history.inputs), requests.day)
    needed = np.maximum(MIN_VALUES, MIN_SHARE * history.in_window(history.ones, requests.day))
    used = np.isfinite(given) & (counts >= needed[:, None])
    while len(waiting):
        for chosen, group in rows_by_gaps(used[waiting]):
            at = waiting[group]
            complete = np.isfinite(history.inputs[:, chosen]).all(axis=1)
            enough = history.in_window(complete, requests.day[at]) >= needed[at] * chosen.any()
            if len(at := at[enough]):
                forecasts[at] = history.forecast(chosen, given[at][:, chosen], requests.day[at])
                waiting[group[enough]] = -1
        waiting = waiting[waiting >= 0]
        if len(waiting):  # too few samples have all their inputs, so the rarest one goes
            used[waiting, np.where(used, counts, np.inf)[waiting].argmin(axis=1)] = False
    return forecasts


def _columns(layout: ColumnLayout) -> list[int]:
    """The positions of the regression's inputs among the layout's."""
    sizes = {name: name.removeprefix("residue_") for name in layout.inputs}
    sieves = [name for name, size in sizes.items() if size.isdecimal()]
    residue = sorted(sieves, key=lambda name: abs(int(sizes[name]) - 45))[:1]
    return [at for at, name in enumerate(layout.inputs) if name in (*INPUTS, *residue)]


@dataclass(frozen=True)
class _History:
    """The results in the order in which they came, each with the inputs that were known by then."""

    known: np.ndarray
    inputs: np.ndarray  # (results, inputs and early strengths)
    actual: np.ndarray

    @classmethod
    def of(cls, samples: SampleArrays, columns: list[int], days: np.ndarray) -> _History:
        """The results that lie in the window of any of these days."""
        rows = np.argsort(samples.actual_known, kind="stable")
        first, end = _window(samples.actual_known[rows], days)
        own = samples[rows[first.min() : end.max()]]
        values = np.c_[own.inputs[:, columns], own.strengths[:, :-1]]
        came = np.c_[own.inputs_known[:, columns], own.strengths_known[:, :-1]]
        in_time = came <= own.actual_known[:, None]
        return cls(own.actual_known, np.where(in_time, values, np.nan), own.actual)

    @property
    def ones(self) -> np.ndarray:
        return np.ones(len(self.known))

    def in_window(self, values: np.ndarray, days: np.ndarray) -> np.ndarray:
        """For each day, the sum of the values' rows over its window."""
        first, end = _window(self.known, days)
        totals = np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(axis=0)])
        return totals[end] - totals[first]

    def forecast(self, chosen: np.ndarray, inputs: np.ndarray, days: np.ndarray) -> np.ndarray:
        """Regress on the chosen inputs in each day's window, and add the recent mean residual."""
        days, day = np.unique(days, return_inverse=True)
        table = np.c_[self.inputs[:, chosen], self.actual]
        complete = np.isfinite(table).all(axis=1)
        origin = table[complete][0]  # keeps the sums of squares small, and so exact
        table = np.where(complete[:, None], table - origin, 0)
        count = self.in_window(complete, days)[:, None]
        mean = self.in_window(table, days) / count
        squares = self.in_window(table[:, :, None] * table[:, None], days) / count[:, None]
        slopes = _slopes(squares - mean[:, :, None] * mean[:, None], count)
        # The residual is linear in the columns, so its recent mean follows from theirs.
        sums = [decayed_sums(days, self.known[complete], c, HALF_LIFE) for c in table[complete].T]
        recent, weight = np.transpose([total for total, _ in sums]), sums[0][1][:, None]
        centre = origin + (recent + PSEUDO_SAMPLES * mean) / (weight + PSEUDO_SAMPLES)
        return centre[day, -1] + ((inputs - centre[day, :-1]) * slopes[day]).sum(axis=1)


def _window(known: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each day's window starts and ends among the sorted days of the results.

    It ends with the latest result, so a pause in the results leaves the last fit standing.
    """
    end = np.searchsorted(known, days, side="right")
    first = np.searchsorted(known, np.r_[-np.inf, known][end] - WINDOW, side="right")
    return np.minimum(first, end - FEWEST).clip(0), end


def _slopes(covariance: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The last column's ridge slopes on the others, for each of a stack of covariances."""
    among, with_result = covariance[:, :-1, :-1], covariance[:, :-1, -1:]
    variance = np.diagonal(among, axis1=1, axis2=2)
    ridge = np.where(variance > 1e-8, variance * RIDGE / count, 1)  # a constant gets no slope
    return np.linalg.solve(among + ridge[:, None] * np.eye(among.shape[1]), with_result)[:, :, 0]
