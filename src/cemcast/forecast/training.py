"""From a product's samples to a forecaster: tune, validate, fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.forecast.aims import levers_of
from cemcast.forecast.beyond.assumptions import Assumptions
from cemcast.forecast.beyond.experience import Experience
from cemcast.forecast.forecaster import Forecaster
from cemcast.forecast.known import known_records, typed_dates
from cemcast.forecast.models import hybrid_training, published_training
from cemcast.forecast.models.arrays import SampleArrays
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.forecast.models.layout import ColumnLayout
from cemcast.forecast.models.level.sibling import Sibling
from cemcast.forecast.models.model import Model, TimeFold
from cemcast.forecast.models.rules import fit_rules
from cemcast.forecast.ranges import Ranges, error_sizes
from cemcast.forecast.readiness import MIN_LABELLED
from cemcast.forecast.sharing.coupling import find_sibling
from cemcast.forecast.sharing.others import lent_slopes, other_products
from cemcast.forecast.validation import errors_of, fold_errors, folds_of
from cemcast.learning.cores import serial_algebra
from cemcast.learning.metrics import rmse
from cemcast.records.checks.screening import screen
from cemcast.records.stages import stages_of
from cemcast.records.timeline import known_by
from cemcast.settings import Settings

MIN_TO_TUNE = 100  # results; with fewer, the folds are too small to choose anything
IN_SAMPLE = 1.15  # how much larger errors are on new samples than on the few that were fitted

_RECIPES = {"cemcast": hybrid_training, "eyd-aibe": published_training}
LINE = "line"  # the simple rule: the hybrid with no tuned parameters, and so with no boosters


@dataclass(frozen=True)
class ModelChoice:
    """The recipe or simple rule to fit, by name, with its parameters and validation results."""

    name: str
    params: dict[str, Any] = field(default_factory=dict)
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    errors: pd.DataFrame = field(default_factory=pd.DataFrame)  # out of time
    metrics: dict[str, float] = field(default_factory=dict)
    why: str = ""  # the reason for choosing a simple rule


@dataclass(frozen=True)
class Trainer:
    """Tunes and fits models on one product's samples, as known on the day of training."""

    product: str
    stages: tuple[int, ...]
    samples: SampleArrays
    settings: Settings
    own: pd.DataFrame  # the screened records behind `samples`
    others: Mapping[str, SampleArrays]  # the products that might move with it

    @classmethod
    def of(cls, known: pd.DataFrame, product: str, settings: Settings) -> Trainer:
        """Screen a plant's records as known on the day, or refuse too few of the product's."""
        own = known_records(known, product, None, settings.delays)
        if (results := own.filter([settings.target]).count().sum()) < MIN_LABELLED:
            raise InputError(
                f"{product} has {results:.0f} samples with a {settings.target_age}-day result, "
                f"and a first model needs {MIN_LABELLED}. Add older records, or wait for more."
            )
        alone = cls.of_screened(screen(own, settings.delays), product, settings)
        return replace(alone, others=other_products(known, product, settings))

    @classmethod
    def of_screened(cls, own: pd.DataFrame, product: str, settings: Settings) -> Trainer:
        samples = SampleArrays.of(own, ColumnLayout.of(own, settings))
        return cls(product, stages_of(own, product, settings), samples, settings, own, {}).as_of()

    def as_of(self, day: float = np.inf, model: Model | None = None) -> Trainer:
        """The same, with what lies beyond experience judged by the results known on a day."""
        levers = levers_of(self.product, self.settings)
        assumptions = Assumptions(self.experience(day), self.samples.layout, levers, model)
        return replace(self, samples=replace(self.samples, beyond=assumptions.beyond(self.own)))

    def experience(self, day: float = np.inf) -> Experience:
        tested = ~np.isnan(self.samples.actual) & (self.samples.actual_known <= day)
        return Experience.of(self.own[tested], self.samples.layout)

    def sibling(self, model: Model, day: float = np.inf) -> Sibling | None:
        """The product that moves with this one, going by what was known on a day."""
        if not isinstance(model, Hybrid):
            return None
        return find_sibling(model, self.samples.known_by(day), self._others_by(day))

    def _others_by(self, day: float) -> dict[str, SampleArrays]:
        return {name: samples.known_by(day) for name, samples in self.others.items()}

    def tune(self, start: Mapping[str, Any], day: float = np.inf) -> ModelChoice:
        """Tune the recipe, from the parameters of `start`, on what was known by a day."""
        name, samples = self.settings.recipe, self.samples.known_by(day)
        if not (folds := self._folds(samples)):
            return ModelChoice(LINE, why="there is too little history to tune a model")
        tuning = _RECIPES[name].tune_on(samples, folds, self.stages, start, self.settings.seed)
        errors = fold_errors(tuning.models, samples, folds, self.stages)
        return ModelChoice(name, tuning.params, tuning.trials, errors, _fold_scores(errors))

    def first_choice(self) -> ModelChoice:
        """The recipe or the simple rule, whichever is better in time-ordered validation."""
        choices, folds = [self.tune({})], self._folds(self.samples)
        if not folds:
            return choices[0]
        lines = [
            hybrid_training.fit(f.training, self.stages, {}, self.settings.seed) for f in folds
        ]
        errors = fold_errors(lines, self.samples, folds, self.stages)
        why = "it did better than the full model on past samples"
        choices.append(ModelChoice(LINE, {}, choices[0].trials, errors, _fold_scores(errors), why))
        best = min(choices, key=lambda choice: choice.metrics["validation_rmse"])
        rivals = {f"validation_rmse_{c.name}": c.metrics["validation_rmse"] for c in choices}
        return replace(best, metrics=best.metrics | rivals)

    def first_forecaster(self) -> Forecaster:
        with serial_algebra():
            return self.finish(self.first_choice())

    def fit(self, choice: ModelChoice, day: float = np.inf) -> Model:
        """Fit on the results known by a day."""
        training = self.samples.training(day)
        given = training, self.stages, choice.params, self.settings.seed
        if _RECIPES.get(choice.name) is published_training:
            return published_training.fit(*given)
        return hybrid_training.fit(*given, lent_slopes(training, self._others_by(day)))

    def _folds(self, samples: SampleArrays) -> list[TimeFold]:
        enough = len(samples.training_rows()) >= MIN_TO_TUNE
        return folds_of(samples, _RECIPES[self.settings.recipe].FOLDS) if enough else []

    def finish(self, choice: ModelChoice) -> Forecaster:
        """Fit on everything known, and set the ranges by the choice's errors."""
        model, training = self.fit(choice), self.samples.training()
        errors, allowance, sibling = choice.errors, 1.0, self.sibling(model)
        if errors.empty:
            latest = self.samples.request_stages(self.samples.training_rows()[-100:], self.stages)
            errors, allowance = errors_of(model, latest), IN_SAMPLE
        missed = (errors["forecast"] - errors["actual"]).to_numpy()
        size = allowance * error_sizes(missed, errors["spread"].to_numpy())
        return Forecaster(
            self.product,
            self.stages,
            training.keys["sampled_at"].max().date(),
            _describe(choice, model, len(training)) + _describe_sharing(sibling),
            choice.params,
            self.samples.layout,
            shared_with(model, sibling),
            fit_rules(training),
            Ranges.fit(self.stages, errors["stage"].to_numpy(), size),
            self.experience(),
            levers_of(self.product, self.settings),
        )


