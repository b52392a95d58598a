"""The page of `study design`."""

from matplotlib.axes import Axes

from cemcast.reports import plots
from cemcast.reports.page import Block, Bullets, Note, Table, render_page, show
from cemcast.studies.design.study import SHORTFALL, TOTAL, Design, Goal


def render_design(study: Design) -> str:
    """Show the proposed mixes side by side, and plot the total against each target."""
    cells = study.tables["mixes"].map(show, spec=".5g").T
    cells.columns = [f"Mix {n + 1}" for n in range(cells.shape[1])]
    blocks: list[Block] = [
        Bullets(study.summary[:-1]),
        Note(study.summary[-1]),
        Table(
            cells.reset_index(names=""),
            "The best mixes that differ from each other. The total is the sum of factor × amount",
            strong=[list(cells.index).index(TOTAL)],
        ),
        [_trade_off(study, goal) for goal in study.goals],
    ]
    return render_page("Study: mix design", blocks, "; ".join(map(str, study.goals)))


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
        axes.set(xlabel="Total", ylabel=f"{end} end of the 90% range")
        axes.figure.legend(loc="outside upper center", ncols=3, fontsize=8)

    return plots.Plot(f"The mixes tried, against {goal}", paint)
