import openpyxl
import pytest

from cemcast.settings import parse_settings
from cemcast.workspace.exports import read_files


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as lab.csv, or {sheet: rows} as lab.xlsx."""

    def save(content, merge=()):
        if isinstance(content, dict):
            book = openpyxl.Workbook()
            book.remove(book.active)
            for name, rows in content.items():
                sheet = book.create_sheet(name)
                for row in rows:
                    sheet.append(row)
                for cells in merge:
                    sheet.merge_cells(cells)
            book.save(tmp_path / "lab.xlsx")
            return tmp_path / "lab.xlsx"
        path = tmp_path / "lab.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    """Read what `saved` takes. Keywords are the source's settings."""

    def read(content, settings=None, merge=(), **source):
        given = parse_settings({**(settings or {}), "source": {"path": "lab.*", **source}})
        return read_files(saved(content, merge), given)

    return read
