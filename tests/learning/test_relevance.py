import numpy as np
import pytest

from cemcast.learning.relevance import acting_inputs, slope_sizes


def sizes_for(inputs, target):
    table = np.c_[np.ones(len(target)), inputs, target]
    return slope_sizes(table.T @ table, np.eye(1), np.r_[10, np.full(inputs.shape[1], 0.1)])[1:]


def noise(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(300, 60)), rng.normal(size=300)


@pytest.mark.parametrize("seed", range(3))
def test_the_few_inputs_that_act_are_spared_and_the_rest_are_shrunk(seed):
    inputs, scatter = noise(seed)
    sizes = sizes_for(inputs, 0.5 * inputs[:, :10].sum(axis=1) + scatter)
    assert sizes[:10].min() > 0.25
    assert np.median(sizes[10:]) < 0.04


def test_many_inputs_that_all_act_a_little_are_all_kept():
    inputs, scatter = noise(0)
    assert sizes_for(inputs, 0.12 * inputs.sum(axis=1) + scatter).min() > 0.05


@pytest.mark.parametrize("seed", range(3))
def test_an_input_is_found_whether_it_acts_straight_curved_or_with_another(seed):
    x, scatter = noise(seed)
    x[:, -1], x[:, -2] = 0, np.sign(x[:, -2])  # one that is left out, and a category
    acting = acting_inputs(x, 0.5 * (x[:, 0] - x[:, 1] ** 2 + x[:, 2] * x[:, 3]) + scatter)
    assert acting[:4].all()
    assert acting[4:].sum() <= 4


def test_nothing_acts_on_a_constant():
    assert not acting_inputs(noise(0)[0], np.full(300, 2.0)).any()
