"""Issuing forecasts."""

from datetime import timedelta

import pandas as pd

from cemcast.forecast.issuing import to_issue
from cemcast.registry.versions import Registry
from cemcast.tasks.logbook import Logbook
from cemcast.tasks.step import step
from cemcast.workspace.folder import Workspace
from cemcast.workspace.issued import append_issued, load_issued


@step
def issue_forecasts(workspace: Workspace, records: pd.DataFrame, logbook: Logbook) -> None:
    """Forecast the curing samples, and record each forecast that differs from the sample's last."""
    registry = Registry(workspace)
    issued = load_issued(workspace, timedelta(days=4 * workspace.settings.target_age))
    for product, own in records.groupby("product"):
        with logbook.attempt(f"Forecasting {product}"):
            history = registry.history(product)
            registry.point_alias(history)  # in case a run died between the verdict and the alias
            if champion := registry.champion(history):
                forecasts = champion.forecast(own, workspace.day)
                append_issued(
                    workspace, to_issue(forecasts, issued, champion.version, workspace.day)
                )
