"""What the levels don't foresee: a sudden step in the cement, and a lone result that is wrong."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax

STEP_SIZE, STEPS_A_DAY = 0.06, 1 / 400  # the first as a share of the strength
FEWEST_RESULTS = 2  # that show a step, since one alone may be a slip
ODD = 3.0  # standard deviations from what the others say, to which a result is drawn back
MOST_ODD = 20


@dataclass(frozen=True)
class Steps:
    """Each possible step among n results: on any of their days, in all mills or in one."""

    inverse: np.ndarray  # K⁻¹ (n, n)
    shapes: np.ndarray  # (steps, n): what a step of one standard deviation adds to each result
    applies: np.ndarray  # (steps, mills)
    by_channel: np.ndarray  # the same standard deviation, in MPa

    @classmethod
    def of(
        cls,
        day: np.ndarray,
        mill: np.ndarray,
        channel: np.ndarray,
        mills: int,
        usual: np.ndarray,
        inverse: np.ndarray,
    ) -> Self:
        """`usual` is each channel's strength."""
        days = np.unique(day)
        scopes = np.vstack([np.ones(mills), np.eye(mills)]) if mills > 1 else np.ones((1, 1))
        applies, first = np.repeat(scopes, len(days), axis=0), np.tile(days, len(scopes))
        shapes = applies[:, mill] * (day >= first[:, None]) * STEP_SIZE * usual[channel]
        shows = np.count_nonzero(shapes, axis=1) >= FEWEST_RESULTS
        return cls(inverse, shapes[shows], applies[shows], STEP_SIZE * usual)

    def without_odd(self, values: np.ndarray) -> np.ndarray:
        """The values with each odd one drawn toward the others, unless a step explains it."""
        stepped = np.zeros_like(values)
        for _ in range(3):  # a large step is itself drawn in at first, and comes out by turns
            chances, sizes, _ = self._weighed(stepped + self._drawn_in(values - stepped))
            stepped = (chances * sizes) @ self.shapes
        return stepped + self._drawn_in(values - stepped)

    def unforeseen(
        self, values: np.ndarray, mill: int, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance at each age, of what steps add to `weights @ values`."""
        chances, sizes, doubts = self._weighed(values)
        unseen = self.applies[:, mill, None] * self.by_channel[1:] - self.shapes @ weights.T
        mean = (chances * sizes) @ unseen
        return mean, (chances * (sizes**2 + doubts)) @ unseen**2 - mean**2

    def _weighed(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each step's chance, and the mean and the variance of its size if it happened."""
        doubts = 1 / (1 + (self._pulled * self.shapes).sum(axis=1))
        sizes = self._pulled @ values * doubts
        odds = np.log(STEPS_A_DAY) + (np.log(doubts) + sizes**2 / doubts) / 2
        return softmax(np.append(0, odds))[1:], sizes, doubts

    @cached_property
    def _pulled(self) -> np.ndarray:
        return self.shapes @ self.inverse

    def _drawn_in(self, values: np.ndarray) -> np.ndarray:
        """The oddest goes first, since it makes its neighbours look odd too."""
        values, deviation = values.copy(), self.inverse.diagonal() ** -0.5
        for _ in range(MOST_ODD):
            surprise = self.inverse @ values * deviation
            if abs(surprise[worst := np.abs(surprise).argmax()]) < ODD + 0.1:
                break
            values[worst] -= (surprise[worst] - np.sign(surprise[worst]) * ODD) * deviation[worst]
        return values
