"""Tuning and fitting the published recipe on a plant's samples: complete rows, no backbone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cemcast.forecast.models.arrays import SampleArrays
from cemcast.forecast.models.model import TimeFold, TunedRecipe
from cemcast.forecast.models.published import PublishedModel, StageBlend
from cemcast.learning import published
from cemcast.learning.filling import MIN_VALUES, Scaler
from cemcast.learning.learners import LEARNERS, Params
from cemcast.learning.tuning import Split
from cemcast.progress import track

FOLDS = published.FOLDS
MIN_SHARE = 0.5  # of the samples; a rarer input would leave too few rows complete

_UNTUNED = {"catboost": {"iterations": 300}, "xgboost": {"learning_rate": 0.05}}


def stage_columns(training: SampleArrays, stages: Sequence[int], stage: int) -> np.ndarray:
    """Mark the inputs and strengths that a stage reads. A strength must be a stage's own."""
    requests = training.request_stages(np.arange(len(training)), [stage])
    inputs = (~np.isnan(requests.inputs)).mean(axis=0) >= MIN_SHARE
    enough = (~np.isnan(requests.strengths)).sum(axis=0) >= MIN_VALUES
    return np.r_[inputs, enough & np.isin(training.layout.ages, stages)]


def complete_rows(
    samples: SampleArrays, columns: np.ndarray, stage: int
) -> tuple[np.ndarray, np.ndarray]:
    """The inputs and results of the samples that had all these columns on the stage's day."""
    requests = samples.request_stages(np.arange(len(samples)), [stage])
    table = np.c_[requests.inputs, requests.strengths][:, columns]
    complete = ~np.isnan(table).any(axis=1)
    return table[complete], samples.actual[complete]


def fit(training: SampleArrays, stages: Sequence[int], params: Params, seed: int) -> PublishedModel:
    """Fit a blend for day 0, which every sample can fall back on, and for each stage."""
    blends = []
    for stage in sorted({0, *stages}):
        columns = stage_columns(training, stages, stage)
        inputs, y = complete_rows(training, columns, stage)
        if len(y) < MIN_VALUES:
            if stage:
                continue
            columns = np.zeros_like(columns)
            inputs, y = complete_rows(training, columns, stage)
        fitted = published.fit_published(inputs, y, params.get(f"day_{stage}", _UNTUNED), seed)
        weights = tuple(published.WEIGHTS[learner] for learner in LEARNERS)
        boosters = tuple(fitted.boosters[learner] for learner in LEARNERS)
        blends.append(StageBlend(stage, columns, weights, boosters))
    return PublishedModel(Scaler.fit(training.inputs, training.layout.is_category), tuple(blends))


def tune_on(
    samples: SampleArrays,
    folds: Sequence[TimeFold],
    stages: Sequence[int],
    start: Params,
    seed: int,
) -> TunedRecipe:
    """Tune each stage afresh, as the paper does."""
    params, trials = {}, [pd.DataFrame()]
    for stage in track(stages, "Tuning the published recipe"):
        columns = stage_columns(folds[-1].training, stages, stage)
        splits: list[Split] = []
        for fold in folds:
            inputs, y = complete_rows(fold.training, columns, stage)
            scored = complete_rows(samples[fold.rows], columns, stage)
            splits += [(inputs, y, *scored)] if len(y) >= MIN_VALUES and len(scored[1]) else []
        if splits:
            tuned = published.tune_on_splits(splits, seed, published.TRIALS)
            params[f"day_{stage}"] = {learner: t.params for learner, t in tuned.items()}
            trials += [t.trials.assign(stage=stage) for t in tuned.values()]
    models = tuple(fit(fold.training, stages, params, seed) for fold in folds)
    return TunedRecipe(params, pd.concat(trials, ignore_index=True), models)
