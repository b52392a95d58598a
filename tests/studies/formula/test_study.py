from itertools import product

import numpy as np
import pandas as pd
import pytest

from cemcast.errors import InputError
from cemcast.records.parsing.tables import read_table
from cemcast.reports.studies.formula import render_formulas
from cemcast.studies.formula.study import formula_study, published_formulas


def in_excel(formula, table):
    """A formula filled down a sheet that holds the table from A2."""
    cells = {f"{chr(65 + n)}2": table[column].to_numpy() for n, column in enumerate(table)}
    functions = {"EXP": np.exp, "ABS": np.abs, "IF": np.where, "NA": lambda: np.nan}
    return eval(formula.removeprefix("=").replace("^", "**"), functions, cells)


@pytest.fixture(scope="module")
def aluminate():
    """The paper's mixes and ages, with strengths simulated from its coefficients."""
    grid = product([0.2, 0.25, 0.3], [0, 0.005, 0.01], [1, 2, 3, 5, 7, 9, 24, 72, 168])
    table = pd.DataFrame(grid, columns=["w/c", "Li2CO3 (%)", "Age (h)"])
    r, li, t = table.to_numpy().T
    growth = (82.159 - 41.801 * r) * np.exp(-3.632 / t)
    return table.assign(strength=abs(growth + 1788 * li + 1.631 * t**0.274 - 15.422))


def test_equation_7_recovers_the_coefficients_behind_a_table(aluminate):
    study = formula_study(aluminate, "strength")
    published = study.tables["published"].filter(regex=r"^C\d").iloc[0].to_dict()
    assert study.best == "equation_7"
    assert study.coefficients["equation_7"] == pytest.approx(published, rel=1e-3)
    assert in_excel(study.excel, aluminate) == pytest.approx(aluminate["strength"], abs=1e-3)
    assert "82.159" in render_formulas(study)


def test_the_published_formula_answers_only_within_its_range(aluminate):
    formula = published_formulas()["formula"][0]
    assert in_excel(formula, aluminate) == pytest.approx(aluminate["strength"])
    assert np.isnan(in_excel(formula, aluminate.assign(**{"w/c": 0.4}))).all()


@pytest.mark.parametrize("left_out", [[], ["degree"], ["age", "degree"]])
def test_every_excel_formula_gives_the_fitted_law(left_out):
    random = np.random.default_rng(0)
    spans = {"cement": (250, 400), "slag": (0, 100), "water": (150, 200), "air": (1, 6)}
    spans |= {"age": (3, 90), "degree": (40, 90), "porosity": (10, 12)}
    table = pd.DataFrame({name: random.uniform(*span, 20) for name, span in spans.items()})
    table["porosity"] += 30 * table["water"] / table["cement"] + 20 / table["age"]
    table = table.drop(columns=left_out)
    metrics = formula_study(table, "porosity", air="air").tables["metrics"]
    assert {"abrams", "feret", "powers"} <= set(metrics["model"])
    for law in metrics.itertuples():
        errors = in_excel(law.formula, table) - table["porosity"]
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(law.fitted_rmse), law.model


def test_abrams_law_is_found_at_one_age():
    table = pd.DataFrame({"water_cement_ratio": np.linspace(0.35, 0.7, 8), "age": 28})
    study = formula_study(table.assign(fc=96.5 / 8.2 ** table["water_cement_ratio"]), "fc")
    assert study.best == "abrams"
    assert study.coefficients["abrams"] == pytest.approx({"A": 96.5, "B": 8.2})
    assert "age is always 28; the laws hold for that only." in study.summary


def test_three_ratios_and_an_empty_column_still_give_a_law():
    table = pd.DataFrame({"w/c": [0.3, 0.3, 0.3, 0.3, 0.4, 0.5], "alpha": np.nan})
    assert formula_study(table.assign(fc=90 / 8 ** table["w/c"]), "fc").excel == "=90/8^A2"


def test_the_commands_formula_points_at_the_cells_below_a_title(cemcast, tmp_path):
    rows = "".join(f",{r},{96.5 / 8.2**r}\n" for r in (0.3, 0.4, 0.5, 0.6, 0.7))
    (tmp_path / "lab.csv").write_text(f"Trial mixes,,\n,,\n,w/c,fc\n{rows}", encoding="utf-8")
    done = cemcast("study", "formula", "lab.csv", "--target", "fc", "--out", "out", cwd=tmp_path)
    assert done.stdout.splitlines()[-1] == "=96.5/8.2^B4"
    assert formula_study(read_table(tmp_path / "lab.csv"), "fc").excel == "=96.5/8.2^B4"


def test_on_yehs_table_age_halves_what_abrams_leaves_unexplained(reference_data):
    study = formula_study(read_table(reference_data / "Concrete_Data.xls"), "concrete")
    left = 1 - study.tables["metrics"].set_index("model")["r2"]
    assert max(left["equation_7"], left["powers"]) < left["abrams"] / 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="w/c"), "Name its column with --water-cement"),
        (lambda t: t.assign(**{"w/c": 100 * t["w/c"]}), "20 is no water/cement ratio"),
        (lambda t: t.assign(**{"Age (h)": t["Age (h)"] - 1}), "row 1: 0 is no age above zero"),
        (lambda t: t.assign(**{"w/c": 0.3}), "two ratios or more"),
    ],
)
def test_a_table_that_no_law_fits_is_refused(aluminate, change, message):
    with pytest.raises(InputError, match=message):
        formula_study(change(aluminate), "strength")
