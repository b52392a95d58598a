import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from cemcast.api import read_records
from cemcast.drift.episodes import Check, Episode
from cemcast.drift.watch import watch
from cemcast.events import Kind
from cemcast.records.simulation import PRODUCTS, REFERENCE, SPREAD, START, Shift, simulate
from cemcast.records.timeline import known_by
from cemcast.settings import Input, Product, Settings

FIRST, SECOND, *_ = PRODUCTS


def day(number):
    return START + timedelta(days=number)


def plant(*drifts, days=700, **options):
    return simulate(days, drifts=drifts, **({"truth": "linear"} | options))


def forecasts(records, bias=0.0, scatter=1.0):
    """Forecasts with honest 90% ranges, whose errors change for the samples from day 400 on."""
    errors = np.random.default_rng(0).normal(size=len(records))
    errors = np.where(records.index >= 400, bias + scatter * errors, errors)
    forecast = records["strength_28d"] - errors
    return records[["sampled_at", "sample_id", "product"]].assign(
        stage=7,
        actual=records["strength_28d"],
        forecast=forecast,
        lower=forecast - 1.645,
        upper=forecast + 1.645,
    )


LOI = Shift("loi", day(400), 1.5)


def test_steady_sluggish_plants_raise_under_one_alert_a_year(nights):
    records = [simulate(515, seed=seed, autocorrelation=0.8, weekends=True) for seed in range(5)]
    assert sum(len(nights(own, range(150, 515, 4))) for own in records) <= 5


def test_a_3_sd_step_is_reported_within_21_samples(nights):
    found = 0
    for seed, column in enumerate(SPREAD):
        records = simulate(386, seed=seed, drifts=[Shift(column, day(365), 3 * SPREAD[column])])
        found += any(column in e.columns for e in nights(records, range(370, 386, 3)))
    assert found >= 14


def test_a_3_mpa_drop_is_reported_before_its_first_28_day_result(nights):
    drop = [Shift("strength", day(365), -3)]
    alerts = [nights(simulate(393, seed=s, drifts=drop), range(370, 393, 2)) for s in range(10)]
    assert sum(any(e.check == Check.STRENGTH for e in own) for own in alerts) >= 9


def test_the_real_plant_raises_few_alerts_and_both_rises_in_loss_on_ignition(reference_data):
    records, episodes, last = read_records(reference_data / "plant_cpn50.csv"), (), None
    for today in pd.date_range("2019-01-01", "2020-06-30", freq="2D").date:
        known, trained = known_by(records, today, {}), {"cement": today - timedelta(days=60)}
        episodes = watch(known, pd.DataFrame(), episodes, today, Settings(), trained, last)
        last = today
    assert len(episodes) <= 12
    rise = next(e for e in episodes if "loi" in e.columns)
    assert rise.opened_on <= date(2019, 5, 15)
    assert re.search(r"[Ll]oss on ignition (rose )?from 2\.0 to 3\.\d%", rise.detail)
    second = [e for e in episodes if "loi" in e.columns and e.since > date(2020, 3, 1)]
    assert second and second[0].direction == 1


def test_a_step_raises_one_alert_in_the_labs_words_and_closes_once_learned(nights):
    (episode,) = nights(plant(LOI), range(390, 600, 3))
    assert re.match(
        r"Loss on ignition rose from 2\.\d to 3\.\d% around 2024-02-0\d", episode.detail
    )
    assert "CaO from 6" in episode.detail
    assert episode.retrains and episode.event.event == Kind.ALERT
    assert day(400) < episode.opened_on < day(415) and day(440) < episode.closed_on


def test_an_episode_closes_soon_after_the_input_comes_back(nights):
    (episode,) = nights(plant(LOI, Shift("loi", day(415), -1.5)), range(400, 480, 2))
    assert episode.closed_on < day(430)


@pytest.mark.parametrize(
    ("second", "column"),
    [
        (Shift("blaine", day(415), -70), "blaine"),
        (Shift("loi", day(470), 3), "loi"),
        (Shift("strength", day(400), -4), "strength_2d"),
    ],
)
def test_an_open_episode_hides_no_new_problem(nights, second, column):
    episodes = nights(plant(LOI, second), range(400, 500, 3))
    assert len(episodes) == 2
    assert any(column in e.columns and abs(e.since - second.start).days <= 5 for e in episodes)


def test_a_slow_slide_is_reported_against_the_training_range(nights):
    (episode,) = nights(plant(Shift("mgo", day(400), 0.75, over=300)), range(400, 700, 6))
    assert episode.detail.startswith("MgO has moved up from 1.9")
    assert "above the range that the model learned from" in episode.detail


def test_a_slow_loss_of_strength_is_reported(nights):
    episodes = nights(plant(Shift("strength", day(400), -5, over=120)), range(400, 560, 5))
    assert [(e.check, e.direction) for e in episodes] == [(Check.STRENGTH, -1)]


def test_a_drop_is_not_reported_again_when_its_28_day_results_arrive(nights):
    records = plant(Shift("strength", day(400), -3))
    (episode,) = nights(records, range(400, 520, 3), forecasts(records, bias=-3))
    assert re.search(r"2-day strength is [23]\.\d MPa below what chemistry", episode.detail)


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        ({"bias": -3}, r"The 28-day strength has averaged [23]\.\d MPa below its forecasts"),
        ({"bias": 3}, r"The 28-day strength has averaged [23]\.\d MPa above its forecasts"),
        ({"scatter": 3}, r"\d\d% of the 28-day strength results .* outside their forecast ranges"),
    ],
)
def test_forecasts_that_go_wrong_raise_one_alert(nights, errors, words):
    (episode,) = nights(plant(), range(420, 520, 3), forecasts(plant(), **errors))
    assert re.match(words, episode.detail) and episode.retrains


