"""The lowest mean at which a product passes its strength limits in 19 control periods of 20."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from cemcast.advice.control_periods import DRAWS, ControlPeriods, control_periods
from cemcast.advice.estimating.samples import from_the_mills
from cemcast.conformity.characteristic import MIN_RESULTS, bound, tolerance_factor
from cemcast.conformity.requirements import Limit, fractile, requirements
from cemcast.conformity.samples import counted, judged, of_type
from cemcast.forecast.aims import levers_of
from cemcast.forecast.beyond.effects import Effects, Levers
from cemcast.records.columns import strength_age
from cemcast.records.timeline import known_by
from cemcast.settings import Product, Settings
from cemcast.wording import count, listing

PASSES = 0.95
MIN_WEEKS = 8  # with results; fewer show nothing of how the strength wanders
SETTLED = "45D"  # a lever's median over these days is where the plant held it
SLOPE_DOUBT = 0.25  # of how far another age's strength moves with the target age's


@dataclass(frozen=True)
class SafeTarget:
    """`mpa` is a mean of the mills' results at the target age, or None, and `reason` says why.

    Beside a figure, `reason` names the limits that it had to leave out. `limit` is the one that
    decides it, and None where the plant's floor does.
    """

    mpa: float | None
    reason: str = ""
    limit: Limit | None = None
    # The lowest and the highest mean at which each drawn control period passes.
    passing: tuple[np.ndarray, np.ndarray] | None = field(default=None, compare=False, repr=False)

    def risk(self, mean: float) -> float:
        """The chance that a control period fails a strength limit at a mean; NaN with no limits."""
        if self.passing is None:
            return np.nan
        return float(np.mean((mean < self.passing[0]) | (mean > self.passing[1])))


def safe_target(records: pd.DataFrame, product: str, as_of: date, settings: Settings) -> SafeTarget:
    """The safe target from the last 12 months of the records that were known on that day."""
    aims, target = settings.product(product), settings.target
    limits = [limit for limit in requirements(product, settings).all if strength_age(limit.column)]
    if not any(limit.side == "lower" for limit in limits):
        if aims.floor is not None:
            return SafeTarget(aims.floor)
        return SafeTarget(
            None, "It has no lower strength limit. Set spec or floor in cemcast.toml."
        )
    own = known_by(records[records["product"] == product], as_of, settings.delays)
    year = counted(judged(own), None, as_of)
    columns = list(dict.fromkeys([target, *(limit.column for limit in limits)]))
    year = year.assign(**year.reindex(columns=columns).astype(float))
    year = year.set_index(pd.DatetimeIndex(year["sampled_at"].to_numpy())).sort_index(kind="stable")
    tested = [c for c in columns if _are_enough(of_type(year, aims.sample_type)[c])]
    untested = [column for column in columns if column not in tested]
    limits = [limit for limit in limits if limit.column in tested]
    if target in untested or not any(limit.side == "lower" for limit in limits):
        return SafeTarget(None, f"It needs {_enough(untested[:1], aims)}.")
    needed = _needed_means(year, tested, limits, aims, levers_of(product, settings))
    remark = f"It leaves out a limit until there are {_enough(untested, aims)}." if untested else ""
    return _lowest_passing(needed, aims.floor, remark)


def _are_enough(results: pd.Series) -> bool:
    days = pd.DatetimeIndex(results.dropna().index)
    return len(days) >= MIN_RESULTS and ((days.max() - days).days // 7).nunique() >= MIN_WEEKS


def _enough(columns: list[str], aims: Product) -> str:
    ages = listing([count(strength_age(column) or 0, "day") for column in columns])
    kind = f' of "{aims.sample_type}" samples' if aims.sample_type else ""
    return f"{MIN_RESULTS} results{kind} at {ages}, from {MIN_WEEKS} weeks of the last 12 months"


def _needed_means(
    year: pd.DataFrame, columns: list[str], limits: list[Limit], aims: Product, levers: Levers
) -> dict[Limit, np.ndarray]:
    """The mills' mean at which each drawn period just meets each limit. The target age is first."""
    random = np.random.default_rng(0)  # so that the same records give the same figure
    usual = year.reindex(columns=list(levers)).select_dtypes("number").median().dropna()
    strengths = {strength_age(column) or 0: float(year[column].mean()) for column in columns}
    effects = Effects(usual.to_dict(), strengths, levers)
    year = _as_now_set(year, columns, effects)
    steered = from_the_mills(year, aims.sample_type, columns[0])[columns[0]].dropna()
    needed = {}
    for column, slope in zip(columns, _slopes(year, effects), strict=True):
        results = of_type(year, aims.sample_type)[column].dropna()
        level = results.mean() + _offset(results, slope * steered, random)
        doubt = np.exp(SLOPE_DOUBT * random.standard_normal(DRAWS)) if column != columns[0] else 1
        periods = control_periods(results, random)
        for limit in limits:
            if limit.column == column:
                short = limit.value - level - _held_to(limit, periods)
                needed[limit] = steered.mean() + short / (slope * doubt)
    return needed


