"""Tuning and fitting the hybrid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cemcast.forecast.models.arrays import SampleArrays, StrengthResults, thin
from cemcast.forecast.models.backbone import Backbone, fit_backbone
from cemcast.forecast.models.covariance import blocks, estimate
from cemcast.forecast.models.hybrid import Hybrid, WeightedBooster
from cemcast.forecast.models.model import TimeFold, TunedRecipe
from cemcast.learning.cores import on_all_cores
from cemcast.learning.learners import LEARNERS, Learner, fit_booster
from cemcast.learning.tuning import Range, Search, Split, Tuned, tune

FOLDS = 3
MIN_TO_BOOST = 40  # results of one age
MIN_SHARE_TO_BOOST = 0.4  # of the samples; an occasional test is not worth the time
HANDED_OVER = 0.5  # of the slopes, where the boosters make better use of them
MOST_TO_ESTIMATE = 200  # samples a fold, for the covariance

_SEARCHES = [
    Search(
        "catboost",
        {
            "depth": Range(3, 5),
            "learning_rate": Range(0.03, 0.1, log=True),
            "l2_leaf_reg": Range(2.0, 20.0, log=True),
        },
        {"iterations": 400, "border_count": 32},
        trials=4,
    ),
    Search(
        "xgboost",
        {
            "max_depth": Range(1, 4),
            "learning_rate": Range(0.02, 0.2, log=True),
            "min_child_weight": Range(3, 30, log=True),
        },
        {"n_estimators": 120, "max_bin": 32, "subsample": 0.7, "reg_lambda": 10.0},
        trials=6,
    ),
]
_FIRST_TRIAL = {
    "catboost": {"depth": 4, "learning_rate": 0.05, "l2_leaf_reg": 3.0},
    "xgboost": {"max_depth": 3, "learning_rate": 0.06, "min_child_weight": 8},
}


@dataclass(frozen=True)
class _Leftover:
    """Results with what a backbone leaves of them."""

    results: StrengthResults
    left: np.ndarray

    @classmethod
    def of(cls, backbone: Backbone, samples: SampleArrays) -> "_Leftover":
        results = backbone.scaled(samples.results())
        return cls(results, backbone.leftover(results))

    def handed(self, backbone: Backbone, share: float) -> "_Leftover":
        """With a share of the backbone's lines put back, for the boosters to bend."""
        line = np.einsum("ij,ij->i", self.results.inputs, backbone.slopes[self.results.age])
        return _Leftover(self.results, self.left + share * line)

    def at(self, age: int) -> tuple[np.ndarray, np.ndarray]:
        own = self.results.age == age
        return self.results.inputs[own], self.left[own]


def fit(
    training: SampleArrays, stages: Sequence[int], params: Mapping[str, Any], seed: int
) -> Hybrid:
    """Fit with tuned parameters; with none, only the backbone under the prior covariance."""
    tuned = params.get("ages") == list(training.layout.ages)
    backbone = fit_backbone(training, np.array(params["covariance"]) if tuned else None)
    if "catboost_weight" not in params:
        return Hybrid(backbone)
    leftover = _Leftover.of(backbone, training).handed(backbone, params["handed_over"])
    return _assemble(backbone, _boost(leftover, params, seed), params)


def tune_on(
    samples: SampleArrays,
    folds: Sequence[TimeFold],
    stages: Sequence[int],
    start: Mapping[str, Any],
    seed: int,
) -> TunedRecipe:
    """Tune the boosters on the target age, then their share and blend, then the covariance."""
    backbones = on_all_cores(lambda fold: fit_backbone(fold.training), folds)
    learned = [_Leftover.of(b, f.training) for b, f in zip(backbones, folds, strict=True)]
    scored = [_Leftover.of(b, samples[f.rows]) for b, f in zip(backbones, folds, strict=True)]
    target = len(samples.layout.ages) - 1
    splits = [(*a.at(target), *b.at(target)) for a, b in zip(learned, scored, strict=True)]
    splits = [split for split in splits if len(split[1]) >= MIN_TO_BOOST]

    params: dict[str, Any] = {}
    models, trials = [Hybrid(backbone) for backbone in backbones], pd.DataFrame()
    if splits and samples.layout.inputs:
        params, trials = _search(splits, start, seed)
        options = [
            _try_share(share, backbones, learned, scored, params, seed)
            for share in (0.0, HANDED_OVER)
        ]
        _, params, models = min(options, key=lambda option: option[0])

    covariance = _covariance(samples, folds, models)
    params |= {"ages": list(samples.layout.ages), "covariance": covariance.tolist()}
    tuned = [replace(m, backbone=replace(m.backbone, covariance=covariance)) for m in models]
    return TunedRecipe(params, trials, tuple(tuned))