def test_an_input_that_moves_without_the_strength_raises_no_strength_alert(nights):
    records = plant()
    records.loc[400:, "blaine"] += 120
    assert [e.check for e in nights(records, range(400, 460, 3))] == [Check.INPUT]


def test_typos_are_no_drift(nights):
    records = plant()
    records.loc[[400, 401, 405], ["so3", "blaine", "strength_7d"]] *= 10
    assert not nights(records, range(400, 420))


def test_a_change_of_the_press_alerts_each_product_but_not_the_reference_cement(nights):
    records = plant(Shift("press", day(600), -4), products=2, reference=True)
    settings = Settings(products={REFERENCE: Product(reference=True)})
    episodes = nights(records, range(600, 699, 5), settings=settings)
    assert sorted(e.product for e in episodes) == [FIRST, SECOND]


def test_a_drop_in_one_product_alerts_that_one_alone(nights):
    records = plant(Shift("strength", day(400), -4, product=SECOND), products=3)
    assert [e.product for e in nights(records, range(400, 430, 2))] == [SECOND]


@pytest.mark.parametrize(
    "earlier",
    [
        [Shift("loi", day(250), 3)],
        [Shift("loi", day(200), 2.5, over=15), Shift("loi", day(290), -2.5, over=25)],
        [Shift("loi", day(start), 2 * (-1) ** n) for n, start in enumerate(range(70, 400, 90))],
    ],
)
def test_earlier_changes_do_not_blunt_a_later_one(nights, earlier):
    episodes = nights(plant(*earlier, Shift("loi", day(500), 1.0)), range(500, 522, 3))
    assert any("loi" in e.columns and abs(e.since - day(500)).days <= 5 for e in episodes)


def test_a_move_within_the_analysers_repeatability_is_no_change(nights):
    records = plant().assign(na2o=np.where(np.arange(700) < 400, 0.131, 0.111))
    assert not nights(records, range(400, 460, 5))


def test_a_second_check_on_the_same_day_changes_nothing(nights):
    records = plant(LOI, Shift("strength", day(400), -4))
    episodes = ()
    for number in range(404, 500, 8):
        episodes = nights(records, [number], episodes=episodes)
        assert nights(records, [number], episodes=episodes) == episodes
    assert episodes


@pytest.mark.parametrize("pause", [10, 25, 36])
@pytest.mark.parametrize("drift", [LOI, Shift("strength", day(400), -4)])
def test_a_change_during_missed_nights_is_still_reported(nights, drift, pause):
    (episode,) = nights(plant(drift), [399, 400 + pause])
    assert episode.opened_on == day(400 + pause)


def test_a_first_import_raises_nothing_about_the_past(nights):
    records = plant(Shift("loi", day(200), 1.5), Shift("strength", day(300), -3))
    assert not nights(records, [699])
    assert not nights(plant(Shift("loi", day(680), 1.5)), [1500, 1501])


def test_a_dormant_products_episode_closes(nights):
    records = plant(LOI, products=2)
    records = records[(records["product"] == FIRST) | (records["sampled_at"] < str(day(420)))]
    (episode,) = (e for e in nights(records, range(400, 600, 10)) if e.product == SECOND)
    assert episode.closed_on <= day(470)


@pytest.mark.parametrize("per_day", [0.3, 10])
def test_the_pace_of_sampling_does_not_matter(nights, per_day):
    (episode,) = nights(plant(LOI, days=460, per_day=per_day), range(350, 460, 5))
    assert "loi" in episode.columns and episode.opened_on > day(400)


def test_a_users_own_input_is_watched_under_its_own_name(nights):
    records = plant().assign(mill_amps=np.where(np.arange(700) < 400, 250.0, 400.0))
    settings = Settings(inputs={"mill_amps": Input(day=1)})
    (episode,) = nights(records, range(400, 420), settings=settings)
    assert "ill_amps rose from 250 to 400 around 2024-02-05" in episode.detail


def test_one_step_of_the_last_digit_is_rounding(nights):
    records = plant().assign(density=np.where(np.arange(700) < 400, 3.15, 3.14))
    assert not nights(records, range(400, 460, 5))


@pytest.mark.parametrize("rows", [0, 1, 12, 59, 60, 61, 100])
@pytest.mark.parametrize("kept", [[], ["strength_2d"], ["mill", "loi", "strength_7d"]])
def test_small_and_sparse_records_are_quiet(nights, rows, kept):
    records = plant(days=100)[["sampled_at", "sample_id", "product", "strength_28d", *kept]]
    assert not nights(records.head(rows).assign(so3=np.nan), [rows - 1, rows + 2])


def test_an_episode_keeps_its_safe_name_when_stored_and_closed(nights):
    records = plant(LOI).assign(product="../CEM <I>")
    (episode,) = nights(records, [420])
    stored = TypeAdapter(Episode)
    assert stored.validate_json(stored.dump_json(episode)) == episode
    (closed,) = nights(records, [690], episodes=[episode])
    assert closed.closed_on and closed.id == episode.id
    assert re.fullmatch(r"2024-02-25-input-[0-9a-f]{8}", episode.id)
