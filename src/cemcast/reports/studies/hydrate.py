"""The page of `study hydrate`."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from cemcast.records.parsing.layout import text_of
from cemcast.reports import plots
from cemcast.reports.page import Block, Bullets, Folded, Heading, Note, Table, render_page
from cemcast.studies.result import Study
from cemcast.studies.tables.headers import means
from cemcast.studies.tables.table import is_text

MOST_STACKS, MOST_STEPS = 9, 1000
_PHASES = {
    "unreacted": ("Unreacted", plots.GREY),
    "c4ah19": ("C4AH19", plots.BLUE),
    "straetlingite": ("Straetlingite", plots.GREEN),
    "gibbsite": ("Gibbsite", plots.ORANGE),
    "hematite": ("Hematite", plots.RED),
    "magnetite": ("Magnetite", plots.INK),
    "free_water": ("Free water", "#cfe3f5"),
}
_HEADERS = {name: label for name, (label, _) in _PHASES.items()} | {
    "water_cement": "w/c",
    "degree": "Degree, %",
    "porosity": "Porosity, %",
    "chemical_shrinkage": "Shrinkage",
    "note": "Note",
}
_UNIT = "Volumes in cm³ per 100 g of cement"


def render_hydration(study: Study) -> str:
    """Plot the phases against the degree of hydration for each w/c, and list measured pastes."""
    phases, pastes = study.tables["phases"], study.tables["degrees"]
    curves = [curve for _, curve in phases.groupby("water_cement")]
    shown = np.unique(np.linspace(0, len(curves) - 1, MOST_STACKS).round().astype(int))
    blocks: list[Block] = [
        Bullets(study.summary[:-1]),
        Note(study.summary[-1]),
        [_porosity(phases, pastes), *(_stack(curves[number]) for number in shown)],
    ]
    if len(shown) < len(curves):
        blocks.append(
            f"Phases are drawn for {len(shown)} ratios. phases.csv has all {len(curves)}."
        )
    if len(pastes):
        blocks += [Heading("Measured pastes"), Table(_named(pastes), _UNIT, limit=len(pastes))]
    steps = phases[phases["degree"].mod(5).eq(0) | phases["free_water"].lt(1e-9)]
    blocks.append(
        Folded(
            "Volumes by degree", [Table(steps.rename(columns=_HEADERS), _UNIT, limit=MOST_STEPS)]
        )
    )
    return render_page("Study: hydration", blocks, "Calcium aluminate cement at 25 °C")


def _named(pastes: pd.DataFrame) -> pd.DataFrame:
    """Put the table's own names of the pastes before their volumes, or else their row numbers."""
    given = pastes.iloc[:, : list(pastes).index("water_cement")]
    names = given[[column for column in given if is_text(given[column]) or means(column, "label")]]
    names = names.map(text_of) if names.size else pd.DataFrame({"Row": pastes.index + 1})
    return pd.concat([names, pastes.loc[:, "water_cement":].rename(columns=_HEADERS)], axis=1)


def _stack(curve: pd.DataFrame) -> plots.Plot:
    def paint(axes: Axes) -> None:
        labels, colours = zip(*_PHASES.values(), strict=True)
        axes.stackplot(curve["degree"], curve[list(_PHASES)].T, labels=labels, colors=colours)
        axes.set(xlabel="Degree of hydration, %", ylabel="cm³ per 100 g of cement")
        axes.margins(x=0)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), reverse=True, fontsize=8)

    return plots.Plot(f"Phases at w/c {curve['water_cement'].iloc[0]:g}", paint)


def _porosity(phases: pd.DataFrame, pastes: pd.DataFrame) -> plots.Plot:
    def paint(axes: Axes) -> None:
        curves = phases.groupby("water_cement")
        colours = colormaps["viridis"](np.linspace(0.1, 0.85, len(curves)))
        every = -(-len(curves) // MOST_STACKS)  # so that the legend fits
        for number, (ratio, curve) in enumerate(curves):
            label = None if number % every else f"w/c {ratio:g}"
            axes.plot(curve["degree"], curve["porosity"], color=colours[number], label=label)
        if len(pastes):
            points = pastes["degree"], pastes["porosity"]
            plots.scatter(axes, *points, color=plots.INK, label="measured", zorder=3)
        axes.set(xlabel="Degree of hydration, %", ylabel="Porosity, %")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), reverse=True, fontsize=8)

    return plots.Plot("Porosity: the share of the paste that is free water", paint)
