"""Views of small made-up plants, as a pytest plugin."""

from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision, History
from cemcast.forecast.readiness import readiness
from cemcast.forecast.risk import chance_outside
from cemcast.plant.concerns.record import Record
from cemcast.plant.last_runs import Failure, LastRuns
from cemcast.plant.stored import StoredPlant
from cemcast.plant.view import PlantView
from cemcast.records.findings import gather
from cemcast.records.timeline import known_by
from cemcast.settings import parse_settings
from cemcast.workspace.folder import Workspace
from cemcast.workspace.history.changes import COLUMNS
from cemcast.workspace.history.journal import Journal

TODAY = date(2024, 6, 30)


def made_up_view(day, settings, records, problems=(), episodes=(), scored=None, **parts):
    """A view with no workspace behind it, whose parts are given and otherwise empty."""
    workspace = Workspace(Path("north"), settings, day)
    stored = StoredPlant(day, settings, records, models=None, workspace=workspace, store=None)
    vars(stored).update(episodes=episodes, scored=pd.DataFrame() if scored is None else scored)
    failures = [Failure(flow="nightly", text=text, since=day) for text in problems]
    blank = {
        "explanations": pd.DataFrame(),
        "findings": gather([]),
        "corrections": pd.DataFrame(columns=COLUMNS).astype({"date": "datetime64[ns]"}),
        "descriptions": {},
        "drift_pages": {},
        "questions": [],
        "journal": Journal(),
        "record": Record(),
        "last_runs": LastRuns(failures=failures),
        "last_read": day,
        "lab": None,
    }
    vars(view := PlantView(stored)).update(blank | parts)
    return view


def scored_for(records):
    done = records.dropna(subset="strength_28d").rename(columns={"strength_28d": "actual"})
    return done.assign(
        stage=2,
        forecast=55.0,
        lower=52.5,
        upper=57.5,
        spreadsheet=done["actual"] + 2,
        recent_mean=58,
    )


@pytest.fixture(scope="session")
def steady():
    """A product with a sample a day that alternates between 54 and 56 MPa, numbered by age."""

    def records(product="A", days=200, until=TODAY):
        ages = pd.Series(range(days))[::-1]
        table = pd.DataFrame(
            {
                "sampled_at": pd.Timestamp(until) - pd.to_timedelta(ages, "D"),
                "sample_id": "S" + ages.astype(str),
                "product": product,
                "strength_2d": 25.0 + ages % 2,
                "strength_28d": 54.0 + 2 * (ages % 2),
            }
        )
        return known_by(table, TODAY, {})

    return records


@pytest.fixture(scope="session")
def view_of():
    """A plant whose curing samples are forecast at 55 ± 2.5 MPa, but for those in `forecast`."""

    def view(records, aims=None, forecast=None, **more):
        products = list(records["product"].unique())
        aims = {"target": 55, "band": [51, 59]} if aims is None else aims
        settings = parse_settings({"products": dict.fromkeys(products, aims)})
        ready = {name: readiness(records, name, TODAY, settings) for name in products}
        active = [name for name in products if ready[name].state == "active"]
        young = records["sampled_at"] > pd.Timestamp(TODAY) - pd.Timedelta(days=28)
        rows = records.loc[young & records["product"].isin(active)].iloc[:, :3]
        mpa = rows["sample_id"].map(forecast or {}).astype(float).fillna(55)
        rows = rows.assign(stage=2, forecast=mpa, lower=mpa - 2.5, upper=mpa + 2.5)
        rows["risk"] = chance_outside(rows, aims["band"]) if "band" in aims else float("nan")
        first = Decision(date(2024, 3, 1), Kind.PROMOTED, 1, "The first model.")
        histories = {name: History(name, (first,) * (name in active)) for name in products}
        return made_up_view(
            TODAY, settings, records, **{"forecasts": rows, "histories": histories} | more
        )

    return view
