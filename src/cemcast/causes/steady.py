"""How the daily means vary at a steady plant with a sound lab, which a step must stand out from.

The cement's level wanders, alike at all ages and at each alone. Each day of casting scatters, and
so does each day of testing. The sizes of these parts are fitted by maximum likelihood.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import block_diag, lapack

from cemcast.causes.days import DailyMeans
from cemcast.causes.readings import CEMENT, REFERENCE, REPEAT
from cemcast.records.checks.scatter import robust_sd

FAST, OWN, SLOW = 5, 10, 30  # days in which the correlation of each wander falls to 1/e
LAG = 14  # days, over which an age's swings are measured
BLOCK = 150  # means that are fitted together; the cost grows with its cube
ROUNDS = 6
PRIOR = 3  # degrees of freedom that a part's starting size counts for
LAB_DAILY = 0.007  # the share by which the lab's days vary, to start from
LAB_WANDER = 0.005  # assumed: likewise over weeks. It is not fitted, or it would hide an offset
CASTING = 0.3  # assumed: the correlation between two ages of one casting of the reference cement


def precision(means: DailyMeans) -> np.ndarray:
    """The inverse of the covariance of the means' deviations."""
    made, cast = (np.flatnonzero(means.kind == kind) for kind in (CEMENT, REFERENCE))
    scatter = np.sqrt(means.variance[cast])
    alike = np.maximum(np.eye(len(cast)), CASTING * (_apart(means.cast[cast]) == 0))
    of_cement, daily = _of_the_cement(means, made)
    covariance = block_diag(of_cement, np.outer(scatter, scatter) * alike)
    apart = _apart(means.tested[means.kind != REPEAT])
    covariance += daily * (apart == 0) + LAB_WANDER**2 * _fading(apart, SLOW)
    repeats = means.variance[means.kind == REPEAT] + 2 * daily
    return block_diag(_inverse(covariance), np.diag(1 / repeats))


def _of_the_cement(means: DailyMeans, rows: np.ndarray) -> tuple[np.ndarray, float]:
    """The covariance of the cement's means, and apart from it the variance of the lab's days."""
    if not len(rows):
        return np.zeros((0, 0)), LAB_DAILY**2
    swing, series = _swings(means), means.series[rows]
    (daily, *shared), own = _fitted_sizes(means, rows, swing)
    _, *alike, wander, scatter = _parts(means, rows, swing)
    covariance = wander * own[0, series] + scatter * own[1, series]
    covariance += sum(size * part for size, part in zip(shared, alike, strict=True))
    return covariance, daily * LAB_DAILY**2


def _parts(means: DailyMeans, rows: np.ndarray, swing: np.ndarray) -> Iterator[np.ndarray]:
    """Each part's covariance at its starting size: four that the ages share, and two they don't."""
    yield LAB_DAILY**2 * (_apart(means.tested[rows]) == 0)
    apart, series = _apart(means.cast[rows]), means.series[rows]
    scale = np.outer(swing[rows], swing[rows])
    yield 0.1 * scale * (apart == 0)
    yield 0.2 * scale * _fading(apart, FAST)
    yield 0.3 * scale * _fading(apart, SLOW)
    yield 0.1 * scale * _fading(apart, OWN) * (series[:, None] == series)
    yield np.diag(0.7 * means.variance[rows] + 0.05 * swing[rows] ** 2)


def _fitted_sizes(
    means: DailyMeans, rows: np.ndarray, swing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The factors on the shared parts (4,), and on each series' own (2, series).

    Each round scales a part by the size of its estimate over the size expected of it. A block has
    its own level at each age, so a step spoils one block at most.
    """
    by_day, count = rows[np.argsort(means.cast[rows], kind="stable")], means.series[rows].max() + 1
    blocks = np.array_split(by_day, -(-len(rows) // BLOCK))
    parts = [np.array(list(_parts(means, block, swing))) for block in blocks]
    sizes = np.ones((len(parts[0]), count))
    for _ in range(ROUNDS):
        seen, expected = np.zeros((2, *sizes.shape))
        for block, unscaled in zip(blocks, parts, strict=True):
            series = means.series[block]
            scaled = unscaled * sizes[:, series, None]
            inverse = _inverse(scaled.sum(axis=0) + (series[:, None] == series))
            weighed, member = inverse @ means.deviation[block], np.eye(count)[series]
            seen += (scaled @ weighed * weighed) @ member
            expected += np.einsum("pij,ij->pi", scaled, inverse) @ member
        for sums in seen, expected:
            sums[:-2] = sums[:-2].sum(axis=1, keepdims=True)
        sizes = (sizes * seen + PRIOR) / (expected + PRIOR)
    return sizes[:-2, 0], sizes[-2:]


def _swings(means: DailyMeans) -> np.ndarray:
    """For each mean, its series' standard deviation over weeks, which a step hardly inflates."""
    swing = np.zeros(len(means.series))
    for series in np.unique(means.series):
        rows = np.flatnonzero(means.series == series)
        values, cast = means.deviation[rows], means.cast[rows]
        later = np.searchsorted(cast, cast + np.arange(LAG // 2, 2 * LAG)[:, None])
        moves = (values[later.clip(max=len(rows) - 1)] - values)[later < len(rows)]
        swing[rows] = max(robust_sd(moves) ** 2 / 2, np.median(means.variance[rows])) ** 0.5
    return swing


def _apart(days: np.ndarray) -> np.ndarray:
    return np.abs(days[:, None] - days)


def _fading(apart: np.ndarray, days: float) -> np.ndarray:
    return np.exp(-np.arange(apart.max(initial=0) + 1) / days)[apart]


def _inverse(covariance: np.ndarray) -> np.ndarray:
    lower = lapack.dpotri(lapack.dpotrf(covariance, lower=True)[0], lower=True)[0]
    return lower + np.tril(lower, -1).T
