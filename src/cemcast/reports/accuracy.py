"""How good forecasts have been, beside the simple rules."""

import pandas as pd

from cemcast.forecast.accuracy import summarise
from cemcast.reports.page import Table

ENOUGH = 20  # results at a stage, to say which is better
NOISE = 0.02  # the share of an RMSE below which two are called equal

KEY_TO_TERMS = (
    "Error is the root mean square of forecast minus result, and bias its mean, in MPa. "
    "Nine in ten results should end in range. The spreadsheet rule is a line on the early "
    "strengths plus the recent level; the recent mean repeats the latest results."
)
_HEADERS = {
    "stage": "Made at",
    "samples": "Results",
    "rmse": "Error",
    "spreadsheet_rmse": "Spreadsheet error",
    "recent_mean_rmse": "Recent mean error",
    "bias": "Bias",
    "coverage": "In range",
}


def accuracy(scored: pd.DataFrame) -> tuple[str, Table]:
    """One product's verdict in a sentence, and its figures by stage."""
    summary = summarise(scored)
    named = summary.assign(stage=[f"Day {stage:.0f}" for stage in summary["stage"]])
    table = named[list(_HEADERS)].rename(columns=_HEADERS)
    return _verdict(summary), Table(table, formats={"Bias": "+z.2f", "In range": ".0%"})


def _verdict(summary: pd.DataFrame) -> str:
    judged = summary[(summary["samples"] >= ENOUGH) & (summary["spreadsheet_rmse"] > 0)]
    if judged.empty:
        return "Too few results are in to judge the forecasts."
    ours, theirs = (
        (judged[column] ** 2 @ judged["samples"]) ** 0.5 for column in ("rmse", "spreadsheet_rmse")
    )
    gain = 1 - ours / theirs
    size = f"{abs(gain):.0%} {'smaller' if gain > 0 else 'larger'} than"
    held = judged["coverage"] @ judged["samples"] / judged["samples"].sum()
    return (
        f"Over all stages the error was {'about the same as' if abs(gain) < NOISE else size} "
        f"the spreadsheet rule's, and {held:.0%} of results ended in range."
    )
