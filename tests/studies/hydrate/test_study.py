import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cemcast.errors import InputError
from cemcast.reports.studies.hydrate import render_hydration
from cemcast.studies.hydrate.phases import PAPER_OXIDES, Cement
from cemcast.studies.hydrate.study import hydrate_study


def test_the_papers_worked_example_is_met_within_two_percent():
    printed = {"unreacted": 28.571, "c4ah19": 6.1784, "straetlingite": 0.7046}
    printed |= {"gibbsite": 1.2367, "hematite": 0.0418, "magnetite": 0.2745}
    phases = hydrate_study(water_cement=0.3).tables["phases"].set_index("degree")
    assert phases.loc[10, list(printed)].to_dict() == pytest.approx(printed, rel=0.02)
    assert 41 <= phases.index[-1] <= 42
    assert phases["free_water"].iloc[-1] == pytest.approx(0)


@given(st.floats(0.1, 1.5), st.floats(0, 1))
def test_the_porosity_at_a_degree_gives_that_degree_back(ratio, share):
    cement = Cement.of(PAPER_OXIDES)
    degree = share * cement.limit(ratio)
    porosity = cement.assemblage(ratio, [degree])["porosity"]
    assert cement.degree_at(ratio, porosity) == pytest.approx([degree], abs=1e-6)


def test_measured_pastes_get_a_degree_or_the_reason_for_none():
    table = pd.DataFrame({"Mix": list("abc"), "TW": [30, 30, None], "Bound water (g)": [20, 0, 5]})
    study = hydrate_study(table, paste_density="3.2")
    pastes = study.tables["degrees"]
    assert pastes["porosity"][0] == pytest.approx(100 * 10 / (120 / 3.2 + 10))
    assert pastes["degree"].notna().tolist() == [True, False, False]
    assert pastes["note"].tolist()[1:] == [
        "more porous than the fresh paste",
        "a measurement is blank",
    ]
    assert "not an equilibrium solver. It ignores conversion" in render_hydration(study)


def test_every_ratio_has_its_curve_and_every_paste_its_name():
    table = pd.DataFrame({"Paste": [f"P-{n}" for n in range(8)], "porosity": 30})
    study = hydrate_study(table.assign(**{"w/c": [0.26 + 0.02 * n for n in range(8)]}))
    page = render_hydration(study)
    assert (
        study.tables["phases"]["water_cement"].nunique() == page.count("<figcaption>Phases at") == 8
    )
    assert all(name in page for name in table["Paste"])


def test_a_cement_without_iron_or_silica_forms_two_hydrates():
    last = hydrate_study(water_cement=1, oxides="cao=29,Al₂O₃=70").tables["phases"].iloc[-1]
    assert last["degree"] == 100
    assert last[["unreacted", "straetlingite", "hematite", "magnetite"]].eq(0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"oxides": "CaO=64,SiO2=21,Al2O3=5,Fe2O3=3"}, "too little Al2O3"),
        ({"oxides": "CaO=40,TiO2=2"}, '"TiO2" has no place'),
        ({"water_cement": 30}, "30 is not plausible"),
        ({"water_cement": "0,3"}, "Write decimals with a point"),
        ({"water_cement": 0.3, "porosity": 0.2}, "0.2 is not plausible. Give it as %"),
        ({"porosity": 20}, "Add --water-cement"),
        ({"total_water": 30}, "--bound-water and --paste-density"),
        ({"total_water": 20, "bound_water": 30, "paste_density": 2.4}, "not swapped"),
    ],
)
def test_a_paste_that_cannot_be_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        hydrate_study(**options)
