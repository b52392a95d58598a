"""Tuning and fitting the hybrid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cemcast.forecast.models.arrays import SampleArrays, StrengthResults, thin
from cemcast.forecast.models.backbone import Backbone, fit_backbone
from cemcast.forecast.models.hybrid import Hybrid, WeightedBooster
from cemcast.forecast.models.level.covariance import blocks, estimate, lasting_offsets
from cemcast.forecast.models.model import TimeFold, TunedRecipe
from cemcast.learning.cores import on_all_cores
from cemcast.learning.learners import LEARNERS, Learner, Params, fit_booster
from cemcast.learning.relevance import acting_inputs
from cemcast.learning.tuning import Search, Split, Tuned, between, tune

FOLDS = 3
MIN_TO_BOOST = 40  # results of one age
MIN_SHARE_TO_BOOST = 0.4  # of the samples; an occasional test is not worth the time
HANDED_OVER = 0.5  # the share of the slopes that the boosters learn, if the folds favour it
MOST_TO_ESTIMATE = 200  # samples a fold, for the covariance
# With more results than this, CatBoost is slow, and rough fits are nearly as good as careful ones.
LONG_HISTORY = 1000

_SEARCHES = [
    Search(
        "catboost",
        {
            "depth": between(3, 5),
            "learning_rate": between(0.03, 0.1, log=True),
            "l2_leaf_reg": between(2.0, 20.0, log=True),
        },
        {"iterations": 400, "border_count": 32},
        trials=4,
    ),
    Search(
        "xgboost",
        {
            "max_depth": between(1, 4),
            "learning_rate": between(0.02, 0.2, log=True),
            "min_child_weight": between(3, 30, log=True),
        },
        {"n_estimators": 120, "max_bin": 32, "subsample": 0.7, "reg_lambda": 10.0},
        trials=6,
    ),
]
_ROUGH_SEARCHES = [replace(_SEARCHES[0], stride=3), _SEARCHES[1]]
_FIRST_TRIAL = {
    "catboost": {"depth": 4, "learning_rate": 0.05, "l2_leaf_reg": 3.0},
    "xgboost": {"max_depth": 3, "learning_rate": 0.06, "min_child_weight": 8},
}


@dataclass(frozen=True)
class _BoosterTargets:
    """Scaled results, and the MPa of each that the boosters are to learn."""

    backbone: Backbone
    results: StrengthResults
    leftover: np.ndarray
    given: np.ndarray  # marks the inputs that the boosters may read

    @classmethod
    def of(cls, backbone: Backbone, samples: SampleArrays) -> _BoosterTargets:
        """Give the boosters every input, or of a crowd only those that act on the target age."""
        results = backbone.scaled(samples.results())
        every = np.ones(results.inputs.shape[1], dtype=bool)
        targets = cls(backbone, results, backbone.leftover(results), every)
        if not samples.layout.is_crowded:
            return targets
        return replace(targets, given=acting_inputs(*targets.at(len(backbone.mean) - 1, 1.0)))

    def on(self, unseen: SampleArrays) -> _BoosterTargets:
        """The targets of other samples, under the same backbone and choice of inputs."""
        results = self.backbone.scaled(unseen.results())
        return replace(self, results=results, leftover=self.backbone.leftover(results))

    def at(self, age: int, handed_over: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """One age's inputs and targets, with a share of the backbone's linear part added back.

        The boosters then learn that share of each input's effect, which need not be straight.
        An input that they are not given is held at zero, so no tree splits on it.
        """
        own = self.results.age == age
        results = replace(self.results, inputs=self.results.inputs * self.given)
        targets = self.leftover + handed_over * self.backbone.linear_part(results)
        return results.inputs[own], targets[own]


def fit(
    training: SampleArrays,
    stages: Sequence[int],
    params: Params,
    seed: int,
    lent: Sequence[np.ndarray] = (),
) -> Hybrid:
    """Fit with tuned parameters. With none, fit only the backbone, under the prior covariance."""
    tuned = params.get("ages") == list(training.layout.ages)
    backbone = fit_backbone(training, np.array(params["covariance"]) if tuned else None, lent)
    if "catboost_weight" not in params:
        return _with_offsets(Hybrid(backbone), training)
    targets = _BoosterTargets.of(backbone, training)
    share = params["handed_over"]
    one, other = on_all_cores(lambda own: _chain(targets, own, params[own], share, seed), LEARNERS)
    return _with_offsets(_assemble(targets, one + other, params), training)


def tune_on(
    samples: SampleArrays,
    folds: Sequence[TimeFold],
    stages: Sequence[int],
    start: Params,
    seed: int,
) -> TunedRecipe:
    """Tune the boosters on the target age, then their share and blend, then the covariance."""
    backbones = on_all_cores(lambda fold: fit_backbone(fold.training), folds)
    learned = [_BoosterTargets.of(b, f.training) for b, f in zip(backbones, folds, strict=True)]
    scored = [targets.on(samples[f.rows]) for targets, f in zip(learned, folds, strict=True)]
    target = len(samples.layout.ages) - 1
    splits = [(*a.at(target), *b.at(target)) for a, b in zip(learned, scored, strict=True)]
    # A fold with fewer results than inputs can't tell which act, and would cut the rounds short.
    least = max(MIN_TO_BOOST, min(len(samples.layout.inputs), len(splits[-1][1])))
    splits = [split for split in splits if len(split[1]) >= least]

    params: dict[str, Any] = {}
    models, trials = [Hybrid(backbone) for backbone in backbones], pd.DataFrame()
    if splits and samples.layout.inputs:
        is_long = len(samples.training_rows()) > LONG_HISTORY
        searches = _ROUGH_SEARCHES if is_long else _SEARCHES
        params, trials = _search(searches, splits, start, seed)
        params, models = _share_and_blend(searches, learned, scored, params, seed)

    covariance = _covariance(samples, folds, models)
    params |= {"ages": list(samples.layout.ages), "covariance": covariance.tolist()}
    tuned = [replace(m, backbone=replace(m.backbone, covariance=covariance)) for m in models]
    return TunedRecipe(params, trials, tuple(_with_offsets(m, samples) for m in tuned))


def _with_offsets(model: Hybrid, samples: SampleArrays) -> Hybrid:
    """Let the level settle wherever the plant has gone. It would else fall back to the old mean."""
    return replace(model, offsets=lasting_offsets(samples.layout.ages, model.backbone.spread))


def _search(
    searches: Sequence[Search], splits: Sequence[Split], start: Params, seed: int
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Each learner's best parameters, and the trials of both."""

    def run(search: Search) -> Tuned:
        first = start.get(search.learner, _FIRST_TRIAL[search.learner])
        return tune(search, splits[::-1], seed, first)  # the largest fold prunes best

    found = on_all_cores(run, searches)
    params = {str(s.learner): t.params for s, t in zip(searches, found, strict=True)}
    return params, pd.concat([t.trials for t in found], ignore_index=True)


