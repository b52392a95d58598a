from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import shap

import cemcast
from cemcast.records.simulation import START, simulate

DAY = START + timedelta(days=200)


@pytest.fixture(scope="module")
def records():
    """A simulated product in production, and one that stopped with too few results to learn."""
    running = simulate(200)
    return pd.concat([running.head(5).assign(product="trial"), running], ignore_index=True)


@pytest.fixture(scope="module")
def explained(records):
    explanations = cemcast.explain(records, DAY)
    assert list(explanations) == [records["product"].iloc[-1]]
    return explanations.popitem()[1]


def test_each_curing_samples_base_and_shap_values_add_up_to_its_forecast(records, explained):
    forecasts = cemcast.forecast_strength(records, DAY)
    assert isinstance(explained, shap.Explanation)
    assert list(explained.instance_names) == forecasts["sample_id"].tolist()
    totals = explained.base_values + explained.values.sum(axis=1)
    assert totals == pytest.approx(forecasts["forecast"].to_numpy())


def test_an_explanation_holds_the_measured_values_under_the_labs_words(records, explained):
    curing = records.set_index("sample_id").loc[list(explained.instance_names)]
    assert explained[:, "Blaine fineness"].data == pytest.approx(curing["blaine"].to_numpy())
    early = explained[:, "7-day strength"]
    assert early.data[0] == curing["strength_7d"].iloc[0]
    assert np.isnan(early.data[-1])
    assert early.values[-1] == 0


def test_a_product_with_no_curing_sample_has_no_explanation():
    assert cemcast.explain(simulate(60), DAY) == {}


def test_too_short_a_history_cannot_be_explained(records):
    with pytest.raises(cemcast.InputError, match="Give a longer history"):
        cemcast.explain(records.head(5), DAY)
