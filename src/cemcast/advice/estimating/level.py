"""Where the next cement stands, from results with the levers' effects taken out.

The results come in channels: the analysis's score, and the strength at each age. Each is the sum of
its mill's mean and five parts, as in `forecast.models.level.covariance`: its sample's scatter,
three levels that the mills share, and a level of its own mill. Feedback can't bias that model,
since what the mill did is no longer in the results.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cemcast.advice.estimating.samples import FEWEST_RESULTS
from cemcast.advice.estimating.surprises import Steps
from cemcast.forecast.models.arrays import Rows
from cemcast.forecast.models.level.covariance import (
    ResultBlock,
    age_correlation,
    closeness,
    estimate,
)
from cemcast.learning.kernels import invert

OWN_MEMORY = 60.0  # days
BLOCK, MOST_BLOCKS = 200, 8  # results that are solved together, in learning how they move
RECENT = 240  # results that say where the cement stands
# What is expected of each level until the results tell: its share of the variance that is not
# scatter, and its correlation between 2 and 28 days.
_SHARES = np.array([0.05, 0.5, 0.2, 0.25])
_CORRELATIONS = (0.6, 0.8, 0.9, 0.9)
_SCATTER_CORRELATION = 0.4
_SCORE_AGE = 0.1  # the score is taken for a very early test
_LEAST_SHARE = 0.03  # of a channel's variance, for its levels and for its scatter


@dataclass(frozen=True)
class Results(Rows):
    """Means of one day, mill and channel, oldest first, each less the mean of its mill."""

    day: np.ndarray
    mill: np.ndarray  # by number
    channel: np.ndarray
    count: np.ndarray
    value: np.ndarray

    def similarity(self, other: Results) -> np.ndarray:
        """S (5, these, the others), by which each part's covariance is multiplied."""
        apart, same_mill = np.abs(self.day[:, None] - other.day), self.mill[:, None] == other.mill
        scatter = (same_mill & (apart == 0)) / np.maximum(self.count[:, None], other.count)
        own = same_mill * np.exp(-np.arange(apart.max() + 1) / OWN_MEMORY).take(apart)
        return np.array([scatter, *closeness(self.day, other.day), own])

    def block(self) -> ResultBlock:
        return ResultBlock(np.arange(len(self.day)), self.channel, self.similarity(self))


@dataclass(frozen=True)
class Movement:
    """How a product's results move together: C (5, channels, channels)."""

    ages: tuple[int, ...]
    parts: np.ndarray

    def between(self, one: Results, other: Results) -> np.ndarray:
        by_channel = self.parts.take(one.channel, axis=1).take(other.channel, axis=2)
        return np.einsum("pij,pij->ij", by_channel, one.similarity(other))


@dataclass(frozen=True)
class Levels:
    """`table` (samples, channels) has the score, and then the lever-free strength at each age."""

    day: np.ndarray
    mill_names: np.ndarray
    ages: tuple[int, ...]
    table: np.ndarray
    known_movement: Movement | None = None

    @cached_property
    def mills(self) -> list[str]:
        return sorted(set(self.mill_names.tolist()))

    @cached_property
    def means(self) -> np.ndarray:
        """(mills, channels). A mill with few results is taken to be like the others.

        Each channel's is of the same days, if it has enough results from them.
        """
        is_cured = self.day <= self.day[np.isfinite(self.table[:, -1])][-1]
        are_enough = np.isfinite(self.table[is_cured]).sum(axis=0) >= FEWEST_RESULTS
        table = np.where(is_cured[:, None] | ~are_enough, self.table, np.nan)
        overall = np.ma.masked_invalid(table).mean(axis=0).filled(0)
        own = [table[self.mill_names == mill] - overall for mill in self.mills]
        return overall + [np.nansum(t, axis=0) / (np.isfinite(t).sum(axis=0) + 5) for t in own]

    @cached_property
    def results(self) -> Results:
        return self.daily(self.table - self.means[np.searchsorted(self.mills, self.mill_names)])

    def daily(self, table: np.ndarray) -> Results:
        """The means of another table's cells, grouped as those of `results` are."""
        row, channel = np.nonzero(np.isfinite(self.table))
        mill = np.searchsorted(self.mills, self.mill_names)[row]
        code = (self.day[row] * len(self.mills) + mill) * self.table.shape[1] + channel
        _, first, group, count = np.unique(code, True, True, True)
        value = np.bincount(group, table[row, channel]) / count
        return Results(self.day[row[first]], mill[first], channel[first], count, value)

    @cached_property
    def movement(self) -> Movement:
        if self.known_movement and self.known_movement.ages == self.ages:
            return self.known_movement
        latest = self.results[-BLOCK * MOST_BLOCKS :]
        parts = np.array_split(np.arange(len(latest.day)), -(-len(latest.day) // BLOCK))
        observed = [(latest[rows].block(), latest.value[rows]) for rows in parts]
        return Movement(self.ages, estimate(self._expected(), observed))

    def on(self, day: int, mill: str) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation at each age, of a sample that the mill makes then."""
        recent, steps = self._recent, self._steps
        number, channels = self.mills.index(mill), np.arange(1, self.table.shape[1])
        ones = np.ones_like(channels)
        asked = Results(day * ones, number * ones, channels, ones, 0.0 * ones)
        weights = (cross := self.movement.between(asked, recent)) @ steps.inverse
        variance = self.movement.between(asked, asked).diagonal() - (weights * cross).sum(axis=1)
        values = steps.without_odd(recent.value)
        step, doubt = steps.unforeseen(values, number, weights)
        return self.means[number, 1:] + weights @ values + step, np.sqrt(variance + doubt)

    @cached_property
    def _recent(self) -> Results:
        return self.results[-RECENT * min(len(self.mills), 2) :]

    @cached_property
    def _steps(self) -> Steps:
        recent, usual = self._recent, np.append(0, self.means[:, 1:].mean(axis=0))
        inverse, _ = invert(self.movement.between(recent, recent))
        return Steps.of(recent.day, recent.mill, recent.channel, len(self.mills), usual, inverse)

    def _expected(self) -> np.ndarray:
        """C from each channel's variance, split by how much of it neighbouring results share."""
        total, lasting = np.ones((2, self.table.shape[1]))
        for channel in np.unique(self.results.channel):
            own = self.results[self.results.channel == channel]
            total[channel] = max(np.mean(own.value**2), 1e-3)
            lags = range(1, min(6, len(own.value)))
            shared = [np.mean(own.value[lag:] * own.value[:-lag]) for lag in lags]
            lasting[channel] = np.mean(shared or [total[channel] / 2])
        share = (lasting / total).clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
        ages = (_SCORE_AGE, *self.ages)
        scatter, level = np.sqrt(total * (1 - share)), np.sqrt(total * share)
        levels = [
            part * age_correlation(ages, correlation) * np.outer(level, level)
            for part, correlation in zip(_SHARES, _CORRELATIONS, strict=True)
        ]
        return np.array(
            [age_correlation(ages, _SCATTER_CORRELATION) * np.outer(scatter, scatter), *levels]
        )
