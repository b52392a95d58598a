"""The geometry of a product's strength chart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cemcast.conformity import limits
from cemcast.forecast.risk import LIKELY, Bounds
from cemcast.plant.inquiries.period import ProductPeriod
from cemcast.plant.product import ProductView
from cemcast.records.columns import KEY
from cemcast.reports.plant.charts.frame import DAY, Frame, Mark, day_ticks, dots, once, value_ticks
from cemcast.wording import day
from cemcast.workspace.kept.journal import PlantEvent, Withdrawal

CLOSEST_MARKS = 80  # events that are nearer share a mark
MOST_EVENTS = 20
MOST_DOTS = 3000
CROWDED = 350  # samples, past which the dots shrink


@dataclass(frozen=True)
class Chart:
    """`paths` maps a style to SVG path data, in drawing order.

    Lines are named in the legend, and events by a number, so that no two labels can collide.
    """

    paths: dict[str, str]
    days: list[Mark]
    strengths: list[Mark]
    lines: list[Mark]
    band: tuple[float, float] | None
    curing_from: float | None
    off_chart: list[str]
    crowded: bool
    events: list[Mark]
    event_notes: list[tuple[str, str]]  # each with its mark's label


def strength_chart(product: ProductView, asked: ProductPeriod | None = None) -> Chart | None:
    """A period's results, by default the last weeks', running into the forecasts, if it has any."""
    asked = asked or ProductPeriod.latest(product)
    results = _thinned(asked.of(product.results(product.plant.settings.target_age)))
    last = pd.Timestamp(min(asked.period.last, product.last_sampled))
    issued = asked.of(product.scored).sort_values("stage").drop_duplicates(KEY, keep="last")
    curing = asked.of(product.forecasts)
    if results.empty and curing.empty:
        return None
    aims = product.aims
    steered = [value for value in (aims.target, *(aims.band or ())) if value is not None]
    # One very unsure forecast may run off the chart, rather than flatten it.
    half = np.minimum(curing["upper"] - curing["forecast"], 0.15 * curing["forecast"])
    values = np.r_[results["value"], curing["forecast"] - half, curing["forecast"] + half, steered]
    shown, off_chart = _spec_lines(product, values)
    values = np.r_[values, list(shown.values())]
    pad = max(0.1 * np.ptp(values), 0.5)
    first = min(pd.concat([results, curing])["sampled_at"].min(), last - 14 * DAY)
    frame = Frame(first, last, values.min() - pad, values.max() + pad)
    lines = [
        Mark(frame.y(value), f"{name} {value:g}", "limit single" if "Single" in name else "limit")
        for name, value in shown.items()
    ]
    if aims.target is not None:
        lines.insert(0, Mark(frame.y(aims.target), f"Target {aims.target:g}", "target"))
    events, event_notes = _events(frame, asked)
    return Chart(
        paths=_paths(frame, results, issued[issued["sampled_at"] >= first], curing, aims.band),
        days=day_ticks(frame),
        strengths=value_ticks(frame),
        lines=lines,
        band=(frame.y(aims.band[1]), frame.y(aims.band[0])) if aims.band else None,
        curing_from=_curing_from(frame, product),
        off_chart=off_chart,
        crowded=len(results) + len(curing) > CROWDED,
        events=events,
        event_notes=event_notes,
    )


def _thinned(results: pd.DataFrame) -> pd.DataFrame:
    """Of more than the eye tells apart: each stretch's first, lowest and highest."""
    if len(results) <= MOST_DOTS:
        return results
    values = results["value"].reset_index(drop=True)
    stretches = values.groupby(values.index * (MOST_DOTS // 3) // len(values))
    kept = np.r_[stretches.head(1).index, stretches.idxmin(), stretches.idxmax()]
    return results.iloc[np.unique(kept)]


def _events(frame: Frame, asked: ProductPeriod) -> tuple[list[Mark], list[tuple[str, str]]]:
    """The journal's events. One in the lab stands at the first sample that was tested after it."""
    product, plant, placed = asked.product, asked.product.plant, []
    end = plant.as_of if asked.period.last >= product.last_sampled else asked.period.last
    entries: list[PlantEvent | Withdrawal] = [
        *plant.journal.events_of(product.name, asked.mill),
        *plant.journal.withdrawals,
    ]
    for entry in entries:
        is_of_tests = not isinstance(entry, PlantEvent) or entry.kind.is_of_the_lab
        sampled = pd.Timestamp(entry.date) - (plant.settings.target_age if is_of_tests else 0) * DAY
        is_within = frame.first <= sampled <= pd.Timestamp(end) and entry.date <= plant.as_of
        if entry.covers(product.name) and is_within:
            when = ("tests from " if is_of_tests else "") + day(entry.date, plant.as_of)
            fate = ", withdrawn" if isinstance(entry, Withdrawal) else ""
            text = f"{entry.text} ({when}{fate})"
            placed.append((frame.x(pd.Series([min(sampled, frame.last)]))[0], text))
    marks: list[Mark] = []
    notes = []
    for x, text in sorted(placed)[-MOST_EVENTS:]:
        if not marks or x - marks[-1].place >= CLOSEST_MARKS:
            marks.append(Mark(x, str(len(marks) + 1)))
        notes.append((marks[-1].label, text))
    return marks, notes


def _spec_lines(product: ProductView, values: np.ndarray) -> tuple[dict[str, float], list[str]]:
    """The limits near enough to draw, and words for those that would flatten the chart."""
    spec = product.requirements.limits(product.plant.settings.target)
    named = {
        "Lower limit": spec.lower,
        "Upper limit": spec.upper,
        "Single-result minimum": spec.single_lower,
        "Single-result maximum": spec.single_upper,
    }
    reach = max(0.6 * np.ptp(values), 3)
    given = {name: value for name, value in named.items() if value is not None}
    near = {n: v for n, v in given.items() if values.min() - reach <= v <= values.max() + reach}
    far = [
        f"{name} {value:g}, {'below' if value < values.min() else 'above'} the chart"
        for name, value in given.items()
        if name not in near
    ]
    return near, far


def _paths(
    frame: Frame,
    results: pd.DataFrame,
    issued: pd.DataFrame,
    curing: pd.DataFrame,
    band: Bounds | None,
) -> dict[str, str]:
    outside = limits.margin(results["value"], band or (None, None)) < 0
    risky = curing["risk"] >= LIKELY
    x, ahead = frame.x(results["sampled_at"]), frame.x(curing["sampled_at"])
    y, forecast = frame.y(results["value"]), frame.y(curing["forecast"])
    ranges = zip(ahead, frame.y(curing["lower"]), frame.y(curing["upper"]), strict=True)
    paths = {
        "issued": _ribbon(frame, issued),
        "range": once(f"M{at:.0f} {low:.0f}V{high:.0f}" for at, low, high in ranges),
        "measured": dots(x[~outside], y[~outside]),
        "measured outside": dots(x[outside], y[outside]),
        "forecast": dots(ahead[~risky], forecast[~risky]),
        "forecast outside": dots(ahead[risky], forecast[risky]),
    }
    return {style: path for style, path in paths.items() if path}


def _ribbon(frame: Frame, issued: pd.DataFrame) -> str:
    """The daily mean range of the forecasts that were issued, broken where sampling paused."""
    daily = issued.groupby("sampled_at", as_index=False)[["lower", "upper"]].mean()
    path = ""
    for _, run in daily.groupby((daily["sampled_at"].diff() > 7 * DAY).cumsum()):
        x = frame.x(run["sampled_at"])
        outline = zip([*x, *x[::-1]], frame.y(np.r_[run["upper"], run["lower"][::-1]]), strict=True)
        path += "M" + " ".join(f"{at:.0f} {y:.0f}" for at, y in outline) + "Z"
    return path


def _curing_from(frame: Frame, product: ProductView) -> float | None:
    start = pd.Timestamp(product.plant.as_of) - (product.plant.settings.target_age - 0.5) * DAY
    return max(frame.x(pd.Series([start]))[0], 0) if start < frame.last else None
