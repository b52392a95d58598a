import numpy as np
import pandas as pd

import cemcast
from cemcast.learning.metrics import rmse
from cemcast.records.moduli import add_moduli
from cemcast.records.simulation import START, simulate_three_files


def test_three_files_forecast_as_if_joined_by_hand_and_better_than_the_strengths(tmp_path):
    plant, day = simulate_three_files(110), (pd.Timestamp(START) + pd.Timedelta(days=109)).date()
    plant.write(tmp_path)
    settings = cemcast.load_settings(tmp_path / "cemcast.toml")
    joined = cemcast.read_records(tmp_path, settings)

    samples = joined.set_index("sample_id").loc[plant.by_hand["sample_id"]]
    numbers = plant.by_hand.select_dtypes(float)
    np.testing.assert_allclose(samples[numbers.columns], numbers)

    errors = []
    for records in joined, add_moduli(plant.by_hand, "clinker_"), plant.strengths:
        found = cemcast.forecast_strength(records, day, cemcast.Settings(stages=(0,)))
        errors.append(rmse(samples["strength_28d"][found["sample_id"]], found["forecast"]))
    assert errors[0] < 0.85 * errors[2]
    assert errors[0] < 1.02 * errors[1]
