import pandas as pd
import pytest

from cemcast.learning.shapley import sampled_shap


def test_an_interaction_is_split_evenly_and_a_sum_goes_to_its_own_input():
    rows = pd.DataFrame({"a": [2.0], "b": [3.0], "kind": ["wet"]})
    start = pd.DataFrame({"a": [0.0], "b": [0.0], "kind": ["dry"]})
    shares, base = sampled_shap(lambda t: 1 + t.a * t.b + 5 * t.kind.eq("wet"), rows, start)
    assert (base, shares.iloc[0].to_dict()) == (1, pytest.approx({"a": 3, "b": 3, "kind": 5}))
