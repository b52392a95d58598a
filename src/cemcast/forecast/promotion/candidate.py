"""Training a candidate and putting it through the gate."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from cemcast.events import Kind
from cemcast.forecast.aims import under
from cemcast.forecast.answering.explanation import explanation
from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.models.arrays import thin
from cemcast.forecast.models.model import forecast_with
from cemcast.forecast.promotion import gate
from cemcast.forecast.promotion.due import labelled_hash
from cemcast.forecast.promotion.history import History
from cemcast.forecast.training import ModelChoice, Trainer, shared_with
from cemcast.forecast.validation import by_sample, errors_of
from cemcast.learning.cores import serial_algebra
from cemcast.learning.metrics import rmse
from cemcast.progress import step
from cemcast.records.columns import KEY
from cemcast.records.timeline import known_by
from cemcast.settings import Settings

EXPLAINED = 150  # samples in the summary of what drives a candidate
_ERROR_COLUMNS = [*KEY, "stage", "forecast", "actual"]


@dataclass(frozen=True)
class Candidate:
    """A new forecaster, the gate's verdict on it, and all that is logged with it."""

    forecaster: Forecaster
    verdict: Kind
    detail: str
    data_hash: str
    params: dict[str, Any]
    metrics: dict[str, float]
    trials: pd.DataFrame
    errors: pd.DataFrame  # out of time: in the folds, then in the gate's window
    shap: pd.DataFrame  # the latest samples at the last stage, as `Forecaster.explain` gives them


def train_candidate(
    records: pd.DataFrame,
    history: History,
    champion: Forecaster | None,
    as_of: date,
    settings: Settings,
) -> Candidate:
    """Tune, judge and fit a candidate on what the plant's records held by a day."""
    plant = known_by(records, as_of, settings.delays)
    known = plant[plant["product"] == history.product]
    with serial_algebra(), step(f"Training a model for {history.product}"):
        trainer = Trainer.of(plant, history.product, settings)
        if champion and champion.target_age == settings.target_age:
            window = gate.window(known, history, champion.known_through, as_of, settings)
            choice, verdict, detail = _challenge(trainer, under(champion, settings), window, plant)
        else:
            choice, verdict, detail = trainer.first_choice(), Kind.PROMOTED, ""
        forecaster = trainer.finish(choice)
        latest = thin(trainer.samples.training_rows()[-2 * EXPLAINED :], EXPLAINED)
        requests = trainer.samples.request_stages(latest, trainer.stages[-1:])
        occasion = "It replaces the lost model." if history.loss else "The first model."
        return Candidate(
            forecaster,
            verdict,
            detail or f"{occasion} {forecaster.description}",
            labelled_hash(known, history.product, settings),
            _flat_params(choice, trainer),
            choice.metrics,
            choice.trials,
            choice.errors.reindex(columns=_ERROR_COLUMNS).reset_index(drop=True),
            explanation(requests, forecast_with(forecaster.model, requests)),
        )


def _challenge(
    trainer: Trainer, champion: Forecaster, window: pd.DataFrame, plant: pd.DataFrame
) -> tuple[ModelChoice, Kind, str]:
    """Tune on what was known before the window, and judge both models on the window."""
    samples = trainer.samples
    in_window = pd.MultiIndex.from_frame(samples.keys).isin(pd.MultiIndex.from_frame(window))
    rows = np.flatnonzero(in_window & ~np.isnan(samples.actual))  # without typing slips
    if reason := gate.why_wait(len(window)) or gate.why_wait(len(rows)):
        metrics = {"gate_samples": float(len(window))}  # it can't be promoted, so skip the tuning
        untuned = ModelChoice(trainer.settings.recipe, champion.params, metrics=metrics)
        return untuned, Kind.WAITING, reason

    opens = samples.day[rows[0]]
    choice = trainer.as_of(opens).tune(champion.params, opens)
    new = _refitted_errors(trainer, choice, rows)
    old = _champion_forecasts(champion, plant, rows, trainer.stages)
    scores = by_sample(new, "actual"), old, by_sample(new, "forecast")
    metrics = {**choice.metrics, "gate_samples": float(len(rows))}
    metrics |= gate.gate_metrics(*scores, trainer.settings.seed, samples.day[rows])
    for position, stage in enumerate(trainer.stages):
        actual, before, after = (table[:, position] for table in scores)
        metrics[f"window_champion_rmse_day_{stage}"] = rmse(actual, before)
        metrics[f"window_candidate_rmse_day_{stage}"] = rmse(actual, after)
    choice = replace(choice, errors=pd.concat([choice.errors, new]), metrics=metrics)
    return choice, *gate.judge(*scores)


def _refitted_errors(trainer: Trainer, choice: ModelChoice, rows: np.ndarray) -> pd.DataFrame:
    """The window's forecasts, each by the latest of the refits made every 28 days."""
    requests = trainer.samples.request_stages(rows, trainer.stages)
    opens = trainer.samples.day[rows[0]]
    refit = opens + (requests.day - opens) // gate.REFIT_EVERY * gate.REFIT_EVERY
    errors, sibling = [], None
    for day in np.unique(refit):
        model, own = trainer.as_of(day).fit(choice, day), requests[refit == day]
        then = trainer.as_of(day, model)
        sibling = then.sibling(model, day) if day == opens else sibling
        samples = replace(
            then.samples, sibling=trainer.others[sibling.product] if sibling else None
        )
        errors.append(errors_of(shared_with(model, sibling), samples.request(own.rows, own.stage)))
    return pd.concat(errors)


def _champion_forecasts(
    champion: Forecaster, plant: pd.DataFrame, rows: np.ndarray, stages: tuple[int, ...]
) -> np.ndarray:
    """The champion's forecasts (rows, stages) at each of the candidate's stages."""
    samples = champion.read(plant).samples  # in the columns of its day, which may not be today's
    shown = [max((s for s in champion.stages if s <= stage), default=stage) for stage in stages]
    forecasts = forecast_with(champion.model, samples.request_stages(rows, shown))
    return forecasts.mean.reshape(len(rows), -1)


def _flat_params(choice: ModelChoice, trainer: Trainer) -> dict[str, Any]:
    tuned = {k: v for k, v in choice.params.items() if k not in ("ages", "covariance")}
    return {
        "model": choice.name,
        "stages": ",".join(map(str, trainer.stages)),
        "target_age": trainer.settings.target_age,
        "seed": trainer.settings.seed,
        "training_rows": len(trainer.samples.training_rows()),
        **{k: v[0] for k, v in pd.json_normalize(tuned).to_dict("list").items()},
    }
