import re
from datetime import timedelta

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from cemcast.drift.evidently_tests import alert_page, judge_with_evidently
from cemcast.drift.signals import judge_directly
from cemcast.drift.statistics import STATISTICS
from cemcast.records.moduli import add_moduli
from cemcast.records.simulation import START, Shift, Stop, simulate
from cemcast.records.timeline import known_by
from cemcast.settings import Input, Settings

DAY_400 = START + timedelta(days=400)


def test_evidently_and_the_plain_functions_agree_on_every_statistic(nights):
    drifts = [Shift("loi", DAY_400, 1.5), Shift("strength", DAY_400, -4), Stop("mgo", DAY_400)]
    records = simulate(480, drifts=drifts, missing=0.1).assign(density=3.15)
    records.loc[400:, "blaine"] *= 10
    actual = records["strength_28d"]
    scored = records.assign(actual=actual, stage=7, forecast=60.0, lower=55.0, upper=65.0)
    seen = set()

    def both(signals):
        outcomes = judge_with_evidently(signals)
        assert outcomes == judge_directly(signals)
        seen.update(signal.statistic for signal in signals)
        return outcomes

    episodes = nights(records, [399, 412, 450], scored, judge=both)
    assert episodes == nights(records, [399, 412, 450], scored)
    assert len(episodes) >= 4 and seen == set(STATISTICS)


def test_an_alerts_page_draws_offline_and_a_users_text_stays_text(nights, chromium, tmp_path):
    name = "aid</script><script>document.title='markup'</script>"
    dose = np.random.default_rng(0).normal(250, 5, 420) + 100 * (np.arange(420) >= 400)
    records = simulate(420, truth="linear").assign(**{name: dose})
    settings = Settings(inputs={name: Input(day=0)})
    (episode,) = nights(records, [419], settings=settings)
    known = known_by(records, episode.opened_on, {})
    path = tmp_path / "alert.html"
    path.write_text(alert_page(episode, known, pd.DataFrame(), settings, {}), encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, requests = browser.new_context(offline=True).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector(".js-plotly-plot")
        text, title = page.inner_text("body"), page.title()
    assert "cemcast step" in text and title != "markup"
    assert not [url for url in requests if url.startswith("http")]


def test_an_alerts_page_has_one_drifted_test_for_each_column_that_it_names(nights):
    records = simulate(450, truth="linear", drifts=[Shift("loi", DAY_400, 1.2)])
    (episode,) = nights(records, range(400, 420))
    page = alert_page(episode, add_moduli(records), pd.DataFrame(), Settings(), {})
    assert len(episode.columns) > 1 and f"<p>{episode.detail}</p>" in page
    assert re.findall(r"Data drift (not )?detected\. Drift", page) == [""] * len(episode.columns)


def test_a_silence_has_no_page(nights):
    records = simulate(100)
    (episode,) = nights(records, [110])
    assert alert_page(episode, records, pd.DataFrame(), Settings(), {}) is None
