from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError
from cemcast.records.parsing.tables import read_table
from cemcast.reports.studies.augment import render_augment
from cemcast.studies.augment import study as augment
from cemcast.studies.augment.compositions import systems, virtual_samples
from cemcast.studies.augment.constrained_effects import local_effects, permutation_importance
from cemcast.studies.augment.rows import real_rows
from cemcast.studies.augment.study import augment_study

PHASES = list("abcde")


@pytest.fixture(scope="module")
def clinkers():
    """Simulated shares of five phases, four of them optional."""
    rng = np.random.default_rng(0)
    amounts = rng.uniform(1, 3, (60, 5)) * (rng.random((60, 5)) < [1, 0.8, 0.8, 0.7, 0.7])
    table = pd.DataFrame(100 * amounts / amounts.sum(axis=1, keepdims=True), columns=PHASES)
    table["kiln"] = rng.uniform(1250, 1350, 60)
    return table.assign(y=30 + 0.5 * table["b"] - 0.3 * table["c"] + rng.normal(0, 0.5, 60))


@pytest.fixture(scope="module", autouse=True)
def short_searches():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(augment, "TRIALS", 6)
        patch.setattr(augment, "TRIALS_PER_ROUND", 2)
        yield


@pytest.fixture(scope="module")
def study(clinkers):
    return augment_study(clinkers, "y", rounds=1)


def rows_of(table, **options):
    return real_rows(table, "y", None, options.get("components"), None, 0)


@pytest.mark.parametrize("outside", [False, True])
def test_virtual_samples_keep_the_sum_the_bounds_and_their_side_of_the_systems(clinkers, outside):
    real = clinkers.drop(columns="y")
    made = virtual_samples(real, PHASES, 100, outside, np.random.default_rng(0))[PHASES]
    assert len(made) == 100
    assert made.sum(axis=1).tolist() == pytest.approx([100] * 100)
    present, bounds = made[made > 0], real[PHASES][real[PHASES] > 0]
    assert not (present < bounds.min() - 1e-9).any(axis=None)
    assert not (present > bounds.max() + 1e-9).any(axis=None)
    assert (systems(made).isin(set(systems(real[PHASES]))) != outside).all()


def test_the_components_are_the_columns_with_a_fixed_sum_even_if_rounded_or_blank(clinkers):
    typed = clinkers.round().replace(0, np.nan)
    real = rows_of(typed)
    assert real.components == PHASES
    assert real.values.equals(clinkers.round().drop(columns="y"))


def test_no_mix_of_yehs_is_both_learned_and_tested_and_some_test_systems_are_new(reference_data):
    real = real_rows(
        read_table(reference_data / "Concrete_Data.xls"), "concrete", None, None, None, 0
    )
    assert len(real.components) == 7
    assert set(real.mixes[real.testing]).isdisjoint(real.mixes[real.training])
    mixes = real.mixes[real.training].to_numpy()
    assert all(set(mixes[a]).isdisjoint(mixes[b]) for a, b in real.folds(0))
    assert set(real.in_system[real.testing]) == {True, False}


def test_a_table_may_mark_its_own_test_rows(clinkers):
    assert rows_of(clinkers.assign(set=["test"] * 5 + ["train"] * 55)).testing.tolist() == [
        *range(5)
    ]


def test_the_network_learns_what_drives_the_target(study, clinkers):
    assert study.metrics["r2"] > 0.9
    assert study.tables["rounds"]["pattern"].tolist() == ["plain", "A", "B"]
    assert set(study.tables["importance"]["input"].head(2)) == {"b", "c"}
    assert np.corrcoef(study.predict(clinkers), clinkers["y"])[0, 1] > 0.98
    inside = study.tables["virtual"].groupby("pattern")["in_system"].mean()
    assert inside.tolist() == pytest.approx([1, 0.5], abs=0.05)


