import re
from datetime import date

import pandas as pd
import pytest
from plant_views import TODAY, made_up_view, scored_for

from cemcast.drift.episodes import Check, Episode
from cemcast.events import Kind
from cemcast.forecast.promotion.history import Decision, History
from cemcast.records.columns import FINDING_COLUMNS, KEY
from cemcast.reports.plant.charts.strength import strength_chart
from cemcast.reports.plant.morning import render_plant
from cemcast.settings import Settings
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import PlantEvent

HOSTILE = ['<script>alert("x")</script><img src=x>', "=1+1", "../x", "{{ 7*7 }}" + "W" * 70]
SPEC = {28: {"lower": 42.5, "upper": 62.5, "single_lower": 40}, 2: {"lower": 20}}
AIMS = {"target": 55, "band": [51, 59], "spec": SPEC}


def text_of(html):
    body = html[html.index("<body>") :]
    return " ".join(re.sub(r"<[^>]+>", " ", body).split())


@pytest.fixture(scope="module")
def hostile(steady, view_of):
    """A full page in which every text that a user can supply is an attack."""
    attack = HOSTILE[0]
    records = pd.concat([steady(name) for name in HOSTILE], ignore_index=True)
    records["sample_id"] = records["sample_id"].replace("S3", attack)
    records["mill"] = attack
    view = view_of(records, AIMS, {attack: 49.0})
    day = view.as_of
    episode = Episode(attack, Check.INPUT, (attack,), 1, day, day, attack)
    reasons = {"part": "backbone", "column": attack, "label": attack, "value": 1.0, "mpa": -2.0}
    return made_up_view(
        day,
        view.settings.model_copy(update={"plant": attack}),
        records,
        problems=[attack],
        journal=Journal((PlantEvent(day=day, date=day, text=attack, who=attack, mill=attack),)),
        scored=scored_for(records),
        forecasts=view.forecasts,
        explanations=view.forecasts.assign(**reasons),
        histories={n: History(n, (Decision(day, Kind.PROMOTED, 1, attack),)) for n in HOSTILE},
        descriptions=dict.fromkeys(HOSTILE, attack),
        episodes=[episode],
        drift_pages={episode: "drift/a b.html"},
        findings=pd.DataFrame([[pd.Timestamp(day), *[attack] * 6]], columns=FINDING_COLUMNS),
    )


