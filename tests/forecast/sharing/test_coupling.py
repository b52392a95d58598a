import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.training import train
from cemcast.learning.metrics import rmse
from cemcast.records.simulation import PRODUCTS, Cement, OffGrade, simulate
from cemcast.settings import Settings

DAILY, WEEKLY, *_ = PRODUCTS


def plant_of(kiln=0, seed=0, **options):
    products = [Cement(DAILY), Cement(WEEKLY, per_day=1 / 7, kiln=kiln)]
    return simulate(700, products=products, seed=seed, truth="linear", **options)


@pytest.fixture(scope="module")
def shared(day):
    records = plant_of()
    return records, train(records, WEEKLY, day(365), Settings())


def test_only_a_product_from_the_same_kiln_is_coupled(shared, day):
    assert shared[1].model.sibling.coupling > 0.7
    assert f"recent results of {DAILY}" in shared[1].description
    assert train(plant_of(kiln=1), WEEKLY, day(365), Settings()).model.sibling is None


def test_a_weekly_product_gains_from_a_daily_one(day):
    errors = {True: [], False: []}
    for seed in range(3):
        for beside, found in errors.items():
            records = plant_of(seed=seed)
            records = records if beside else records[records["product"] == WEEKLY]
            forecaster = train(records, WEEKLY, day(365), Settings(stages=(0,)))
            found.append(forecaster.at_stages(records).query("sampled_at >= @day(365)"))
    beside, alone = (
        rmse(*pd.concat(f)[["actual", "forecast"]].to_numpy().T) for f in errors.values()
    )
    assert beside < 0.95 * alone


def test_a_saved_model_reads_the_plants_records_or_its_own_alone(shared, day, tmp_path):
    records, forecaster = shared
    forecaster.save(tmp_path)
    loaded = Forecaster.load(tmp_path)
    whole = loaded.forecast(records, day(400))
    alone = loaded.forecast(records[records["product"] == WEEKLY], day(400))
    assert_frame_equal(whole, forecaster.forecast(records, day(400)))
    assert 0 < (whole["forecast"] - alone["forecast"]).abs().max() < 2


def test_a_renamed_sibling_is_still_read(shared, day):
    records, forecaster = shared
    renamed = forecaster.renamed(WEEKLY, {DAILY: "CPN 50"})
    found = renamed.forecast(records.replace({"product": {DAILY: "CPN 50"}}), day(400))
    assert_frame_equal(found, forecaster.forecast(records, day(400)))


def test_the_siblings_results_count_from_their_own_day_and_not_before(shared, day):
    records, forecaster = shared
    usual, daily = forecaster.forecast(records, day(399)), records["product"] == DAILY
    for first, moves in (390, True), (398, False):
        weak = records.copy()
        weak.loc[daily & (records["sampled_at"] >= str(day(first))), ["strength_2d"]] -= 1.5
        found = forecaster.forecast(weak, day(399))
        assert (found["forecast"].iloc[-1] < usual["forecast"].iloc[-1] - 0.2) == moves


def test_a_failure_of_the_siblings_mill_does_not_pass_for_weak_clinker(shared, day):
    records, forecaster = shared
    failed = plant_of(drifts=[OffGrade("coarse", day(392), 5, 170, product=DAILY)])
    usual, found = (forecaster.forecast(each, day(399))["forecast"] for each in (records, failed))
    assert found.to_numpy() == pytest.approx(usual.to_numpy(), abs=0.6)
