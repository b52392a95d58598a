"""What pushed a forecast up or down, in the lab's words."""

from typing import Any

import pandas as pd

from cemcast.records.columns import KEY
from cemcast.records.labels import with_unit
from cemcast.reports.accuracy import using
from cemcast.wording import capital, signed

SMALLEST = 0.005  # MPa; less would print as zero


def drivers(explanation: pd.DataFrame) -> pd.DataFrame:
    """Each input's whole effect on each sample, over all parts of the model, largest first."""
    moves = explanation[explanation["part"] != "base"]
    totals = moves.groupby([*KEY, "stage", "label"], as_index=False, sort=False).agg(
        column=("column", "first"), value=("value", "first"), mpa=("mpa", "sum")
    )
    return totals.sort_values("mpa", key=abs, ascending=False, kind="stable")


def in_words(label: str) -> str:
    """A driver's label as the plant says it."""
    return "recent results, not explained by the analysis" if label == "recent level" else label


def measured_value(driver: Any) -> str:
    """A driver's measured value with its unit; empty where nothing was measured."""
    return "" if pd.isna(driver.value) else with_unit(f"{driver.value:.4g}", driver.column)


def describe(explanation: pd.DataFrame) -> str:
    """One sample's forecast as a sum, for the terminal."""
    sample, moves = explanation.iloc[0], drivers(explanation)
    small = moves["mpa"].abs() < SMALLEST
    base = explanation.loc[explanation["part"] == "base", "mpa"].sum()
    rows = [
        ("A typical sample", "", f"{base:.2f}"),
        *(
            (capital(in_words(d.label)), measured_value(d), signed(d.mpa, 2))
            for d in moves[~small].itertuples()
        ),
    ]
    if abs(rest := moves.loc[small, "mpa"].sum()) >= SMALLEST:
        rows.append((f"{small.sum()} other inputs", "", signed(rest, 2)))
    rows = [("", "Value", "MPa"), *rows, ("Forecast", "", f"{explanation['mpa'].sum():.2f}")]
    left, middle = (max(len(row[place]) for row in rows) for place in (0, 1))
    lines = [
        f"{sample['product']}, sample {sample['sample_id']} of {sample['sampled_at']:%Y-%m-%d}, "
        f"forecast using {using(sample['stage'])}",
        "",
        *(f"  {name:<{left}}  {value:>{middle}}  {mpa:>6}" for name, value, mpa in rows),
    ]
    return "\n".join(lines).replace("−", "-")  # which scripts can read as numbers
