from datetime import date, timedelta

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cemcast.api import read_records
from cemcast.errors import InputError
from cemcast.evidence import replay as replaying
from cemcast.evidence.replay import replay
from cemcast.forecast.accuracy import summarise
from cemcast.plant.concerns.forecasts import is_grave
from cemcast.records.columns import KEY
from cemcast.records.simulation import PRODUCTS, START, Cement, Shift, simulate
from cemcast.records.timeline import known_by
from cemcast.settings import Settings

FROM = START + timedelta(days=60)
RECORDS = known_by(simulate(125, seed=1), START + timedelta(days=124), {})


@pytest.fixture(scope="module")
def replayed():
    return replay(RECORDS, FROM, Settings(), stages=(0, 7))


def test_each_sample_has_one_row_for_each_stage_that_it_reached(replayed):
    forecasts = replayed.forecasts
    assert forecasts.groupby("stage").size().to_dict() == {0: 65, 7: 58}
    assert forecasts.groupby("stage")["actual"].count().to_dict() == {0: 37, 7: 37}
    waited = (forecasts["issued_on"] - forecasts["sampled_at"]).dt.days
    assert waited.tolist() == forecasts["stage"].tolist()


def test_candidates_come_weekly_and_wait_for_their_evidence(replayed):
    verdicts = replayed.events[replayed.events["event"] != "alert"]
    assert verdicts["date"].tolist() == [FROM + timedelta(weeks=n) for n in range(10)]
    assert verdicts["event"].tolist()[:7] == ["promoted"] + ["waiting"] * 6
    assert verdicts["event"].iloc[7] in ("promoted", "refused")


def test_a_new_cement_gets_one_provisional_model_on_the_day_of_its_first_early_result():
    main, other, new, _ = PRODUCTS
    products = [Cement(main), Cement(other), Cement(new, start=START + timedelta(days=62))]
    records = known_by(simulate(66, products=products), START + timedelta(days=66), {})
    settings = Settings(target_age=7, products={new: {"like": main}})
    found = replay(records, FROM - timedelta(days=1), settings)
    (lent,) = found.events.query("product == @new and event != 'alert'").itertuples()
    assert (lent.date, lent.event) == (START + timedelta(days=64), "promoted")
    assert f"borrowed from {main}" in lent.detail
    assert set(found.forecasts.query("provisional")["product"]) == {new}


def test_products_that_are_replayed_apart_give_what_they_give_together(monkeypatch):
    main, other, new, _ = PRODUCTS
    products = [Cement(main), Cement(other), Cement(new, start=START + timedelta(days=98))]
    records = simulate(101, products=products, drifts=[Shift("loi", START + timedelta(days=75), 3)])
    records = records.filter(regex="^(sample|product|loi|blaine|strength_[27])")
    records = records[~records["sampled_at"].between("2023-04-01", "2023-04-07")]
    given = known_by(records, START + timedelta(days=101), {}), START + timedelta(days=86)
    settings = Settings(target_age=7)
    together = replay(*given, settings)
    assert set(together.events.query("event == 'alert'")["product"]) == {"", main, other}
    assert together.forecasts["provisional"].any()

    monkeypatch.setattr(replaying, "WORTH_PROCESSES", 0)
    monkeypatch.setattr(replaying, "NIGHTS_AT_A_TIME", 5)
    apart = replay(*given, settings)
    assert_frame_equal(apart.forecasts, together.forecasts, check_exact=True)
    assert_frame_equal(apart.events, together.events)


def test_the_end_of_the_file_is_no_silence_but_a_gap_inside_it_is():
    records = simulate(105, seed=1)[["sampled_at", "sample_id", "product", "loi", "strength_28d"]]
    events = replay(records.drop(range(90, 100)), START + timedelta(days=88), Settings()).events
    (silence,) = events.loc[events["detail"].str.startswith("No new sample"), "detail"]
    assert f"since {START + timedelta(days=89)}" in silence


def test_changing_a_later_result_changes_no_earlier_forecast(replayed):
    changed = RECORDS.assign(strength_28d=RECORDS["strength_28d"] + 5 * (RECORDS.index >= 85))
    other = replay(changed, FROM, Settings(), stages=(0, 7)).forecasts.drop(columns="actual")
    usual = replayed.forecasts.drop(columns="actual")
    before = usual["issued_on"] < pd.Timestamp(START + timedelta(days=85 + 28))
    assert_frame_equal(other[before], usual[before], check_exact=True)
    assert not other[~before].equals(usual[~before])


@pytest.mark.parametrize(
    ("records", "start", "stages", "words"),
    [
        (RECORDS, date(2030, 1, 1), None, "Start the backtest earlier"),
        (RECORDS[:20], date(1990, 1, 1), None, "needs 30 28-day results"),
        (RECORDS, FROM, (0, 28), "--stages.*earlier days"),
    ],
)
def test_a_backtest_that_can_score_nothing_says_why(records, start, stages, words):
    with pytest.raises(InputError, match=words):
        replay(records, start, Settings(), stages)


def test_the_real_plant_is_forecast_within_the_promised_error(reference_data):
    records = read_records(reference_data / "plant_cpn50.csv")
    found = replay(records, date(2019, 1, 1), Settings(), (0, 2, 7))
    summary = summarise(found.forecasts)
    assert summary["samples"].tolist() == [368] * 3
    assert (summary["rmse"] <= [1.73, 1.57, 1.45]).all()
    assert (summary["bias"].abs() <= 0.2).all()
    assert summary["coverage"].between(0.87, 0.93).all()
    grave = found.forecasts.assign(grave=is_grave).groupby(KEY)["grave"].any()
    assert grave.mean() < 0.02
    alerts = found.events[found.events["event"] == "alert"]
    assert len(alerts) <= 12
    assert alerts[alerts["date"] >= date(2020, 4, 1)]["detail"].str.contains("on ignition").any()
