"""A cement over any period, and a sample's story."""

import re
from datetime import timedelta
from html import unescape

import numpy as np
import pandas as pd
from apps import DAY, FIRST_RUN, ONE, history

from cemcast.reports.plant.charts.strength import MOST_DOTS, _thinned

OWN = history().query("product == @ONE")


def sample_of(day):
    return OWN[OWN["sampled_at"] == pd.Timestamp(day)].iloc[0]


def test_a_period_of_one_mill_shows_those_samples_and_their_mean(looker):
    first, last = "2023-01-10", "2023-01-31"
    own = OWN[OWN["sampled_at"].between(first, last) & (OWN["mill"] == "Mill 2")]
    page = looker.read("cement", product=ONE, mill="Mill 2", to=last, **{"from": first})
    assert f"Mean of {len(own)} results {own['strength_28d'].mean():.1f} MPa" in page
    assert set(re.findall(r"A\d{6}", page)) == set(own["sample_id"])


def test_the_pages_of_a_long_list_hold_each_sample_once(looker):
    pages = [looker.read("cement", product=ONE, page=number) for number in (1, 2, 3, 99)]
    assert re.findall(r"A\d{6}", " ".join(pages)) == list(OWN["sample_id"])[::-1]


def test_days_that_make_no_period_are_refused_beside_the_form(looker):
    assert "is after 2023-01-01" in looker.read("cement", to="2023-01-01", **{"from": "2023-02-01"})
    assert "Check the year" in looker.read("cement", to="0023-01-01")
    assert "No sample was taken in those days" in looker.read("cement", to="2020-01-01")


def test_a_thinned_chart_keeps_every_stray_result():
    results = pd.DataFrame({"value": np.random.default_rng(0).normal(58, 2, 40_000)})
    results.loc[[7, 20_001, 39_999], "value"] = 40, 75, 41
    thinned = _thinned(results)
    assert len(thinned) <= MOST_DOTS
    assert {7, 20_001, 39_999} <= set(thinned.index)


def test_the_advice_leads_to_a_trial_that_only_needs_confirming(editor):
    html = editor.get("cement").text
    assert "safe target is" in html
    assert "Mill 1: " in html
    link = unescape(re.search(r'href="([^"]*)">Log a trial', html)[1])
    assert 'value="Trial of Blaine fineness"' in editor.get(link).text


def test_a_sample_shows_each_nights_forecast_and_drivers_that_add_up(looker):
    sample = sample_of(FIRST_RUN)
    page = looker.read("cement/find", number=sample["sample_id"].lower())
    assert f"Measured {sample['strength_28d']:.1f} MPa" in page
    assert "using the analysis, model 1" in page
    key = {"product": ONE, "day": FIRST_RUN, "id": sample["sample_id"]}
    assert "Forecast, using the 7-day result" in looker.read("cement/sample", drivers=1, **key)
    curing = looker.read("cement/find", number=sample_of(DAY - timedelta(days=3))["sample_id"])
    forecast = re.search(r"Last forecast ([\d.]+)", curing)[1]
    assert f"Forecast, using the 2-day result {forecast}" in curing
