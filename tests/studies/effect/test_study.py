import json
import re
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

from cemcast.api import read_records
from cemcast.errors import InputError
from cemcast.records.simulation import as_export, simulate
from cemcast.reports.studies.effect import render_effect
from cemcast.studies.effect import forest_r_learner
from cemcast.studies.effect.adjustment import pose_question
from cemcast.studies.effect.source import read_effect_table
from cemcast.studies.effect.study import effect_study
from cemcast.studies.tables.example import example_table


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(forest_r_learner, "TREES", 2)


@pytest.fixture
def mixes():
    """Simulated mixes in which a kilogram of cement gives 0.1 MPa."""
    rng = np.random.default_rng(0)
    water, slag = rng.uniform(150, 210, 60).round(), rng.uniform(0, 150, 60).round()
    cement = (120 + water + rng.normal(0, 40, 60)).round()
    strength = 40 + 0.1 * cement - 0.2 * water + 0.05 * slag + rng.normal(0, 1, 60)
    return pd.DataFrame({"cement": cement, "water": water, "slag": slag, "strength": strength})


@pytest.fixture
def shares():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.dirichlet([12, 4, 3], 60) * 100, columns=["opc", "ggbs", "ash"])
    return table.round(1).assign(
        y=0.5 * table["opc"] + 0.3 * table["ggbs"] + rng.normal(0, 0.3, 60)
    )


def posed(table, dose="cement", inputs=None):
    return pose_question(table, "strength", dose, inputs, None)


def test_a_study_finds_the_effect_and_its_placebo_does_not(mixes):
    study = effect_study(mixes, "strength", "cement")
    assert 0.08 < study.lower < 0.1 < study.upper < 0.12
    assert study.tables["effects"]["effect"].mean() == pytest.approx(study.average)
    placebo = study.tables["checks"].iloc[1]
    assert placebo["lower"] < 0 < placebo["upper"] < 0.05
    explained = study.base + study.shap.sum(axis=1)
    assert explained.tolist() == pytest.approx(study.effects.tolist())
    surface = study.tables["surface"]
    assert surface["change"].max() == pytest.approx(0.1 * np.ptp(surface["dose"]), rel=0.2)
    assert not study.warnings


def test_the_papers_method_gives_a_range_a_page_and_a_warning(mixes):
    study = effect_study(mixes, "strength", "cement", method="paper")
    assert study.lower < study.upper < 0.2
    assert study.tables["checks"]["average"].iloc[-1] == pytest.approx(0.1, abs=0.01)
    assert "often misses the true effect" in render_effect(study)


def test_other_results_and_what_is_computed_from_the_dose_are_not_held_fixed(mixes):
    binder = mixes["cement"] + mixes["slag"]
    table = mixes.assign(
        binder=binder,
        wb=(mixes["water"] / binder).round(2),
        R7=0.7 * mixes["strength"] + np.sin(binder),
        flow=np.cos(binder),
    )
    question = posed(table)
    assert question.inputs.columns == ["water", "slag"]
    assert question.inputs.left_out["wb"] == "a ratio that contains the dose"
    assert question.inputs.left_out["binder"] == "a total that contains the dose"


def test_a_ratio_without_the_dose_is_held_fixed(mixes):
    table = mixes.assign(ratio=mixes["slag"] / mixes["water"])
    assert "ratio" in posed(table).inputs.columns


def test_of_shares_with_a_fixed_sum_the_dose_replaces_the_largest_and_says_so(shares):
    study = effect_study(shares, "y", "ggbs")
    assert study.lower < 0.3 - 0.5 < study.upper
    assert study.adjusted_for == ["ash"]
    assert study.warnings[0].startswith("ggbs is fixed by the other columns")


def test_only_mixes_that_could_be_made_are_drawn():
    surface = effect_study(example_table(), "heat_72h", "slag").tables["surface"]
    assert surface["moderator"].eq("fly_ash_pct").all()
    assert (surface["dose"] + surface["level"]).max() == pytest.approx(70)  # the most ever tested


def test_the_headers_units_are_in_the_sentences_and_on_the_axes(mixes):
    cement, strength = "Cement (component 1)(kg in a m^3 mixture)", "Strength(MPa, megapascals)"
    table = mixes[["cement", "strength"]].set_axis([cement, strength], axis=1)
    study = effect_study(table.assign(**{strength: 2 * table[cement]}), "strength", "cement")
    assert study.summary[0].startswith("Raising Cement by 100 kg/m³ changes Strength by +200 MPa")
    page = render_effect(study)
    assert "Adjusted for: nothing." in page
    drawn = "".join(b64decode(svg).decode() for svg in re.findall(r'xml;base64,([^"]+)', page))
    assert all(axis in drawn for axis in ("Cement, kg/m³", "dose, MPa", "MPa per kg/m³"))


def test_a_dose_that_is_not_there_is_answered_with_the_columns_that_are(mixes):
    with pytest.raises(InputError, match=r'"clinker". Choose from: blaine; water; slag; strength'):
        posed(mixes.rename(columns={"cement": "blaine"}), "clinker")


def test_holding_all_other_shares_fixed_is_refused(shares):
    with pytest.raises(InputError, match=r'"ggbs" is fixed by the other columns .*opc.*--inputs'):
        effect_study(shares, "y", "ggbs", inputs="opc,ash")


def test_a_nearly_fixed_dose_is_pointed_out(mixes):
    table = mixes.assign(cement=2.6 * mixes["water"] + mixes["cement"] / 15)
    assert "nearly fixed by the other columns (above all water)" in str(
        effect_study(table, "strength", "cement").warnings
    )


