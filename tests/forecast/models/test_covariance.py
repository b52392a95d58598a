import numpy as np
import pytest

from cemcast.forecast.models.arrays import StrengthResults
from cemcast.forecast.models.level import covariance

AGES = (2, 7, 28)
PRIOR = covariance.prior(AGES, np.array([1.2, 1.5, 1.8]))


def drawn(count, truth):
    """Blocks of simulated results, each with residuals that have this covariance."""
    random = np.random.default_rng(2)
    rows, age = np.repeat(np.arange(count), 3), np.tile(np.arange(3), count)
    day, inputs = rows.astype(float), random.normal(size=(count, 4))[rows]
    results = StrengthResults(
        rows, age, day, day + np.array(AGES)[age], 0 * day, inputs, None, None
    )
    return [
        (block, np.linalg.cholesky(block.kernel(truth)) @ random.normal(size=len(block.rows)))
        for block in covariance.blocks(results)
    ]


@pytest.mark.parametrize("distance", [0, 0.5], ids=["at the prior's mode", "away from it"])
def test_the_gradient_equals_finite_differences(distance):
    given = np.linalg.cholesky(PRIOR), drawn(80, PRIOR)
    free = distance * np.random.default_rng(0).normal(size=5 * 6)
    differences = [
        (covariance.cost(free + step, *given)[0] - covariance.cost(free - step, *given)[0]) / 2e-5
        for step in 1e-5 * np.eye(len(free))
    ]
    assert covariance.cost(free, *given)[1] == pytest.approx(differences, rel=1e-5, abs=1e-6)


def test_the_covariance_moves_from_its_prior_to_what_the_results_show():
    truth = PRIOR * np.array([3, 0.3, 1, 1, 1])[:, None, None]
    found = covariance.estimate(PRIOR, drawn(400, truth))
    assert found[0].diagonal() == pytest.approx(truth[0].diagonal(), rel=0.25)
