"""In a real browser, with 12 products and long names, nothing is cut off, hidden or overlapping."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest
from plant_views import TODAY, scored_for

from cemcast.drift.episodes import Check, Episode
from cemcast.plant.concerns.assessing import assess
from cemcast.plant.concerns.concern import Assessment
from cemcast.records.columns import KEY
from cemcast.reports.plant.fleet import fleet_lines, render_fleet, standing
from cemcast.reports.plant.morning import render_plant
from cemcast.workspace.history.journal import Journal
from cemcast.workspace.kept.journal import PlantEvent

NAMES = [
    f"CEM II/B-M (S-LL) 42.5 R sulfate-resisting low-alkali export grade {n}" for n in range(11)
]
NAMES.append("Portlandkompositzement_" * 3)
MILLS = ["Vertical roller mill number 1, north line", "2"]
AIMS = {"target": 55, "band": [51, 59], "spec": {28: {"lower": 50.5, "single_lower": 50}}}
A4_WIDTH = 688  # pixels between the margins
PHONE_HEIGHT = 560  # what a browser leaves of a 360 × 640 screen

# Each piece of text that is hidden, leaves the page or its cell, or lies on another piece.
FAULTS = """() => {
  const faults = [], boxes = [];
  const walk = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const isPrint = matchMedia("print").matches, width = document.documentElement.clientWidth;
  for (let node; node = walk.nextNode();) {
    const text = node.data.trim(), parent = node.parentElement, range = document.createRange();
    if (!text) continue;
    if (!parent.checkVisibility()) {
      if (isPrint && !parent.closest("nav, a")) faults.push(`hidden: ${text}`);
      continue;
    }
    const holder = parent.closest("td, th, .scroll, .verdict") || document.body;
    const room = holder.getBoundingClientRect();
    range.selectNodeContents(node);
    for (const box of range.getClientRects()) {
      if (box.left < room.left - 1 || box.right > Math.min(room.right + 1, width))
        faults.push(`cut off: ${text}`);
      boxes.push({box, text, node});
    }
  }
  boxes.sort((a, b) => a.box.top - b.box.top);
  boxes.forEach((a, i) => {
    for (let j = i + 1, b; (b = boxes[j]) && b.box.top < a.box.bottom - 3; j++)
      if (a.node != b.node && a.box.right > b.box.left + 1 && b.box.right > a.box.left + 1)
        faults.push(`overlap: ${a.text} / ${b.text}`);
  });
  return [...new Set(faults)].slice(0, 9);
}"""


@pytest.fixture(scope="module")
def busy(steady, view_of):
    """Each product has failed results, weak and odd samples, an alert and events close together."""
    records = pd.concat([steady(name, 80) for name in NAMES], ignore_index=True)
    records["mill"] = [MILLS[row % 2] for row in records.index]
    records.loc[records["sample_id"] == "S29", "strength_28d"] = 49.0
    records.loc[records["sample_id"] == "S4", "so3"] = 4.9
    days = [TODAY - timedelta(days=ago) for ago in (0, 1, 9, 40, 41, 47)]
    events = (
        PlantEvent(day=TODAY, date=day, text="A new lining in the mill. " * 3) for day in days
    )
    detail = "Loss on ignition rose from 2.2 to 3.6% around 2024-06-11."
    view = view_of(
        records,
        AIMS,
        {"S0": 47.0, "S1": 50.2, "S2": 51.5, "S5": 60.0},
        scored=scored_for(records),
        journal=Journal(tuple(events)),
        episodes=[Episode(name, Check.INPUT, ("loi",), 1, TODAY, TODAY, detail) for name in NAMES],
    )
    odd = {"outside": "Blaine fineness 250 m²/kg (usually 387–483)", "beyond": "blaine"}
    odd |= {"assumed": -6.0, "provisional": True}
    odd |= {"forecast_2d": 19.0, "lower_2d": 17.0, "upper_2d": 21.0, "risk_2d": 0.2}
    forecasts = view.forecasts.join(pd.DataFrame(odd, ["S0"]), on="sample_id")
    driver = {"stage": 2, "part": "level", "column": "", "label": "recent level", "mpa": -2.0}
    explanations = forecasts[KEY].assign(**driver, value=float("nan"))
    named = view.settings.model_copy(update={"plant": "Zementwerk Nordrhein-Westfalen, Werk II"})
    vars(view.stored).update(settings=named)
    vars(view).update(forecasts=forecasts, explanations=explanations)
    return view, assess(view)


@pytest.fixture(scope="module")
def plants(busy):
    quiet = Assessment("A quiet plant", TODAY, ())
    watched = replace(quiet, plant=NAMES[-1], concerns=tuple(busy[1].at("watch")))
    down = standing(Path("down"), None, ["down is not a workspace."], TODAY)
    return dict(zip(map(Path, "abcd"), (quiet, watched, down, busy[1]), strict=True))


@pytest.fixture(scope="module")
def pages(busy, plants):
    return {"plant": render_plant(*busy), "fleet": render_fleet(plants, Path())}


@pytest.mark.parametrize("name", ["plant", "fleet"])
def test_nothing_is_cut_off_hidden_from_print_or_overlapping(pages, open_page, name):
    page = open_page(pages[name], A4_WIDTH)
    page.emulate_media(media="print")
    assert page.evaluate(FAULTS) == []
    page.emulate_media(media="screen")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width in 1280, 360:
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(FAULTS) == []
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_whole_verdict_fits_the_first_screen_of_a_phone(pages, open_page):
    page = open_page(pages["plant"], 360)
    box = page.locator("#verdict").bounding_box()
    assert box["y"] + box["height"] < PHONE_HEIGHT
    assert page.locator("#accuracy table").count() == len(NAMES)
    assert page.locator("#today tbody tr").count() == len(NAMES) * len(MILLS)
    assert page.locator("#curing > table tbody tr").count() == len(NAMES) * 4


def test_a_fleet_is_listed_worst_first(plants):
    lines = ["Act: north, down.", f"Watch: {NAMES[-1]}.", "Clear: A quiet plant."]
    assert list(fleet_lines(plants)) == lines
