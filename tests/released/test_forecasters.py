"""A saved forecaster of each released format gives the forecasts that it gave."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from cemcast.forecast import storage
from cemcast.forecast.beyond.experience import Experience
from cemcast.forecast.forecaster import Forecaster

LAST_RUN = date(2023, 11, 7)
NUMBERS = ["forecast", "lower", "upper", "recent_mean"]


@pytest.fixture(scope="module")
def format_1(unpack):
    folder = unpack("workspace-1")
    forecasters = [Forecaster.load(path.parent) for path in folder.rglob("forecaster.json")]
    return forecasters, *(pd.read_csv(folder / f"shown/{n}.csv") for n in ("read", "versions"))


def test_within_its_experience_a_forecaster_of_format_1_is_unchanged(format_1):
    forecasters, records, shown = format_1
    versions = [rows[NUMBERS].to_numpy() for _, rows in shown.groupby(["model", "version"])]
    assert len(forecasters) == len(versions) == 11
    for forecaster in forecasters:
        boundless = Experience({}, np.ones(len(forecaster.layout.ages)), ())
        now = replace(forecaster, experience=boundless).forecast(records, LAST_RUN)[NUMBERS]
        assert any(now.to_numpy() == pytest.approx(then, abs=0.011) for then in versions)


def test_a_forecaster_of_format_1_knows_its_experience_and_the_early_ages(format_1):
    forecasters, records, _ = format_1
    for forecaster in (each for each in forecasters if each.product == "CEM I 52.5 N"):
        now = forecaster.forecast(records, LAST_RUN)
        assert now["outside"].str.contains("loss on ignition").any()
        assert now["forecast_7d"].tail(7).between(40, 50).all()


@pytest.mark.parametrize("number", range(2, storage.FORMAT + 1))
def test_a_later_format_forecasts_as_it_did_and_is_saved_under_the_same_names(unpack, number):
    folder = unpack(f"forecaster-{number}")
    records, shown = (pd.read_csv(folder / f"shown/{n}.csv") for n in ("read", "versions"))
    kinds = set()
    for path in (folder / "models").iterdir():
        forecaster = Forecaster.load(path)
        now = forecaster.forecast(records, date(2023, 6, 29)).filter(regex="forecast|lower|upper")
        then = shown.loc[shown["product"] == forecaster.product, list(now)]
        assert now.to_numpy() == pytest.approx(then.to_numpy(), abs=0.011, nan_ok=True)
        kinds |= set(re.findall(r'"\$": "(\w+)"', (path / storage.CONTENTS).read_text("utf-8")))
        if number == storage.FORMAT:
            forecaster.save(again := folder / "again" / path.name)
            assert (again / storage.CONTENTS).read_bytes() == (path / storage.CONTENTS).read_bytes()
    assert {"Booster", "Sibling", "Borrowed", "Experience"} <= kinds
