"""Today, by cement and mill: the latest sample, its forecast against the target, and the trend."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from cemcast.plant.concerns.concern import Assessment, Level
from cemcast.plant.product import ProductView
from cemcast.records.columns import KEY
from cemcast.reports.advice import instruction, outlook
from cemcast.reports.plant.curing import Row, early
from cemcast.wording import capital, count, signed

RUNNING = pd.Timedelta(days=28)  # a mill with no sample this long before the newest is left out
FEWEST_IN_TREND = 3
SMALLEST_TREND = 0.5  # MPa


@dataclass(frozen=True)
class Trend:
    """`line` and `target` are in hundredths of a small plot, from its top left corner."""

    word: str
    remark: str
    line: str
    target: float | None


@dataclass(frozen=True)
class MillToday:
    """A mill's latest sample. It has a `forecast`, or a `result`, or neither."""

    mill: str
    sample_id: str
    sampled_at: date
    forecast: Row | None
    result: float | None
    over_target: float | None
    level: Level | None  # of the most urgent concern about this cement and mill
    trend: Trend | None
    advice: str = ""  # what to do
    outlook: str = ""  # what to expect of that
    is_move: bool = False


def mills_today(product: ProductView, assessment: Assessment) -> Iterator[MillToday]:
    target, column = product.aims.target, product.plant.settings.target
    samples = product.records.reindex(columns=[*KEY, "mill", column])
    samples = samples.merge(product.forecasts[[*KEY, "forecast"]], "left")
    samples["best"] = samples[column].astype(float).fillna(samples["forecast"])
    pressing = [c for c in assessment.at(Level.ACT, Level.WATCH) if c.product == product.name]
    advised = {own.mill: own for own in product.advice.mills} if product.aims.levers else {}
    for mill, own in samples.groupby("mill"):
        last = own.iloc[-1]
        if last["sampled_at"] < samples["sampled_at"].max() - RUNNING:
            continue
        rows = own[KEY][-1:].merge(product.forecasts).to_dict("records")
        told = advised.get(str(mill))
        yield MillToday(
            str(mill),
            last["sample_id"],
            last["sampled_at"].date(),
            rows[0] | {"early": early(rows[0])} if rows else None,
            last[column] if pd.notna(last[column]) else None,
            last["best"] - target if target is not None and pd.notna(last["best"]) else None,
            next((c.level for c in pressing if c.mill in ("", mill)), None),
            _trend(own.dropna(subset="best"), target),
            advice=f"{capital(instruction(told))}." if told else "",
            outlook=outlook(told) if told else "",
            is_move=bool(told and not told.is_hold),
        )


def _trend(samples: pd.DataFrame, target: float | None) -> Trend | None:
    """The last week's samples against three times as many before. A gap within chance is none."""
    week = samples["sampled_at"] > samples["sampled_at"].max() - pd.Timedelta(days=7)
    recent = max(int(week.sum()), FEWEST_IN_TREND)
    values = samples["best"].to_numpy()[-4 * recent :]
    before, now = values[:-recent], values[-recent:]
    if len(before) < FEWEST_IN_TREND:
        return None
    change = now.mean() - before.mean()
    scatter = np.sqrt((np.var(before) * len(before) + np.var(now) * recent) / (len(values) - 2))
    doubt = 2 * scatter * np.sqrt(1 / recent + 1 / len(before))
    is_clear = abs(change) >= max(doubt, SMALLEST_TREND)
    shown = np.r_[values, [] if target is None else target]
    middle, span = (shown.max() + shown.min()) / 2, max(np.ptp(shown), 4.0)
    heights = 50 - 100 * (shown - middle) / span
    places = zip(np.linspace(0, 100, len(values)), heights, strict=False)
    return Trend(
        ("Rising" if change > 0 else "Falling") if is_clear else "Steady",
        f"{signed(change)} in the last {count(recent, 'sample')}",
        " ".join(f"{x:.0f},{y:.0f}" for x, y in places),
        None if target is None else round(heights[-1]),
    )