def _as_now_set(year: pd.DataFrame, columns: list[str], effects: Effects) -> pd.DataFrame:
    """The results without the lasting moves of the levers, as far as the results followed them.

    A plant that lowers its strength on purpose has no more scatter for that. Moves that made up
    for a change in the clinker show in no result, and so take nothing out.
    """
    if not effects.usual:
        return year
    levers = list(effects.usual)
    held = year[levers].rolling(SETTLED, center=True).median().ffill().bfill().to_numpy(float)
    moves = effects.between(levers, np.broadcast_to(held[-1], held.shape), held).total
    steady = {}
    for column, move in zip(columns, moves.T, strict=True):
        known = year[column].notna().to_numpy()
        (variance, shared), _ = np.cov(move[known], year[column][known])
        steady[column] = year[column] - np.clip(shared / max(variance, 1e-9), 0, 2) * move
    return year.assign(**steady)


def _slopes(year: pd.DataFrame, effects: Effects) -> np.ndarray:
    """The MPa that each age loses with one at the target age, by all levers across their ranges.

    Without levers, all ages lose the same share.
    """
    spans = np.zeros(len(effects.strengths))
    for lever in effects.usual:
        ends = effects.levers[lever].get("range") or (year[lever].min(), year[lever].max())
        low, high = np.array(ends, float).reshape(2, 1, 1)
        spans += np.abs(effects.between([lever], low, high).total[0])
    spans = spans if spans.all() else np.array(list(effects.strengths.values()))
    return spans / spans[0]


def _offset(results: pd.Series, steered: pd.Series, random: np.random.Generator) -> np.ndarray:
    """Draws of what to add to the results' mean, for it to be of the same months as the other's."""
    monthly = [
        (each - each.mean()).groupby(pd.DatetimeIndex(each.index).to_period("M")).mean()
        for each in (results, steered)
    ]
    gaps = (monthly[0] - monthly[1]).dropna()
    if len(gaps) < 2:
        return results.std() * random.standard_normal(DRAWS)
    return gaps.mean() + gaps.sem() * random.standard_t(max(len(gaps) - 1, 3), DRAWS)


def _held_to(limit: Limit, periods: ControlPeriods) -> np.ndarray:
    """What each period shows against a limit, from the long-run mean."""
    if limit.single:
        return periods.lowest if limit.side == "lower" else periods.highest
    k = tolerance_factor(max(periods.results, MIN_RESULTS), fractile(limit.column, limit.side))
    return bound(periods.mean, periods.deviation, k, limit.side)


def _lowest_passing(
    needed: Mapping[Limit, np.ndarray], floor: float | None, remark: str
) -> SafeTarget:
    lower = {limit: means for limit, means in needed.items() if limit.side == "lower"}
    upper = [means for limit, means in needed.items() if limit.side == "upper"]
    passing = np.max(list(lower.values()), axis=0), np.min([np.full(DRAWS, np.inf), *upper], axis=0)
    start = np.ceil(10 * np.quantile(passing[0], PASSES)) / 10
    unknown = SafeTarget(None, passing=passing)
    means = (round(float(start + step / 10), 1) for step in range(50))
    lowest = next((mean for mean in means if unknown.risk(mean) <= 1 - PASSES), None)
    if lowest is None:
        reason = (
            "Its results scatter too widely, or are still too few, for any mean to keep it "
            "between its lower and upper limits 19 times in 20."
        )
        return SafeTarget(None, reason, passing=passing)
    if floor is not None and floor >= lowest:
        return SafeTarget(floor, remark, None, passing)
    deciding = max(lower, key=lambda limit: np.mean(lower[limit] > lowest))
    return SafeTarget(lowest, remark, deciding, passing)
