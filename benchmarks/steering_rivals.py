"""The other ways to steer a `WanderingPlant`, under the advice's rules on steps and weakening.

Each estimates by how much the next cement would miss the target if clinker stood where it began.
All know the true effect of clinker. The rules take each age's mean from the plant's first year, as
a plant would have to, and only the best filter is told the true means.
"""

from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import product

import numpy as np
from scipy.signal import lfilter

from cemcast.advice.advising import AHEAD, CONFIRMING_AGE, HOLD, MOST_UNCONFIRMED
from cemcast.records.columns import strength
from cemcast.records.simulation.cements import mean_strength
from cemcast.records.simulation.lab import scale_at
from cemcast.records.simulation.wandering import EARLY_SHARE, EFFECTS, OWN_MEMORY, SET_POINTS

FIRST, DAYS, TARGET = 365, 180, 52.0
RANGE, STEP, LOOKBACK = (80, 94), 1.0, 120


def follow(plant, misses):
    """The plant, steered by its clinker against each day's estimated miss."""
    steered, effect = plant.steered(), EFFECTS["clinker"][28]
    set_points = [SET_POINTS["clinker"]] * (CONFIRMING_AGE + 1)
    for day in range(FIRST, plant.days):
        now, wanted = set_points[-1], SET_POINTS["clinker"] - misses[day] / effect
        least = max(RANGE[0], now - STEP, set_points[-CONFIRMING_AGE] - MOST_UNCONFIRMED / effect)
        if abs(wanted - now) * effect >= HOLD:
            now = float(np.clip(wanted, min(least, now), min(RANGE[1], now + STEP)))
            steered.set(plant.start + timedelta(days=day), "Mill 1", "clinker", now)
        set_points.append(now)
    return steered


def deviations(plant, age):
    """Each sample's result less its mean, and less what its levers' scatter added."""
    records = plant.steered().records()
    found = records[strength(age)] - mean_strength(plant.mean, EARLY_SHARE, age)
    for column, by_age in EFFECTS.items():
        effect = np.interp(np.log(age), np.log([*by_age]), [*by_age.values()])
        found -= effect * (records[column] - SET_POINTS[column])
    return found.to_numpy()


def smoothed(kind, ages):
    return _smoothed(kind, tuple(ages))


@cache
def _smoothed(kind, ages):
    """A gain on each age's exponentially smoothed results, tuned on 30 years of this very plant."""

    def usual(plant, age):
        return deviations(plant, age)[: plant.days - DAYS - plant.ages[-1]].mean()

    def series(plant, weights):
        found = []
        for age, weight in zip(ages, weights, strict=True):
            smooth = lfilter([weight], [1, weight - 1], deviations(plant, age) - usual(plant, age))
            found.append(np.append(np.zeros(age), smooth[:-age]))
        return np.transpose(found)

    long = replace(kind, days=11_000, seed=1)
    ahead, fits = long.true_strength[AHEAD:] - long.mean, []
    for weight in 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7:
        weights = [weight] * len(ages)
        gains, (misfit,), *_ = np.linalg.lstsq(series(long, weights)[:-AHEAD], ahead)
        fits.append((misfit, weights, gains))
    _, weights, gains = min(fits, key=lambda fit: fit[0])
    return lambda plant: usual(plant, plant.ages[-1]) + series(plant, weights) @ gains


def best_filter(plant):
    """The expectation of the next cement under the simulator's own model."""
    age, back = np.transpose([x for x in product(plant.ages, range(LOOKBACK)) if x[1] >= x[0]])
    scale, apart = scale_at(age), np.abs(back[:, None] - back)
    is_early, is_late = age == plant.ages[0], age == plant.ages[-1]
    own = plant.early_only**2 * np.outer(is_early, is_early)
    own += plant.late_only**2 * np.outer(is_late, is_late)
    shared = plant.wander**2 * np.exp(-apart / plant.memory) + plant.scatter**2 * (apart == 0)
    kernel = np.outer(scale, scale) * shared + own * np.exp(-apart / OWN_MEMORY)
    cross = scale * plant.wander**2 * np.exp(-(back + AHEAD) / plant.memory)
    cross += is_late * plant.late_only**2 * np.exp(-(back + AHEAD) / OWN_MEMORY)
    weights = np.linalg.solve(kernel + np.diag((scale * plant.noise) ** 2), cross)
    table = np.array([deviations(plant, each) for each in plant.ages])
    rows = np.searchsorted(plant.ages, age)
    return [weights @ table[rows, day - back] for day in range(plant.days)]
