"""Forecasts and results beside the action band and the specification."""

import pandas as pd

LIKELY = 0.5
WORTH_WATCHING = 0.25


def likely_to_miss(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The forecasts more likely than not to end outside their action band, riskiest first."""
    likely = forecasts[forecasts["risk"] >= LIKELY]
    return likely.sort_values("risk", ascending=False, kind="stable")
