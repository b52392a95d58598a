"""What chemistry and fineness explain of a strength, and which inputs move together.

Both are learned from the changes between samples a few days apart. A level that wanders or steps
drops out of such changes, so it is neither fitted away nor mistaken for a relation.
"""

from collections.abc import Sequence

import numpy as np

from cemcast.drift.series.daily import RecentSamples

_LAG_DAYS = 4
_PENALTY = 10.0  # in samples
_ORDINARY = 4.0  # standard deviations
_RELATED = 0.3
_MAX_LEVELS = 12  # of a category; more are lot numbers, not mills


def design(samples: RecentSamples, inputs: Sequence[str]) -> np.ndarray:
    """The inputs and categories as a matrix, with a missing test taken from the sample before."""
    columns = [_carried(samples.results[name]) for name in inputs]
    for codes in samples.categories.values():
        if codes.max() < _MAX_LEVELS:
            columns += [codes == level for level in range(1, codes.max() + 1)]
    return np.array(columns, dtype=float).reshape(len(columns), len(samples.days)).T


def unexplained(days: np.ndarray, inputs: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Each strength less what a ridge regression on the inputs expects, centred on zero."""
    tested = np.isfinite(strength)
    changes, gains = (_changes(days[tested], values[tested]) for values in (inputs, strength))
    spread = changes.std(axis=0)
    spread[spread < 1e-9] = np.inf
    changes /= spread
    ordinary = (np.abs(changes) < _ORDINARY).all(axis=1)  # so that a step sets no slope
    changes, gains = changes[ordinary], gains[ordinary]
    gram = changes.T @ changes + _PENALTY * np.eye(len(spread))
    left = strength - inputs @ (np.linalg.solve(gram, changes.T @ gains) / spread)
    return left - left[tested].mean()


def related(samples: RecentSamples, one: str, other: str) -> bool:
    """Whether two inputs ordinarily move together, as an oxide and its modulus do."""
    if not {one, other} <= samples.results.keys():
        return False
    pair = np.column_stack([samples.results[one], samples.results[other]])
    both = np.isfinite(pair).all(axis=1)
    if both.sum() < 30:
        return False
    changes = _changes(samples.days[both], pair[both])
    (first, shared), (_, second) = changes.T @ changes
    return bool(abs(shared) > _RELATED * np.sqrt(first * second))


def _changes(days: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The differences between samples about four days apart."""
    span = (days[-1] - days[0]).astype(int) + 1
    lag = int(np.clip(_LAG_DAYS * len(days) // span, 1, len(days) // 2))
    return values[lag:] - values[:-lag]


def _carried(values: np.ndarray) -> np.ndarray:
    """Fill each blank with the value before it, and leading blanks with the first value."""
    present = np.isfinite(values)
    rows = np.where(present, np.arange(len(values)), present.argmax())
    return values[np.maximum.accumulate(rows)]