def test_the_targets_unit_is_in_the_summary_and_on_the_page(clinkers):
    study = augment_study(clinkers.rename(columns={"y": "y (MPa)"}), "y", rounds=1)
    assert " MPa² and R²" in study.summary[1]
    assert "MSE in MPa², and MAE in MPa" in render_augment(study)


def test_test_rows_change_neither_the_model_nor_the_choice(study, clinkers):
    spoiled = clinkers.copy()
    spoiled.loc[study.real.testing, "y"] = 0
    again = augment_study(spoiled, "y", rounds=1)
    assert again.tables["virtual"].equals(study.tables["virtual"])
    assert again.predict(clinkers).equals(study.predict(clinkers))


def test_a_validation_row_has_no_part_in_its_folds_pseudo_labels(clinkers, monkeypatch):
    monkeypatch.setattr(augment, "TRIALS", 1)
    monkeypatch.setattr(augment, "TRIALS_PER_ROUND", 1)
    real = rows_of(clinkers)
    spoiled = real.y.copy()
    spoiled[real.training[real.folds(0)[0][1]]] += 50
    before, after = (
        list(augment._rounds(rows, 2, 0))[-1].virtual.groupby("fold")["pseudo_label"].sum()
        for rows in (real, replace(real, y=spoiled))
    )
    assert (before == after).tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("errors", "kept"), [((1.2, 1.2), "plain"), ((0, 1.4), "plain"), ((0.5, 0.5), "A")]
)
def test_the_plain_network_is_kept_unless_a_round_is_clearly_better(study, errors, kept):
    actual = study.real.y[study.real.training]

    def off_by(pattern, sizes):
        error = np.resize(sizes, len(actual))
        networks = replace(study.networks, validated=actual + error, mse=np.mean(error**2))
        return augment.Round(pattern, 0, networks, pd.DataFrame())

    assert augment._choose(study.real, [off_by("plain", 1), off_by("A", errors)]).pattern == kept


def test_importance_and_local_effects_ask_only_about_compositions_that_keep_the_total(clinkers):
    def predict(rows):
        assert rows[PHASES].sum(axis=1).tolist() == pytest.approx([100] * len(rows))
        return 2 * rows["b"].to_numpy()

    rows = clinkers.drop(columns="y")
    rises = permutation_importance(predict, rows, predict(rows), PHASES, 0).set_index("input")
    assert rises["mse_rise"].idxmax() == "b"
    assert rises.loc["kiln", "mse_rise"] == 0
    curve = local_effects(predict, rows, PHASES).query("input == 'b'")
    assert np.polyfit(curve["value"], curve["effect"], 1)[0] == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: pd.concat([t.head(10)] * 3), {}, "has 10 different mixes"),
        (lambda t: t.assign(y=1), {}, "nothing to learn"),
        (lambda t: t[["a", "y"]], {}, "two or more columns of amounts"),
        (lambda t: t.assign(a=-t["a"]), {"components": "a,b"}, "can't be negative"),
        (lambda t: t, {"components": "a,y"}, '"y" is the target'),
        (lambda t: t, {"rounds": 0}, "from 1 to 10"),
    ],
)
def test_what_cannot_be_augmented_is_refused_with_the_cause(clinkers, change, options, message):
    with pytest.raises(InputError, match=message):
        augment_study(change(clinkers), "y", **options)


def test_the_command_predicts_untested_rows_and_skips_pattern_b_with_one_system(cemcast, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(100 * rng.dirichlet([5, 5, 5], 40), columns=["a", "b", "<i>c"])
    table.assign(y=table["a"].head(39)).to_csv(tmp_path / "in.csv", index=False)
    options = ["--target", "y", "--rounds", 1, "--out", tmp_path / "out"]
    done = cemcast("study", "augment", tmp_path / "in.csv", *options)
    assert "Pattern B was not run" in done.stdout
    last = pd.read_csv(tmp_path / "out" / "predictions.csv").iloc[-1]
    assert last["role"] == "untested"
    assert last["predicted"] == pytest.approx(table["a"].iloc[-1], abs=1)
    assert "&lt;i&gt;c" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
