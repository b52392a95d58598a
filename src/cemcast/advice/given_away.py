"""The strength above the safe target, and what closing that gap would save."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cemcast.advice.choosing import cheapest
from cemcast.advice.estimating.positions import Positions
from cemcast.advice.estimating.samples import MillSamples
from cemcast.advice.levers import BLENDED, slopes
from cemcast.advice.result import Advice, Lever, SetPoint
from cemcast.advice.safe_target import SafeTarget
from cemcast.forecast.beyond.effects import LATE_AGE, Effects, family
from cemcast.learning.estimate import TAIL, Estimate, Z
from cemcast.workspace.kept.journal import PlantEvent

RECENT_DAYS = 60  # of samples, up to the latest that has its result
FEWEST_RESULTS = 5
WORTH_CLOSING = 0.3  # MPa
LASTING_MOVE = 0.5  # MPa; the levers wander by less
# Assumed: 40 kWh a tonne, 4.9% more for 10 m²/kg at 400, and strength ∝ Blaine^0.25.
KWH_PER_PERCENT = 3.1  # a tonne, for grinding 1% more strength


@dataclass(frozen=True)
class Saving:
    """What a tonne of cement would save by `mpa` less. An amount is None if it can't be told.

    `mpa` is less than the gap where a lever's range or a limit stands in the way.
    """

    mpa: float
    clinker: Estimate | None  # tonnes
    kwh: Estimate | None
    money: Estimate | None
    co2: Estimate | None  # kg
    levers: tuple[Lever, ...]  # those that move


@dataclass(frozen=True)
class GivenAway:
    """The recent results beside the safe target. `mpa` is negative if they lie below it.

    `closed` is the part of it that the levers' moves since those samples have taken already.
    `risk` and `risk_after` are the chances that a control period fails, now and after the saving.
    """

    results: int
    mean: float
    mpa: Estimate
    closed: float
    saving: Saving | None
    risk: float
    risk_after: float


def given_away(
    samples: MillSamples, safe: SafeTarget, advice: Advice, events: Sequence[PlantEvent] = ()
) -> GivenAway | None:
    """None without a safe target, or without recent results. `events` are the product's."""
    strengths = samples.strengths[:, -1]
    tested = np.isfinite(strengths)
    recent = tested & (samples.day > samples.day[tested].max(initial=0) - RECENT_DAYS)
    if safe.mpa is None or recent.sum() < FEWEST_RESULTS:
        return None
    mean = float(strengths[recent].mean())
    gap = Estimate.normal(mean - safe.mpa, _error(strengths[recent], samples.day[recent]))
    closed = _closed_since(samples, recent, advice, events)
    left = gap.about(gap.value - closed)
    saving = _saving(advice, left) if left.value >= WORTH_CLOSING else None
    after = mean - closed - (saving.mpa if saving else max(left.value, 0))
    risks = safe.risk(mean - closed), safe.risk(round(after, 6))
    return GivenAway(int(recent.sum()), mean, gap, closed, saving, *risks)


def per_unit(lever: Lever) -> tuple[float, float, float | None, float | None]:
    """The clinker, kWh, money and CO2 that one unit more takes, in a `Saving`'s order and units."""
    clinker = 0.01 * ((lever.column == "clinker") - (lever.column in BLENDED))
    kwh = _assumed_kwh(lever) if is_kwh_assumed(lever) else lever.kwh or 0.0
    return clinker, kwh, lever.cost, lever.co2


def _assumed_kwh(lever: Lever) -> float:
    """Grinding takes the same power whatever a plant finds that it does to strength."""
    effects = Effects({lever.column: lever.usual}, {LATE_AGE: 100.0}, {})  # so that MPa are %
    return KWH_PER_PERCENT * slopes(effects, lever.column)[LATE_AGE]


def is_kwh_assumed(lever: Lever) -> bool:
    return lever.kwh is None and family(lever.column) == "fineness"


def _error(results: np.ndarray, days: np.ndarray) -> float:
    """Of their mean. A fortnight's results are so alike that they count as one."""
    _, fortnight, counts = np.unique((days[-1] - days) // 14, False, True, True)
    means = np.bincount(fortnight, results) / counts
    between = means.var(ddof=1) / len(means) if len(means) > 1 else results.var()
    return float(np.sqrt(max(between, results.var(ddof=1) / len(results))))


def _closed_since(
    samples: MillSamples, recent: np.ndarray, advice: Advice, events: Sequence[PlantEvent]
) -> float:
    """The MPa by which the mills are now set weaker than for the recent results."""
    weaker = np.zeros(len(advice.mills))
    stood = {x.column: Positions(x.column, samples, events, x.resolution) for x in advice.levers}
    for at, mill in enumerate(advice.mills):
        for point in mill.set_points:
            then = stood[point.lever.column].of_samples[recent & (samples.mill == mill.mill)]
            if np.isfinite(then).any():
                weaker[at] += (np.nanmean(then) - point.now) * point.lever.effect.value
    return float(weaker.mean()) if weaker.sum() > LASTING_MOVE * len(weaker) else 0.0


def _saving(advice: Advice, gap: Estimate) -> Saving | None:
    """Each running mill is taken to grind an equal share."""

    def moves(mpa: float) -> list[SetPoint]:
        ways = (cheapest(advice, mill, -mpa) for mill in advice.mills)
        return [point for way in ways for point in way if point.move]

    likely = moves(gap.value)
    mpa = -sum(point.move * point.lever.effect.value for point in likely)
    if mpa <= 0:
        return None
    levers = tuple({point.lever.column: point.lever for point in likely}.values())
    cases = [likely, *map(moves, _ends(gap, levers))]

    rates = {lever.column: np.array(per_unit(lever), float) for lever in advice.levers}
    totals = [-sum((p.move * rates[p.lever.column] for p in case), np.zeros(4)) for case in cases]
    clinker, kwh, money, co2 = (
        Estimate(*map(float, (own[0], np.nanmin(own), np.nanmax(own))))
        if np.nan_to_num(own[0])
        else None
        for own in np.transpose(totals) / len(advice.mills)
    )
    return Saving(mpa / len(advice.mills), clinker, kwh, money, co2, levers)


def _ends(gap: Estimate, levers: Sequence[Lever]) -> list[float]:
    """The least and the most MPa that the moves may have to be reckoned at, to close the gap.

    A lever that does less than is thought has to move further, and so saves more.
    """
    doubt = np.mean([(x.effect.upper - x.effect.value) / abs(x.effect.value) for x in levers]) / Z
    draws = np.random.default_rng(0).standard_normal((2, 4000))
    gaps = (gap.value + (gap.upper - gap.value) / Z * draws[0]).clip(0)
    return np.quantile(gaps / (1 + doubt * draws[1]).clip(0.1), [TAIL, 1 - TAIL]).tolist()
