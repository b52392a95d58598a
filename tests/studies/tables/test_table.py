import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError
from cemcast.studies.tables import table as t

STRENGTH = "Concrete compressive strength(MPa, megapascals) "
HEADERS = ["water", "water_binder", "Fly Ash (kg)", "Fine Aggregate", STRENGTH]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("water", ["water"]),
        ("WATER_B, fly", ["water_binder", "Fly Ash (kg)"]),
        (f"{STRENGTH},water", [STRENGTH, "water"]),
        ("concrete compressive strength(mpa,mega", [STRENGTH]),
        (["fine", "fine agg"], ["Fine Aggregate"]),
    ],
)
def test_a_column_is_named_by_any_unambiguous_start(typed, found):
    assert t.find_columns(HEADERS, typed, "--inputs") == found


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("f", r'"f" could be "Fly Ash \(kg\)" or "Fine Aggregate"'),
        ("watre", 'no column starts with "watre". Did you mean "water"'),
        (" ,", "names no column"),
    ],
)
def test_an_unclear_name_is_refused_with_the_choices(typed, message):
    with pytest.raises(InputError, match=message):
        t.find_columns(HEADERS, typed, "--inputs")


def test_another_table_must_have_the_whole_header():
    new = pd.DataFrame({"Water_Binder": [0.5]})
    assert list(t.with_columns(new, ["water_binder"])) == ["water_binder"]
    with pytest.raises(InputError, match='one column headed "water"'):
        t.with_columns(new, ["water"])


def test_text_among_numbers_is_refused_by_place_and_a_blank_is_not():
    table = pd.DataFrame({"a": ["1.5", " ", None], "b": [1, "broken", 3]})
    assert t.numbers(table, "a").isna().tolist() == [False, True, True]
    with pytest.raises(InputError, match='Column "b", data row 2: "broken"'):
        t.numbers(table, "b")


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(InputError, match=r"5,001 rows.*5,000 at most"):
        t.usable_table(pd.DataFrame({"a": np.zeros(5001)}))


@pytest.mark.parametrize("text", ["cement=0,9", "cement=0,9,slag=0.1", "cement", "cement="])
def test_a_decimal_comma_or_a_missing_value_is_not_guessed_at(text):
    with pytest.raises(InputError, match="Write NAME=VALUE"):
        t.assignments(text, "--factors")
