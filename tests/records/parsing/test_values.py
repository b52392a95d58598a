from math import nan

import pytest

from cemcast.errors import InputError


@pytest.fixture
def column(read):
    """One column's values and log, from a file that has nothing else to go by."""

    def column(header, *cells, **source):
        rows = "".join(f"2024-03-{day:02};{cell};\n" for day, cell in enumerate(cells, 1))
        export = read(f"Date;{header};{'R91' if '28' in header else 'R28'}\n{rows}", **source)
        return export.records[export.mapping[header]].tolist(), export.findings

    return column


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("R28 (psi)", ["8,450", "8 450", "8450"], [58.26] * 3),
        ("R28 kgf/cm²", ["594,5"], [58.3]),
        ("Blaine", ["4120"], [412]),
        ("Blaine", ["4.120"], [412]),
        ("Blaine", ["4,120"], [412]),
        ("Blaine", ["4'120", "4.120,0", "412"], [412] * 3),
        ("SO3", ["2,850"], [2.85]),
        ("Density", ["3.150"], [3.15]),
        ("LSF", ["0.95", "95"], [95, 95]),
        ("Initial set", ["2:35", "02:35:00", "2 h 35 min", "155", "155 min"], [155] * 5),
        ("Initial set (h)", ["2,5", "2:30"], [150, 150]),
        ("R45", ["0"], [0]),
        ("Slag", ["0"], [0]),
    ],
)
def test_values_come_out_in_our_units(column, header, cells, expected):
    assert column(header, *cells)[0] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("header", ["R28", "MgO"])
def test_marks_for_not_tested_are_blank_and_unremarkable(column, header):
    values, log = column(
        header, "-", "—", "n/a", "N.D.", "#DIV/0!", "#¡VALOR!", "#ЗНАЧ!", "0", "0,0"
    )
    assert values == pytest.approx([nan] * 9, nan_ok=True)
    assert log.empty


def test_what_is_impossible_or_inexact_is_set_aside_cell_by_cell(column):
    values, log = column("R28", "58.3", "583", "-5", "57", "<0.01", "5 8", "56", "55.1.2", "21")
    assert values == pytest.approx([58.3, nan, nan, 57, nan, nan, 56, nan, 21], nan_ok=True)
    assert log["value"].tolist() == ["583", "-5", "<0.01", "5 8", "55.1.2"]
    assert log.loc[0, ["column", "place"]].tolist() == ["strength_28d", "lab.csv, row 3"]


def test_a_blaine_value_unlike_its_column_is_listed(column):
    assert column("Blaine", "412", "4120", "415")[1]["value"].tolist() == ["4120"]
    assert column("Blaine", "4120", "412", "4150")[1]["value"].tolist() == ["412"]


def test_an_unstated_unit_is_never_guessed(column):
    with pytest.raises(InputError, match=r'"R28", row 2: 590.*strength = "kgf/cm2" under'):
        column("R28", "590", "580", "600")
    with pytest.raises(InputError, match='strength = "psi"'):
        column("R28", "8450", "8300", "8610")
    assert column("R28", "500", units={"strength": "kg/cm²"})[0] == pytest.approx([49.03325])


def test_a_number_that_reads_two_ways_needs_the_setting(column):
    with pytest.raises(InputError, match=r"row 2: 8,450 could be 8\.45 or 8450.*decimal"):
        column("R1", "8,450")
    assert column("R1", "8,450", decimal=",")[0] == [8.45]


def test_psi_beside_mpa_fills_gaps_and_yields_to_it(read):
    export = read("Date,R28 (psi),R28 (MPa)\n2024-03-04,8450,58.3\n2024-03-05,8000,\n")
    assert export.records["strength_28d"].tolist() == pytest.approx([58.3, 55.158], abs=1e-3)


def test_two_different_columns_for_one_result_are_refused(read):
    with pytest.raises(InputError, match=r'"28 d \[2\]", row 2.*"ignore"'):
        read("Date,28 d,28 d\n" + "2024-03-04,8.4,58.3\n" * 3)
    records = read(
        "Date,28 d,28 d\n2024-03-04,8.4,58.3\n",
        columns={"28 d": "ignore", "28 d [2]": "strength_28d"},
    ).records
    assert records["strength_28d"].tolist() == [58.3]


@pytest.mark.parametrize("others", [0, 5])
def test_a_row_of_fractions_is_set_aside_as_a_whole(read, others):
    good = "".join(f"2024-03-0{day},2.9,1.5,0.8,2.5,400,58\n" for day in range(1, others + 1))
    export = read(f"Date,SO3,MgO,K2O,LOI,Blaine,R28\n{good}2024-03-09,.029,.015,.008,.025,400,58\n")
    assert export.records.iloc[-1, 3:].dropna().to_dict() == {"blaine": 400, "strength_28d": 58}
    assert export.records["mgo"].count() == others
    assert sorted(export.findings["column"]) == ["k2o", "loi", "mgo", "so3"]


def test_low_minor_oxides_in_an_ordinary_analysis_are_no_fractions(read):
    export = read("Date,CaO,SO3,Free lime,Insoluble,R28\n2024-03-09,63,2.9,0.04,0.04,58\n")
    assert export.findings.empty
