"""A study model of each released format predicts as it did."""

import io
import json

import pandas as pd
import pytest

from cemcast.studies.fit.model import FORMAT, StudyModel

# A model is refitted when it is opened. Its trees are then not quite those that the released
# libraries grew, which moves these predictions by about 0.1%.
FOREST_NOISE = 2e-3


def widths(predicted):
    return predicted.filter(like="_upper").to_numpy() - predicted.filter(like="_lower").to_numpy()


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_study_model_gives_the_predictions_that_it_gave(cemcast, unpack, number):
    folder = unpack(f"study-{number}")
    printed = cemcast("study", "predict", "fit", "new.csv", cwd=folder).stdout
    shown = pd.read_csv(folder / "shown/predict.csv")
    predicted = pd.read_csv(io.StringIO(printed))[list(shown)]
    pd.testing.assert_frame_equal(predicted, shown, rtol=FOREST_NOISE)
    # The trees have no part in a range's width, so only the rounding of its two ends may differ.
    assert widths(predicted) == pytest.approx(widths(shown), abs=0.0021)


def test_a_model_is_written_under_the_names_of_the_latest_released_format(unpack):
    released = unpack(f"study-{FORMAT}") / "fit/model.json"
    assert json.loads(StudyModel.load(released).to_json()) == json.loads(released.read_bytes())