def train(records: pd.DataFrame, product: str, as_of: date, settings: Settings) -> Forecaster:
    """A tuned forecaster from the results known by a day, as a first champion is made."""
    known = known_by(typed_dates(records), as_of, settings.delays)
    return Trainer.of(known, product, settings).first_forecaster()


def shared_with(model: Model, sibling: Sibling | None) -> Model:
    return replace(model, sibling=sibling) if isinstance(model, Hybrid) else model


def _fold_scores(errors: pd.DataFrame) -> dict[str, float]:
    groups = {
        "validation_rmse": errors,
        **{f"validation_rmse_day_{stage}": rows for stage, rows in errors.groupby("stage")},
        **{f"validation_rmse_fold_{fold}": rows for fold, rows in errors.groupby("fold")},
    }
    return {name: rmse(rows["actual"], rows["forecast"]) for name, rows in groups.items()}


def _describe(choice: ModelChoice, model: Model, results: int) -> str:
    if choice.name == LINE:
        rule = "a cautious straight line on inputs and early strengths, plus recent results"
        return f"A simple rule from {results} results ({rule}), since {choice.why}."
    if not isinstance(model, Hybrid):
        return f"The published recipe (0.8 CatBoost + 0.2 XGBoost), from {results} results."
    bends = ", with CatBoost and XGBoost for what is not a straight line" if model.boosters else ""
    return f"A model of the analysis and the recent results{bends}, from {results} results."


def _describe_sharing(sibling: Sibling | None) -> str:
    if sibling is None:
        return ""
    return (
        f" It also reads the recent results of {sibling.product}, which move with its own "
        f"(correlation {sibling.coupling:.1f})."
    )
