import pytest

from cemcast.records.parsing.tables import read_table
from cemcast.studies.tables.units import Units, split_unit


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("Cement (component 1)(kg in a m^3 mixture)", "Cement", "kg/m³"),
        (
            "Concrete compressive strength(MPa, megapascals) ",
            "Concrete compressive strength",
            "MPa",
        ),
        ("Druckfestigkeit [N/mm²]", "Druckfestigkeit", "MPa"),
        ("Water (lb/yd3)", "Water", "lb/yd³"),
        ("Age (day)", "Age", "day"),
        ("temperature_c", "temperature", "°C"),
        ("heat 72 h", "heat 72 h", ""),
        ("Strength (cube)", "Strength (cube)", ""),
    ],
)
def test_a_header_gives_a_name_and_its_unit(header, name, unit):
    assert split_unit(header) == (name, unit)


def test_a_row_of_units_counts_as_the_headers_do(tmp_path):
    (tmp_path / "t.csv").write_text(
        "mix,slag,heat\n-,%,(J/g)\nA,0,303\nB,5,280\n", encoding="utf-8"
    )
    units = Units.of_table(read_table(tmp_path / "t.csv"))
    assert [units.axis(c) for c in ("mix", "slag", "heat")] == ["mix", "slag, %", "heat, J/g"]
