import html
import re
import shutil
import subprocess
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.formula.translate import Translator

from cemcast.errors import InputError
from cemcast.learning.metrics import rmse
from cemcast.records.parsing.tables import read_table
from cemcast.reports.studies.formula import render_formulas
from cemcast.studies.formula.study import LEAST_R2, formula_study, published_formulas
from cemcast.studies.tables.example import example_table


@pytest.fixture(scope="module")
def aluminate():
    """The paper's mixes and ages, with strengths simulated from its coefficients."""
    grid = product([0.2, 0.25, 0.3], [0, 0.005, 0.01], [1, 2, 3, 5, 7, 9, 24, 72, 168])
    table = pd.DataFrame(grid, columns=["w/c", "Li2CO3 (%)", "Age (h)"])
    r, li, t = table.to_numpy().T
    growth = (82.159 - 41.801 * r) * np.exp(-3.632 / t)
    return table.assign(strength=abs(growth + 1788 * li + 1.631 * t**0.274 - 15.422))


def test_equation_7_recovers_the_coefficients_behind_a_table(sheets):
    study = sheets["aluminate"][1]
    published = study.tables["published"].filter(regex=r"^C\d").iloc[0].to_dict()
    assert study.best == "equation_7"
    assert study.coefficients["equation_7"] == pytest.approx(published, rel=1e-3)
    assert "82.159" in render_formulas(study)


@pytest.fixture(scope="module")
def sheets(aluminate):
    """Tables and their studies, which between them have every law in each of its forms."""
    random = np.random.default_rng(0)
    spans = {"cement": (250, 400), "slag": (0, 100), "water": (150, 200), "air": (1, 6)}
    spans |= {"age": (3, 90), "degree": (40, 90), "porosity": (10, 12)}
    table = pd.DataFrame({name: random.uniform(*span, 12) for name, span in spans.items()})
    table["porosity"] += 60 * table["water"] / (table["cement"] + table["slag"]) + 20 / table["age"]
    gappy = table.assign(water=table["water"][1:]).drop(columns=["age", "degree"])
    tables = {"full": table, "no degree": table.drop(columns="degree"), "gappy": gappy}
    found = {name: (t, formula_study(t, "porosity", air="air")) for name, t in tables.items()}
    return found | {"aluminate": (aluminate, formula_study(aluminate, "strength"))}


@pytest.fixture(scope="module")
def recalculated(sheets, lacking, tmp_path_factory):
    """Every formula, pasted beside its table and filled down, as LibreOffice computes it."""
    program = shutil.which("soffice") or lacking("no soffice (LibreOffice Calc) on PATH")
    folder, book = tmp_path_factory.mktemp("calc"), openpyxl.Workbook()
    pasted = {name: (t, s.tables["metrics"]["formula"]) for name, (t, s) in sheets.items()}
    aluminate, formulas = sheets["aluminate"][0], published_formulas()["formula"]
    pasted["published"] = pd.concat([aluminate, aluminate[:1].assign(**{"w/c": 0.4})]), formulas
    for name, (table, formulas) in pasted.items():
        sheet = book.create_sheet(name)
        sheet.append([*table, *(f"law {n}" for n in formulas.index)])
        for row, cells in enumerate(table.astype(object).where(table.notna(), None).to_numpy()):
            moved = (Translator(f"={f}", "A2").translate_formula(row_delta=row) for f in formulas)
            sheet.append([*cells, *moved])
    book.save(folder / "pasted.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", "done", "pasted.xlsx"]
    subprocess.run([program, profile, *convert], cwd=folder, check=True, capture_output=True)
    done = pd.read_excel(folder / "done/pasted.xlsx", list(pasted))
    return {name: sheet.filter(like="law ") for name, sheet in done.items()}


