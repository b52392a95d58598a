import numpy as np
import pandas as pd

from cemcast.forecast.models.arrays import ColumnLayout
from cemcast.forecast.training import train
from cemcast.learning.metrics import rmse
from cemcast.records.simulation import simulate, simulate_three_files
from cemcast.settings import Settings


def test_a_prefixed_result_is_an_input_and_a_name_that_only_ends_like_one_is_not():
    records = simulate_three_files(20).by_hand
    records = records.assign(
        mpa_per_clinker=records["strength_28d"] / 90, own_clinker=["y", "n"] * 20
    )
    inputs = ColumnLayout.of(records, Settings()).inputs
    assert "clinker_free_lime" in inputs
    assert not {"mpa_per_clinker", "own_clinker"} & set(inputs)


def test_an_explanation_names_the_clinkers_inputs(product, day):
    records = simulate_three_files(70).by_hand
    explanation = train(records, product, day(69), Settings()).curing(records, day(69)).explanation
    assert "clinker free lime" in set(explanation["label"])


def test_fifty_idle_inputs_cost_under_7_percent(product, day):
    """On the nonlinear plant, where they cost most. One plant's figure varies by some 3 points."""
    kept = "^(sample|product|strength|blaine|residue|loi|sio2|al2o3|so3|k2o|free_lime|cao|mgo)"
    squares = np.zeros(2)
    for seed in range(2):
        few = simulate(630, seed=100 + seed).filter(regex=kept)
        idle = pd.DataFrame(np.random.default_rng(seed).normal(20, 1, (630, 50))).add_prefix("x")
        settings = Settings(inputs={name: {"day": 0} for name in idle})
        for position, records in enumerate([few, few.join(idle)]):
            found = train(records, product, day(327), settings).at_stages(records)
            found = found[found["sampled_at"] > pd.Timestamp(day(327))]
            squares[position] += rmse(found["actual"], found["forecast"]) ** 2
    assert np.sqrt(squares[1] / squares[0]) < 1.07
