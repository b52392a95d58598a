"""The quality engineer's morning page."""

from pathlib import Path

import pandas as pd

from cemcast import wording
from cemcast.plant.concerns.assessing import assess, assess_and_keep
from cemcast.plant.concerns.concern import Assessment
from cemcast.plant.product import ProductView
from cemcast.plant.steering import keep_advice
from cemcast.plant.view import PlantView
from cemcast.records.labels import label
from cemcast.reports import accuracy
from cemcast.reports.drivers import in_words
from cemcast.reports.journal import entry_in_words
from cemcast.reports.page import Tiles, render_template
from cemcast.reports.plant import specification, verdict
from cemcast.reports.plant.charts.drift import drift_charts
from cemcast.reports.plant.charts.strength import strength_chart
from cemcast.reports.plant.curing import curing_samples
from cemcast.reports.plant.steering import steering_blocks
from cemcast.reports.plant.today import mills_today
from cemcast.wording import count, mill_name
from cemcast.workspace.files import write_atomically

RECENT_DAYS = 28
MOST_FINDINGS = 200
MOST_EPISODES = 40
MOST_ENTRIES = 20


def publish_page(view: PlantView, assessment: Assessment | None = None) -> Path:
    """Write the workspace's `report.html`, and give its path.

    The advice and the concerns are kept first, unless a run has done that and gives the latter.
    """
    path = view.stored.workspace.report
    if assessment is None:
        keep_advice(view)
    write_atomically(path, render_plant(view, assessment or assess_and_keep(view)))
    return path


def render_plant(view: PlantView, assessment: Assessment | None = None) -> str:
    """One self-contained HTML file, whose size does not grow with the plant's history."""
    assessment = assessment or assess(view)
    title = f"{view.settings.target_age}-day strength"
    current = [product for product in view.products if not product.idle]
    episodes = sorted(view.episodes, key=lambda e: (not e.closed_on, e.opened_on))[::-1]
    return render_template(
        "plant.html",
        title=f"{view.settings.plant}: {title}" if view.settings.plant else title,
        subtitle=f"{view.as_of:%A}, {view.as_of.day} {view.as_of:%B %Y}",
        plant=view,
        assessment=assessment,
        today=[(product, list(mills_today(product, assessment))) for product in current],
        journal=view.journal.entries[: -MOST_ENTRIES - 1 : -1],
        freshness=freshness_of(view),
        curing=curing_samples(view),
        episodes=episodes,
        drift_charts=drift_charts(episodes[:MOST_EPISODES]),
        findings=_newest_findings(view.findings),
        bad_dates=int((view.findings["column"] == "sampled_at").sum()),
        most_episodes=MOST_EPISODES,
        tiles=_tiles,
        steering_blocks=steering_blocks,
        state=product_state,
        chart_of=strength_chart,
        accuracy=accuracy,
        specification=specification,
        verdict=verdict,
        wording=wording,
        mill_name=mill_name,
        label=label,
        entry_in_words=entry_in_words,
        in_words=in_words,
        day=lambda when: wording.day(when, view.as_of),
    )


def freshness_of(view: PlantView) -> str:
    if not view.products:
        return "No records have been read yet."
    age = view.settings.target_age
    newest = {
        "sample": max(product.last_sampled for product in view.products),
        f"{age}-day result": pd.concat(p.results(age)["tested_on"] for p in view.products).max(),
    }
    return " ".join(
        f"No {name} yet."
        if pd.isna(day)
        else f"Newest {name}: {wording.day(day, view.as_of)} ({wording.ago(day, view.as_of)})."
        for name, day in newest.items()
    )


def product_state(product: ProductView) -> str:
    """Why a product has no forecasts, or only provisional ones."""
    ready = product.readiness
    if product.idle:
        return f"Dormant: no sample since {wording.day(product.last_sampled)}."
    results = count(ready.labelled, "result")
    if product.is_provisional:
        return f"Provisional: with {results} of its own, it is forecast by a borrowed model."
    if ready.state == "collecting":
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
    """Those without a date come first, since their rows are missing altogether."""
    ordered = findings.sort_values(
        "sampled_at", ascending=False, kind="stable", na_position="first"
    )
    newest = ordered.head(MOST_FINDINGS)
    return newest.astype(object).where(newest.notna(), "").to_dict("records")
