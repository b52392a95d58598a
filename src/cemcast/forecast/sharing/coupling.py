"""Which other product moves with this one, and how closely, as far as the records show it.

The two products' residuals are cut into blocks of twelve weeks. Each of a few couplings is weighed
by the likelihood of those blocks under the level's kernel. Before the records are heard, none
at all is as likely as all the others together, so chance agreement counts for little.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import softmax

from cemcast.forecast.models.arrays import SampleArrays
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.forecast.models.level.kernel import DailyMeans
from cemcast.forecast.models.level.sibling import Sibling
from cemcast.forecast.readiness import MIN_LABELLED
from cemcast.forecast.sharing.others import HISTORY, backbone_of

COUPLINGS = np.array([0.0, 0.4, 0.6, 0.8, 0.95])
PRIOR = np.array([0.5, 0.125, 0.125, 0.125, 0.125])
LEAST_COUPLING = 0.25
BLOCK = 84  # days
MOST_DAYS = 250  # of the product's own sampling days; more would not change the answer


def find_sibling(
    model: Hybrid, samples: SampleArrays, others: Mapping[str, SampleArrays]
) -> Sibling | None:
    """Of the other products, the one that most evidently moves with the model's own."""
    found = []
    for name, theirs in others.items():
        if len(theirs.training_rows()) < MIN_LABELLED:
            continue
        backbone = backbone_of(theirs)
        sibling = Sibling.of(name, theirs.layout, backbone, samples, model.backbone)
        both = replace(model, offsets=None, sibling=sibling)  # its own results have no offset
        evidence = _log_likelihoods(both, replace(samples, sibling=theirs))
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
