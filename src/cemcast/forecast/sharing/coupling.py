"""Which other product moves with this one, and how closely, as far as the records show it.

The two products' residuals are cut into blocks of twelve weeks. Each of a few couplings is weighed
by the likelihood of those blocks under the level's kernel. Before the records are heard, none
at all is as likely as all the others together, so chance agreement counts for little.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular
from scipy.special import softmax

from cemcast.forecast.known import known_records
from cemcast.forecast.models.arrays import SampleArrays, thin
from cemcast.forecast.models.backbone import fit_backbone
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.forecast.models.layout import ColumnLayout
from cemcast.forecast.models.level.kernel import DailyMeans
from cemcast.forecast.models.level.sibling import Sibling
from cemcast.forecast.readiness import MIN_LABELLED
from cemcast.records.checks.screening import screen
from cemcast.settings import Settings

COUPLINGS = np.array([0.0, 0.4, 0.6, 0.8, 0.95])
PRIOR = np.array([0.5, 0.125, 0.125, 0.125, 0.125])
LEAST_COUPLING = 0.25
MOST_TRIED = 3  # other products: those sampled on the most days lately
HISTORY, BLOCK = 730, 84  # days
MOST_DAYS = 250  # of the product's own sampling days; more would not change the answer
MOST_TO_FIT = 400  # samples for the other product's backbone


def other_products(
    known: pd.DataFrame, product: str, settings: Settings
) -> dict[str, SampleArrays]:
    """The recent samples of the products that could tell this one the most."""
    last = known.loc[known["product"] == product, "sampled_at"].max()
    recent = known[known["sampled_at"] > last - pd.Timedelta(days=HISTORY)]
    results = recent.groupby("product")[settings.target].count()
    lately = recent[recent["sampled_at"] > last - pd.Timedelta(days=2 * BLOCK)]
    days = (
        lately.groupby("product")["sampled_at"]
        .nunique()
        .sort_values(ascending=False, kind="stable")
    )
    names = [
        name
        for name in days.index
        if name != product
        and results[name] >= MIN_LABELLED
        and not settings.product(name).reference
    ]
    tables = {
        name: screen(known_records(recent, name, None, settings.delays), settings.delays)
        for name in names[:MOST_TRIED]
    }
    return {n: SampleArrays.of(own, ColumnLayout.of(own, settings)) for n, own in tables.items()}


def find_sibling(
    model: Hybrid, samples: SampleArrays, others: Mapping[str, SampleArrays]
) -> Sibling | None:
    """Of the other products, the one that most evidently moves with the model's own."""
    found = []
    for name, theirs in others.items():
        if len(rows := theirs.training_rows()) < MIN_LABELLED:
            continue
        backbone = fit_backbone(theirs[thin(rows, MOST_TO_FIT)])
        sibling = Sibling.of(name, theirs.layout, backbone, samples.layout, model.backbone)
        evidence = _log_likelihoods(
            replace(model, sibling=sibling), replace(samples, sibling=theirs)
        )
        coupling = round(float(softmax(evidence + np.log(PRIOR)) @ COUPLINGS), 2)
        if coupling >= LEAST_COUPLING:
            found.append((evidence.max() - evidence[0], replace(sibling, coupling=coupling)))
    return max(found, key=lambda each: each[0])[1] if found else None


def _log_likelihoods(model: Hybrid, samples: SampleArrays) -> np.ndarray:
    """The log likelihood of each of the couplings, up to a constant."""
    days = np.unique(samples.day[np.isfinite(samples.strengths_known).any(axis=1)])
    since = max(days[-1] - HISTORY, days[-MOST_DAYS:][0])
    residuals, kernel = model.residuals(samples, since, np.inf), model.kernel(samples.layout.ages)
    block, total = (days[-1] - residuals.day) // BLOCK, np.zeros(len(COUPLINGS))
    for number in np.intersect1d(block[residuals.of_sibling], block[~residuals.of_sibling]):
        means = DailyMeans.of(residuals[block == number])
        apart, together = (replace(kernel, coupling=coupling).of(means) for coupling in (0.0, 1.0))
        for position, coupling in enumerate(COUPLINGS):
            root = cholesky(apart + coupling * (together - apart), lower=True, check_finite=False)
            white = solve_triangular(root, means.residual, lower=True, check_finite=False)
            total[position] -= white @ white / 2 + np.log(root.diagonal()).sum()
    return total
