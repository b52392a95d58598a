"""Every model of the comparison, fitted on one split's training rows and tried on the rest."""

import warnings
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from cemcast.evidence.comparison_rows import Holdout, PreparedRows
from cemcast.forecast.known import known_records
from cemcast.forecast.training import Trainer
from cemcast.learning.published import WEIGHTS, fit_published, tune_published
from cemcast.learning.shap_values import shap_values
from cemcast.records.columns import KEY
from cemcast.settings import Settings

BLEND, OURS, MEAN = "EYD-AIBE", "cemcast", "Training mean"
BOOSTERS = {"catboost": "CatBoost", "xgboost": "XGBoost"}
SINGLE = [*BOOSTERS.values(), "LightGBM", "Random forest", "Extra trees"]
RIVAL = "Spreadsheet rule"  # the plain regression's name in the files, which programs read
_OURS_AND_RULES = {"forecast": OURS, "spreadsheet": RIVAL, "recent_mean": "Recent mean"}


@dataclass(frozen=True)
class SplitOutcome:
    """One split's outcome. `predictions` has a column per model; `shap` is the blend's."""

    train_rows: int
    actual: pd.Series
    predictions: pd.DataFrame
    seconds: dict[str, float]
    parameters: dict[str, dict[str, Any]]
    shap: pd.DataFrame


def fit_and_test(
    prepared: PreparedRows, split: Holdout, settings: Settings, trials: int
) -> SplitOutcome:
    """Tune and fit every model on the training rows alone, and predict the test rows."""
    inputs, y = prepared.inputs.to_numpy(), prepared.records[settings.target].to_numpy()
    seen, unseen = (inputs[split.train], y[split.train]), inputs[split.test]

    start = perf_counter()
    tuned = tune_published(*seen, split.folds, settings.seed, trials)
    parameters = {learner: best.params for learner, best in tuned.items()}
    blend = fit_published(*seen, parameters, settings.seed)
    seconds = {BLEND: perf_counter() - start}
    ours, seconds[OURS] = _ours(prepared, split, settings)

    predictions = {
        BLEND: blend.predict(unseen),
        **{BOOSTERS[name]: booster.predict(unseen) for name, booster in blend.boosters.items()},
        **_untuned(*seen, unseen, settings.seed),
        **{name: ours[column].to_numpy() for column, name in _OURS_AND_RULES.items()},
        MEAN: seen[1].mean(),
    }
    shares = sum(WEIGHTS[name] * shap_values(b, unseen)[0] for name, b in blend.boosters.items())
    return SplitOutcome(
        len(split.train),
        pd.Series(y[split.test], split.test),
        pd.DataFrame(predictions, index=split.test),
        seconds,
        {BOOSTERS[learner]: params for learner, params in parameters.items()},
        pd.DataFrame(shares, index=split.test, columns=prepared.inputs.columns),
    )


def _untuned(
    inputs: np.ndarray, y: np.ndarray, unseen: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    models = {
        "LightGBM": LGBMRegressor(random_state=seed, n_jobs=1, verbose=-1),
        "Random forest": RandomForestRegressor(random_state=seed),
        "Extra trees": ExtraTreesRegressor(random_state=seed),
    }
    with warnings.catch_warnings(action="ignore"):  # LightGBM names columns, then misses the names
        return {name: model.fit(inputs, y).predict(unseen) for name, model in models.items()}


def _ours(prepared: PreparedRows, split: Holdout, settings: Settings) -> tuple[pd.DataFrame, float]:
    """Our forecasts and the simple rules', from the same rows and columns, and our training time.

    These follow the recent level, so they can use results after training. The paper's models
    can't, and in its two splits the held-out results stay hidden. Only the split that respects
    the wait lets them arrive, each on its own day, as they would in production.
    """
    records = prepared.records
    in_training = records.index.isin(split.train)
    hidden = records.assign(**{settings.target: records[settings.target].where(in_training)})
    product = records["product"].iloc[0]
    settings = settings.model_copy(
        update={"stages": (prepared.stage,), "products": {}, "recipe": "cemcast"}
    )
    long_after = (records["sampled_at"].max() + pd.Timedelta(days=2 * settings.target_age)).date()
    start = perf_counter()
    known = known_records(hidden[: split.train.max() + 1], product, long_after, settings.delays)
    forecaster = Trainer.of_screened(known, product, settings).first_forecaster()
    seconds = perf_counter() - start
    forecasts = forecaster.at_stages(records if split.name == "wait" else hidden)
    return records.loc[split.test, KEY].merge(forecasts, "left", KEY), seconds
