import codecs

import openpyxl
import pandas as pd
import pytest

from cemcast.errors import InputError
from cemcast.records.parsing.tables import read_table
from cemcast.reports.sheets import to_csv, write_forecasts, write_table
from cemcast.settings import Settings

TEXTS = ["=1+1", "+1", "-1", "@SUM(A1)", "{=1+1}", "http://x", "<script>", "../x", "007"]


def test_csv_defuses_text_and_headers_but_leaves_numbers_and_dates():
    frame = pd.DataFrame(
        {"=a": ["=1+1", "../x"], "n": [-1.5, None], "day": pd.to_datetime(["2024-03-04", None])}
    )
    assert to_csv(frame) == "'=a,n,day\n'=1+1,-1.5,2024-03-04\n../x,,\n"
    assert frame["=a"][0] == "=1+1"


@pytest.mark.parametrize("kind", ["str", "object", "category"])
def test_csv_defuses_every_kind_of_text_column(kind):
    lines = to_csv(pd.DataFrame({"a": pd.Series(TEXTS[:4], dtype=kind)})).split()
    assert lines[1:] == ["'" + text for text in TEXTS[:4]]


def test_text_stays_a_string_cell_in_a_workbook(tmp_path):
    write_table(pd.DataFrame({"=a": TEXTS}), tmp_path / "t.XLSX")
    cells = openpyxl.load_workbook(tmp_path / "t.XLSX").active["A"]
    assert [cell.value for cell in cells] == ["=a", *TEXTS]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_forecasts_make_a_formatted_sheet(tmp_path):
    day = pd.Timestamp("2024-03-04")
    rows = pd.DataFrame({"sampled_at": day, "forecast": [55.12, 49.0], "risk": [None, 0.9]})
    write_forecasts(rows, tmp_path / "f.xlsx", Settings())
    sheet = openpyxl.load_workbook(tmp_path / "f.xlsx").active
    assert [(cell.value, cell.number_format) for cell in sheet[3]] == [
        (day, "yyyy-mm-dd"),
        (49, "0.0"),
        (0.9, "0%"),
    ]
    assert sheet["C2"].value is None
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:C3")
    assert [str(rule.sqref) for rule in sheet.conditional_formatting] == ["C2:C3"]


def test_no_forecasts_make_a_sheet_of_headers(tmp_path):
    write_forecasts(pd.DataFrame(columns=["forecast", "risk"]), tmp_path / "f.xlsx", Settings())
    assert list(openpyxl.load_workbook(tmp_path / "f.xlsx").active.values) == [("forecast", "risk")]


def test_an_unknown_suffix_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(InputError, match=r"End the name in \.csv or \.xlsx"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.xls")
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_cannot_be_replaced_gives_a_remedy(tmp_path):
    (tmp_path / "t.csv").mkdir()
    with pytest.raises(InputError, match="If it is open in Excel, close it"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.csv")


def test_a_csv_file_tells_excel_that_it_is_utf8_and_still_reads_back(tmp_path):
    frame, path = pd.DataFrame({"ürün": ["Çimento"], "SO₃": [2.9]}), tmp_path / "t.csv"
    write_table(frame, path)
    assert path.read_bytes() == codecs.BOM_UTF8 + to_csv(frame).encode()
    assert to_csv(frame).startswith("ürün")
    assert pd.read_csv(path).equals(frame)
    assert list(read_table(path)) == list(frame)
