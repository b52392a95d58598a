"""One simulated sample's forecast at each stage, taken apart, as the manual shows it.

python benchmarks/worked_forecast.py
"""

from datetime import date, timedelta

import pandas as pd

from cemcast.forecast.training import train
from cemcast.records.simulation import simulate
from cemcast.settings import Settings

PRODUCT, SAMPLE, SAMPLED = "CEM I 52.5 N", "A000366", date(2024, 1, 1)
PARTS = {
    "base": "Usual strength",
    "backbone": "Backbone, from the analysis",
    "boosters": "Boosters",
    "level": "Recent level",
    "early": "Its own early strengths",
}
FIGURES = {
    "forecast": "Forecast",
    "lower": "Lower end of the 90% range",
    "upper": "Upper end of the 90% range",
    "spreadsheet": "A plain regression",
}


def worked_forecast() -> pd.DataFrame:
    """MPa, with a row for each part and figure, and a column for each stage."""
    records = simulate(days=400, seed=0)
    model = train(records, PRODUCT, SAMPLED, Settings())
    stages = {}
    for stage in model.stages:
        curing = model.curing(records, SAMPLED + timedelta(days=stage))
        rows = curing.explanation[curing.explanation["sample_id"] == SAMPLE]
        part = rows["part"].mask(rows["column"].str.startswith("strength_"), "early")
        parts = rows["mpa"].groupby(part).sum().reindex(list(PARTS), fill_value=0)
        figures = curing.table.set_index("sample_id").loc[SAMPLE, list(FIGURES)]
        stages[f"Day {stage}"] = pd.concat([parts, figures.astype(float)])
    return pd.DataFrame(stages).rename(PARTS | FIGURES)


if __name__ == "__main__":
    print(worked_forecast().round(2).to_string())
