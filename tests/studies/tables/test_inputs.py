import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError
from cemcast.studies.tables.example import example_table
from cemcast.studies.tables.inputs import choose_inputs
from cemcast.studies.tables.mixture import DerivedInputs


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    y = random.normal(40, 5, 12)
    return pd.DataFrame(
        {
            "Probe": [*range(2, 8), *range(9, 15)],
            "Mix ID": random.permutation(12) + 100,
            "label": list("abcdefghijkl"),
            "Set": ["Train"] * 10 + ["test "] * 2,
            "Cast date": pd.date_range("2024-01-01", periods=12),
            "water": random.normal(180, 10, 12),
            "Cement strength": random.normal(50, 3, 12),
            "type": ["CEM I", "cem  i", "CEM III"] * 4,
            "S": [0, 50, 100] * 4,
            "mixer": 1,
            "psi": y * 145.04,
            "fc_90d": y + random.normal(5, 1, 12),
            "fc_28d": y,
        }
    )


def test_by_default_only_what_describes_the_mix_is_an_input(table):
    inputs = choose_inputs(table, None, ["fc_28d"])
    assert inputs.columns == ["water", "Cement strength", "type", "S"]


def test_the_other_heat_results_do_not_become_inputs_and_the_user_is_told():
    inputs = choose_inputs(example_table(), None, ["heat_72h"])
    used, left_out, remedy = inputs.describe()
    assert used == "Inputs: opc_pct; slag_pct; fly_ash_pct; water_binder; temperature_c."
    assert all(name in left_out for name in ("split", "heat_12h", "heat_168h", "peak_rate"))
    assert "name the inputs" in remedy


def test_a_named_result_is_an_input_but_the_target_never_is(table):
    assert choose_inputs(table, "fc_90", ["fc_28d"]).columns == ["fc_90d"]
    with pytest.raises(InputError, match="is what the study predicts"):
        choose_inputs(table, "water,fc_28", ["fc_28d"])


def test_spellings_of_one_text_are_one_level(table):
    encoded = choose_inputs(table, "type", []).encode(table)
    assert encoded.sum().to_dict() == {"type = CEM I": 8, "type = CEM III": 4}


def test_water_is_divided_by_every_binder_and_age_becomes_its_logarithm():
    values = pd.DataFrame(
        {"Cement (kg/m3)": [300], "fly_ash": [100], "Water, l": [200], "sand": [700], "age": [28]}
    )
    assert DerivedInputs.of(values, "age").matrix(values)[0, -2:] == pytest.approx(
        [np.log(28), 0.5]
    )


@pytest.mark.parametrize(
    "values",
    [{"cement": [70], "water": [180]}, {"cement": [300], "water": [150], "w/c": [0.5]}],
    ids=["different units", "already there"],
)
def test_no_ratio_is_made_where_it_would_be_wrong_or_double(values):
    assert DerivedInputs.of(pd.DataFrame(values), None).water is None
