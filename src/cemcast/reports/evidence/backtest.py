"""What a backtest found: a page, and a few lines for the terminal."""

import pandas as pd
from matplotlib.axes import Axes

from cemcast.conformity.risks import early_ages, with_risks
from cemcast.events import Kind
from cemcast.evidence.replay import Replay
from cemcast.forecast.issuing import RULES, early_columns
from cemcast.reports import plots
from cemcast.reports.accuracy import KEY_TO_TERMS, accuracy, using
from cemcast.reports.page import Block, Folded, Heading, Note, Table, Tiles, render_page
from cemcast.reports.plots import Plot
from cemcast.reports.sheets import to_csv_file
from cemcast.settings import Settings
from cemcast.wording import count, day

WINDOW_DAYS = 90
FEWEST_IN_WINDOW = 20

_COLUMNS = [
    *("sampled_at", "sample_id", "product", "stage", "forecast", "lower", "upper", "risk"),
    *("model_version", "actual", *RULES, "mill", "outside", "provisional"),
]
_FORECASTERS = {
    "forecast": "cemcast",
    "spreadsheet": "Plain regression",
    "recent_mean": "Recent mean",
}
_LINES = [(plots.BLUE, "-"), (plots.ORANGE, "-"), (plots.GREY, "--")]


def backtest_files(replay: Replay, settings: Settings) -> dict[str, str | bytes]:
    """The contents of `forecasts.csv`, `events.csv` and `report.html`, by name."""
    return {
        "forecasts.csv": to_csv_file(_forecast_rows(replay.forecasts, settings)),
        "events.csv": to_csv_file(replay.events),
        "report.html": render_backtest(replay, settings),
    }


def _forecast_rows(forecasts: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    early = [column for age in early_ages(forecasts) for column in early_columns(age)]
    return with_risks(forecasts[[*_COLUMNS, *early]], settings)


def summarise_backtest(replay: Replay) -> str:
    """Each product's figures by stage, as plain text."""
    parts = []
    for product, scored in replay.forecasts.dropna(subset="actual").groupby("product"):
        verdict, table = accuracy(scored)
        parts.append(f"{product}\n{table.text}\n{verdict}")
    return "\n\n".join(parts)


def render_backtest(replay: Replay, settings: Settings) -> str:
    blocks: list[Block] = [
        "History was replayed night by night with the code that runs in production. Each "
        "forecast, alert and verdict used only what the lab knew on its day.",
        KEY_TO_TERMS,
    ]
    scored = replay.forecasts.dropna(subset="actual")
    for product in sorted({*replay.forecasts["product"], *replay.events["product"]}):
        events = replay.events[replay.events["product"] == product]
        blocks.append(Heading(product or "The lab's export"))
        if len(own := scored[scored["product"] == product]):
            blocks += _product(own, events, settings)
        elif product:
            blocks.append(Note("No forecast of this product has its result yet."))
        blocks += _events(events)
    span = f"Samples from {day(scored['sampled_at'].min())} to {day(scored['sampled_at'].max())}"
    return render_page(f"Backtest of {settings.target_age}-day forecasts", blocks, span)


def _product(scored: pd.DataFrame, events: pd.DataFrame, settings: Settings) -> list[Block]:
    blocks: list[Block] = [*accuracy(scored), _history_plot(scored, events, settings)]
    for stage, rows in scored.groupby("stage"):
        errors = rows[list(_FORECASTERS)].sub(rows["actual"], axis=0)
        held = rows["actual"].between(rows["lower"], rows["upper"]).to_frame("forecast")
        drawn = [
            _over_time(_moving(errors**2, rows) ** 0.5, "Error", "MPa"),
            _over_time(_moving(errors, rows), "Bias", "MPa", aim=0),
            _over_time(100 * _moving(held, rows), "Results in range", "%", aim=90),
            plots.predicted_against_true(rows["actual"], rows["forecast"], "Every sample", "MPa"),
        ]
        short = _moving(held, rows)["forecast"].count() < FEWEST_IN_WINDOW
        blocks += [Heading(f"Forecasts using {using(stage)}", 3), drawn[-1:] if short else drawn]
    return blocks


def _moving(values: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    by_day = values.astype(float).set_index(rows["sampled_at"])
    means = by_day.rolling(f"{WINDOW_DAYS}D", min_periods=FEWEST_IN_WINDOW).mean()
    return means[~means.index.duplicated(keep="last")]


def _over_time(moving: pd.DataFrame, name: str, unit: str, aim: float | None = None) -> Plot:
    def paint(axes: Axes) -> None:
        for rule, (colour, dashes) in zip(moving, _LINES, strict=False):
            axes.plot(moving[rule], dashes, color=colour, label=_FORECASTERS[rule])
        if aim is not None:
            axes.axhline(aim, color=plots.INK, linewidth=0.8, linestyle=":")
        axes.figure.legend(loc="outside upper center", ncols=3, fontsize=9)
        axes.set_ylabel(unit)

    return Plot(f"{name}, moving {WINDOW_DAYS} days", paint, (plots.HALF[0], 3.0))


def _history_plot(scored: pd.DataFrame, events: pd.DataFrame, settings: Settings) -> Plot:
    """Results and last-stage forecasts over time, with the alerts and promotions marked."""
    stage = scored["stage"].max()
    rows = scored[scored["stage"] == stage]
    daily = rows.groupby("sampled_at")[["forecast", "lower", "upper"]].mean()
    pauses = daily.index[daily.index.diff() > pd.Timedelta(days=7)] - pd.Timedelta(days=1)
    daily = daily.reindex(daily.index.union(pauses))  # a blank breaks the line

    def paint(axes: Axes) -> None:
        span = daily.index, daily["lower"], daily["upper"]
        axes.fill_between(*span, alpha=0.18, linewidth=0, label="90% range")
        axes.plot(daily["forecast"], color=plots.BLUE, linewidth=1, label="Forecast")
        plots.scatter(axes, rows["sampled_at"], rows["actual"], color=plots.INK, label="Measured")
        for kind, name, marker, colour in (
            (Kind.ALERT, "Alert", "v", plots.RED),
            (Kind.PROMOTED, "New model", "^", plots.GREEN),
        ):
            days = pd.to_datetime(events.loc[events["event"] == kind, "date"])
            heights = [0.98 if kind is Kind.ALERT else 0.02] * len(days)
            edge = axes.get_xaxis_transform()
            axes.plot(days, heights, marker, transform=edge, color=colour, label=name)
        axes.figure.legend(loc="outside upper center", ncols=5)
        axes.set_ylabel("MPa")

    caption = f"Measured {settings.target_age}-day strength, and the forecast using {using(stage)}"
    return Plot(caption, paint, plots.WIDE)


def _events(events: pd.DataFrame) -> list[Block]:
    if events.empty:
        return []
    table = events[["date", "event", "detail"]].rename(columns=str.capitalize)
    alerts = table[events["event"] == Kind.ALERT].drop(columns="Event")
    verdicts = table[events["event"] != Kind.ALERT]
    tally = {
        "Alerts": Kind.ALERT,
        "New models that took over": Kind.PROMOTED,
        "New models that were no better": Kind.REFUSED,
    }
    return [
        Heading("Alerts and verdicts", 3),
        Tiles({name: str((events["event"] == kind).sum()) for name, kind in tally.items()}),
        *([Table(alerts)] if len(alerts) else []),
        *([Folded(count(len(verdicts), "verdict"), [Table(verdicts)])] if len(verdicts) else []),
    ]
