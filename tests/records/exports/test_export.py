from datetime import datetime, time

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from cemcast.errors import InputError
from cemcast.settings import Settings
from cemcast.workspace.exports import read_files, read_undated

CLEAN = """\
sampled_at,sample_id,so3,blaine,strength_2d,strength_7d,strength_28d
2024-03-04,007,2.9,412,31.5,47.2,58.3
2024-03-15,008,3.1,398,30.1,46,
"""
BODY = "2024-03-04,007,2.9,412,31.5,47.2,58.3\n2024-03-15,008,3.1,398,30.1,46,\n"
ROWS = [
    [datetime(2024, 3, 4), "007", 2.9, 412, 31.5, 47.2, 58.3],
    [datetime(2024, 3, 15), "008", 3.1, 398, 30.1, 46, None],
]
HEAD = ["Date", "Sample", "SO3", "Blaine", "R2", "R7", "R28"]
SAME = {
    "German": "Datum;Probe;SO₃;Blaine (cm²/g);2 Tage;7 Tage;28 Tage\r\n"
    "04.03.2024;007;2,9;4.120;31,5;47,2;58,3\r\n15.03.2024;008;3,1;3.980;30,1;46;-\r\n",
    "tabs and a byte-order mark": "\ufeff" + CLEAN.replace(",", "\t"),
    "titles and blank rows": "Cement strength report\nPrinted:,2024-04-01\n\n"
    + CLEAN.replace("\n", "\n,,,\n\n"),
    "a title just above bare ages": "Quality report\nDate,Sample,SO3,Blaine,2 d,7 d,28 d\n" + BODY,
    "a units row": "Date,Sample,SO3,Blaine,R2,R7,R28\ndd/mm/yyyy,-,%,m²/kg,MPa,MPa,MPa\n" + BODY,
    "ages below": "Date,Sample,SO3,Blaine,Strength,,\n,,,,2 d,7 d,28 d\n" + BODY,
    "a group above": ",,Analysis,,Strength (MPa),,\nDate,Sample,SO3,Blaine,2 d,7 d,28 d\n" + BODY,
    "a centred group": "Date,Sample,SO3,Blaine,,Strength,\n,,,,2,7,28\n" + BODY,
    "three header rows": "Date,Sample,Chemistry,Fineness,Compressive strength,,\n"
    ",,SO3,Blaine,2 days,7 days,28 days\n,,%,m2/kg,MPa,MPa,MPa\n" + BODY,
    "Chinese in two rows": "台账\n日期,编号,SO3,比表面积,抗压强度(MPa),,\n,,,,2天,7天,28天\n"
    + BODY,
    "rows of limits and averages": CLEAN.replace("\n", "\nMin,,2,300,20,30,42.5\n", 1)
    + "Average,,3,405,30.8,46.6,58.3\n,Std. dev.,0.1,9,1,1,\nSigned: lab\n",
    "limits in words": CLEAN.replace("\n", "\n,,max 4,,min 20,,min 42.5\n", 1),
    "remarks and a repeated title": "CEM I\n"
    + CLEAN.replace("58.3\n", "58.3\nType of press changed\nCEM I\n"),
    "a dated average": CLEAN + "2024-03-09,Mittelwert,3,405,30.8,46.6,58.3\n",
    "a label just above": "Product:,CEM I\n"
    + "".join(f"{i},{r}\n" for i, r in zip(["", 1, 2], CLEAN.split(), strict=True)),
    "Russian in four rows": "Дата,№ пробы,SO3,Sуд,Предел прочности цемента,,\n,,,,при сжатии,,\n"
    ",,,,2 сут,7 сут,28 сут\n,,%,м²/кг,МПа,МПа,МПа\n" + BODY,
    "a repeated header": CLEAN.replace("58.3\n", "58.3\n" + CLEAN.split()[0] + "\n"),
    "newest first": "\n".join(CLEAN.split()[i] for i in (0, 2, 1)) + "\n",
    "units in the cells": CLEAN.replace("2.9", "2.9%").replace("58.3", "58.3 MPa"),
    "no line end": CLEAN.rstrip(),
    "a workbook": {"Notes": [["Date", "Note"], ["2024-03-01", "New press"]], "2024": [HEAD, *ROWS]},
    "a sheet per year": {"2023": [HEAD[::-1], ROWS[0][::-1]], "2024": [HEAD[:-1], ROWS[1][:-1]]},
    "chemistry apart": {
        "Química": [row[:4] for row in [HEAD, *ROWS]],
        "Strengths": [row[:2] + row[4:] for row in [HEAD, *ROWS]],
    },
    "a row per result": "Date,Sample,Test,Age,Result,Unit\n2024-03-04,007,SO3,,2.9,%\n"
    "2024-03-04,007,Blaine,,4120,cm2/g\n2024-03-04,007,Strength,2,31.5,MPa\n"
    "2024-03-04,007,Strength,7,47.2,MPa\n2024-03-04,007,Strength,28,58.3,MPa\n"
    "2024-03-04,007,Flexural strength,28,8.3,MPa\n2024-03-04,007,Colour,,grey,\n"
    "2024-03-15,008,SO3,0,3.1,%\n2024-03-15,008,Blaine,,398,m2/kg\n"
    "2024-03-15,008,R2,2,30.1,MPa\n2024-03-15,008,R7,,46,MPa\n",
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_a_lab_saves_it_gives_the_records_of_a_clean_one(read, form):
    export = read(SAME[form])
    assert_frame_equal(export.records, read(CLEAN).records)
    assert export.findings.empty


def test_a_clean_file_is_read_exactly(read):
    first = read(CLEAN).records.iloc[0].tolist()
    assert first == [pd.Timestamp("2024-03-04"), "007", "cement", 2.9, 412, 31.5, 47.2, 58.3]


def test_parquet_gives_the_same_records(read, tmp_path):
    records = read(CLEAN).records
    records.astype({"so3": "float32", "blaine": "Int64"}).to_parquet(tmp_path / "lab.parquet")
    assert_frame_equal(read_files(tmp_path / "lab.parquet", Settings()).records, records)


def test_merged_cells_and_excel_times_are_read(read):
    rows = [
        ["Date", "Mill", "Setting time", None, "Flexural", None, "Compressive", None],
        [None, None, "Initial", "Final", "2 d", "28 d", "2 d", "28 d"],
        [datetime(2024, 3, 4), 1, time(2, 35), "3:10", 5.5, 8.4, 31.5, 58.3],
        [None, 2, 150, "3h05", 5.4, 8.2, 30.5, 57.3],
    ]
    records = read({"Sheet1": rows}, merge=["A1:A2", "B1:B2", "C1:D1", "G1:H1", "A3:A4"]).records
    assert records.iloc[:, 1:].to_numpy().tolist() == [
        ["2024-03-04-1-1", "cement", "1", 155, 190, 31.5, 58.3],
        ["2024-03-04-2-1", "cement", "2", 150, 185, 30.5, 57.3],
    ]


@pytest.mark.parametrize(
    "head",
    [
        "Date,Flexural,,Compressive,\n,2 d,28 d,2 d,28 d",
        ",,Flexural,,Compressive\nDate,2 d,28 d,2 d,28 d",
        "Date,,Flexural,,Compressive\n,2 d,28 d,2 d,28 d",
        "Date,Biegezug,Biegezug,Druck,Druck\n,R2,R28,R2,R28",
    ],
)
def test_ages_take_their_meaning_from_the_header_above(read, head):
    records = read(f"{head}\n2024-03-04,5.5,8.4,31.5,58.3\n").records
    assert records.iloc[0, 3:].to_dict() == {"strength_2d": 31.5, "strength_28d": 58.3}


def test_an_age_over_two_tests_is_read_and_one_under_another_test_is_not(read):
    text = "Date,28 d,,Heat of hydration,\n,Flex.,Comp.,3 d,7 d\n2024-03-04,8.4,58.3,60,70\n"
    assert read(text).records.iloc[0, 3:].to_dict() == {"strength_28d": 58.3}


def test_the_real_plant_file_is_read_in_full(reference_data):
    export = read_files(reference_data / "plant_cpn50.csv", Settings())
    raw = pd.read_csv(reference_data / "plant_cpn50.csv").sort_values(["date", "ric"])
    assert export.ignored == ["nat", "em"]
    assert export.records["sample_id"].tolist() == raw["ric"].tolist()
    for header, column in export.mapping.items():
        if export.records[column].dtype == float:
            expected = raw[header] if "µ" in header else raw[header].replace(0, None)
            assert export.records[column].tolist() == pytest.approx(
                expected.astype(float).tolist(), nan_ok=True
            )


@given(
    st.lists(st.tuples(st.integers(1, 4), st.sampled_from("AB"), st.integers(500, 600)), min_size=1)
)
def test_daily_exports_without_sample_numbers_equal_one_whole_export(tmp_path_factory, samples):
    path = tmp_path_factory.mktemp("days") / "lab.csv"

    def records(days):
        lines = [f"2024-03-0{d},{mill},{r / 10}\n" for d, mill, r in samples if d in days]
        path.write_text("Date,Mill,R28\n" + "".join(lines), encoding="utf-8")
        return read_files(path, Settings()).records

    daily = pd.concat([records({day}) for day in range(1, 5)], ignore_index=True)
    assert_frame_equal(daily, records(range(5)))


def test_a_true_duplicate_is_dropped_and_logged(read):
    export = read(CLEAN + BODY.split()[0] + "\n")
    assert len(export.records) == 2
    assert export.findings[["sample_id", "place"]].iloc[0].tolist() == ["007", "lab.csv, row 4"]


def test_of_two_rows_of_one_sample_the_lower_corrects_and_a_blank_erases_nothing(read):
    export = read("Date,Sample,R7,R28\n2024-03-04,1,47,58\n2024-03-04,1,,57\n")
    assert export.records.iloc[:, 3:].to_numpy().tolist() == [[47, 57]]
    assert export.findings[["column", "value"]].to_numpy().tolist() == [["strength_28d", "58"]]


def test_a_number_that_does_not_tell_samples_apart_is_refused(read):
    rows = [f"2024-03-{day},A,{result}\n" for day in range(10, 25) for result in (57, 58)]
    with pytest.raises(InputError, match=r'row 2: sample "A" has another row.*"ignore"'):
        read("Date,Sample,R28\n" + "".join(rows))


def test_a_sheet_of_averages_is_left_out_and_logged(read):
    export = read({"2024": [HEAD, ROWS[0]], "Monthly averages": [HEAD, ROWS[1]]})
    assert len(export.records) == 1
    assert export.findings["place"].tolist() == ['lab.xlsx, sheet "Monthly averages"']


def test_a_row_without_a_date_is_logged(read):
    export = read(CLEAN + "31/02/2024,009,3,400,30,45,57\n")
    assert export.findings[["value", "place"]].iloc[0].tolist() == ["31/02/2024", "lab.csv, row 4"]


def test_spellings_of_a_product_are_one_product(read):
    text = "Date;Product;R28\n2024-03-05;CEM I 42,5 R;58\n2024-03-04;CEM I 42.5R;57\n"
    assert set(read(text).records["product"]) == {"CEM I 42.5R"}
    assert set(read(text, {"products": {"cem i 42.5 r": {}}}).records["product"]) == {
        "cem i 42.5 r"
    }


@pytest.mark.parametrize("name", ["<script>alert(1)</script>", "=1+1", "../x", "NA", "1E5", "007"])
def test_names_stay_text(read, name):
    records = read(f"Date,Sample,Product,R28\n2024-03-04,{name},{name},58.3\n").records
    assert records[["sample_id", "product"]].iloc[0].tolist() == [name, name]


def test_the_quote_that_guards_a_formula_is_no_part_of_a_name(read):
    assert read("Date,Product,R28\n2024-03-04,'=1+1,58.3\n").records["product"][0] == "=1+1"


def test_a_sheet_named_after_a_cement_or_a_mill_says_so_of_its_rows(read):
    sheets = {name: [HEAD, ROWS[0]] for name in ["CEM I 42.5R 2024", "CP V-ARI", "Mill 2"]}
    records = read(sheets).records.fillna({"mill": ""})
    expected = [["CEM I 42.5R", ""], ["CP V-ARI", ""], ["cement", "2"]]
    assert records[["product", "mill"]].to_numpy().tolist() == expected


def test_sheets_that_may_be_products_need_a_setting(read):
    sheets = {"Alpha": [HEAD, ROWS[0]], "Beta": [HEAD, ROWS[1]]}
    with pytest.raises(InputError, match=r'sheet "Alpha".*\[source.sheets\]'):
        read(sheets)
    assert list(read(sheets, sheets={"Alpha": "A", "Beta": "ignore"}).records["product"]) == ["A"]
    assert list(read(sheets, product="Grey").records["product"]) == ["Grey", "Grey"]


def test_a_mapping_adds_to_the_synonyms_whatever_the_case(read):
    text = "WHEN,Date,aid,SO3,Blaine,Break (psi)\n2024-03-04,2024-04-01,0.03,2.9,400,8000\n"
    columns = {"when": "sampled_at", "break": "strength_28d", "Blaine": "ignore"}
    export = read(text, {"inputs": {"aid": {"day": 0}}}, columns=columns)
    assert export.ignored == ["Date", "Blaine"]
    assert export.records.iloc[0, 3:].tolist() == pytest.approx([2.9, 0.03, 55.158], abs=1e-3)


def test_a_mapping_does_not_spread_to_a_header_that_only_starts_alike(read):
    text = "Date,R28,R28 (predicted),R28 (%)\n2024-03-04,,57,98\n"
    assert read(text, columns={"R28": "strength_28d"}).ignored == ["R28 (predicted)", "R28 (%)"]


def test_an_undated_file_keeps_its_rows_and_their_order(saved):
    path = saved("R7,R28\n47,58\n45,56\n45,56\nMean,57\n")
    records = read_undated(path, Settings())
    assert "sampled_at" not in records
    assert records["strength_28d"].tolist() == [58, 56, 56]


@pytest.mark.parametrize(
    ("content", "source", "message"),
    [
        ("", {}, "lab.csv: the file is empty"),
        ({"Sheet1": []}, {}, "lab.xlsx: the file is empty"),
        ("SO3,R28\n2.9,58\n", {}, 'sampling date. The headers are "SO3", "R28".*"sampled_at"'),
        ("a,b\n1,2\n", {}, 'sampling date. The headers are "a", "b"'),
        ("Date,R7\n2024-03-04,47\n", {}, r"28-day compressive.*\[source.columns\]"),
        ("Date,Flexural 28 d\n2024-03-04,8\n", {}, "28-day compressive"),
        (CLEAN + "Date,Sample,SO3,Blaine,R28,R7,R2\n" + BODY, {}, "row 4: a table with other"),
        (CLEAN + "CEM II 32.5\n" + BODY, {}, 'row 4: "CEM II 32.5" seems to start another'),
        ("Date,R28\nsoon,58\n", {}, 'column "Date", row 2: "soon" is no date'),
        ("Date,SO3,R7,R28\n2024-03-04,2,9,47,\n2024-03-05,3,47,\n", {}, "row 2: it has 5 cells"),
        (CLEAN, {"columns": {"x": "blain"}}, 'Did you mean "blaine"'),
        (CLEAN, {"units": {"strength": "bar"}}, '"bar" is no unit of strength_2d'),
    ],
)
def test_an_unusable_file_gets_its_cause_and_remedy(read, content, source, message):
    with pytest.raises(InputError, match=message):
        read(content, **source)
