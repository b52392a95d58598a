from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from cemcast.api import read_records
from cemcast.errors import InputError
from cemcast.forecast.aims import under
from cemcast.forecast.beyond.experience import Experience
from cemcast.forecast.training import train
from cemcast.learning.metrics import rmse
from cemcast.plant.concerns.forecasts import is_grave
from cemcast.records.simulation import OffGrade, simulate
from cemcast.settings import Settings


def with_samples(records, like, changes):
    """The records with a copy of one sample for each change, numbered X0, X1 and so on."""
    copies = [like.assign(sample_id=f"X{n}", **change) for n, change in enumerate(changes)]
    return pd.concat([records, *copies], ignore_index=True)


@pytest.fixture
def asked(champion, plant, day):
    def forecasts(*changes, forecaster=champion):
        records = with_samples(plant, plant.loc[[400]], changes)
        table = forecaster.curing(records, day(400)).table.set_index("sample_id")
        return table.loc[[f"X{n}" for n in range(len(changes))]]

    return forecasts


def test_the_real_plants_off_grade_samples_are_far_weaker_and_named(reference_data):
    records, day = read_records(reference_data / "plant_cpn50.csv"), date(2020, 6, 30)
    changes = [
        {},
        {"blaine": 300, "residue_45": 6},
        {"blaine": 250, "residue_45": 15},
        {"loi": 9.5},
    ]
    records = with_samples(records, records[records["sample_id"] == "7901ST"].tail(1), changes)
    found = train(records, "cement", day, Settings()).curing(records, day).table.tail(4)
    assert (found["forecast"].iloc[0] - found["forecast"].to_numpy() >= [0, 2.5, 5, 4]).all()
    assert found["beyond"].tolist() == ["", "blaine,residue_45", "blaine,residue_45", "loi"]
    assert is_grave(found).tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("column", "values"), [("blaine", np.arange(360, 200, -4)), ("loi", np.arange(3, 12, 0.2))]
)
def test_the_loss_joins_smoothly_never_levels_off_and_widens_the_range(asked, column, values):
    found = asked(*({column: value} for value in values))
    beyond = found[found["outside"] != ""]
    assert (found.loc[found["outside"] == "", "assumed"] == 0).all()
    assert (np.diff(beyond["forecast"].iloc[1:]) < 0).all()
    assert np.abs(np.diff(found["forecast"])).max() < 0.8
    assert (beyond["upper"] - beyond["lower"]).round(2).iloc[1:].is_monotonic_increasing
    assert beyond["forecast"].iloc[-1] < found["forecast"].iloc[0] - 5


def test_an_input_with_no_assumed_effect_is_named_and_so_is_a_new_mill(asked):
    found = asked({}, {"so3": 4.4}, {"mill": "Mill 3"})
    assert found["beyond"].tolist() == ["", "so3", "mill"]
    assert found["outside"].iloc[1].startswith("SO3 4.4% (usually 2.")
    assert (found["assumed"] == 0).all()


def test_a_value_that_is_set_aside_is_named_with_what_it_would_mean(asked):
    found = asked({"residue_45": np.nan}, {"residue_45": 45.0})
    assert found["forecast"].nunique() == 1
    assert found["outside"].iloc[1] == "45 µm residue 45% (set aside as a slip)"
    assert found["if_real"].iloc[1] < -10


def test_a_lever_within_its_range_is_not_outside_but_still_has_its_effect(asked, champion, product):
    lever = {"products": {product: {"levers": {"Blaine": {"range": [280, 450], "effect": 0.1}}}}}
    found = asked({"blaine": 290}, forecaster=under(champion, Settings(**lever)))
    assert found["outside"].tolist() == [""]
    assert found["forecast"].iloc[0] < asked({"blaine": 290})["forecast"].iloc[0] - 3


def test_what_a_lever_takes_along_is_not_outside_and_its_loss_is_no_other_inputs(product, day):
    records = simulate(90, seed=3).assign(clinker=96.0)
    usual = records[records.columns.difference(["strength_2d", "strength_7d", "strength_28d"])]
    like = usual.loc[[89]].assign(**usual.median(numeric_only=True))
    leaner = {"clinker": 91.0, "loi": like["loi"].item() + 2.2, "sio2": like["sio2"].item() - 1.5}
    changes = [leaner, leaner | {"na2o": 0.4}, leaner | {"loi": 9.5}]
    settings = Settings(products={product: {"levers": {"clinker": {"range": [88, 98]}}}})
    champion = under(train(records, product, day(89), Settings()), settings)
    found = champion.curing(with_samples(records, like, changes), day(89)).table.tail(3)
    assert found["beyond"].tolist() == ["", "na2o", "loi"]
    assert found["assumed"].iloc[1] == pytest.approx(0, abs=0.4)
    assert is_grave(found).tolist() == [False, False, True]


