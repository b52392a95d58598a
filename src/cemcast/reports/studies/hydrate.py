"""The page of `study hydrate`."""

import pandas as pd
from matplotlib.axes import Axes

from cemcast.reports import plots
from cemcast.reports.page import Block, Bullets, Folded, Heading, Note, Table, render_page
from cemcast.studies.result import Study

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
    curves = [_stack(curve) for _, curve in phases.groupby("water_cement")]
    blocks: list[Block] = [
        Bullets(study.summary[:-1]),
        Note(study.summary[-1]),
        [*curves, _porosity(phases, pastes)],
    ]
    if len(pastes):
        shown = pastes.loc[:, "water_cement":].rename(columns=_HEADERS)
        blocks += [Heading("Measured pastes"), Table(shown, f"{_UNIT}, in the table's order")]
    steps = phases[phases["degree"].mod(5).eq(0) | phases["free_water"].lt(1e-9)]
    blocks.append(Folded("Volumes by degree", [Table(steps.rename(columns=_HEADERS), _UNIT)]))
    return render_page("Study: hydration", blocks, "Calcium aluminate cement at 25 °C")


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
        for ratio, curve in phases.groupby("water_cement"):
            axes.plot(curve["degree"], curve["porosity"], label=f"w/c {ratio:g}")
        if len(pastes):
            points = pastes["degree"], pastes["porosity"]
            plots.scatter(axes, *points, color=plots.INK, label="measured", zorder=3)
        axes.set(xlabel="Degree of hydration, %", ylabel="Porosity, %")
        axes.legend()

    return plots.Plot("Porosity: the share of the paste that is free water", paint)