def _share_and_blend(
    searches: Sequence[Search],
    learned: Sequence[_BoosterTargets],
    scored: Sequence[_BoosterTargets],
    params: dict[str, Any],
    seed: int,
) -> tuple[dict[str, Any], list[Hybrid]]:
    """The parameters with the share to hand over and the blend's weight, and each fold's model.

    Where the search for CatBoost was rough, the quicker XGBoost alone chooses the share.
    """
    catboost, xgboost = searches

    def boost(search: Search, share: float) -> tuple[list[list[WeightedBooster]], np.ndarray]:
        """Each fold's boosters, and what they miss of its unseen results."""
        given = search.learner, search.rough(params[search.learner]), share, seed
        fitted, missed = on_all_cores(lambda targets: _chain(targets, *given), learned), []
        for boosters, unseen in zip(fitted, scored, strict=True):
            inputs, left = unseen.at(len(unseen.backbone.mean) - 1, share)
            missed.append(left - sum(each.predict(inputs) for each in boosters))
        return fitted, np.hstack(missed)

    def blend(share: float) -> tuple[float, dict[str, Any], list[Hybrid]]:
        (first, missed), (second, other) = boost(catboost, share), tried[share]
        weight = _catboost_weight(missed, other)
        chosen = params | {"handed_over": share, "catboost_weight": weight}
        folds = zip(learned, first, second, strict=True)
        models = [_assemble(targets, one + two, chosen) for targets, one, two in folds]
        return float(np.sum((weight * missed + (1 - weight) * other) ** 2)), chosen, models

    tried = {share: boost(xgboost, share) for share in (0.0, HANDED_OVER)}
    best = min(tried, key=lambda share: np.sum(tried[share][1] ** 2))
    options = map(blend, [best] if catboost.stride > 1 else tried)
    return min(options, key=lambda option: option[0])[1:]


def _chain(
    targets: _BoosterTargets, learner: Learner, params: Params, share: float, seed: int
) -> list[WeightedBooster]:
    """Fit a learner at each common age, on what its boosters of the earlier ages leave."""
    counts = np.bincount(targets.results.age)
    boosters: list[WeightedBooster] = []
    for age in np.flatnonzero(counts >= max(MIN_TO_BOOST, MIN_SHARE_TO_BOOST * counts.max())):
        inputs, left = targets.at(age, share)
        left = left - sum(earlier.predict(inputs) for earlier in boosters)
        booster = fit_booster(learner, inputs, left, params, seed)
        boosters.append(WeightedBooster(int(age), 1.0, booster))
    return boosters


def _assemble(
    targets: _BoosterTargets, boosters: Sequence[WeightedBooster], params: Params
) -> Hybrid:
    """Weight the boosters, and take the share that they learned off the backbone's slopes."""
    backbone = targets.backbone
    if not boosters:
        return Hybrid(backbone)
    weights = {"catboost": params["catboost_weight"], "xgboost": 1 - params["catboost_weight"]}
    return Hybrid(
        replace(backbone, slopes=backbone.slopes * (1 - params["handed_over"] * targets.given)),
        tuple(replace(each, weight=weights[each.booster.learner]) for each in boosters),
    )


def _catboost_weight(catboost: np.ndarray, xgboost: np.ndarray) -> float:
    """The weight that gives the least squared error, from the two learners' errors.

    It is held between 0.2 and 0.8, since small folds overstate the better learner's lead.
    """
    gap = xgboost - catboost
    return round(float(np.clip(xgboost @ gap / (gap @ gap), 0.2, 0.8)), 2) if gap @ gap else 0.5


def _covariance(
    samples: SampleArrays, folds: Sequence[TimeFold], models: Sequence[Hybrid]
) -> np.ndarray:
    """Estimate the covariance from each fold's unseen rows. Training residuals are too small."""
    observed = []
    for fold, model in zip(folds, models, strict=True):
        results = model.backbone.scaled(samples[thin(fold.rows, MOST_TO_ESTIMATE)].results())
        residual = model.residual(results)
        observed += [(block, residual[block.rows]) for block in blocks(results)]
    return estimate(models[-1].backbone.covariance, observed)
