"""The charts of the alerts: one for each thing that an alert's sentence says."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cemcast.drift.episodes import Episode, Shown, Trace
from cemcast.drift.wording import decimals
from cemcast.records.labels import label, unit, with_unit
from cemcast.reports.plant.charts.frame import DAY, Frame, Mark, day_ticks, dots, value_ticks
from cemcast.wording import capital, day

MOST_CHARTS = 24

# Each title, and the words for the level before and after the change.
_WORDS = {
    Shown.RESULT: ("{}", "Before", "After"),
    Shown.UNEXPLAINED: ("{} less what chemistry and fineness predict", "Before", "After"),
    Shown.ERROR: ("{} less its forecast", "As forecast", "Mean since"),
    Shown.MISSED: ("{} results outside their forecast range", "Expected", "Since"),
    Shown.TESTED: ("samples tested for {}", "Before", "Since"),
    Shown.SAMPLES: ("samples a day", "Before", "Since"),
}
_SHARES = {Shown.MISSED, Shown.TESTED}


@dataclass(frozen=True)
class DriftChart:
    """`paths` maps a style to SVG path data, and `legend` a style to its meaning."""

    title: str
    period: str
    paths: dict[str, str]
    days: list[Mark]
    values: list[Mark]
    change: Mark
    band: tuple[float, float] | None
    legend: dict[str, str]


def drift_charts(episodes: Sequence[Episode]) -> dict[Episode, list[DriftChart]]:
    """The charts that fit the page. Open alerts come first, and each one's first chart."""
    wanted = [(episode, n) for episode in episodes for n in range(len(episode.traces))]
    wanted.sort(key=lambda pair: (bool(pair[0].closed_on), pair[1]))
    charts: dict[Episode, list[DriftChart]] = {}
    for episode, number in wanted[:MOST_CHARTS]:
        charts.setdefault(episode, []).append(_chart(episode, episode.traces[number]))
    return charts


def _chart(episode: Episode, trace: Trace) -> DriftChart:
    since, scale = pd.Timestamp(trace.since), 100 if trace.shown in _SHARES else 1
    days = since + pd.Series(trace.days) * DAY
    values, is_after = scale * pd.Series(trace.values), days >= since
    levels = scale * np.array([trace.before, trace.after, *(trace.learned or ())])
    low, high = min(values.min(), levels.min()), max(values.max(), levels.max())
    pad = 0.08 * (high - low) or 1
    frame = Frame(min(days.min(), since - 14 * DAY), days.max(), low - pad, high + pad)
    x, y, change = frame.x(days), frame.y(values), frame.x(pd.Series([since]))[0]
    before, after, *learned = frame.y(levels)
    title, *names = _WORDS[trace.shown]
    title, owner = title.format(label(trace.column)), episode.product or episode.columns[0]
    legend = {
        "before": f"{'Learned level' if learned else names[0]}: {_figure(trace, levels[0])}",
        "after": f"{'Latest' if learned else names[1]}: {_figure(trace, levels[1])}",
    }
    if learned:
        legend["band"] = "Range that the model learned from"
    measure = _unit(trace)
    return DriftChart(
        title=(f"{owner}: {title}" if owner else capital(title)) + (measure and f", in {measure}"),
        period=f"By sampling day, {day(days.min())} to {day(days.max())}",
        paths={
            "measured": dots(x[~is_after], y[~is_after]),
            "measured outside": dots(x[is_after], y[is_after]),
            "before": f"M0 {before:.0f}H1000",
            "after": f"M{change:.0f} {after:.0f}H1000",
        },
        days=day_ticks(frame),
        values=value_ticks(frame, most=5),
        change=Mark(change, ("about " if trace.gradual else "") + day(trace.since)),
        band=(learned[1], learned[0]) if learned else None,
        legend=legend,
    )


def _unit(trace: Trace) -> str:
    return "%" if trace.shown in _SHARES else unit(trace.column)


def _figure(trace: Trace, level: float) -> str:
    """A level, rounded as in the alert's sentence."""
    if trace.shown in _SHARES:
        return f"{level:.0f}%"
    if trace.shown is not Shown.RESULT:
        sign = "+" if level > 0 and trace.shown is not Shown.SAMPLES else ""
        return with_unit(f"{sign}{level:.1f}".replace("-", "−"), trace.column)
    return with_unit(f"{level:.{decimals(trace.before, trace.after)}f}", trace.column)
