"""Where the characteristic strength stands, and where the samples still curing will take it.

The characteristic strength is mean ∓ k·SD over the last 12 months. The outlook draws the curing
samples' results from their forecasts, with a part of the error that they all share.
"""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import nctdtrit, ndtri

from cemcast.forecast.risk import spread
from cemcast.records.columns import KEY, strength
from cemcast.settings import Limits, Settings

Side = Literal["lower", "upper"]

FRACTILES: dict[Side, float] = {"lower": 0.05, "upper": 0.10}
CONFIDENCE = 0.95
MIN_RESULTS = 20  # fewer, and k says more about their number than about the cement
DRAWS = 2000

# Until a plant's own errors say otherwise, take a quarter of their variance as shared.
_USUAL_SHARE, _USUAL_SHARE_DAYS = 0.25, 90


@dataclass(frozen=True)
class Characteristic:
    """One characteristic strength in MPa. Without curing samples, the outlook is blank."""

    age: int
    side: Side
    limit: float | None
    results: int
    measured: float
    curing: int = 0
    outlook: float = np.nan
    outlook_range: tuple[float, float] = (np.nan, np.nan)
    chance_of_missing: float = np.nan

    @property
    def expected(self) -> float:
        return self.outlook if self.curing else self.measured

    @property
    def margin(self) -> float:
        """The MPa by which the expected value clears its limit."""
        return np.nan if self.limit is None else _sign(self.side) * (self.limit - self.expected)


def tolerance_factor(count: int, fractile: float) -> float:
    """The exact one-sided k: 95% sure that at most `fractile` lies beyond mean ∓ k·SD.

    >>> round(tolerance_factor(20, 0.05), 2), round(tolerance_factor(20, 0.10), 2)
    (2.4, 1.93)
    """
    root = np.sqrt(count)
    return float(nctdtrit(count - 1, ndtri(1 - fractile) * root, CONFIDENCE) / root)


def counted(records: pd.DataFrame, sample_type: str | None, as_of: date) -> pd.DataFrame:
    """The samples that count: those of the last 12 months, and of the type if one is named."""
    year = records[records["sampled_at"] > pd.Timestamp(as_of) - pd.DateOffset(years=1)]
    if sample_type is None:
        return year
    types = year.reindex(columns=["sample_type"])["sample_type"].astype("string")
    return year[types.str.casefold().isin([sample_type.casefold()])]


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
    """One product's characteristic strengths: the lower at the target age, and each with a limit.

    The three tables hold that product's rows. An age with too few results is left out.
    """
    wanted = settings.product(product)
    samples = counted(records, wanted.sample_type, as_of)
    found = []
    for age, limits in sorted(({settings.target_age: Limits()} | wanted.spec).items())[::-1]:
        values = samples.reindex(columns=[strength(age)])[strength(age)]
        results = values.dropna().to_numpy(float)
        if len(results) < MIN_RESULTS:
            continue
        is_target = age == settings.target_age
        curing = forecasts.merge(samples.loc[values.isna(), KEY]) if is_target else forecasts[:0]
        draws = _draw(curing, shared_error(scored, age)) if len(curing) else np.empty((0, 0))
        for side in FRACTILES:
            limit = getattr(limits, side)
            if limit is not None or (is_target and side == "lower"):
                found.append(_characteristic(age, side, limit, results, draws))
    return found


def _draw(curing: pd.DataFrame, share: float) -> np.ndarray:
    """A row of possible results for each draw. Seeded, so that the page is the same on each run."""
    random = np.random.default_rng(0)
    common = random.standard_normal((DRAWS, 1))
    own = random.standard_normal((DRAWS, len(curing)))
    errors = np.sqrt(share) * common + np.sqrt(1 - share) * own
    return curing["forecast"].to_numpy() + spread(curing).to_numpy() * errors


def _characteristic(
    age: int, side: Side, limit: float | None, results: np.ndarray, draws: np.ndarray
) -> Characteristic:
    measured = float(_bound(results, np.empty((1, 0)), side)[0])
    if not draws.size:
        return Characteristic(age, side, limit, len(results), measured)
    possible = _bound(results, draws, side)
    low, middle, high = np.quantile(possible, [0.05, 0.5, 0.95]).tolist()
    chance = np.nan if limit is None else float(np.mean(_sign(side) * (possible - limit) > 0))
    return Characteristic(
        age, side, limit, len(results), measured, draws.shape[1], middle, (low, high), chance
    )


def _bound(results: np.ndarray, draws: np.ndarray, side: Side) -> np.ndarray:
    """Mean ∓ k·SD of the results together with each row of draws."""
    count, centre = len(results) + draws.shape[1], results.mean()
    shift = (draws - centre).sum(axis=1) / count
    squares = ((results - centre) ** 2).sum() + ((draws - centre) ** 2).sum(axis=1)
    deviation = np.sqrt((squares - count * shift**2) / (count - 1))
    return centre + shift + _sign(side) * tolerance_factor(count, FRACTILES[side]) * deviation


def _sign(side: Side) -> int:
    return -1 if side == "lower" else 1
