import numpy as np
import pandas as pd
import pytest

from cemcast.studies.tables.mixes import age_column, mix_numbers


@pytest.mark.parametrize(
    "header", ["Age (day)", "curing_age_d", "Tage", "Curing time, h", "龄期(d)"]
)
def test_an_age_is_recognised_by_its_header(header):
    table = pd.DataFrame({header: [7], "dosage": [1], "d": [100], "mixing time": [3]})
    assert age_column(table, None, table.columns) == header


def test_an_age_is_recognised_by_the_usual_test_ages():
    table = pd.DataFrame({"x": [1, 2, 3, 4], "k": [7, 28, 7, 28]})
    assert age_column(table, None, table.columns) == "k"


def test_rows_with_the_same_blank_are_still_one_mix():
    table = pd.DataFrame({"a": [1, 1, 2], "b": [np.nan] * 3, "age": [7, 28, 7]})
    assert mix_numbers(table, "age").tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ((312.4, 0.45, 5.7), (312, 0.45, 6), True),
        ((312.9, 0.45, 5), (312, 0.45, 5), True),
        ((312, 0.45, 5), (312, 0.5, 5), False),
        ((312, 0.45, 0), (312, 0.45, 0.01), False),
        ((312, 0.45, 5), (314, 0.45, 5), False),
        ((312.4, 0.45, 5), (312, 0.45, 6), False),
    ],
)
def test_two_roundings_of_a_mix_are_one_mix_and_a_small_step_in_a_dose_is_not(one, other, is_same):
    first, second, *_ = mix_numbers(pd.DataFrame([one, other, (200, 0.3, 0), (450, 0.7, 12)]))
    assert (first == second) == is_same


def test_an_input_that_changes_with_age_does_not_split_a_mix():
    table = pd.DataFrame({"water": range(160, 200, 5)}).merge(
        pd.DataFrame({"age": [3, 7, 28]}), "cross"
    )
    table["maturity"] = table.age * table.water
    assert mix_numbers(table, "age").tolist() == np.repeat(range(8), 3).tolist()
