"""Workbooks whose cells hold something other than they show."""

import io
import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from cemcast.errors import InputError
from cemcast.records.sources.workbooks import workbook_sheets

DAY = date(2024, 3, 4)


def workbook(*rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for address, value in cells.items():
        book.active[address] = value
    return book


def as_bytes(book):
    book.save(data := io.BytesIO())
    return data.getvalue()


def open_document(*rows):
    """A spreadsheet from its rows' XML, in which a bare text stands for a cell."""
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "table", "text"))
    xml = "".join(
        row if isinstance(row, str) else f"<table:table-row>{''.join(row)}</table:table-row>"
        for row in rows
    )
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Lab">{xml}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return data.getvalue()


def cells(*texts, attributes=""):
    start = f'<table:table-cell office:value-type="string" {attributes}>'
    return [f"{start}<text:p>{text}</text:p></table:table-cell>" for text in texts]


def test_a_formula_without_its_result_is_refused_only_where_it_is_read(read):
    book = workbook(["Date", "Load", "R28", "Ratio"], [DAY, 88, "=B2/1.6", "=B2/C2"])
    with pytest.raises(InputError, match=r'"R28", row 2: .*formula.*Open the file in Excel'):
        read(as_bytes(book))
    book.active["C2"] = 55
    assert read(as_bytes(book)).records["strength_28d"].tolist() == [55]


@pytest.mark.parametrize("result", [55, 0])
def test_a_zero_saved_for_every_formula_is_no_result(read, result):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Date", "Load", "R28"])
        sheet.write_row(1, 0, ["2024-03-04", 88])
        sheet.write_formula(1, 2, "=B2/1.6", None, result)
    if result:
        assert read(data.getvalue()).records["strength_28d"].tolist() == [55]
    else:
        with pytest.raises(InputError, match="saved without its result"):
            read(data.getvalue())


def test_an_unformatted_date_counts_from_the_workbooks_own_epoch(read):
    book = workbook(["Date", "R28"], [DAY, 55], [(DAY - date(1904, 1, 1)).days + 1, 56])
    book.epoch = CALENDAR_MAC_1904
    assert read(as_bytes(book)).records["sampled_at"].dt.date.tolist() == [DAY, date(2024, 3, 5)]


def test_a_stray_cell_far_below_the_table_is_not_loaded():
    book = workbook(["Date", "R28"], [DAY, 55], AZ1048576="x")
    (sheet,) = workbook_sheets(as_bytes(book), "lab.xlsx")
    assert sheet.cells.to_numpy().tolist() == [["Date", "R28"], [DAY, 55]]


def test_a_merged_cell_counts_for_each_row_in_an_open_document_too(read):
    merged = cells("White", attributes='table:number-rows-spanned="2"')
    data = open_document(
        cells("Date", "R28", "Product"),
        '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>',
        cells("2024-03-04", 55) + merged,
        [*cells("2024-03-05", 56), "<table:covered-table-cell/>"],
        cells("2024-03-06", 45, "Grey"),
    )
    assert read(data).records["product"].tolist() == ["White", "White", "Grey"]


def test_an_open_documents_bare_formula_or_stray_cell_is_named(read):
    head = cells("Date", "R28")
    with pytest.raises(InputError, match=r'"R28", row 2: .*formula'):
        read(open_document(head, [*cells(DAY), '<table:table-cell table:formula="of:=1"/>']))
    gap = '<table:table-row table:number-rows-repeated="999998"/>'
    with pytest.raises(InputError, match="cell A1000000 stands far below"):
        read(open_document(head, gap, cells("x")))


def test_a_hidden_sheet_is_skipped_and_named_unless_it_is_listed(read):
    book = workbook(["Date", "Sample", "R28"], [DAY, "A", 52.6])
    old = book.copy_worksheet(book.active)
    old.title, old.sheet_state, old["C2"] = "Old", "hidden", 43.6
    export = read(as_bytes(book))
    assert export.records["strength_28d"].tolist() == [52.6]
    assert export.findings["place"].item().endswith('sheet "Old"')
    listed = read(as_bytes(book), sheets={"Sheet": "ignore", "Old": "Grey"})
    assert listed.records["strength_28d"].tolist() == [43.6]
    with pytest.raises(InputError, match='"Old" is hidden'):
        read(as_bytes(book), sheets={"Sheet": "ignore"})
