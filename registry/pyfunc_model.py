"""The model as MLflow loads it. This file is copied into each version in place of a pickle."""

from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from cemcast.forecast.forecaster import Forecaster


class StrengthModel(PythonModel):
    """Takes the plant's records, and gives the forecasts of one product's curing samples."""

    def load_context(self, context: PythonModelContext) -> None:
        self.forecaster = Forecaster.load(Path(context.artifacts["forecaster"]))

    def predict(
        self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None
    ) -> pd.DataFrame:
        given = params or {}
        day = date.fromisoformat(given["as_of"]) if given.get("as_of") else date.today()
        band = tuple(given.get("band") or ()) or None
        return self.forecaster.forecast(model_input, day, band)


set_model(StrengthModel())