def test_rows_that_differ_only_in_age_share_a_fold(mixes):
    table = mixes.merge(pd.DataFrame({"Age (days)": [7, 28]}), how="cross")
    assert posed(table).dosing.folds().tolist() == np.repeat(range(60), 2).tolist()


def test_age_can_be_the_dose(mixes):
    table = mixes.head(15).merge(pd.DataFrame({"age": [7, 14, 28]}), how="cross")
    table["strength"] += 0.5 * table["age"] + np.sin(np.arange(45))
    assert effect_study(table, "strength", "age").average == pytest.approx(0.5, abs=0.1)


def test_a_dated_table_is_folded_by_runs_of_whole_days(mixes):
    days = pd.date_range("2024-01-01", periods=30).repeat(2).strftime("%d.%m.%Y")
    table = mixes.assign(Datum=days).sample(frac=1, random_state=0)
    dosing = posed(table).dosing
    folds = pd.Series(dosing.folds(5)).groupby(dosing.days)
    assert folds.nunique().max() == 1
    assert folds.first().tolist() == np.repeat(range(5), 6).tolist()


def test_a_blank_costs_its_row_but_an_occasional_test_does_not_cost_the_table(mixes):
    table = mixes.assign(air=mixes["slag"].pow(0.5).head(10), water=mixes["water"].drop([3, 4]))
    question = posed(table)
    assert len(question.rows) == 58
    assert "air is blank" in question.dosing.others


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.head(12), "needs 20 or more"),
        (lambda t: t.assign(cement=300), '"cement" is the same in all or nearly all rows'),
        (lambda t: t.assign(strength=None), "Only 0 rows have both"),
        (lambda t: t.rename(columns={"cement": "cemnet"}), 'Did you mean "cemnet"'),
        (lambda t: t.assign(cement="high"), '"high" is not a number'),
        (lambda t: pd.concat([t.head(5)] * 5), "hold 5 different mixes"),
        (lambda t: pd.concat([t] * 50), "takes 2,500 at most"),
        (lambda t: t.assign(date=["03/04/2024", "04/05/2024"] * 30), "as YYYY-MM-DD"),
    ],
)
def test_a_table_that_cannot_answer_is_refused_with_the_cause(mixes, change, message):
    with pytest.raises(InputError, match=message):
        posed(change(mixes))


def test_a_plants_own_headers_and_ours_ask_the_same_question(reference_data):
    path = reference_data / "plant_cpn50.csv"
    own, ours = (
        pose_question(read_effect_table(path, names), *names, None, None)
        for names in (["r28", "sba"], ["strength_28d", "blaine"])
    )
    assert own.rows.equals(ours.rows)
    assert own.dosing.by_time
    in_python = pose_question(read_records(path), "r28", "sba", None, None)
    assert in_python.dosing.others.equals(own.dosing.others)
    of_lsf = pose_question(read_effect_table(path, ["r28", "LSF"]), "r28", "LSF", None, None)
    assert "cao" not in of_lsf.inputs.columns
    oxides = {"cao", "sio2", "al2o3", "fe2o3", "mgo", "so3", "na2o", "k2o", "loi"}
    assert set(own.inputs.columns) == {"mill", *oxides}


@pytest.fixture
def export(tmp_path):
    """A simulated plant where 10 m²/kg of Blaine give 0.5 MPa, by way of the early strength."""
    rng, table = np.random.default_rng(0), as_export(simulate(150))
    early = 0.05 * table["blaine"] + 2 * table["so3"] + rng.normal(0, 0.5, len(table))
    table = table.assign(
        strength_2d=early, strength_28d=early + 30 + rng.normal(0, 0.3, len(table))
    )
    table["gain"] = table["strength_28d"] / early
    table["<b>aid</b> $x$"] = rng.uniform(200, 400, len(table))
    table.round(2).to_csv(tmp_path / "export.csv", index=False)
    return tmp_path / "export.csv"


def test_the_command_tells_a_plant_what_blaine_buys(cemcast, export, tmp_path):
    options = ["--outcome", "strength_28d", "--dose", "blaine", "--out", tmp_path / "out"]
    done = cemcast("study", "effect", export, *options)
    saved = json.loads((tmp_path / "out" / "effect.json").read_text(encoding="utf-8"))
    assert 0.03 < saved["lower"] < 0.05 < saved["upper"] < 0.07
    assert saved["folds"] == "blocks of time"
    assert "Raising Blaine fineness by 10 m²/kg" in done.stdout
    assert "Not recognised, so not adjusted for: gain" in done.stdout
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;aid" in page


def test_an_unrecognised_column_of_an_export_is_read_when_it_is_named(export):
    question = pose_question(
        read_effect_table(export, ["R28", "<b>aid"]), "R28", "<b>aid", None, None
    )
    assert question.dose == "<b>aid</b> $x$"
    assert "blaine" in question.inputs.columns


def test_what_is_computed_from_an_oxide_is_not_held_fixed(export):
    records = read_effect_table(export).rows.assign(lsf=lambda t: t["cao"] / t["sio2"])
    assert (
        pose_question(records, "R28", "CaO", None, None).inputs.left_out["lsf"]
        == "computed from the oxides"
    )


def test_an_input_is_named_by_the_start_of_the_header_that_it_had_in_the_export(export):
    pd.read_csv(export).rename(columns={"so3": "Sulfur trioxide"}).to_csv(export, index=False)
    question = pose_question(read_effect_table(export), "R28", "blaine", "sulfur", None)
    assert question.inputs.columns == ["so3"]
