import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.forecast.aims import band_of
from cemcast.records.timeline import known_by
from cemcast.settings import Settings


def test_a_whole_export_gives_its_curing_samples_the_nights_forecasts(champion, plant, day):
    records = known_by(plant, day(400), {})
    asked = champion.analyses(records, records.drop(columns="strength_28d")[300:], day(400)).table
    nightly = champion.curing(records, day(400)).table
    assert_frame_equal(asked.tail(len(nightly)).reset_index(drop=True), nightly)


def test_a_move_on_purpose_has_the_assumed_effect_in_full_and_its_doubt(champion, plant, day):
    latest, blaine = plant.loc[[400]].filter(regex="^(?!strength)"), plant["blaine"][400]
    still, moved = (
        champion.analyses(plant, latest, day(400), moves=moves).table.iloc[0]
        for moves in ({}, {"blaine": blaine - 20})
    )
    expected = 60 * (((blaine - 20) / 395) ** 0.25 - (blaine / 395) ** 0.25)
    assert moved["forecast"] - still["forecast"] == pytest.approx(expected, abs=0.05)
    assert moved["forecast_2d"] < still["forecast_2d"] - 0.9
    assert moved["upper"] - moved["lower"] > still["upper"] - still["lower"]


def test_a_move_of_an_input_that_the_lab_does_not_report_is_refused(champion, plant, day):
    with pytest.raises(InputError, match="The records have no limestone"):
        champion.analyses(plant, plant.loc[[400]], day(400), moves={"limestone": 10})


def test_an_analysis_of_today_is_read_with_the_early_result_that_it_gives(champion, plant, day):
    typed = plant.loc[[400]].assign(sample_id="new", strength_7d=np.nan, strength_28d=np.nan)
    assert champion.analyses(plant, typed, day(400)).table["stage"].tolist() == [2]


def test_a_band_left_in_from_another_target_age_is_refused(plant, product):
    def settings(band, **more):
        return Settings(products={product: {"band": band}}, **more)

    with pytest.raises(InputError, match="fits its 28-day strength, but target_age is 2"):
        band_of(plant, product, settings((56, 64), target_age=2))
    assert band_of(plant, product, settings((27, 33), target_age=2)) == (27, 33)
    assert band_of(plant, product, settings((44, 48))) == (44, 48)
