"""Headers that go by the others in their table, and results that give way."""

import pytest

from cemcast.errors import InputError


@pytest.mark.parametrize(
    ("headers", "columns"),
    [
        ("Alite,Belite,R28", "c3s c2s strength_28d"),
        ("Alite,Belite,C3S,R28", "alite belite c3s strength_28d"),
        ("Alite,C2S,R28", "c3s c2s strength_28d"),
        ("C3S XRD,C3S Bogue,R28", "alite c3s strength_28d"),
        ("D28,D90", "strength_28d strength_90d"),
        ("d28,d90", "strength_28d strength_90d"),
        ("D28,D50,D90", "strength_28d d50 d90"),
        ("R28,D90", "strength_28d d90"),
    ],
)
def test_a_header_goes_by_its_neighbours(read, headers, columns):
    export = read(f"Date,{headers}\n2024-03-04{',50' * len(columns.split())}\n")
    assert list(export.mapping.values())[1:] == columns.split()


@pytest.mark.parametrize(
    ("unit", "cell"), [("g/t", 350), ("ppm", 350), ("%", 0.035), ("kg/t", 0.35)]
)
def test_grinding_aid_is_stored_in_grams_per_tonne(read, unit, cell):
    text = f"Date,Grinding aid ({unit}),R28\n" + f"2024-03-04,{cell},\n" * 3
    assert set(read(text).records["grinding_aid"]) == {350}


def test_an_own_input_by_one_of_our_names_is_read_as_typed(read):
    own = {"inputs": {"grinding_aid": {"day": 0}, "Moisture": {"day": 0}}}
    rows = "".join(f"2024-03-0{day},0.03,400,-45,58\n" for day in (1, 2, 3))
    text = f"Date,Aid (%),Mahlhilfe,moisture,R28\n{rows}"
    export = read(text, own, columns={"Aid (%)": "grinding_aid"})
    assert export.records.iloc[0, 3:].to_dict() == {
        "Moisture": -45,
        "grinding_aid": 0.03,
        "strength_28d": 58,
    }
    assert export.ignored == ["Mahlhilfe"]


def test_a_rare_result_that_cannot_be_read_is_left_out_unless_it_was_mapped(read):
    rows = "".join(f"2024-03-0{day},95,Brand X,58\n" for day in (1, 2, 3))
    text = f"Date,Moisture,Grinding aid,R28\n{rows}"
    export = read(text)
    assert export.ignored == ["Moisture", "Grinding aid"]
    assert "impossible for moisture" in export.findings["problem"].item()
    with pytest.raises(InputError, match="impossible for moisture"):
        read(text, columns={"Moisture": "moisture"})
