import os
import zipfile

import openpyxl
import pytest

from cemcast.errors import InputError
from cemcast.records.sources import sheets
from cemcast.records.sources.contents import read_sheets
from cemcast.records.sources.files import list_files

ROWS = ["2024-03-04,A101,2.91,58.3,CEM II/A-L", "2024-03-15,A102,3.05,57.6,CEM II/A-L"]


@pytest.mark.parametrize("last", range(5))
def test_a_file_cut_at_any_point_gives_no_wrong_value(read, last):
    lines = [line.split(",") for line in ["Date,Sample,SO3,R28,Product", *ROWS]]
    text = "".join(",".join([*c[:last], *c[last + 1 :], c[last]]) + "\n" for c in lines)
    whole = read(text).records
    for end in range(len(text) - len(ROWS[1]) - 1, len(text)):
        cut = read(text[:end]).records
        assert (cut.isna() | (cut == whole.head(len(cut)))).all(axis=None), text[:end]
    assert read(text[:-1]).records.equals(whole)


def test_a_cut_value_is_logged_even_in_a_one_row_file(read):
    export = read("Date,R28\n2024-03-04,5")
    assert export.records["strength_28d"].isna().all()
    assert "mid-line" in export.findings["problem"][0]


def test_a_cut_workbook_or_quote_is_refused(read, saved):
    data = saved({"Lab": [["Date", "R28"], ["2024-03-04", 58.3]]}).read_bytes()
    for end in (3, 40, len(data) // 2, len(data) - 30):
        with pytest.raises(InputError, match=r"^lab\.csv"):
            read(data[:end])
    with pytest.raises(InputError, match="stray quote"):
        read('Date,R28\n2024-03-04,"58')


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_an_encoding_is_set_and_never_guessed(read, encoding):
    data = "Дата;Продукт;R28\n2024-03-04;ЦЕМ I;58,3\n".encode(encoding)
    with pytest.raises(InputError, match=r'row 1: .*"CSV UTF-8".*encoding'):
        read(data)
    assert read(data, encoding=encoding).records["product"][0] == "ЦЕМ I"


def test_too_many_rows_or_columns_are_refused(read):
    with pytest.raises(InputError, match="2,000,001 rows, and the limit is 2,000,000"):
        read("Date,R28\n" + "1,2\n" * 2_000_001)
    with pytest.raises(InputError, match="502 columns, and the limit is 500"):
        read("Date,R28" + ",x" * 500 + "\n")


def test_a_workbook_is_refused_before_it_can_fill_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A1048576"], book.active["XFD1048576"] = "Date", 1, 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="16,384 columns"):
        read_sheets(tmp_path / "far.xlsx")

    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as big:  # noqa: SIM117
        with big.open("xl/worksheets/sheet1.xml", "w") as sheet:
            for _ in range(sheets.MAX_BYTES // 10**7 + 1):
                sheet.write(bytes(10**7))
    with pytest.raises(InputError, match="bytes once unpacked"):
        read_sheets(tmp_path / "big.xlsx")


def test_a_folder_or_glob_lists_exports_oldest_first_without_lock_files(tmp_path):
    folder = tmp_path / "plant [north]"
    folder.mkdir()
    for age, name in enumerate(["b.XLSX", "a.csv", "~$b.xlsx", ".~lock.a.csv#", "notes.txt"]):
        (folder / name).touch()
        os.utime(folder / name, (age, age))
    assert [path.name for path in list_files(folder)] == ["b.XLSX", "a.csv"]
    assert list_files(folder / "*.csv") == [folder / "a.csv"]
    for missing in ("c.csv", "*.parquet"):
        with pytest.raises(InputError, match="Check the path"):
            list_files(folder / missing)


def test_ditto_marks_swallow_no_rows(read):
    text = "Date,R28,By,Note\n2024-03-01,51,Ann,a\n" + "".join(
        f'2024-03-0{day},5{day},",{note}\n' for day, note in ((2, ""), (3, "b"), (4, '"'), (5, '"'))
    )
    assert read(text).records["strength_28d"].tolist() == [51, 52, 53, 54, 55]
    with pytest.raises(InputError, match="a quote in row 3 swallows"):
        read(text.replace("Ann", '"Ann, Bo"'))


def test_a_remark_of_several_lines_is_one_cell(read):
    text = 'Date,R28,Note\n2024-03-01,51,"cracked,\nwet, late, and cold"\n2024-03-02,52,\n'
    assert read(text).records["strength_28d"].tolist() == [51, 52]


def test_a_cell_of_very_many_digits_is_cut_before_it_is_looked_at(read):
    export = read(f"Date,Sample,R28\n2024-03-01,{'1 ' * 50_000},{'1' * 100_000}\n")
    assert len(export.records["sample_id"][0]) <= 1000
    assert export.findings["column"].tolist() == ["strength_28d"]
