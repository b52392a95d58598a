"""Where each characteristic value stands, and where the samples still curing will take it.

The characteristic value is mean ∓ k·SD over the last 12 months. The outlook draws the curing
samples' results from their forecasts, with a part of the error that they all share.
"""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import nctdtrit, ndtri

from cemcast.conformity.requirements import SIDES, Side, fractile, requirements
from cemcast.conformity.samples import counted
from cemcast.forecast.risk import spread
from cemcast.records.columns import KEY, strength_age
from cemcast.records.labels import label
from cemcast.settings import Settings
from cemcast.wording import count

CONFIDENCE = 0.95
MIN_RESULTS = 20  # fewer, and k says more about their number than about the cement
DRAWS = 2000

# Until a plant's own errors say otherwise, take a quarter of their variance as shared.
_USUAL_SHARE, _USUAL_SHARE_DAYS = 0.25, 90


@dataclass(frozen=True)
class Characteristic:
    """One characteristic value in its column's unit. With nothing curing, the outlook is blank."""

    column: str
    side: Side
    limit: float | None
    results: int
    measured: float
    curing: int = 0
    outlook: float = np.nan
    outlook_range: tuple[float, float] = (np.nan, np.nan)
    chance_of_missing: float = np.nan

    @property
    def age(self) -> int:
        """In days, and 0 for what is no strength."""
        return strength_age(self.column) or 0

    @property
    def name(self) -> str:
        """As it reads inside a sentence: "upper characteristic value of SO3"."""
        if self.age:
            return f"{self.side} characteristic strength at {count(self.age, 'day')}"
        return f"{self.side} characteristic value of {label(self.column)}"

    @property
    def expected(self) -> float:
        return self.outlook if self.curing else self.measured

    @property
    def failed(self) -> bool:
        """Whether the measured value is past its limit. No outlook makes up for that."""
        return clearance(self.measured, self.limit, self.side) < 0

    @property
    def margin(self) -> float:
        """By how much the limit is cleared: as measured if that fails, or else as expected."""
        return clearance(self.measured if self.failed else self.expected, self.limit, self.side)


def bound(mean: Any, deviation: Any, k: float, side: Side) -> Any:
    """Mean ∓ k·SD, of numbers or of arrays."""
    return mean + _sign(side) * k * deviation


def clearance(value: float, limit: float | None, side: Side) -> float:
    """By how much a value clears a limit, negative past it. One that is on the limit meets it."""
    return np.nan if limit is None else round(_sign(side) * (limit - value), 9)


def tolerance_factor(results: int, beyond: float) -> float:
    """The exact one-sided k: 95% sure that at most the share `beyond` lies past mean ∓ k·SD.

    >>> round(tolerance_factor(20, 0.05), 2), round(tolerance_factor(20, 0.10), 2)
    (2.4, 1.93)
    """
    root = np.sqrt(results)
    return float(nctdtrit(results - 1, ndtri(1 - beyond) * root, CONFIDENCE) / root)


def shared_error(scored: pd.DataFrame, days: int) -> float:
    """The mean correlation between the errors of samples that cure at the same time.

    Errors are not centred, since a bias is an error that all samples share.
    """
    last = scored.dropna(subset="actual").sort_values("stage").drop_duplicates(KEY, keep="last")
    errors = ((last["actual"] - last["forecast"]) / spread(last)).clip(-4, 4)
    daily = pd.DataFrame({"sum": errors, "squares": errors**2, "count": 1})
    daily = daily.groupby(last["sampled_at"]).sum()
    if len(daily) < 2 or not daily["squares"].any():
        return _USUAL_SHARE
    windows = daily.rolling(f"{days}D").sum()
    pairs = (windows["count"] * (windows["count"] - 1)).sum()
    products = (windows["sum"] ** 2 - windows["squares"]).sum()
    seen = np.clip(products / max(pairs, 1) / (errors**2).mean(), 0, 1)
    return float(np.average([seen, _USUAL_SHARE], weights=[len(daily), _USUAL_SHARE_DAYS]))


def characteristics(
    records: pd.DataFrame,
    forecasts: pd.DataFrame,
    scored: pd.DataFrame,
    product: str,
    as_of: date,
    settings: Settings,
) -> list[Characteristic]:
    """One product's characteristic values: each with a limit, and the lower at the target age.

    The three tables hold that product's rows, and `records` is what `samples.judged` gives. A
    column with too few results is left out, and a standard other than EN 197-1 has none at all.
    """
    asked = requirements(product, settings)
    if not asked.statistical:
        return []
    samples = counted(records, settings.product(product).sample_type, as_of)
    found = []
    for column in dict.fromkeys([settings.target, *asked.columns]):
        values = samples.reindex(columns=[column])[column]
        results = values.dropna().to_numpy(float)
        if len(results) < MIN_RESULTS:
            continue
        curing = forecasts_of(column, forecasts, settings).merge(samples.loc[values.isna(), KEY])
        draws = np.empty((0, 0))
        if len(curing):
            draws = _draw(curing, shared_error(scored, strength_age(column) or 0))
        for side in SIDES:
            limit = getattr(asked.limits(column), side)
            if limit is not None or (column, side) == (settings.target, "lower"):
                found.append(_characteristic(column, side, limit, results, draws))
    return found


def forecasts_of(column: str, forecasts: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The samples with a forecast of that column, under the names that the target age's have."""
    suffix = "" if column == settings.target else f"_{strength_age(column)}d"
    names = {name + suffix: name for name in ("forecast", "lower", "upper")}
    return forecasts.reindex(columns=[*KEY, *names]).rename(columns=names).dropna(subset="forecast")


def _draw(curing: pd.DataFrame, share: float) -> np.ndarray:
    """A row of possible results for each draw. Seeded, so that the page is the same on each run."""
    random = np.random.default_rng(0)
    common = random.standard_normal((DRAWS, 1))
    own = random.standard_normal((DRAWS, len(curing)))
    errors = np.sqrt(share) * common + np.sqrt(1 - share) * own
    return curing["forecast"].to_numpy() + spread(curing).to_numpy() * errors


def _characteristic(
    column: str, side: Side, limit: float | None, results: np.ndarray, draws: np.ndarray
) -> Characteristic:
    beyond = fractile(column, side)
    measured = float(_with_draws(results, np.empty((1, 0)), side, beyond)[0])
    if not draws.size:
        return Characteristic(column, side, limit, len(results), measured)
    possible = _with_draws(results, draws, side, beyond)
    low, middle, high = np.quantile(possible, [0.05, 0.5, 0.95]).tolist()
    chance = np.nan if limit is None else float(np.mean(_sign(side) * (possible - limit) > 0))
    return Characteristic(
        column, side, limit, len(results), measured, draws.shape[1], middle, (low, high), chance
    )


def _with_draws(results: np.ndarray, draws: np.ndarray, side: Side, beyond: float) -> np.ndarray:
    """Mean ∓ k·SD of the results together with each row of draws."""
    total, centre = len(results) + draws.shape[1], results.mean()
    shift = (draws - centre).sum(axis=1) / total
    squares = ((results - centre) ** 2).sum() + ((draws - centre) ** 2).sum(axis=1)
    deviation = np.sqrt((squares - total * shift**2) / (total - 1))
    return bound(centre + shift, deviation, tolerance_factor(total, beyond), side)


def _sign(side: Side) -> int:
    return -1 if side == "lower" else 1
