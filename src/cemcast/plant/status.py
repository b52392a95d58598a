"""A plant's view as plain data, for `cemcast status`."""

from collections.abc import Callable
from typing import Any

from cemcast.plant.concerns.concern import Assessment, Concern
from cemcast.plant.product import ProductView
from cemcast.plant.view import PlantView


def plant_status(
    view: PlantView, assessment: Assessment, model_name: Callable[[str], str]
) -> dict[str, Any]:
    """What `cemcast status --json` prints. The plant's own alerts are about its sources."""
    return {
        "as_of": view.as_of,
        "last_run": view.last_run,
        "alerts": _open_alerts(view, ""),
        "products": [
            _product(ProductView(name, view), model_name(name)) for name in view.readiness
        ],
        "verdict": assessment.verdict,
        "concerns": list(map(_concern, assessment.concerns)),
    }


def _concern(concern: Concern) -> dict[str, Any]:
    return {
        "id": concern.id,
        "level": concern.level,
        "kind": concern.kind,
        "product": concern.product or None,
        "mill": concern.mill or None,
        "text": concern.text,
        "since": concern.since,
        "acknowledged": bool(concern.acknowledged_by),
    }


def _product(product: ProductView, model: str) -> dict[str, Any]:
    ready, history = product.readiness, product.history
    return {
        "product": product.name,
        "state": "reference" if product.aims.reference else ready.state,
        "samples": ready.samples,
        "labelled": ready.labelled,
        "results_needed": max(ready.needed - ready.labelled, 0),
        "last_sample": product.last_sampled,
        "model": model,
        "champion": history.champion,
        "versions": len(history.candidates),
        "decisions": [
            {"date": d.day, "event": d.outcome, "version": d.version, "detail": d.detail}
            for d in history.decisions
        ],
        "alerts": _open_alerts(product.plant, product.name),
        "awaiting_approval": history.awaiting and history.awaiting.version,
    }


def _open_alerts(view: PlantView, product: str) -> list[dict[str, Any]]:
    return [
        {"since": episode.opened_on, "detail": episode.detail}
        for episode in view.episodes
        if episode.product == product and episode.closed_on is None
    ]
