import pytest

from cemcast.records.parsing.headers import recognise
from cemcast.studies.tables.headers import headed_as, means, mentions, short_names


@pytest.mark.parametrize(
    ("meaning", "headers", "others"),
    [
        ("cement", ["OPC_pct", "CEM I (kg/m³)", "Binder content"], ["Cement type", "CEM III"]),
        ("addition", ["flyash", "Ground granulated blastfurnace slag"], ["Slag fineness", "Sand"]),
        ("ratio", ["w/c", "WaterBinder", "water to cement ratio", "wb"], ["water", "w/s"]),
        ("admixture", ["Li₂CO₃, %", "lithium dose"], ["lime"]),
        ("bound_water", ["Bound water (g)", "BW"], ["Total water"]),
    ],
)
def test_a_quantity_is_found_under_its_usual_headers_only(meaning, headers, others):
    assert headed_as(meaning, [*headers, *others]) == headers


@pytest.mark.parametrize("header", ["GGBFS", "Escoria", "Flugasche", "pouzzolane", "矿渣"])
def test_an_addition_is_known_by_the_plant_readers_words(header):
    assert recognise(header).column in ("slag", "fly_ash", "pozzolan")
    assert headed_as("addition", [header]) == [header]


def test_the_plant_reader_knows_none_of_the_words_that_only_studies_have():
    assert not any(map(recognise, ["water", "w/c", "silica fume", "slump", "Mix"]))


def test_short_words_are_not_found_inside_chemical_symbols():
    assert mentions("t (h)", "age")
    assert not mentions("Th", "age")
    assert means("S. No", "label")
    assert not means("SnO", "label")


def test_headers_are_shortened_only_if_they_still_differ():
    cube, prism = (f"Strength ({shape}, cured under water, MPa)" for shape in ("cube", "prism"))
    assert short_names([cube, "water"]) == {cube: "Strength", "water": "water"}
    assert short_names([cube, prism]) == {cube: cube, prism: prism}
