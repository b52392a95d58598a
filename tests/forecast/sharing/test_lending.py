from dataclasses import replace

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.events import Kind
from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.promotion.candidate import train_candidate
from cemcast.forecast.promotion.history import History
from cemcast.forecast.sharing.lending import borrow, choose_lender
from cemcast.learning.metrics import rmse
from cemcast.records.simulation import PRODUCTS, Cement, simulate
from cemcast.settings import Settings

MAIN, NEW, WEAK, SLAG = PRODUCTS
FIRST = 310


@pytest.fixture(scope="module")
def records(day):
    """The shared champion's plant, where three more cements start on one day."""
    later = [Cement(name, start=day(FIRST)) for name in (NEW, WEAK, SLAG)]
    return simulate(420, products=[Cement(MAIN), *later], seed=1)


@pytest.fixture(scope="module")
def borrowed(records, champion, day):
    return borrow(records, NEW, champion, day(FIRST + 2), Settings())


def test_a_new_cement_can_borrow_from_its_first_early_result(records, champion, borrowed, day):
    lenders = (
        choose_lender(records, NEW, {MAIN: champion}, day(FIRST + n), Settings()) for n in (1, 2)
    )
    assert list(lenders) == [None, MAIN]
    first = borrowed.forecast(records, day(FIRST + 2))
    assert first["stage"].tolist() == [2, 0, 0]
    assert first["provisional"].all()
    assert first["forecast"].between(44, 57).all()


def test_the_lender_is_the_most_similar_product_unless_the_settings_name_one(
    records, champion, day
):
    models = {name: replace(champion, product=name) for name in (MAIN, NEW, SLAG)}

    def lender(**own):
        return choose_lender(records, WEAK, models, day(330), Settings(products={WEAK: own}))

    assert lender() == NEW
    assert lender(like="cem iii/a 42,5n") == SLAG
    with pytest.raises(
        InputError, match=r'is like "CEM I 52.5", which is no other product.*52.5 N'
    ):
        lender(like="CEM I 52.5")


def test_its_ranges_hold_from_the_start_and_it_is_soon_nearly_as_good(records, champion, day):
    found = pd.concat(
        borrow(records, name, champion, day(FIRST + 2), Settings()).at_stages(records)
        for name in (NEW, WEAK, SLAG)
    )
    early = found[found["sampled_at"] < str(day(FIRST + 25))]
    for part in early, found:
        assert part["actual"].between(part["lower"], part["upper"]).mean() >= 0.85
    new, old = (
        each[(each["stage"] == 7) & (each["sampled_at"] >= str(day(FIRST + 25)))]
        for each in (found, champion.at_stages(records))
    )
    assert rmse(new["actual"], new["forecast"]) < 1.25 * rmse(old["actual"], old["forecast"])


def test_a_borrowed_forecast_stands_is_saved_and_is_explained(records, borrowed, day, tmp_path):
    borrowed.save(tmp_path)
    curing = Forecaster.load(tmp_path).curing(records[records["product"] == NEW], day(FIRST + 20))
    columns = ["sample_id", "stage", "forecast", "upper"]
    tonight = curing.table[columns]
    assert_frame_equal(tonight, tonight[columns[:2]].merge(borrowed.at_stages(records))[columns])
    totals = curing.explanation.groupby("sample_id")["mpa"].sum()
    assert totals.to_numpy() == pytest.approx(tonight["forecast"].to_numpy())


def test_its_own_model_takes_over_only_through_the_gate(records, borrowed, day):
    waiting, judged = (
        train_candidate(records, History(NEW), borrowed, day(FIRST + n), Settings())
        for n in (100, 108)
    )
    assert waiting.verdict is Kind.WAITING
    wins = judged.metrics["gate_candidate_rmse"] < judged.metrics["gate_champion_rmse"]
    assert judged.verdict is (Kind.PROMOTED if wins else Kind.REFUSED)
    assert not judged.forecaster.is_provisional


def test_a_new_cements_off_grade_samples_are_named_from_its_first_days_on(records, borrowed, day):
    own = records.index[records["product"] == NEW]
    coarse, changed = own[[4, 18, 19]], records.copy()
    changed.loc[coarse, ["blaine", "residue_45"]] += [-150, 12]
    for today, expected in (FIRST + 4, coarse[:1]), (FIRST + 19, coarse):
        found = borrowed.curing(changed, day(today)).table
        assert found.set_index("sample_id")["assumed"][records["sample_id"][expected[-1]]] < -1
        assert found["beyond"].str.contains("blaine").sum() == len(expected)


@pytest.mark.parametrize("typed", [0.0, 2.69, 20.0, 62.9, 230.0])
def test_a_wrong_first_result_does_no_lasting_harm(records, borrowed, day, typed):
    changed = records.copy()
    changed.loc[records.index[records["product"] == NEW][0], "strength_2d"] = typed
    assert borrowed.forecast(changed, day(FIRST + 3))["forecast"].between(35, 65).all()
    usual, found = (borrowed.forecast(each, day(FIRST + 60)) for each in (records, changed))
    assert (found[["forecast", "upper"]] - usual[["forecast", "upper"]]).abs().mean().max() < 0.8