@pytest.mark.parametrize("width", [1100, 360])
def test_the_page_opens_offline_and_fits_the_screen(hostile, open_page, width):
    page = open_page(render_plant(hostile), width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("h2").all_inner_texts() == [
        "Today, by cement and mill",
        "Concerns",
        "Advice, and what is given away",
        "Measured and forecast strength",
        "Still curing",
        "Changes in the process or the lab",
        "Journal",
        "How good the forecasts have been",
        "Models",
        "Suspect lab values",
    ]
    assert page.locator("path.forecast.outside").count() == len(HOSTILE)


def test_hostile_names_stay_text(hostile, open_page):
    page = open_page(render_plant(hostile))
    assert page.locator("script, img").count() == 0
    assert page.locator("h3").all_inner_texts() == 2 * sorted(HOSTILE)
    assert page.title().startswith(HOSTILE[0])
    assert (
        page.get_by_text("Test details", exact=True).get_attribute("href") == "./drift/a%20b.html"
    )


def test_one_product_prints_whole_on_a_few_sheets(steady, view_of, open_page):
    page = open_page(render_plant(view_of(steady(), AIMS, scored=scored_for(steady()))))
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 4


def test_dots_and_limits_sit_at_their_values_on_the_axis(steady, view_of, open_page):
    page = open_page(render_plant(view_of(steady(), AIMS, {"S3": 50.0})))

    def height(selector):
        box = page.locator(selector).first.evaluate("e => e.getBoundingClientRect().toJSON()")
        return box["y"] + box["height"] / 2

    ticks = dict(re.findall(r'y="([\d.]+%)" dy="4"[^>]*>(\d+)<', page.content()))
    grid = {int(mpa): height(f'line.grid[y1="{place}"]') for place, mpa in ticks.items()}
    assert height("path.forecast.outside") == pytest.approx(grid[50], abs=1)
    assert [height("line.target"), height("rect.band")] == pytest.approx([grid[55]] * 2, abs=1)


def test_weak_samples_come_first_whatever_their_product_and_risk(steady, view_of):
    other = steady("B").assign(sample_id=lambda table: "B" + table["sample_id"])
    view = view_of(pd.concat([steady(), other]), forecast={"S3": 51.0, "BS9": 48.0, "S7": 59.5})
    assert re.findall(r"<td><b>(B?S\d+)</b>", render_plant(view))[:3] == ["BS9", "S3", "S7"]


def test_without_limits_the_page_says_that_and_why_it_is_not_assessed(steady, view_of):
    text = text_of(render_plant(view_of(steady(), {})))
    assert "Not assessed No limits are set." in text
    assert "nan" not in text.lower().split()


def test_the_specification_shows_margins_and_says_that_it_is_advice(steady, view_of):
    text = text_of(render_plant(view_of(steady(), AIMS, {"S3": 50.0})))
    assert "Lower characteristic, 28 days ≥ 42.5 53.1 172 results" in text
    assert "Lowest single result, 28 days ≥ 40 54.0 50.0 +10.0" in text
    assert "Lower characteristic, 2 days ≥ 20 24.6 198 results – +4.6" in text
    assert "advice: conformity rests on measured results" in text


def test_a_slipped_decimal_point_moves_no_figure_but_a_weak_result_does(steady, view_of):
    def page(mpa):
        records = steady()
        records.loc[100, "strength_28d"] = mpa
        return text_of(render_plant(view_of(records, AIMS)))

    assert page(550) == page(5.5) == page(None)
    assert "Lowest single result, 28 days ≥ 40 31.0 1 outside" in page(31)


def test_accuracy_stands_beside_a_plain_regression(steady, view_of):
    text = text_of(render_plant(view_of(steady(), scored=scored_for(steady()))))
    assert "the error was 50% smaller than a plain regression" in text
    assert "The 2-day result 172 1.00 2.00 3.16 +0.00 100%" in text


def test_today_gives_each_mills_latest_sample_against_the_target_and_its_trend(steady, view_of):
    records = steady().assign(mill=lambda table: (table.index % 2 + 1).astype(str))
    view = view_of(records, AIMS, dict.fromkeys(["S0", "S2", "S4", "S6"], 53.0))
    today = text_of(render_plant(view)).partition("Today, by cement and mill")[2]
    assert "Mill 1 S1, 29 Jun (yesterday) 55.0 52.5–57.5 using the 2-day result +0.0" in today
    assert "−2.0 MPa under target Falling −1.8 in the last 4 samples" in today


def test_an_event_of_the_lab_stands_at_the_first_sample_that_was_tested_after_it(steady, view_of):
    made = PlantEvent(day=TODAY, date=date(2024, 5, 1), text="New quarry")
    tested = PlantEvent(day=TODAY, date=date(2024, 5, 29), text="New press", kind="press")
    other = PlantEvent(day=TODAY, date=date(2024, 6, 9), text="Not ours", product="B")
    chart = strength_chart(view_of(steady(), journal=Journal((made, tested, other))).products[0])
    assert chart.event_notes == [
        ("1", "New press (tests from 29 May)"),
        ("1", "New quarry (1 May)"),
    ]


def test_a_first_run_says_what_is_not_there_yet(steady, view_of):
    records = pd.concat([steady(), steady("New", 40), steady("Old", 90, date(2023, 5, 1))])
    text = text_of(render_plant(view_of(records)))
    assert "Nothing needs attention." in text
    assert "Newest sample: 30 Jun (today)." in text
    assert "Collecting: 12 results so far, and forecasts start at 30." in text
    assert "Old. Dormant: no sample since 1 May 2023." in text
    assert "No current product has a forecast whose 28-day result is in." in text


def test_one_sample_with_no_result_makes_a_page(steady, view_of):
    view = view_of(steady(days=1).drop(columns="strength_28d"), AIMS, forecasts=pd.DataFrame())
    assert "No 28-day result yet." in text_of(render_plant(view))


def test_no_records_make_a_page():
    view = made_up_view(date(2024, 1, 1), Settings(), pd.DataFrame(columns=KEY), ["It was down."])
    text = text_of(render_plant(view))
    assert "Act A run failed It was down." in text and "No records have been read yet." in text


def test_the_page_stays_small_however_long_and_busy_the_history(steady, view_of):
    year = steady(days=2000)
    records = pd.concat(
        year.assign(
            sample_id=year["sample_id"] + f"-{n}", strength_28d=year["strength_28d"] + n / 9
        )
        for n in range(20)
    ).sort_values("sampled_at", ignore_index=True)
    findings = records.reindex(columns=FINDING_COLUMNS).assign(problem="odd")
    html = render_plant(view_of(records, AIMS, scored=scored_for(records), findings=findings))
    assert len(html) < 200_000
    assert "lists all 560 samples" in html
    assert "the newest 200 of 40,000 suspect values" in html
