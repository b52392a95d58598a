"""The page of `study design`."""

import pandas as pd
from matplotlib.axes import Axes

from cemcast.reports import plots
from cemcast.reports.page import BLANK, Block, Bullets, Heading, Note, Table, render_page, show
from cemcast.studies.design.study import SHORTFALL, TOTAL, Design, Goal
from cemcast.studies.tables.units import labelled


def render_design(study: Design) -> str:
    """Show the proposed mixes side by side, and plot the total against each target."""
    cells = study.tables["mixes"].map(show, spec=".5g").T
    cells.columns = [f"Mix {n + 1}" for n in range(cells.shape[1])]
    names = {column: study.units.axis(column) for column in study.model.inputs.columns}
    for target in study.model.choices:
        names[target] = f"{study.units.axis(target)}: predicted"
        names |= {f"{target}_{end}": f"{end} end of its 90% range" for end in ("lower", "upper")}
    blocks: list[Block] = [
        Bullets(study.summary[:-1]),
        Note(study.summary[-1]),
        Table(
            cells.rename(names | {TOTAL: "Total"}).reset_index(names=""),
            "The best mixes that differ from each other. The total is the sum of factor × amount",
            strong=[list(cells.index).index(TOTAL)],
        ),
        [_trade_off(study, goal) for goal in study.goals],
        Heading("What was asked"),
        Table(_inputs(study), "An input without a factor adds nothing to the total"),
        Heading("The model"),
        Bullets([_describe(study, target) for target in study.model.choices]),
    ]
    return render_page("Study: mix design", blocks, "; ".join(map(str, study.goals)))


def _inputs(study: Design) -> pd.DataFrame:
    """Tabulate each input's factor, its bounds, and the values that the tested mixes have."""
    inputs, extent = study.model.inputs, study.model.extent

    def span(ends: tuple[float, float] | str) -> str:
        return (
            ends if isinstance(ends, str) else " to ".join(dict.fromkeys(map("{:g}".format, ends)))
        )

    return pd.DataFrame(
        {
            "Input": study.units.axis(column),
            "Factor": show(study.factors.get(column), "g"),
            "Bounds": span(study.bounds.get(column, BLANK)),
            "Tested": ", ".join(inputs.levels.get(column, []))
            or span((extent.low[column], extent.high[column])),
        }
        for column in inputs.columns
    )


def _describe(study: Design, target: str) -> str:
    choice, mixes = study.model.choices[target], study.model.mixes_of(target)
    error = "Its error is on the page of its fit."
    if choice.error is not None:
        error = f"Its RMSE on unseen mixes is {study.units.amount(f'{choice.error:.4g}', target)}."
    return (
        f"{study.units.name(target)} is predicted by the {choice.learner.replace('_', ' ')}, "
        f"fitted to {len(mixes):,} rows of {len(set(mixes)):,} mixes. {error}"
    )


def _trade_off(study: Design, goal: Goal) -> plots.Plot:
    def paint(axes: Axes) -> None:
        met = study.tried[SHORTFALL].eq(0)
        for mixes, colour, label in (
            (study.tried[~met], plots.GREY, "misses a target"),
            (study.tried[met], plots.BLUE, "meets all"),
        ):
            plots.scatter(axes, mixes[TOTAL], mixes[goal.end], color=colour, label=label)
        best = study.tables["mixes"]
        axes.scatter(
            best[TOTAL], best[goal.end], c=plots.ORANGE, ec="white", label="proposed", zorder=3
        )
        axes.axhline(goal.limit, color=plots.INK, linewidth=1)
        end = "Lower" if goal.sign > 0 else "Upper"
        axes.set(
            xlabel="Total",
            ylabel=labelled(f"{end} end of the 90% range", study.units.of(goal.target)),
        )
        axes.figure.legend(loc="outside upper center", ncols=3, fontsize=8)

    return plots.Plot(f"The mixes tried, against {goal}", paint)
