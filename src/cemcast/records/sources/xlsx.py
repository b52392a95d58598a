"""What calamine doesn't tell of an xlsx file, and what it must be spared."""

import io
import re
import zipfile
from pathlib import PurePosixPath
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol

from cemcast.records.sources.sheets import STRAY_GAP, check_size

_FAR_CELL = re.compile(rb'c r="([A-Z]{2,3}|[A-Z](?=\d{6}))(\d+)"[^>]*(?<!/)>')
_ROW = re.compile(rb'<row r="(\d+)"[^>]*(?<!/)>.*?</row>', re.DOTALL)
_FORMULA = re.compile(
    rb'c r="([A-Z]+\d+)"([^>]*)><(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)'
    rb"\s*(?:<(?:\w+:)?v\b[^>]*>([^<]*))?"
)


def _worksheets(archive: zipfile.ZipFile) -> dict[str, bytes]:
    """Each worksheet's XML, by its path."""
    paths = [path for path in archive.namelist() if re.search(r"worksheets/.*\.xml$", path)]
    return {path: archive.read(path) for path in paths}


def without_strays(data: bytes, place: str) -> bytes:
    """The file without lone cells far below its tables. One that is still too large is refused.

    Loading takes memory for every cell up to the farthest filled one.
    """
    archive, changed = zipfile.ZipFile(io.BytesIO(data)), {}
    for path, xml in _worksheets(archive).items():
        if len(kept := _near_rows(xml)) < len(xml):
            changed[path] = kept
        if far := _FAR_CELL.findall(kept):
            letters = max({column for column, _ in far}, key=lambda c: (len(c), c))
            width = xl_cell_to_rowcol(f"{letters.decode()}1")[1] + 1
            check_size(place, max(int(row) for _, row in far), width)
    if not changed:
        return data
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as written:
        for path in archive.namelist():
            written.writestr(path, changed.get(path) or archive.read(path))
    return copy.getvalue()


def _near_rows(xml: bytes) -> bytes:
    last = re.compile(rb'<row r="(\d+)"').match(xml, max(xml.rfind(b"<row "), 0))
    if not last or int(last[1]) < xml.count(b"</c></row>") + STRAY_GAP:
        return xml
    above = 0

    def unless_stray(row: re.Match[bytes]) -> bytes:
        nonlocal above
        number, filled = int(row[1]), row[0].count(b"</c>")
        if filled < 2 and number > above + STRAY_GAP:
            return b""
        above = number if filled else above
        return row[0]

    return _ROW.sub(unless_stray, xml)


def uncalculated(archive: zipfile.ZipFile) -> dict[str, list[tuple[int, int]]]:
    """By sheet, the row and column (from 0) of each formula that was saved without its result.

    Some programs save none, and others a 0 for each, with a request that Excel calculate them.
    """
    formulas = {
        path: _FORMULA.findall(xml)
        for path, xml in _worksheets(archive).items()
        if b"</f>" in xml or b":f>" in xml
    }
    if not formulas:
        return {}
    book = archive.read("xl/workbook.xml")
    results = {result for found in formulas.values() for *_, result in found}
    are_dummies = results <= {b"", b"0"} and b'fullCalcOnLoad="1"' in book
    names = _sheet_names(book, archive.read("xl/_rels/workbook.xml.rels"))
    return {
        names.get(PurePosixPath(path).name, ""): [
            xl_cell_to_rowcol(cell.decode())
            for cell, kind, result in found
            if b't="str"' not in kind and (are_dummies or not result)  # a text may be empty
        ]
        for path, found in formulas.items()
    }


def _sheet_names(book: bytes, links: bytes) -> dict[str, str]:
    """Each sheet's name by that of its file."""
    files = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(links)}
    return {
        PurePosixPath(files.get(link, "")).name: sheet.get("name", "")
        for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }
