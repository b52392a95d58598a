"""The page of `study effect`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.stats import gaussian_kde

from cemcast.reports import shap_plots
from cemcast.reports.page import Block, Bullets, Heading, Note, Table, Tiles, render_page, show
from cemcast.reports.plots import BLUE, GREY, INK, WIDE, Plot
from cemcast.studies.effect.study import Effect
from cemcast.studies.tables.headers import short_names
from cemcast.studies.tables.units import labelled, with_unit
from cemcast.wording import capital

DEPENDENCE_PLOTS = 4


def render_effect(study: Effect) -> str:
    question = study.question
    dose, outcome = question.name(question.dose), question.name(question.outcome)
    tiles = {
        f"Average effect, {_per_unit(study)}": show(study.average, ".3g"),
        "95% range": f"{show(study.lower, '.3g')} to {show(study.upper, '.3g')}",
        "Placebo": show(study.placebo.mean(), ".2g"),
        "Dose explained by other columns": f"{max(study.metrics['dose_explained'], 0):.0%}",
    }
    blocks: list[Block] = [
        Tiles(tiles),
        *map(Note, study.warnings),
        Bullets([line for line in study.summary if line not in study.warnings]),
        "The effect is causal only if nothing outside these columns moves both the dose and the "
        "outcome. Error in measuring the dose pulls it toward zero. The range allows for neither.",
        *_trust(study),
        *_variation(study),
        *_response(study),
        *_overlap(study, dose),
    ]
    return render_page(f"The effect of {dose} on {outcome}", blocks)


def _per_unit(study: Effect, units: int = 1) -> str:
    """Word the effect's unit, as in "MPa per kg/m³"."""
    question = study.question
    per = question.unit(question.dose) or ("unit" if units == 1 else "units")
    per = per if units == 1 else with_unit(f"{units:,}", per)
    return f"{question.unit(question.outcome)} per {per}".strip()


def _trust(study: Effect) -> list[Block]:
    checks = study.tables["checks"].rename(columns=capital)
    formats = dict.fromkeys(["Average", "Lower", "Upper", "Slope"], ".3g")
    return [
        Heading("Does it hold up?"),
        "The placebo should be near zero, and the other checks near the estimate. The slope is "
        "that of the outcome's residuals on the dose's: it counts a row the more, the more "
        "unusual its dose, where the average counts all rows alike.",
        Table(
            checks,
            f"Effects in {_per_unit(study)}".replace("in per", "per"),
            formats=formats,
            strong=[0],
        ),
        _densities(study),
    ]


def _densities(study: Effect) -> Plot:
    def paint(axes: Axes) -> None:
        edges = np.histogram_bin_edges(np.concatenate([study.effects, study.placebo]), 70)
        grid = np.linspace(edges[0], edges[-1], 300)
        for values, name, colour in (
            (study.placebo, "placebo", GREY),
            (study.effects, "real", BLUE),
        ):
            axes.hist(values, list(edges), color=colour, alpha=0.6, label=name)
            if values.std() > edges[1] - edges[0]:
                rows = gaussian_kde(values)(grid) * len(values) * (edges[1] - edges[0])
                axes.plot(grid, rows, color=colour)
        axes.axvline(0, color=INK, linewidth=1, linestyle=":")
        axes.set(xlabel=f"Effect, {_per_unit(study)}", ylabel="Rows")
        axes.legend()

    return Plot("Each row's effect, and the same with doses shuffled", paint, WIDE)


def _variation(study: Effect) -> list[Block]:
    values = study.question.values
    names = short_names(values, study.question.axis)
    shap, values = study.shap.rename(columns=names), values.rename(columns=names)
    low, high = (show(value, ".3g") for value in np.quantile(study.effects, [0.05, 0.95]))
    top = shap.abs().mean().nlargest(DEPENDENCE_PLOTS).index
    return [
        Heading("Where is it larger?"),
        f"Nine rows in ten have an effect between {low} and {high}. These are smoothed estimates, "
        "far less certain than their average: take the patterns as leads to test.",
        shap_plots.summary(
            shap, values, "What moves the effect", f"SHAP value, {_per_unit(study)}"
        ),
        [
            shap_plots.dependence(shap, values, name, f"The effect's dependence on {name}")
            for name in top
        ],
        [
            _waterfall(study, shap.loc[[row]], values, f"A {size} effect: row {row + 1}")
            for size, row in zip(("low", "high"), study.examples, strict=True)
        ],
    ]


def _waterfall(study: Effect, shares: pd.DataFrame, values: pd.DataFrame, caption: str) -> Plot:
    """Plot one row's effect per 1, 10, 100… units of dose, so that it shows in two decimals."""
    units = 10 ** int(np.clip(-np.log10(shares.abs().max(axis=None) + 1e-12), 0, 6))
    label = f"Effect, {_per_unit(study, units)}"
    return shap_plots.waterfall(study.base * units, shares * units, values, caption, label)


def _response(study: Effect) -> list[Block]:
    surface, question = study.tables["surface"], study.question
    dose, moderator = question.axis(question.dose), question.axis(study.moderator or "")
    change = labelled("Change from the lowest dose", question.unit(question.outcome))

    def curves(axes: Axes) -> None:
        groups = [rows for _, rows in surface.groupby("level", dropna=False) if len(rows) > 1]
        for number in dict.fromkeys([0, len(groups) // 2, len(groups) - 1] if groups else []):
            rows = groups[number]
            axes.plot(rows["dose"], rows["change"], label=f"{rows['level'].iloc[0]:.4g}")
        axes.set(xlabel=dose, ylabel=change)
        if study.moderator:
            axes.legend(title=moderator)

    def contours(axes: Axes) -> None:
        grid = surface.pivot(index="level", columns="dose", values="effect")
        filled = axes.contourf(grid.columns, grid.index, grid, levels=10, cmap="Blues")
        axes.figure.colorbar(filled, label=f"Effect, {_per_unit(study)}")
        axes.set(xlabel=dose, ylabel=moderator)

    has_surface = min(surface["level"].nunique(), surface["dose"].nunique()) > 1
    drawn = [
        Plot(f"How {question.name(question.outcome)} responds", curves),
        Plot("The effect's surface", contours),
    ]
    return [Heading("Dose and response"), drawn if has_surface else drawn[:1]]


def _overlap(study: Effect, dose: str) -> list[Block]:
    fifths, columns = study.tables["overlap"], study.question.dosing.others.columns

    def span(low: pd.Series, high: pd.Series) -> pd.Series:
        return low.map("{:.4g}".format) + " to " + high.map("{:.4g}".format)

    rows = [
        [
            labelled("Dose", study.question.unit(study.question.dose)),
            *span(fifths["dose_from"], fifths["dose_to"]),
        ],
        ["Rows", *fifths["rows"].map(str)],
        ["Mean effect", *(show(effect, ".3g") for effect in fifths["effect"])],
    ]
    for column, name in short_names(columns, study.question.axis).items():
        ranges = span(fifths[f"{column} min"], fifths[f"{column} max"])
        rows.append([name, *(fifths[f"{column} mean"].map("{:.4g} (".format) + ranges + ")")])
    return [
        Heading("Do low and high doses meet the same conditions?"),
        f"Each column's mean and range in each fifth of {dose}. Where the ranges of two fifths "
        "don't overlap, comparing them rests on the model and not on the data.",
        Table(pd.DataFrame(rows, columns=["Fifth", *fifths["quintile"].map(str)])),
    ]
