"""The cheapest set points that change the strength by as much as is wanted.

Three aims rank strictly: to break no limit, to close the gap, and to cost little. A linear
programme finds the best moves, which are then rounded to figures that an operator would set.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from cemcast.advice.result import Advice, MillAdvice, Room, SetPoint

# The price of one MPa of each, beside the dearest lever's MPa at 1.
_LIMIT, _GAP, _MOVE = 1e5, 1e2, 0.01
_ROUNDED_GAP = 3.0  # rounding may miss the target a little, rather than move another lever


@dataclass(frozen=True)
class Choice:
    """Set points to choose, from where they stand now."""

    points: Sequence[SetPoint]
    rooms: Sequence[Room]
    steps_from: Mapping[str, float] | None = None  # by lever; without it, no step limits a move
    most_weakening: float = np.inf  # MPa, summed over the levers that move toward weaker cement
    most_loss: float = np.inf  # MPa, of all the moves together

    def best(self, mpa: float) -> tuple[SetPoint, ...]:
        """The set points that add `mpa`, or come as near to it as the limits allow."""
        ideal = self._now + self._solved(mpa)
        options = np.array(list(product(*map(self._roundings, self.points, ideal, strict=True))))
        moves = options - self._now
        gains = moves * self._effects
        is_allowed = (-gains.clip(max=0).sum(axis=1) <= self.most_weakening + 1e-9) & (
            -gains.sum(axis=1) <= self.most_loss + 1e-9
        )
        slopes, left = self._limits
        price = _LIMIT * (moves @ slopes.T - left - 1e-9).clip(0).sum(axis=1)
        price += _ROUNDED_GAP * np.abs(gains.sum(axis=1) - mpa)
        price += moves @ self._costs + np.abs(moves) @ self._efforts
        chosen = options[np.where(is_allowed, price, np.inf).argmin()].tolist()
        return tuple(replace(p, advised=x) for p, x in zip(self.points, chosen, strict=True))

    def binding(self, points: Sequence[SetPoint]) -> list[str]:
        """The limits that these set points leave no room in, for one more move."""
        moves = np.array([point.move for point in points])
        least = np.array([point.lever.resolution for point in points])
        names = (
            room.name
            for room in self.rooms
            if room.left - moves @ room.slopes < (np.abs(room.slopes) * least).max()
        )
        return list(dict.fromkeys(names))

    def overstepped(self, points: Sequence[SetPoint], mpa: float) -> list[str]:
        """The limits that these set points are past, by moves of more than `mpa`."""
        slopes, left = self._limits
        past = slopes @ [point.move for point in points] - left
        names = (room.name for room, by in zip(self.rooms, past, strict=False) if by > mpa)
        return list(dict.fromkeys(names))

    @cached_property
    def spans(self) -> dict[str, tuple[float, float]]:
        """How far each lever could go down and up by itself, in however many steps."""
        slopes, left = self._limits
        slopes, left = np.vstack([slopes, -self._effects]), np.append(left, self.most_loss).clip(0)
        return {
            point.lever.column: (_furthest(-own, left), _furthest(own, left))
            for point, own in zip(self.points, slopes.T, strict=True)
        }

    @property
    def breach(self) -> float:
        """By how many MPa of moves the mill now stands past its limits, at the most."""
        return float((-self._limits[1]).max())

    @cached_property
    def _now(self) -> np.ndarray:
        return np.array([point.now for point in self.points])

    @cached_property
    def _effects(self) -> np.ndarray:
        return np.array([point.lever.effect.value for point in self.points])

    @cached_property
    def _costs(self) -> np.ndarray:
        """Money if every lever has a price, or else CO2 if each has that, or else nothing."""
        for name in "cost", "co2":
            given = np.array([getattr(point.lever, name) for point in self.points], float)
            if np.isfinite(given).all() and given.any():
                return given / np.abs(given / self._effects).max()
        return np.zeros(len(self.points))

    @cached_property
    def _efforts(self) -> np.ndarray:
        """A small price on moving at all, which is least for the lever that may move furthest."""
        steps = np.array([point.lever.step for point in self.points])
        return _MOVE * np.abs(self._effects * steps).min() / steps

    @cached_property
    def _limits(self) -> tuple[np.ndarray, np.ndarray]:
        """slopes · moves ≤ left, for each room and each end of a range, in about MPa."""
        low, high = np.transpose([point.lever.range for point in self.points])
        each = np.eye(len(self.points))
        slopes = np.vstack([*(room.slopes for room in self.rooms), each, -each])
        left = np.hstack([*(room.left for room in self.rooms), high - self._now, self._now - low])
        scale = np.abs(slopes / self._effects).max(axis=1)
        return slopes / scale[:, None], left / scale

    def _reach(self, point: SetPoint) -> tuple[float, float]:
        """A lever that stands outside its range goes no further out."""
        low, high = point.lever.range
        if self.steps_from:
            step = point.lever.step
            for start in self.steps_from[point.lever.column], point.now:
                low, high = np.clip([low, high], start - step, start + step).tolist()
        return min(low, point.now), max(high, point.now)

    def _roundings(self, point: SetPoint, ideal: float) -> list[float]:
        size = point.lever.resolution
        near = size * np.array([np.floor(ideal / size + 1e-6), np.ceil(ideal / size - 1e-6)])
        moved = near.clip(*self._reach(point)).round(9)
        return [point.now, *(x for x in moved.tolist() if abs(x - point.now) >= size / 2)]

    def _solved(self, mpa: float) -> np.ndarray:
        """The variables are the levers' rises and falls, the limits' breaches, and the gap."""
        from scipy.optimize import linprog

        slopes, left = self._limits
        effects, count, limits = self._effects, len(self.points), len(left)
        low, high = np.transpose([self._reach(point) for point in self.points]) - self._now
        rest = np.zeros(limits + 2)
        cautions = [
            (np.hstack([(-effects).clip(0), effects.clip(0), rest]), self.most_weakening),
            (np.hstack([-effects, effects, rest]), self.most_loss),
        ]
        rows = [
            *zip(np.hstack([slopes, -slopes, -np.eye(limits, limits + 2)]), left, strict=True),
            *((row, most) for row, most in cautions if np.isfinite(most)),
        ]
        prices = [self._efforts + self._costs, self._efforts - self._costs, [_LIMIT] * limits]
        found = linprog(
            np.hstack([*prices, _GAP, _GAP]),
            [row for row, _ in rows],
            [most for _, most in rows],
            [np.hstack([effects, -effects, rest[2:], 1, -1])],
            [mpa],
            [(0, most) for most in (*high, *-low, *[None] * (limits + 2))],
        ).x
        return found[:count] - found[count : 2 * count]


def _furthest(slopes: np.ndarray, left: np.ndarray) -> float:
    return float((left[slopes > 0] / slopes[slopes > 0]).min())


def cheapest(advice: Advice, mill: MillAdvice | str, mpa: float) -> tuple[SetPoint, ...]:
    """A mill's cheapest way to `mpa` more than now, in as many days' steps as that takes."""
    own = next(each for each in advice.mills if mill in (each, each.mill))
    return Choice(own.set_points, own.rooms).best(mpa)
