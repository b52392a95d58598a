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


@pytest.mark.parametrize(
    ("head", "cells", "source"),
    [
        ("Date cast", "2024-03-14", {}),
        ("", "2024-03-14", {}),
        (",", "2024-04-11,2024-03-14", {"columns": {"column B": "sampled_at"}}),
        ("Year,Month,Day", "2024,3,14", {}),
        ("Día,Mes,Año", "14,marzo,24", {}),
    ],
)
def test_a_date_is_found_without_a_header_that_names_it(read, head, cells, source):
    text = f"{head},R7,R28\n{cells},47,58\n"
    export = read(text, **source)
    assert export.records.equals(read("Date,R7,R28\n2024-03-14,47,58\n").records)
    assert read(text, columns=export.mapping).records.equals(export.records)


def test_amounts_are_neither_a_product_nor_a_share(read):
    export = read("Date,Cement,Slag,Fly ash (%),R28\n2024-03-14,317,60,10,51\n")
    assert export.ignored == ["Cement", "Slag"]
    assert read("Date,Cement,Slag,R28\n2024-03-14,42.5,60,51\n").ignored == []


@pytest.mark.parametrize("header", ["Mix", "Mix code", "Grade code", "Strength class", "Rezeptur"])
def test_a_mix_or_grade_code_is_the_product(read, header):
    text = f"Date,{header},R28\n2024-03-14,C30,38\n2024-03-14,C40,49\n"
    assert read(text).records["product"].tolist() == ["C30", "C40"]


def test_a_vague_header_does_not_replace_the_product_that_was_set(read):
    assert read("Date,Class,R28\n2024-03-14,A,38\n", product="Grey").ignored == ["Class"]


def test_a_mix_that_numbers_the_rows_is_no_product(read):
    rows = "".join(f"2024-03-{day},M{day},50\n" for day in range(10, 25))
    assert read(f"Date,Mix no,R28\n{rows}").ignored == ["Mix no"]
