"""The quality engineer's morning page."""

from pathlib import Path

import pandas as pd

from cemcast import wording
from cemcast.plant.concerns import Urgency, concerns
from cemcast.plant.view import PlantView, ProductView
from cemcast.records.labels import label
from cemcast.reports import accuracy
from cemcast.reports.page import Tiles, render_template
from cemcast.reports.plant import specification
from cemcast.reports.plant.chart import strength_chart
from cemcast.reports.plant.curing import curing_samples
from cemcast.wording import count
from cemcast.workspace.files import write_atomically

RECENT_DAYS = 28
MOST_FINDINGS = 200
MOST_EPISODES = 40


def publish_page(view: PlantView) -> Path:
    """Write the workspace's `report.html`, and give its path."""
    path = view.stored.workspace.report
    write_atomically(path, render_plant(view))
    return path


def render_plant(view: PlantView) -> str:
    """One self-contained HTML file, whose size does not grow with the plant's history."""
    found = concerns(view)
    title = f"{view.settings.target_age}-day strength"
    return render_template(
        "plant.html",
        title=f"{view.settings.plant}: {title}" if view.settings.plant else title,
        subtitle=f"{view.as_of:%A}, {view.as_of.day} {view.as_of:%B %Y}",
        plant=view,
        concerns=found,
        calm=all(concern.urgency is Urgency.NOTE for concern in found),
        freshness=_freshness(view),
        curing=curing_samples(view),
        episodes=sorted(view.episodes, key=lambda e: (not e.closed_on, e.opened_on))[::-1],
        findings=_newest_findings(view.findings),
        most_episodes=MOST_EPISODES,
        tiles=_tiles,
        state=_state,
        chart_of=strength_chart,
        accuracy=accuracy,
        specification=specification,
        wording=wording,
        label=label,
        day=lambda when: wording.day(when, view.as_of),
    )


def _freshness(view: PlantView) -> str:
    if not view.products:
        return "No records have been read yet."
    age = view.settings.target_age
    newest = {
        "sample": max(product.last_sampled for product in view.products),
        f"{age}-day result": pd.concat(p.results(age)["known_on"] for p in view.products).max(),
    }
    return " ".join(
        f"No {name} yet."
        if pd.isna(day)
        else f"Newest {name}: {wording.day(day, view.as_of)} ({wording.ago(day, view.as_of)})."
        for name, day in newest.items()
    )


def _state(product: ProductView) -> str:
    """Why a product has no forecasts, if it is dormant or collecting."""
    ready = product.readiness
    if product.idle:
        return f"Dormant: no sample since {wording.day(product.last_sampled)}."
    if ready.state == "collecting":
        results = count(ready.labelled, "result")
        return f"Collecting: {results} so far, and forecasts start at {ready.needed}."
    return ""


def _tiles(product: ProductView) -> Tiles:
    results = product.results(product.plant.settings.target_age)
    since = results["sampled_at"].max() - pd.Timedelta(days=RECENT_DAYS)
    recent, curing = results.loc[results["sampled_at"] > since, "value"], product.forecasts
    aims, figures = product.aims, {}
    if aims.target is not None:
        figures["Target"] = f"{aims.target:.1f} MPa"
    if aims.band:
        figures["Action band"] = "{:g}–{:g} MPa".format(*aims.band)
    if len(recent):
        figures[f"Last {count(len(recent), 'result')}, mean"] = f"{recent.mean():.1f} MPa"
    if len(curing):
        figures[f"{count(len(curing), 'forecast')}, mean"] = f"{curing['forecast'].mean():.1f} MPa"
    return Tiles(figures)


def _newest_findings(findings: pd.DataFrame) -> list[dict]:
    newest = findings.sort_values("sampled_at", ascending=False, kind="stable").head(MOST_FINDINGS)
    return newest.astype(object).where(newest.notna(), "").to_dict("records")
