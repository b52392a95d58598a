"""A study model of each released format predicts as it did."""

import io

import pandas as pd
import pytest

from cemcast.studies.fit.model import FORMAT


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_study_model_gives_the_predictions_that_it_gave(cemcast, unpack, number):
    folder = unpack(f"study-{number}")
    printed = cemcast("study", "predict", "fit", "new.csv", cwd=folder).stdout
    shown = pd.read_csv(folder / "shown/predict.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed))[list(shown)], shown, rtol=1e-4)