def test_an_input_that_never_varied_has_an_effect_when_it_does(product, day):
    records = simulate(90, seed=3).assign(limestone=4.0)
    records.loc[89, "limestone"] = 14.0
    last = train(records, product, day(89), Settings()).curing(records, day(89)).table.iloc[-1]
    assert last["outside"] == "limestone 14% (usually 4)"
    assert last["assumed"] == pytest.approx(-0.11 * 60, abs=0.3)


def test_early_results_correct_the_assumption_but_one_typing_error_hides_no_failure(
    champion, plant, day
):
    records = plant.copy()
    records.loc[[385, 400], "blaine"] = 250.0  # the first one's strengths are ordinary
    found = champion.curing(records, day(400)).table.set_index("sample_id")["assumed"]
    mistyped, failure = found[plant["sample_id"][[385, 400]]]
    assert failure < min(mistyped - 1.5, -4)


def test_off_grade_cement_is_forecast_far_better_than_by_the_records_alone(champion, product, day):
    kinds = [("coarse", 150), ("diluted", 5), ("coarse", 110), ("diluted", 7)]
    drifts = [OffGrade(kind, day(310 + 45 * n), 3, size) for n, (kind, size) in enumerate(kinds)]
    records = simulate(480, seed=1, drifts=drifts)
    blind = replace(champion, experience=Experience({}, champion.experience.strengths, ()))
    found, before = (each.at_stages(records).query("stage == 0") for each in (champion, blind))
    off_grade = found["assumed"] < -1
    found, before = found[off_grade], before[off_grade]
    assert len(found) == 12
    assert found["actual"].between(found["lower"], found["upper"]).mean() >= 0.85
    errors = [rmse(each["actual"], each["forecast"]) for each in (found, before)]
    assert errors[0] < 0.6 * errors[1]


@pytest.mark.parametrize(("days", "is_outside"), [(7, True), (25, False)])
def test_a_failure_is_no_experience_but_a_new_way_of_grinding_is(champion, days, is_outside):
    own = simulate(600, seed=2)
    own.loc[600 - days :, "blaine"] -= 120
    _, low, _, margin = Experience.of(own, champion.layout).spans["blaine"]
    assert (own["blaine"].iloc[-1] < low - margin) == is_outside


def test_the_explanation_names_what_is_assumed_and_adds_up(champion, plant, day):
    curing = champion.curing(with_samples(plant, plant.loc[[400]], [{"loi": 8}]), day(400))
    own = curing.explanation.query("sample_id == 'X0'")
    assert own["mpa"].sum() == pytest.approx(curing.table["forecast"].iloc[-1])
    assert own.loc[own["mpa"].idxmin(), ["part", "column"]].tolist() == ["assumed", "loi"]
    assert own["mpa"].iloc[0] == pytest.approx(curing.explanation["mpa"].iloc[0], abs=0.3)


def test_a_gain_levels_off_and_hides_no_loss(asked):
    found = asked({}, {"blaine": 693}, {"blaine": 900}, {"loi": 7}, {"loi": 7, "blaine": 693})
    assert found["assumed"].iloc[1] == found["assumed"].iloc[2] <= 0.04 * 61
    assert found["assumed"].iloc[3:].max() < -2


def test_weaker_cement_is_no_likelier_to_be_too_strong(asked):
    found = asked({}, {"loi": 7}, {"loi": 10}, {"loi": 14}, {"blaine": 280})
    assert (found["upper"].iloc[1:] < found["upper"].iloc[0]).all()


def test_one_spell_is_no_experience_in_a_short_history_either(champion, day):
    own = simulate(120, seed=2, drifts=[OffGrade("coarse", day(60), 12, 140)])
    assert Experience.of(own, champion.layout).spans["blaine"].low > 350


@pytest.mark.parametrize(
    ("lever", "message"),
    [
        ({"blain": {"effect": 0.1}}, 'no numeric input. Did you mean "blaine"'),
        ({"strength_2d": {"effect": 1}}, "no numeric input"),
        ({"so3": {"early_effect": 1}}, "give `effect` too"),
    ],
)
def test_a_lever_that_could_do_nothing_is_refused(champion, product, lever, message):
    with pytest.raises(InputError, match=message):
        under(champion, Settings(products={product: {"levers": lever}}))
