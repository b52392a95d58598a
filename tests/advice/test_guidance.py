from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from plant_views import TODAY

from cemcast.advice.given_away import per_unit
from cemcast.advice.guidance import COLUMNS
from cemcast.drift.episodes import Check, Episode
from cemcast.learning.estimate import Estimate
from cemcast.plant.concerns.assessing import assess
from cemcast.plant.steering import require_advice, rows_of
from cemcast.records.timeline import known_by
from cemcast.reports.advice import mill_line
from cemcast.reports.plant.morning import render_plant
from cemcast.reports.plant.steering import steering_lines
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import PlantEvent

NAME = "CEM II/A-L 42.5 R"
CLINKER = {"range": [80, 94], "step": 1, "effect": 0.5, "early_effect": 0.25}
PRICED = CLINKER | {"cost": 0.45, "co2": 8.5}
BLAINE = {"range": [300, 440], "step": 10}


@pytest.fixture(scope="module")
def records():
    """Two mills whose cement averages 54 MPa, at 92% clinker and a Blaine of 430."""
    late = 54 + np.random.default_rng(0).standard_normal(200)
    table = pd.DataFrame({"sampled_at": pd.date_range(end=TODAY, periods=200, unit="ns")})
    table = table.assign(sample_id=table.index.astype(str), product=NAME, mill=["1", "2"] * 100)
    table = table.assign(clinker=92.0, blaine=430.0, strength_2d=0.65 * late, strength_28d=late)
    return known_by(table, TODAY, {})


@pytest.fixture
def plant(records, view_of):
    def made(levers=None, aims=(), records=records, **parts):
        levers = {"clinker": PRICED} if levers is None else levers
        return view_of(
            records, {"target": 50, "floor": 50, "levers": levers, **dict(aims)}, **parts
        )

    return made


def told(view):
    return " ".join(steering_lines(view.products[0]))


def test_each_mill_has_a_row_with_what_a_tonne_saves_and_one_line(plant):
    view = plant()
    rows = rows_of(view)
    assert list(rows) == COLUMNS
    said = rows[["mill", "lever", "now", "advised", "saving", "co2_saving", "basis"]]
    assert said.iloc[1].tolist() == ["2", "clinker", 92, 91, 0.45, 8.5, "plant's figure"]
    mill = view.products[0].advice.mills[1]
    mill = replace(mill, expected=Estimate(57.9, 55.2, 60.6))
    assert mill_line(mill) == "Mill 2: lower clinker from 92 to 91. Expected 57.9 MPa (55.2–60.6)."
    assert rows_of(plant({"clinker": CLINKER}))[["saving", "co2_saving"]].isna().all(axis=None)


def test_a_years_saving_follows_from_the_plants_own_figures(plant):
    view = plant(aims={"tonnes_per_year": 400_000})
    away = view.products[0].guidance.given_away
    assert away.mpa.lower < 4 < away.mpa.upper
    points = away.mpa.value / 0.5
    assert away.saving.clinker.value == pytest.approx(points / 100, abs=0.002)
    assert away.saving.money.value == pytest.approx(0.45 * points, abs=0.1)
    assert away.saving.co2.lower < away.saving.co2.value < away.saving.co2.upper <= 12 * 8.5
    assert away.saving.kwh is None
    assert f"would save {round(4000 * 100 * away.saving.clinker.value, -3):,.0f} t of" in told(view)
    assert "fails a strength limit would stay at <1%" in told(view)


def test_without_prices_it_gives_the_physical_amounts_and_calls_them_assumed(plant):
    view = plant({"blaine": BLAINE}, {"floor": 52})
    saving = view.products[0].guidance.given_away.saving
    assert saving.money is saving.co2 is saving.clinker is None
    assert saving.kwh.value == pytest.approx(3.1 * 100 * saving.mpa / 54, rel=0.02)
    assert "The effect of Blaine and the grinding energy are assumed." in told(view)
    assert "For each 1,000 t of cement" in told(view)
    halved = plant({"blaine": BLAINE | {"effect": 0.015}}).products[0].advice.levers[0]
    assert per_unit(halved)[1] == pytest.approx(per_unit(saving.levers[0])[1])
    own = plant({"blaine": BLAINE | {"kwh": 0.1, "effect": 0.05}}, {"floor": 52})
    saving = own.products[0].guidance.given_away.saving
    assert saving.kwh.value == pytest.approx(2 * saving.mpa)
    assert "energy" not in told(own)


