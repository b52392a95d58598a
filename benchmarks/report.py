"""The time and size of the plant's page as a simulated plant grows.

python benchmarks/report.py [--quick]
"""

import sys
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from time import process_time

import pandas as pd

from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision, History
from cemcast.forecast.training import train
from cemcast.plant.view import PlantView
from cemcast.records.simulation import START, simulate
from cemcast.records.timeline import known_by
from cemcast.reports.plant.morning import render_plant
from cemcast.settings import parse_settings

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from plant_views import made_up_view

SIZES = [(1, 730, 1), (5, 3650, 1), (5, 3650, 11)]  # products, days, samples a day
AIMS = {"target": 60, "band": [55, 65], "spec": {28: {"lower": 52.5, "single_lower": 50}}}


def plant(products: int, days: int, per_day: int) -> Callable[[], PlantView]:
    """One simulated product with a year of scored forecasts, under several names."""
    today = START + timedelta(days - 1)
    records = known_by(simulate(days, per_day=per_day), today, {})
    names = [f"Cement {number}" for number in range(products)]
    settings = parse_settings({"products": dict.fromkeys(names, AIMS)})
    model = train(records, records["product"][0], today - timedelta(365), settings)

    def for_all(table: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([table.assign(product=name) for name in names], ignore_index=True)

    everything, first = for_all(records), Decision(START, Kind.PROMOTED, 1, model.description)
    parts = {
        "forecasts": for_all(model.forecast(records, today, AIMS["band"])),
        "explanations": for_all(model.curing(records, today).explanation),
        "scored": for_all(model.at_stages(records[-400 * per_day :]).dropna(subset="actual")),
        "histories": {name: History(name, (first,)) for name in names},
    }
    return partial(made_up_view, today, settings, everything, **parts)


def main() -> None:
    print("| products | samples | curing | CPU s | per product, to the first row | page, kB |")
    print("|---|---|---|---|---|---|")
    baseline = 0.0
    for size in SIZES[: 1 if "--quick" in sys.argv else None]:
        view = plant(*size)
        render_plant(view())
        start = process_time()
        page = render_plant(view())
        seconds = process_time() - start
        baseline = baseline or seconds
        print(
            f"| {size[0]} | {len(view().records):,} | {len(view().forecasts):,} | {seconds:.2f} | "
            f"{seconds / size[0] / baseline:.1f}× | {len(page.encode()) / 1000:.0f} |"
        )


if __name__ == "__main__":
    main()
