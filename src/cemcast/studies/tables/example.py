"""The published table of hydration heat that `study example` writes."""

from importlib.resources import files

import pandas as pd

FILE = files(__package__) / "hydration_heat.csv"
CREDIT = (
    'Tables 1 and 2 of "Evaluation of Machine Learning Approaches for Hydration Heat Prediction '
    'in Energy-Efficient Cement Composites". Heat is in J/g and the peak rate in J/(g·h).'
)


def example_table() -> pd.DataFrame:
    """The heat of hydration of 51 pastes, 45 marked for training and 6 for testing; see CREDIT."""
    with FILE.open("rb") as file:
        return pd.read_csv(file)
