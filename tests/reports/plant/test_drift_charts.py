import re
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from pydantic import TypeAdapter

from cemcast.drift.episodes import Episode
from cemcast.drift.watch import watch
from cemcast.records.simulation import START, Shift, Stop, simulate
from cemcast.records.timeline import known_by
from cemcast.reports.plant.charts.drift import MOST_CHARTS, drift_charts
from cemcast.reports.plant.morning import render_plant
from cemcast.settings import Settings

CHANGE = date(2023, 7, 20)
PRODUCT = "CEM <b>II</b>/A-M (S-LL) 42.5 R for the export terminal"


@pytest.fixture(scope="module")
def episodes():
    """An alert of each kind: a step, weak early strength, a stopped test, a unit and a silence."""
    drifts = [Shift("loi", CHANGE, 1.5), Shift("strength", CHANGE, -5), Stop("mgo", CHANGE)]
    records = simulate(220, truth="linear", drifts=drifts).assign(product=PRODUCT)
    records.loc[200:, "blaine"] *= 10
    today = START + timedelta(days=227)
    found = watch(known_by(records, today, {}), pd.DataFrame(), (), today, Settings(), {})
    stored = TypeAdapter(tuple[Episode, ...])
    assert len({episode.check for episode in found}) == 5
    return stored.validate_json(stored.dump_json(found))


def test_a_chart_shows_the_product_unit_day_and_levels_of_its_sentence(episodes):
    step = next(episode for episode in episodes if episode.columns[0] == "loi")
    charts = drift_charts(episodes)[step]
    before, after = re.search(r"from (\S+) to (\S+)%", step.detail).groups()
    assert len(charts) == len(step.columns) > 1
    assert charts[0].title == f"{PRODUCT}: loss on ignition, in %"
    assert charts[0].legend == {"before": f"Before: {before}%", "after": f"After: {after}%"}
    assert charts[0].change.label == "20 Jul 2023" and "2023-07-20" in step.detail
    dots = re.findall(r"M(\d+) (\d+)", charts[0].paths["measured outside"])
    assert len(dots) == 20
    assert all(int(x) >= charts[0].change.place - 1 and int(y) < 500 for x, y in dots)


def test_a_strength_chart_shows_the_gap_that_its_sentence_gives(episodes):
    drop = next(episode for episode in episodes if episode.check == "strength")
    gap = re.search(r"is (\S+) MPa below", drop.detail)[1]
    legend = drift_charts(episodes)[drop][0].legend
    assert legend == {"before": "Before: 0.0 MPa", "after": f"After: −{gap} MPa"}


def test_charts_are_bounded_and_every_open_alert_gets_its_first(episodes):
    step = next(episode for episode in episodes if episode.columns[0] == "loi")
    closed = [replace(step, product=f"closed {n}", closed_on=CHANGE) for n in range(20)]
    still_open = [replace(step, product=f"open {n}") for n in range(20)]
    charts = drift_charts([*closed, *still_open, replace(step, traces=())])
    assert list(charts) == still_open and sum(map(len, charts.values())) == MOST_CHARTS


def test_no_label_is_cut_off_or_overlaps_on_a_phone(episodes, view_of, steady, chromium):
    html = render_plant(view_of(steady(), episodes=episodes))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 360, "height": 740})
        page.set_content(html)
        charts = page.locator("#drift figure")
        labels = charts.evaluate_all(
            """all => all.map(chart => [...chart.querySelectorAll('text, figcaption, li')]
                .map(label => label.getBoundingClientRect().toJSON()).filter(box => box.width))"""
        )
        assert PRODUCT in page.inner_text("#drift") and not page.locator("figcaption b").count()
    assert len(labels) == sum(len(episode.traces) for episode in episodes)
    for boxes in labels:
        for n, box in enumerate(boxes):
            assert box["left"] >= 0 and box["right"] <= 360
            for other in boxes[:n]:
                wide = min(box["right"], other["right"]) - max(box["left"], other["left"])
                high = min(box["bottom"], other["bottom"]) - max(box["top"], other["top"])
                assert min(wide, high) < 1
