"""Files as labs keep them give the records of a clean file, or a refusal that names the cause."""

from datetime import date, time

import openpyxl
import pytest

from cemcast.errors import InputError
from cemcast.settings import parse_settings
from cemcast.workspace.exports import read_files


def first(export):
    """The first sample's results."""
    return export.records.select_dtypes("number").iloc[0].dropna().to_dict()


def test_an_age_does_not_spread_under_the_next_header(read):
    rows = [
        ["Date", "Strength", None, "Flexural", None, "Initial set", "LOI"],
        [None, "2 d", "28 d", "2 d", "28 d"],
        [None, "MPa", "MPa", "MPa", "MPa", "h:mm", "%"],
        [date(2024, 3, 1), 28, 55, 5, 8, time(2, 45), 2.5],
    ]
    expected = {"strength_2d": 28, "strength_28d": 55, "initial_set": 165, "loi": 2.5}
    assert first(read({"Lab": rows})) == expected


def test_the_mean_of_numbered_specimens_is_read_and_not_the_first(read):
    export = read("Date,2 d,,,28 d,,\n,1,2,Mean,1,2,Mean\n2024-03-01,27,29,28,54,56,55\n")
    assert first(export) == {"strength_2d": 28, "strength_28d": 55}


def test_a_row_that_numbers_the_columns_is_no_header(read):
    export = read("Дата;Прочность;\n;2 сут;28 сут\n1;2;3\n01.03.2024;28;55\n")
    assert first(export) == {"strength_2d": 28, "strength_28d": 55}


@pytest.mark.parametrize(("cell", "blaine"), [("380", 380), ("3.800", 380), ("4,2", None)])
def test_day_and_fineness_go_by_their_cells(read, cell, blaine):
    export = read(f"Day;Fineness;R28\n1-Mar-24;{cell};55,0\n")
    assert export.records["sampled_at"][0].date() == date(2024, 3, 1)
    assert first(export).get("blaine") == blaine


def test_days_beside_a_test_and_its_result_are_its_age(read):
    export = read("Date,Test,Days,Result\n2024-03-01,Strength,2,28\n2024-03-01,Strength,28,55\n")
    assert first(export) == {"strength_2d": 28, "strength_28d": 55}


def test_cells_formatted_as_percent_read_as_they_are_shown(saved):
    path = saved(
        {"Lab": [["Date", "LOI", "CaO", "SO3", "R28"], ["2024-03-01", 0.025, 0.63, 3, 55]]}
    )
    book = openpyxl.load_workbook(path)
    for cell, shown in {"B2": "0.0%", "C2": "0%", "D2": '0.0"%"'}.items():
        book["Lab"][cell].number_format = shown
    book.save(path)
    settings = parse_settings({"source": {}})
    export = read_files(path, settings)
    assert first(export) == {"loi": 2.5, "cao": 63, "so3": 3, "strength_28d": 55}


def test_a_column_that_looks_like_fractions_needs_its_unit(read):
    text = "Date,LOI,R28\n" + "".join(f"2024-03-0{day},0.025,55\n" for day in (1, 2, 3))
    with pytest.raises(InputError, match='"LOI" = "fraction"'):
        read(text)
    assert first(read(text, units={"LOI": "fraction"}))["loi"] == 2.5
    assert first(read(text, units={"LOI": "%"}))["loi"] == 0.025


@pytest.mark.parametrize(("cells", "unit"), [("2100,4500", "psi"), ("120,350", "kgf/cm2")])
def test_one_row_in_an_unstated_unit_is_refused(read, cells, unit):
    with pytest.raises(InputError, match=f'strength = "{unit}"'):
        read(f"Date,R1,R7,R28\n2024-03-01,{cells},\n")


def test_one_impossible_strength_is_logged_and_the_rest_is_read(read):
    export = read("Date,SO3,MgO,R7,R28\n2024-03-01,2.5,0,4500,\n")
    assert first(export) == {"so3": 2.5}
    assert "[source.units]" in export.findings["problem"].item()


def test_a_dash_parts_hours_from_minutes_in_a_setting_time_only(read):
    export = read("Дата;Начало схватывания, ч-мин;SO3;R28\n01.03.2024;2-35;2-35;55\n")
    assert first(export) == {"initial_set": 155, "strength_28d": 55}


@pytest.mark.parametrize("cell", ["20240301083000", "01-MAR-24 08.30.00.000000 AM", "Fri 1 Mar 24"])
def test_database_timestamps_and_weekdays_are_dates(read, cell):
    assert read(f"Date;R28\n{cell};55\n").records["sampled_at"][0].date() == date(2024, 3, 1)


@pytest.mark.parametrize(
    "footer",
    [
        "Mittelwert 31.03.2024;;55",
        "Stand: 05.04.2024;;",
        "31.03.2024;Promedio marzo;55",
        "31.03.2024;Average March 2024;55",
    ],
)
def test_a_footer_with_a_date_is_no_sample(read, footer):
    export = read(f"Date;Sample;R28\n01.03.2024;SD-A;54\n02.03.2024;CV 2024;56\n{footer}\n")
    assert export.records["sample_id"].tolist() == ["SD-A", "CV 2024"]


def test_commas_in_a_title_headers_and_numbers_do_not_hide_the_semicolons(read):
    export = read("Завод, лаборатория\nДата;SO3, %;R28, МПа\n01.03.2024;2,5;55,1\n")
    assert first(export) == {"so3": 2.5, "strength_28d": 55.1}
