"""A made-up plant with 12 products, and how to read the figures in its reports."""

import re
from datetime import date
from html import unescape
from math import isnan

import pytest

TODAY = date(2024, 7, 10)
MAIN, SLAG, OPC, OWN = "CEM I 42,5 R", "CEM III/B 32.5 N-LH/SR (na)", "OPC 43", "CPN50"
HOSTILE = '=1+1 <script>alert("x")</script>'
LONG = [
    "CEM II/B-M (S-LL) 42,5 N-LH/SR (na) Portlandkompositzement, lose, Werk Nord, Silo 12",
    "CEM_II/A-LL_52.5_R_Sonderzement_fuer_Betonfertigteilwerke_und_Spannbetonschwellen",
    "Портландцемент с минеральными добавками ЦЕМ II/А-Ш 32,5Б навалом для дорожных покрытий",
    *(
        f"CEM IV/B (P) 32.5 R cemento puzolánico para obras marítimas, saco de {n} kg"
        for n in "258"
    ),
    "Masonry",
]
DAYS_APART = {MAIN: 1, SLAG: 7, OPC: 3, OWN: 4, HOSTILE: 9, "Reference": 7}
DAYS_APART |= dict.fromkeys(LONG, 12) | {"Masonry": 40}
TESTS = {  # age, mean, scatter and decimals
    "strength_2d": (2, 22.1, 1.2, 1),
    "strength_7d": (7, 38, 1.5, 1),
    "strength_28d": (28, 50, 1.8, 1),
    "initial_set": (0, 160, 15, 0),
    "so3": (0, 3.1, 0.15, 2),
    "loi": (0, 3, 0.4, 2),
    "soundness": (0, 1.5, 0.3, 1),
    "chloride": (0, 0.05, 0.01, 3),
    "clinker": (0, 91, 1, 1),
    "gypsum": (0, 5, 0.2, 1),
}
SETTINGS = f"""
[[exclude]]
sample_id = "A50"
reason = "mould fell"
[products."{MAIN}"]
aliases = ["Rapid"]
target = 49.0
band = [47.0, 52.0]
sample_type = "dispatch"
[products."{SLAG}"]
target = 51.0
[products."{OPC}"]
standard = "IS 269"
spec.28.lower = 43
spec.so3.upper = 3.3
[products.{OWN}]
spec.28.lower = 45
[products.Reference]
reference = true
"""
WITHDRAWN = date(2024, 6, 5), date(2024, 6, 6)


def figures_of(report, title):
    """The rows of the page's table with that title, read from the HTML."""
    tables = re.findall(r"<table.*?</table>", report.html, re.S)
    cells = re.compile(r"<t[hd](?: [^>]*)?>(.*?)</t[hd]>", re.S)
    for table in tables:
        (name,), headers, *rows = (
            list(map(unescape, cells.findall(row))) for row in table.split("</tr>")[:-1]
        )
        if name == title:
            return [dict(zip(headers, row, strict=True)) for row in rows]
    return []


def assert_shows(cells, expected):
    """Each cell on a page is its figure, to the decimals that it has."""
    for name in cells.keys() & expected.keys():
        if isinstance(figure := expected[name], str):
            assert cells[name] == figure
        elif isnan(figure):
            assert cells[name] == "–"
        else:
            half = 0.5001 * 10 ** -len(cells[name].partition(".")[2])
            shown = float(cells[name].replace("−", "-").replace(",", ""))
            assert shown == pytest.approx(figure, abs=half), name


def assert_holds(row, expected):
    assert {name: row[name] for name in expected} == pytest.approx(expected, nan_ok=True)


YEAR, JUNE, MAY = (
    (date(2023, 7, 11), TODAY),
    (date(2024, 6, 1), date(2024, 6, 30)),
    (date(2024, 5, 1), date(2024, 5, 31)),
)
