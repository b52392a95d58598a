"""Which columns are inputs by default. All tables are simulated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cemcast.errors import InputError
from cemcast.learning.gaussian import fit_gaussian
from cemcast.learning.metrics import rmse
from cemcast.studies.augment.rows import real_rows
from cemcast.studies.effect.adjustment import pose_question
from cemcast.studies.fit.study import prepare_model
from cemcast.studies.tables.example import example_table
from cemcast.studies.tables.inputs import choose_inputs

LEAKS = {
    "specimens": ["za", "zb", "zc"],
    "specimens and deviation": ["za", "zb", "zc", "zd"],
    "one specimen": ["zb"],
    "other ages": ["ze", "zf"],
    "ratio": ["zg"],
    "other age and gain": ["ze", "zh"],
    "per binder": ["zi"],
    "sorted row number": ["zj"],
    "class": ["zk"],
}


def concrete(seed, mixes=40, ages=(28,)):
    """Give a table sorted by its strength `y`, and columns that leak it."""
    random = np.random.default_rng(seed)
    spans = {"cement": (260, 450), "water": (155, 200), "slag": (0, 120), "sand": (650, 850)}
    table = pd.DataFrame(
        {name: random.uniform(*span, mixes).round() for name, span in spans.items()}
    )
    table["luck"] = random.normal(0, 0.06, mixes)
    table = table.merge(pd.DataFrame({"age": ages}), how="cross")
    level = 130 / 7 ** (table.water / (table.cement + 0.6 * table.slag)) * np.exp(table.pop("luck"))

    def tested(age):
        return (level * np.exp(-1.5 / age**0.5 + random.normal(0, 0.03, len(table)))).round(1)

    leaks = pd.DataFrame({name: tested(table.age) for name in LEAKS["specimens"]})
    table["y"] = y = leaks.mean(axis=1).round(1)
    leaks = leaks.assign(
        zd=leaks.std(axis=1).round(2), ze=tested(table.age / 4), zf=tested(table.age * 3)
    )
    leaks = leaks.assign(zg=(y / table.cement).round(4), zh=(leaks.ze / y).round(2))
    leaks = leaks.assign(zi=((table.cement + table.slag) / y).round(2), zj=y.rank(method="first"))
    leaks["zk"] = pd.qcut(y, 3, labels=["c", "a", "b"]).astype(str)
    table = table.drop(columns=["age"] * (len(ages) == 1)).sort_values("y", kind="stable")
    return table, leaks


def claimed_error(table):
    """The error on the folds and inputs of `study fit`, by the quickest of its learners."""
    model, _ = prepare_model(table.reset_index(drop=True), ["y"], None, None)
    x, y, mixes = model.matrix(model.training), model.training["y"].to_numpy(), model.mixes_of("y")
    held = mixes % 3 == 0
    return rmse(y[held], fit_gaussian(x[~held], y[~held], mixes[~held]).predict(x[held]))


@given(
    st.integers(0, 999),
    st.sampled_from([(30, [28]), (150, [28]), (20, [7, 28, 90])]),
    st.sets(st.sampled_from(sorted(LEAKS)), min_size=1),
)
def test_leaks_under_meaningless_headers_do_not_lower_the_claimed_error(seed, shape, kinds):
    table, leaks = concrete(seed, *shape)
    leaking = table.join(leaks[sorted({column for kind in kinds for column in LEAKS[kind]})])
    assert claimed_error(leaking) == pytest.approx(claimed_error(table), rel=0.15)


@pytest.mark.parametrize("kind", LEAKS)
def test_each_leak_is_left_out_with_a_reason_even_if_no_header_means_anything(kind):
    table, leaks = concrete(1, 60)
    table = table.set_axis([*"abce", "y"], axis=1)
    inputs = choose_inputs(table.join(leaks[LEAKS[kind]]), None, ["y"])
    assert (inputs.columns, list(inputs.left_out)) == ([*"abce"], LEAKS[kind])


@given(st.integers(0, 999), st.sampled_from([25, 100]), st.sampled_from(["ratio", "dose", "class"]))
def test_a_true_input_that_is_merely_strong_and_sorted_is_kept(seed, rows, kind):
    random = np.random.default_rng(seed)
    low, high, law = {
        "ratio": (0.3, 0.7, lambda x: 96 / 8**x),
        "dose": (250, 500, lambda x: 0.11 * x),
        "class": (32, 62, lambda x: 0.8 * x),
    }[kind]
    table = pd.DataFrame(random.uniform(0, 1, (rows, 2)), columns=["p", "q"])
    table["x"] = np.sort(random.uniform(low, high, rows)).round(2)
    table["y"] = law(table.x) + 6 * table.p + random.normal(0, 1, rows)
    assert choose_inputs(table, None, ["y"]).columns == ["p", "q", "x"]


def test_effect_and_augment_leave_the_same_leaks_out():
    table, leaks = concrete(2)
    leaking, true = table.join(leaks), ["cement", "water", "slag", "sand"]
    assert real_rows(leaking, "y", None, None, None, 0).inputs.columns == true
    assert pose_question(leaking, "y", "cement", None, None).inputs.columns == true[1:]


def test_an_early_strength_that_is_named_on_purpose_is_kept_with_a_word_on_it():
    table, leaks = concrete(3)
    inputs = choose_inputs(table.join(leaks), "cement,water,slag,ze", ["y"])
    assert "ze" in inputs.columns
    assert inputs.describe()[-1].startswith("ze is an input as asked, but seems to be a result")


def test_a_column_that_cannot_be_told_is_asked_about_with_the_way_to_answer():
    table, _ = concrete(4)
    table["z"] = (30 - 0.3 * table.y + np.random.default_rng(0).normal(0, 0.4, 40)).round(1)
    with pytest.raises(
        InputError, match=r'(?s)Is "z" known before.*--inputs "cement,water,slag,sand"'
    ):
        choose_inputs(table, None, ["y"])


def test_in_a_long_table_neither_a_specimens_mass_nor_the_mixs_number_or_result_is_an_input():
    table, _ = concrete(5, 15, [7, 28, 90])
    table = table.sort_index().rename(columns={"age": "k"})
    table["m"] = np.random.default_rng(0).normal(8.1, 0.1, 45).round(2)
    table["j"], table["v"] = np.arange(45) // 3 + 1, table.y[table.k.eq(28)].repeat(3).to_numpy()
    assert choose_inputs(table, None, ["y"]).left_out == {
        "m": "differs between the specimens of one mix",
        "j": "only names the mixes",
        "v": "y at one age",
    }


def test_a_dose_that_counts_up_is_kept_by_its_header_and_otherwise_asked_about():
    steps = np.arange(20.0, 40)
    table = pd.DataFrame({"Temperatur": steps, "y": steps + 3 * np.sin(steps)})
    assert choose_inputs(table, None, ["y"]).columns == ["Temperatur"]
    with pytest.raises(InputError, match="counts like a row number"):
        choose_inputs(table.set_axis(["x", "y"], axis=1), None, ["y"])


def test_the_heat_tables_other_results_stay_out_under_any_header():
    table = example_table().set_axis([*"abcdefgyhi"], axis=1)
    assert choose_inputs(table, None, ["y"]).columns == [*"bcdef"]


def test_headers_in_other_languages_name_results_and_the_properties_of_ingredients():
    results = [
        "Druckfestigkeit 7 Tage",
        "Asentamiento (cm)",
        "抗折强度",
        "Прочность, МПа",
        "Std dev",
    ]
    kept = ["Resistencia del cemento", "Aggregate absorption", "SD (kg/m3)", "G1", "Heat curing"]
    values = np.random.default_rng(0).uniform(1, 9, (30, 11))
    table = pd.DataFrame(values, columns=[*results, *kept, "y"])
    assert choose_inputs(table, None, ["y"]).columns == kept
