import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError

DAYS = pd.date_range("2024-01-01", periods=120)


def lab(level, **labels):
    strengths = np.random.default_rng(0).normal(level, 1.5, len(DAYS)).round(1)
    return pd.DataFrame({"Date": DAYS, **labels, "R28": strengths}).to_csv(index=False)


@pytest.mark.parametrize("is_white", [DAYS.day % 3 == 0, DAYS.month > 2, DAYS.day == 9])
def test_a_label_that_splits_the_strengths_is_asked_about(read, is_white):
    text = lab(np.where(is_white, 58, 45), Line=np.where(is_white, "W", "G"))
    with pytest.raises(InputError, match=r'"Line".*45 MPa for "G".*"Line" = "product".*"ignore"'):
        read(text)
    assert set(read(text, columns={"Line": "product"}).records["product"]) == {"W", "G"}
    assert set(read(text, columns={"Line": "ignore"}).records["product"]) == {"cement"}


def test_labels_of_people_places_and_times_raise_no_question_on_a_drifting_plant(read):
    labels = {
        "Operator": np.where(DAYS.month > 2, "Ann", "Bo"),
        "Silo": DAYS.day % 4,
        "Campaign": DAYS.month,
        "Period": DAYS.strftime("%B"),
    }
    assert read(lab(np.linspace(60, 45, 120), **labels)).ignored == list(labels)


def test_a_verdict_on_the_result_raises_no_question(read):
    failed = DAYS.day % 10 == 0
    text = lab(np.where(failed, 38, 55), Check=np.where(failed, "FAIL", "pass"))
    assert read(text).ignored == ["Check"]


def test_a_label_that_follows_the_products_raises_no_question(read):
    white = DAYS.day % 2 == 0
    assert read(lab(np.where(white, 58, 45), Product=white, Silo=white + 1)).ignored == ["Silo"]
