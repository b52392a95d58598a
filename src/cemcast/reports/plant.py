"""The quality engineer's morning page."""

import pandas as pd

from cemcast.events import Kind
from cemcast.records.labels import label
from cemcast.reports import accuracy, specification, wording
from cemcast.reports.attention import Urgency, concerns
from cemcast.reports.chart import strength_chart
from cemcast.reports.curing import curing_samples
from cemcast.reports.page import Tiles, count, render_template
from cemcast.reports.plant_view import PlantView, ProductView

__all__ = ["PlantView", "render_plant"]

RECENT_DAYS = 28
MOST_FINDINGS = 200
MOST_EPISODES = 40

VERDICTS = {
    Kind.PROMOTED: "took over",
    Kind.REFUSED: "was turned down",
    Kind.WAITING: "had too little evidence",
    Kind.ROLLED_BACK: "was restored",
}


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
        verdicts=VERDICTS,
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
    if view.records.empty:
        return "No records have been read yet."
    age, today = view.settings.target_age, view.as_of
    newest = view.records["sampled_at"].max()
    text = f"Newest sample: {wording.day(newest, today)} ({wording.ago(newest, today)})."
    known = pd.concat([product.results(age)["known_on"] for product in view.products]).max()
    if pd.isna(known):
        return f"{text} No {age}-day result yet."
    return f"{text} Newest {age}-day result: {wording.day(known, today)} ({wording.ago(known, today)})."


def _state(product: ProductView) -> str:
    """Why a product has no forecasts, if it is collecting or dormant."""
    ready = product.readiness
    if ready.state == "collecting":
        return (
            f"Collecting: {count(ready.labelled, 'result')} so far, "
            f"and forecasts start at {ready.needed}."
        )
    if ready.state == "dormant":
        return f"Dormant: no sample since {wording.day(product.records['sampled_at'].max())}."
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
        figures[f"{len(curing):,} curing, forecast"] = f"{curing['forecast'].mean():.1f} MPa"
    return Tiles(figures)


def _newest_findings(findings: pd.DataFrame) -> list[dict]:
    newest = findings.sort_values("sampled_at", ascending=False, kind="stable").head(MOST_FINDINGS)
    return newest.astype(object).where(newest.notna(), "").to_dict("records")
