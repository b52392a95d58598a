"""Training a candidate and putting it through the gate."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from cemcast.events import Kind
from cemcast.forecast.explanation import explanation
from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.known import known_records
from cemcast.forecast.models.arrays import SampleArrays, thin
from cemcast.forecast.promotion import gate
from cemcast.forecast.promotion.due import labelled_hash
from cemcast.forecast.promotion.history import History
from cemcast.forecast.training import ModelChoice, Trainer
from cemcast.forecast.validation import MIN_TO_LEARN, by_sample, errors_of
from cemcast.learning.cores import serial_algebra
from cemcast.learning.metrics import rmse
from cemcast.progress import step
from cemcast.records.checks.screening import screen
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
    """Tune, judge and fit a candidate on what was known by a day."""
    known = known_by(records[records["product"] == history.product], as_of, settings.delays)
    with serial_algebra(), step(f"Training a model for {history.product}"):
        own = known_records(known, history.product, None, settings.delays)
        trainer = Trainer.of(own, history.product, settings)
        if champion and champion.target_age == settings.target_age:
            window = gate.window(known, history, champion.known_through, as_of, settings)
            choice, verdict, detail = _challenge(trainer, champion, window, known)
        else:
            choice, verdict, detail = trainer.first_choice(), Kind.PROMOTED, ""
        forecaster = trainer.finish(choice)
        latest = thin(trainer.samples.training_rows()[-2 * EXPLAINED :], EXPLAINED)
        requests = trainer.samples.request_stages(latest, trainer.stages[-1:])
        occasion = "It replaces the lost champion." if history.loss else "The first model."
        return Candidate(
            forecaster,
            verdict,
            detail or f"{occasion} {forecaster.description}",
            labelled_hash(known, history.product, settings),
            _flat_params(choice, trainer),
            choice.metrics,
            choice.trials,
            choice.errors.reindex(columns=_ERROR_COLUMNS).reset_index(drop=True),
            explanation(requests, forecaster.model.predict(requests)),
        )


def _challenge(
    trainer: Trainer, champion: Forecaster, window: pd.DataFrame, known: pd.DataFrame
) -> tuple[ModelChoice, Kind, str]:
    """Tune on what was known before the window, and judge both models on the window."""
    samples = trainer.samples
    in_window = pd.MultiIndex.from_frame(samples.keys).isin(pd.MultiIndex.from_frame(window))
    rows = np.flatnonzero(in_window & ~np.isnan(samples.actual))  # without typing slips
    if reason := gate.why_wait(len(window)) or gate.why_wait(len(rows)):
        metrics = {"gate_samples": float(len(window))}  # it can't be promoted, so skip the tuning
        untuned = ModelChoice(trainer.settings.recipe, champion.params, metrics=metrics)
        return untuned, Kind.WAITING, reason
    if len(samples.training(samples.day[rows[0]])) < MIN_TO_LEARN:
        return trainer.first_choice(), Kind.PROMOTED, "The champion's own records were withdrawn."

    choice = trainer.tune(champion.params, samples.day[rows[0]])
    new = _refitted_errors(trainer, choice, rows)
    old = _champion_forecasts(champion, known, rows, trainer.stages)
    scores = by_sample(new, "actual"), old, by_sample(new, "forecast")
    metrics = {**choice.metrics, "gate_samples": float(len(rows))}
    metrics |= gate.gate_metrics(*scores, trainer.settings.seed)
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
    return pd.concat(
        errors_of(trainer.fit(choice, day), requests[refit == day]) for day in np.unique(refit)
    )


def _champion_forecasts(
    champion: Forecaster, known: pd.DataFrame, rows: np.ndarray, stages: tuple[int, ...]
) -> np.ndarray:
    """The champion's forecasts (rows, stages) at each of the candidate's stages."""
    layout = champion.layout  # made under the settings of its day, which may differ from today's
    own = known_records(known, champion.product, None, layout.delays, layout.numbers)
    samples = SampleArrays.of(screen(own, layout.delays), layout)
    shown = [max((s for s in champion.stages if s <= stage), default=stage) for stage in stages]
    return champion.model.predict(samples.request_stages(rows, shown)).mean.reshape(len(rows), -1)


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