def test_no_more_is_promised_than_the_range_allows_or_than_is_left(plant, records):
    narrow = plant({"clinker": PRICED | {"range": [90, 94]}})
    assert narrow.products[0].guidance.given_away.saving.clinker.upper == pytest.approx(0.02)
    assert "the levers can close 1.0 MPa" in told(narrow)
    lowered = records.copy()
    lowered.loc[180:, ["clinker", "strength_2d"]] -= [6, 1.5]
    away = plant(records=lowered).products[0].guidance.given_away
    assert away.closed == pytest.approx(3)
    assert away.saving.mpa == pytest.approx(away.mpa.value - 3, abs=0.2)


def test_a_logged_move_of_an_unreported_lever_is_not_promised_again(plant, records):
    days = {92: TODAY - timedelta(100), 89: TODAY - timedelta(10)}
    events = [
        PlantEvent(day=d, date=d, text="", set_points={"clinker": x}) for x, d in days.items()
    ]
    view = plant(records=records.drop(columns="clinker"), journal=Journal(tuple(events)))
    assert view.products[0].guidance.given_away.closed == pytest.approx(1.5)


def test_a_plant_that_forecasts_from_day_2_on_still_gets_advice_to_weaken(plant):
    view = plant(aims={"stages": [2]})
    view.forecasts.drop(index=[198, 199], inplace=True)
    assert (rows_of(view)["advised"] == 91).all()
    view = plant()
    view.forecasts.drop(index=[199], inplace=True)
    assert "has no forecast" in view.products[0].advice.mills[1].reason


def test_a_target_below_the_safe_one_is_named_and_left_as_it_is(plant):
    view = plant(aims={"floor": 56})
    assert "nothing is given away" in told(view)
    assert "The target of 50 MPa is below the safe target." in told(view)
    assert (rows_of(view)["advised"] >= 92).all()


def test_no_cement_is_weakened_while_the_lab_or_a_source_is_in_doubt(plant):
    lab = SimpleNamespace(taken_out=lambda records: records)
    since = TODAY - timedelta(9)
    silence = Episode("", Check.SILENCE, ("xrf",), -1, since, TODAY, "No new sample.")
    for parts, reason in (
        ({"lab": lab, "without_lab": None}, "the lab is in doubt"),
        ({"episodes": [silence]}, "a source is silent"),
    ):
        for mill in plant(**parts).products[0].advice.mills:
            assert mill_line(mill).startswith(f"Mill {mill.mill}: hold clinker at 92. Expected")
            assert reason in mill.reason


def test_only_the_mill_whose_latest_cement_is_beyond_experience_holds(plant):
    view = plant()
    view.forecasts["outside"] = view.forecasts["sample_id"].map({"199": "SO3 4.9%", "190": "odd"})
    first, second = view.products[0].advice.mills
    assert (first.is_hold, second.is_hold) == (False, True)
    assert "beyond experience" in second.reason


def test_the_page_has_the_advice_and_says_what_it_needs_without_levers(plant):
    assert "<b>Lower clinker from 92 to 91.</b> Expected" in render_plant(plant())
    page = render_plant(plant({}))
    assert "Advice needs a lever" in page
    assert "levers.blaine = { range = [410, 450], step = 10 }" in page
    assert "levers.clinker = { range = [89, 94], step = 1 }" in page
    assert "is given away" in page


def test_a_failure_of_the_advice_costs_no_page_and_the_verdict_never_asks_for_it(
    plant, monkeypatch
):
    monkeypatch.setattr("cemcast.advice.guidance.advise", lambda *_, **__: 1 / 0)
    view = plant()
    assess(view)
    assert "guidance" not in vars(view.products[0])
    assert "Advice could not be worked out" in render_plant(view)
    with pytest.raises(ZeroDivisionError):
        require_advice(view)
