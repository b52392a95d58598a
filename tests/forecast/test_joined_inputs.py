from cemcast.forecast.models.arrays import ColumnLayout
from cemcast.forecast.training import train
from cemcast.records.simulation import simulate_three_files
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