@pytest.mark.parametrize("name", ["full", "no degree", "gappy", "aluminate"])
def test_in_libreoffice_each_formula_gives_the_value_that_the_page_states(
    name, sheets, recalculated
):
    (table, study), row = sheets[name], int(name == "gappy")
    page, laws = html.unescape(render_formulas(study)), study.tables["metrics"]
    for law, (_, values) in zip(laws.itertuples(), recalculated[name].items(), strict=True):
        assert values[row] == pytest.approx(law.first_value)
        assert rmse(table[study.target][row:], values[row:]) == pytest.approx(
            law.fitted_rmse, abs=1e-6
        )
        stated = re.findall(
            rf"={re.escape(law.formula)}</li>\s*<li>Its first value: ([\d.]+)", page
        )
        assert list(map(float, stated)) == [pytest.approx(values[row], rel=1e-5)] * (
            law.r2 >= LEAST_R2
        )
        if law.model == study.best:
            assert f"the formula gives {values[row]:.6g}" in page
    assert ("data row 2" if row else "the first row") in study.check


def test_the_published_formulas_answer_only_within_their_range(aluminate, recalculated):
    published = recalculated["published"]
    assert published["law 0"][:-1].tolist() == pytest.approx(aluminate["strength"].tolist())
    r, li, t = aluminate.to_numpy().T[:3]
    porosity = (2.61 + 55.324 * r) * np.exp(0.488 / t) - 710 * li + 35.542 * t**-0.258 - 16.192
    assert published["law 1"][:-1].tolist() == pytest.approx(abs(porosity))
    assert published.iloc[-1].isna().all()


def test_no_law_is_offered_where_none_fits():
    study = formula_study(example_table(), "heat_72h")
    assert (study.best, study.excel) == (None, None)
    assert "no law fits" in study.summary[-1]
    assert (
        study.tables["metrics"]["formula"][0]
        not in render_formulas(study) + study.files["formulas.txt"]
    )


def test_every_binder_is_in_the_ratio_and_unused_columns_are_named():
    names = ["Cement", "Slag cement", "Class F fly ash", "Water", "Slag sand"]
    amounts = np.random.default_rng(0).uniform([250, 0, 0, 150, 0], [400, 99, 99, 200, 99], (8, 5))
    table = pd.DataFrame(amounts, columns=[f"{name} (kg/m3)" for name in names])
    study = formula_study(table.assign(fc=90 / 8 ** (amounts[:, 3] / amounts[:, :3].sum(1))), "fc")
    assert study.excel == "=90/8^(D2/(A2+B2+C2))"
    assert study.summary[2].startswith("Not used: Slag sand (kg/m3).")


def test_abrams_law_is_found_at_one_age():
    table = pd.DataFrame({"water_cement_ratio": np.linspace(0.35, 0.7, 8), "age": 28})
    study = formula_study(table.assign(fc=96.5 / 8.2 ** table["water_cement_ratio"]), "fc")
    assert study.best == "abrams"
    assert study.coefficients["abrams"] == pytest.approx({"A": 96.5, "B": 8.2})
    assert "age is always 28; the laws hold for that only." in study.summary


def test_three_ratios_and_an_empty_column_still_give_a_law():
    table = pd.DataFrame({"w/c": [0.3, 0.3, 0.3, 0.3, 0.4, 0.5], "alpha": np.nan})
    assert formula_study(table.assign(fc=90 / 8 ** table["w/c"]), "fc").excel == "=90/8^A2"


def test_a_formula_points_at_the_cells_below_a_title(tmp_path):
    rows = "".join(f",{r},{96.5 / 8.2**r}\n" for r in (0.3, 0.4, 0.5, 0.6, 0.7))
    (tmp_path / "lab.csv").write_text(f"Trial mixes,,\n,,\n,w/c,fc\n{rows}", encoding="utf-8")
    assert formula_study(read_table(tmp_path / "lab.csv"), "fc").excel == "=96.5/8.2^B4"


def test_on_yehs_table_age_halves_what_abrams_leaves_unexplained(reference_data):
    study = formula_study(read_table(reference_data / "Concrete_Data.xls"), "concrete")
    left = 1 - study.tables["metrics"].set_index("model")["r2"]
    assert max(left["equation_7"], left["powers"]) < left["abrams"] / 2
    assert re.search(r"RMSE [\d.]+ MPa", study.summary[-2])
    assert "A2 is Cement, kg/m³" in study.summary[0]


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
