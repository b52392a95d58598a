"""The plots that are logged with each candidate."""

from typing import TYPE_CHECKING

import pandas as pd

from cemcast.records.columns import KEY
from cemcast.reports import plots
from cemcast.reports.drivers import drivers
from cemcast.reports.shap_plots import summary

if TYPE_CHECKING:
    from cemcast.forecast.promotion.candidate import Candidate


def candidate_plots(candidate: Candidate) -> dict[str, bytes]:
    """Draw the SHAP summary and the out-of-time errors at the last stage, as PNG files by name."""
    drawn = {}
    if len(candidate.shap) and len(moves := _last_stage(drivers(candidate.shap))):
        wide = moves.pivot(index=KEY, columns="label")
        label = f"MPa, at day {moves['stage'].max()}"
        drawn["shap_summary.png"] = summary(wide["mpa"].fillna(0), wide["value"], "", label)
    if len(candidate.errors):
        errors = _last_stage(candidate.errors)
        pair = errors["actual"], errors["forecast"]
        drawn["predicted_against_measured.png"] = plots.predicted_against_true(*pair, "", "MPa")
        drawn["residuals.png"] = plots.residuals(*pair, "", "MPa")
    return {name: plot.image("png") for name, plot in drawn.items()}


def _last_stage(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["stage"] == table["stage"].max()]
