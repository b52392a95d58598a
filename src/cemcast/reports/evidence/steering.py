"""What a history would have been under the advice: a page, and a few lines for the terminal."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cemcast.advice.given_away import per_unit
from cemcast.advice.guidance import advice_rows
from cemcast.advice.result import Basis
from cemcast.evidence.steering import SteeredHistory
from cemcast.records.columns import KEY
from cemcast.records.labels import label, unit
from cemcast.reports import plots
from cemcast.reports.advice import lever_name
from cemcast.reports.page import Block, Heading, Note, Table, render_page
from cemcast.reports.plant.margin import rough
from cemcast.reports.plots import Plot
from cemcast.reports.sheets import to_csv_file
from cemcast.settings import Settings
from cemcast.wording import capital, count, day, listing

CAVEAT = (
    "This replay rests on the assumed effects of the levers. It takes each move to do just what "
    "the advice expects of it, so a real mill would gain less. Only a mill trial can test those "
    "effects."
)
WERE, STEERED = "As it was", "With the advice"
SMOOTHED = "7D"
_AMOUNTS = {"t of clinker": 1000, "kWh": 1000, "in money": 1000, "t of CO2": 1}  # for 1,000 t


def steering_files(
    histories: Sequence[SteeredHistory], settings: Settings
) -> dict[str, str | bytes]:
    """The contents of `advice.csv`, `samples.csv` and `report.html`, by name."""
    advised = [advice_rows([a]).assign(date=a.day) for h in histories for a in h.given]
    samples = [
        h.were.merge(
            h.steered.drop(columns="mill", errors="ignore"), on=KEY, suffixes=("", "_steered")
        )
        for h in histories
    ]
    blocks: list[Block] = [Note(CAVEAT)]
    for history in histories:
        levers = [_over_time(history, lever.column) for lever in history.given[0].levers]
        blocks += [Heading(history.product), *_findings(history, settings)]
        blocks += [_table(history, settings), _over_time(history, settings.target), *levers]
    days = [advice.day for history in histories for advice in history.given]
    span = f"Samples from {day(min(days))} to {day(max(days))}"
    return {
        "advice.csv": to_csv_file(pd.concat(advised)),
        "samples.csv": to_csv_file(pd.concat(samples)),
        "report.html": render_page("The advice, replayed", blocks, span),
    }


def summarise_steering(histories: Sequence[SteeredHistory], settings: Settings) -> str:
    parts = [
        "\n".join([history.product, _table(history, settings).text, *_findings(history, settings)])
        for history in histories
    ]
    return "\n\n".join([CAVEAT, *parts])


def _table(history: SteeredHistory, settings: Settings) -> Table:
    target, rows = history.given[0].target, []
    for name, samples in (WERE, history.were), (STEERED, history.steered):
        results = samples[settings.target].dropna()
        levers = (lever.column for lever in history.given[0].levers)
        rows.append(
            {
                "": name,
                "Results": len(results),
                "Mean, MPa": results.mean(),
                "SD": results.std(),
                "From the target": ((results - target) ** 2).mean() ** 0.5,
                **{f"Mean {lever_name(column)}": samples[column].mean() for column in levers},
            }
        )
    return Table(pd.DataFrame(rows))


def _findings(history: SteeredHistory, settings: Settings) -> list[str]:
    first, mills = history.given[0], [mill for advice in history.given for mill in advice.mills]
    levers = [
        f"{lever_name(lever.column)} from {lever.range[0]:g} to {lever.range[1]:g}, at "
        f"{'an assumed' if lever.basis is Basis.ASSUMED else 'the plant’s figure of'} "
        f"{rough(lever.effect.value)} MPa a unit"
        for lever in first.levers
    ]
    found = [
        f"The mills were steered to {first.target:g} MPa for {count(len(history.given), 'day')}, "
        f"with {'; and '.join(levers)}.",
        *history.chosen,
        f"The advice was to hold {np.mean([mill.is_hold for mill in mills]):.0%} of the time.",
    ]
    more = np.zeros(len(_AMOUNTS))
    for lever in first.levers:
        moved = history.steered[lever.column].mean() - history.were[lever.column].mean()
        more += moved * np.array(per_unit(lever), float) * list(_AMOUNTS.values())
    for verb, amounts in ("saved", -more), ("taken a further", more):
        if own := [
            f"{rough(x)} {name}" for name, x in zip(_AMOUNTS, amounts, strict=True) if x > 0
        ]:
            found.append(f"For each 1,000 t of cement, it would have {verb} {listing(own)}.")
    return found


def _over_time(history: SteeredHistory, column: str) -> Plot:
    def paint(axes: Axes) -> None:
        cases = (WERE, history.were, plots.GREY), (STEERED, history.steered, plots.BLUE)
        for name, samples, colour in cases:
            daily = samples.groupby("sampled_at")[column].mean().dropna()
            axes.plot(daily.rolling(SMOOTHED, center=True).mean(), color=colour, label=name)
        if column not in [lever.column for lever in history.given[0].levers]:
            target = history.given[0].target or np.nan
            axes.axhline(target, color=plots.INK, linewidth=0.8, linestyle=":", label="Target")
        axes.figure.legend(loc="outside upper center", ncols=3, fontsize=9)
        axes.set_ylabel(unit(column))

    return Plot(f"{capital(label(column))}, as the mean of a week", paint, (2 * plots.HALF[0], 3.0))
