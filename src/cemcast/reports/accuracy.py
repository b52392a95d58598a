"""How good forecasts have been, beside the simple rules."""

import numpy as np
import pandas as pd

from cemcast.forecast.accuracy import FEWEST_DAYS, FEWEST_RESULTS, gain_over_rival, summarise
from cemcast.learning.estimate import Estimate
from cemcast.reports.page import BLANK, Table
from cemcast.wording import capital, signed

KEY_TO_TERMS = (
    "Error is the root mean square of forecast minus result, and bias its mean, in MPa. "
    "Nine in ten results should end in range. A plain regression uses a few inputs and the early "
    "strengths of the last 180 days. Gain is the 90% range of how much smaller the error is."
)
_HEADERS = {
    "stage": "Using",
    "samples": "Results",
    "rmse": "Error",
    "spreadsheet_rmse": "A plain regression's error",
    "recent_mean_rmse": "Recent mean's error",
    "bias": "Bias",
    "coverage": "In range",
    "gain": "Gain, %",
}


def accuracy(scored: pd.DataFrame) -> tuple[str, Table]:
    """One product's verdict in a sentence, and its figures by stage.

    The sentence tells of the table's last row, which holds all the forecasts.
    """
    scored = scored[scored["actual"].notna()]
    parts = {capital(using(stage)): rows for stage, rows in scored.groupby("stage")}
    if len(parts) > 1:
        parts["All forecasts"] = scored
    if not parts:
        return "No forecast has its result yet.", Table(pd.DataFrame(columns=[*_HEADERS.values()]))
    gains = [gain_over_rival(rows) for rows in parts.values()]
    summary = pd.concat(summarise(rows.assign(stage=0)) for rows in parts.values())
    summary = summary.assign(stage=list(parts), gain=list(map(_cell, gains)))
    table = summary[list(_HEADERS)].rename(columns=_HEADERS)
    strong = [len(parts) - 1] if len(parts) > 1 else []
    verdict = _verdict(gains[-1], summary["coverage"].iloc[-1])
    return verdict, Table(table, formats={"Bias": "+z.2f", "In range": ".0%"}, strong=strong)


def using(stage: float) -> str:
    """What a forecast at a stage is made from, in the plant's words."""
    return f"the {stage:.0f}-day result" if stage else "the analysis"


def compared(gain: Estimate, rival: str) -> str:
    """How an error stands to a rival's. It claims a difference only if the range excludes none.

    >>> compared(Estimate(0.1, 0.04, 0.16), "theirs")
    '10% smaller than theirs (90% range: 4 to 16%)'
    >>> compared(Estimate(0.1, -0.04, 0.2), "theirs")
    'not clearly different from theirs (90% range: from 4% larger to 20% smaller)'
    """
    if np.isnan(gain.lower):
        return f"not comparable with {rival}"
    if not gain.excludes_zero:
        span = f"from {abs(gain.lower):.0%} larger to {gain.upper:.0%} smaller"
        return f"not clearly different from {rival} (90% range: {span})"
    least, most = sorted([abs(gain.lower), abs(gain.upper)])
    size = f"{abs(gain.value):.0%} {'smaller' if gain.lower > 0 else 'larger'}"
    return f"{size} than {rival} (90% range: {100 * least:.0f} to {most:.0%})"


def _cell(gain: Estimate | None) -> str:
    if gain is None:
        return BLANK
    lower, upper = (signed(100 * end, 0) for end in (gain.lower, gain.upper))
    return f"{lower} to {upper}"


def _verdict(gain: Estimate | None, held: float) -> str:
    if gain is None:
        return (
            f"So far {held:.0%} of results ended in range. Too few are in to compare the forecasts "
            f"with a plain regression: that takes {FEWEST_RESULTS} samples over {FEWEST_DAYS} days."
        )
    error = compared(gain, "a plain regression's")
    return f"Over all forecasts the error was {error}, and {held:.0%} of results ended in range."