def _search(
    splits: Sequence[Split], start: Mapping[str, Any], seed: int
) -> tuple[dict[str, Any], pd.DataFrame]:
    def run(search: Search) -> Tuned:
        first = start.get(search.learner, _FIRST_TRIAL[search.learner])
        return tune(search, splits[::-1], seed, first)  # the largest fold prunes best

    found = on_all_cores(run, _SEARCHES)
    params = {str(s.learner): t.params for s, t in zip(_SEARCHES, found, strict=True)}
    return params, pd.concat([t.trials for t in found], ignore_index=True)


def _try_share(
    share: float,
    backbones: Sequence[Backbone],
    learned: Sequence[_Leftover],
    scored: Sequence[_Leftover],
    params: dict[str, Any],
    seed: int,
) -> tuple[float, dict[str, Any], list[Hybrid]]:
    """The folds' squared error with this share handed over, the parameters, and the models."""
    boosters, misses = [], []
    for backbone, training, validation in zip(backbones, learned, scored, strict=True):
        boosters.append(_boost(training.handed(backbone, share), params, seed))
        inputs, left = validation.handed(backbone, share).at(len(backbone.mean) - 1)
        missed = {learner: left.copy() for learner in LEARNERS}
        for weighted in boosters[-1]:
            missed[weighted.booster.learner] -= weighted.booster.predict(inputs)
        misses.append([missed["catboost"], missed["xgboost"]])
    catboost, xgboost = np.hstack(misses)
    weight = _catboost_weight(catboost, xgboost)
    params = params | {"handed_over": share, "catboost_weight": weight}
    models = [_assemble(b, m, params) for b, m in zip(backbones, boosters, strict=True)]
    return float(np.sum((weight * catboost + (1 - weight) * xgboost) ** 2)), params, models


def _boost(leftover: _Leftover, params: Mapping[str, Any], seed: int) -> list[WeightedBooster]:
    """Each age's booster adds to the earlier ages', so it has only the later gain to learn."""
    counts = np.bincount(leftover.results.age)
    ages = np.flatnonzero(counts >= max(MIN_TO_BOOST, MIN_SHARE_TO_BOOST * counts.max()))

    def chain(learner: Learner) -> list[WeightedBooster]:
        boosters: list[WeightedBooster] = []
        for age in ages.tolist():
            inputs, left = leftover.at(age)
            left = left - sum(weighted.booster.predict(inputs) for weighted in boosters)
            booster = fit_booster(learner, inputs, left, params[learner], seed)
            boosters.append(WeightedBooster(age, 1.0, booster))
        return boosters

    return [weighted for boosters in on_all_cores(chain, LEARNERS) for weighted in boosters]


def _assemble(
    backbone: Backbone, boosters: Sequence[WeightedBooster], params: Mapping[str, Any]
) -> Hybrid:
    if not boosters:
        return Hybrid(backbone)
    weights = {"catboost": params["catboost_weight"], "xgboost": 1 - params["catboost_weight"]}
    return Hybrid(
        replace(backbone, slopes=backbone.slopes * (1 - params["handed_over"])),
        tuple(replace(weighted, weight=weights[weighted.booster.learner]) for weighted in boosters),
    )


def _catboost_weight(catboost: np.ndarray, xgboost: np.ndarray) -> float:
    """From their errors, by least squares. Kept off the ends: small folds overstate the better."""
    size = (xgboost - catboost) @ (xgboost - catboost)
    return (
        round(float(np.clip(xgboost @ (xgboost - catboost) / size, 0.2, 0.8)), 2) if size else 0.5
    )


def _covariance(
    samples: SampleArrays, folds: Sequence[TimeFold], models: Sequence[Hybrid]
) -> np.ndarray:
    """Estimated on out-of-time residuals: boosters leave too little of the rows that they saw."""
    runs, residual = [], np.zeros(0)
    for fold, model in zip(folds, models, strict=True):
        results = model.backbone.scaled(samples[thin(fold.rows, MOST_TO_ESTIMATE)].results())
        found = blocks(results.rows, results.age, results.day, results.inputs)
        runs += [replace(run, chosen=run.chosen + len(residual)) for run in found]
        residual = np.r_[residual, model.residual(results)]
    return estimate(models[-1].backbone.covariance, runs, residual)
