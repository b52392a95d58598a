import pytest

from cemcast.errors import InputError
from cemcast.records.parsing.tables import read_table

EXPECTED = {"mix": ["A", "B"], "slag": [0, 1250.5], "heat": [303.2, 280]}


@pytest.mark.parametrize(
    "content",
    [
        "mix,slag,heat\nA,0,303.2\nB,1250.5,280",
        "Trial 7\n\nmix;slag;heat\n-;(kg);J/g\nA;0;303,2\n\nB;1.250,5;280\nMean;625;291\n",
        "Exported:,2024\nmix,slag,heat\nA,0,303.2\nB,1250.5,280\nSource: lab\n",
        "mix,Binder,Results\n,slag,heat\nA,0,303.2\nB,1250.5,280\n",
        {
            "Notes": [["By the lab"]],
            "Data": [list(EXPECTED), ["A", 0, 303.2], ["B", "1250,5", 280]],
        },
    ],
)
def test_a_table_keeps_its_own_headers_and_gets_numbers(saved, content):
    assert read_table(saved(content)).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,2\n3,4\n", "no row of headers"),
        ("a,b\n", "no row of headers"),
        ("a;b\n1,250;3\n", '"a", row 2: "1,250" may have a decimal mark'),
        ("a,b\n" + "1,2\n" * 5 + "1,2O\n", '"b", row 7: "2O" is no number'),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content))


def test_a_table_tells_where_it_sat_in_its_sheet(saved):
    table = read_table(saved({"Data": [["Trial"], [], [None, "a", "b"], [None, 1, 2]]}))
    assert table.attrs["first_cells"] == {"a": "B4", "b": "C4"}


def test_cells_in_other_units_are_brought_to_their_columns_or_refused(saved):
    table = read_table(saved("w,fc (MPa)\n1,40\n2,5000 psi\n3,41 MPa\n"))
    assert table["fc (MPa)"].tolist() == pytest.approx([40, 34.47, 41], abs=0.01)
    with pytest.raises(InputError, match='row 3: "5 mm" is not in the unit'):
        read_table(saved("w,fc (MPa)\n1,40\n2,5 mm\n"))


def test_a_sheet_is_chosen_by_name_by_its_columns_or_by_its_strengths_before_its_size(saved):
    sand = [["Delivery", "4 mm", "2 mm"], *[["D", 95, 80]] * 9]
    book = saved({"Sand": sand, "Mixes": [["Cement", "Strength 28d"], [320, 39.2]]})
    assert read_table(book).attrs["notes"][0].startswith('Read sheet "Mixes", and not "Sand"')
    assert "4 mm" in read_table(book, "sand")
    assert "4 mm" in read_table(book, wanted=lambda headers: "4 mm" in headers)
    with pytest.raises(InputError, match=r'no sheet "Mix". Choose from: "Sand", "Mixes"'):
        read_table(book, "Mix")


def test_the_study_data_are_read_in_full(reference_data):
    assert read_table(reference_data / "hydration_heat.csv").select_dtypes(float).shape == (51, 9)
    assert read_table(reference_data / "Concrete_Data.xls").dropna().shape == (1030, 9)
