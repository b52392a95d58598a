"""A made-up plant with 12 products, whose rows the tests do their own sums on."""

import io
import random
import re
import shutil
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from html import unescape
from math import isnan, nan, sqrt
from pathlib import Path
from statistics import NormalDist, mean, stdev

import pandas as pd
import pytest
from labs import FOLDER, Plant
from plants import snapshot
from python_calamine import CalamineWorkbook
from scipy.stats import nct

from cemcast import InputError
from cemcast.conformity.period import Period
from cemcast.plant.concerns.concern import Concern, Level, Topic
from cemcast.plant.concerns.record import Record, write_record
from cemcast.records.simulation import Shift, as_export, simulate
from cemcast.reports.outputs import PAGE, WORKBOOK, Output
from cemcast.reports.periodic.books import a_month, a_year, open_books
from cemcast.reports.periodic.conformity import conformity_report
from cemcast.reports.periodic.month import month_report
from cemcast.reports.periodic.report import still_curing
from cemcast.reports.periodic.trend import Trend
from cemcast.reports.periodic.uniformity import uniformity_report
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.issued import append_issued
from cemcast.workspace.kept.journal import Acknowledgement, PlantEvent, Withdrawal, add_to_journal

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


@dataclass(frozen=True)
class Works:
    """`samples` and `repeats` hold only the results that count."""

    root: Path
    samples: list[dict]
    repeats: list[tuple[dict, dict]]
    forecasts: list[dict]

    def values(self, product, column, first, last, **alike):
        own = (s for s in self.samples if s["product"] == product and alike.items() <= s.items())
        return [s[column] for s in own if first <= s["sampled_at"] <= last and column in s]


def results(draw, day, columns=TESTS):
    tests = {c: TESTS[c] for c in columns if day + timedelta(TESTS[c][0]) <= TODAY}
    return {c: round(draw.gauss(mean, sd), digits) for c, (_, mean, sd, digits) in tests.items()}


def keep_concerns(workspace):
    """A weakness that opens in May, closes in June and comes back, and others around it."""
    weak = Concern(Level.ACT, Topic.WEAK, "Weak", "3 curing samples could be too weak. " * 3, MAIN)
    strong = Concern(Level.WATCH, Topic.STRONG, "Strong", HOSTILE, LONG[1])
    note = Concern(Level.NOTE, Topic.SUSPECT, "Suspect", "2 suspect lab values.")
    record = Record()
    for day, found, answer in (
        (date(2024, 5, 28), [weak], "finer grinding"),
        (date(2024, 6, 4), [strong, note], None),
        (date(2024, 6, 25), [weak, strong, note], None),
        (date(2024, 7, 2), [replace(strong, level=Level.ACT, text="Worse."), note], None),
    ):
        record, followed = record.follow(found, day, {})
        if answer:
            about = {"concern": followed[0].id, "level": "act", "text": weak.text, "note": answer}
            add_to_journal(workspace.root, Acknowledgement(day=day, who="lab", **about))
    write_record(workspace, record)


@pytest.fixture(scope="session")
def works(tmp_path_factory):
    draw, samples = random.Random(1), []
    for letter, (product, apart) in zip("ABCDEFGHIJKLM", DAYS_APART.items(), strict=True):
        for ago in range(400, -1, -1)[::apart]:
            day, kind = TODAY - timedelta(ago), "mill" if ago % 5 == 1 else "dispatch"
            names = {"sampled_at": day, "sample_id": f"{letter}{ago}", "product": product}
            samples.append(
                names | {"mill": "AB"[ago % 2], "sample_type": kind} | results(draw, day)
            )
    by_number = {sample["sample_id"]: sample for sample in samples}
    by_number["A33"]["soundness"], by_number["A101"]["strength_28d"] = 12.0, 39.0
    by_number["A60"]["strength_28d"] = 5.01  # a slipped decimal point
    repeats = [
        (sample, sample | {"sample_type": "repeat"} | results(draw, sample["sampled_at"]))
        for sample in (by_number[f"A{ago}"] for ago in range(70, 400, 20))
    ]
    plant = Plant(tmp_path_factory.mktemp("works") / "plant", FOLDER + SETTINGS)
    plant.pull(TODAY, pd.DataFrame([*samples, *(repeat for _, repeat in repeats)]))

    forecasts = []
    for sample in (s for s in samples if s["product"] == MAIN and s["sampled_at"].year == 2024):
        for stage in 0, 2:
            mpa, day = round(draw.gauss(50, 1), 2), pd.Timestamp(sample["sampled_at"])
            made = {"sampled_at": day, "issued_on": day + timedelta(stage), "stage": stage}
            rules = {"spreadsheet": 51.0, "recent_mean": 49.5, "risk": 0.1, "model_version": 1}
            forecast = {"forecast": mpa, "lower": mpa - 3, "upper": mpa + 3}
            forecasts.append(
                {k: sample[k] for k in ("product", "sample_id")} | made | forecast | rules
            )
    append_issued(open_workspace(plant.root, TODAY), pd.DataFrame(forecasts))

    keep_concerns(open_workspace(plant.root, TODAY))
    first, last = WITHDRAWN
    for entry in (
        Withdrawal(day=TODAY, who="lab", text="press leaked", date=first, until=last),
        PlantEvent(day=TODAY, who="lab", text=HOSTILE, date=date(2024, 6, 20), product=SLAG),
        PlantEvent(day=TODAY, who="lab", text="new sand", date=date(2024, 7, 1), kind="sand"),
    ):
        add_to_journal(plant.root, entry)
    samples.remove(by_number["A50"])
    del by_number["A60"]["strength_28d"]
    for sample in samples:
        for column, (age, *_) in TESTS.items():
            if age and first <= sample["sampled_at"] + timedelta(age) <= last:
                sample.pop(column, None)
    return Works(plant.root, samples, repeats, forecasts)


@pytest.fixture(scope="session")
def report(works):
    """`report("month", first, last, products)`, made once."""

    @cache
    def made(name, first=None, last=None, products=(), as_of=TODAY, **options):
        choose, make = {
            "month": (a_month, month_report),
            "conformity": (a_year, conformity_report),
            "uniformity": (a_year, uniformity_report),
        }[name]
        books = open_books(open_workspace(works.root, as_of), choose, first, last, products)
        return make(books, **options)

    return made


@pytest.fixture(scope="session")
def sheets_of():
    """A report's workbook as a spreadsheet reads it: the rows of each sheet, by header."""

    def read(report):
        book = CalamineWorkbook.from_filelike(io.BytesIO(report.files()[WORKBOOK]))
        sheets = {}
        for name in book.sheet_names:
            headers, *rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            cells = ([nan if cell == "" else cell for cell in row] for row in rows)
            sheets[name] = [dict(zip(headers, row, strict=True)) for row in cells]
        return sheets

    return read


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
COLUMNS = {
    "28-day strength, MPa": "strength_28d",
    "7-day strength, MPa": "strength_7d",
    "2-day strength, MPa": "strength_2d",
    "Initial setting time, min": "initial_set",
    "Soundness, mm": "soundness",
    "SO3, %": "so3",
    "Loss on ignition, %": "loi",
    "Insoluble residue, %": "insoluble",
    "Chloride, %": "chloride",
}
TABULATED = {
    20: (2.40, 1.93),
    30: (2.22, 1.78),
    40: (2.13, 1.70),
    50: (2.07, 1.65),
    60: (2.02, 1.61),
    80: (1.97, 1.56),
    100: (1.93, 1.53),
    150: (1.87, 1.48),
    200: (1.84, 1.45),
}


def assessed(values, column, side, limit, single):
    sign, n = -1 if side == "lower" else 1, len(values)

    def result(value):
        return "Fail" if sign * (value - limit) > 0 else "Pass"

    if n < (1 if single else 20):
        return {"Results": n, "Value": nan, "Result": "Not assessed"}
    past = sum(result(value) == "Fail" for value in values)
    known = {"Results": n, "Mean": mean(values), "SD": stdev(values)}
    known["Results past the limit"] = past
    if single:
        worst = max(values, key=lambda value: sign * value)
        return known | {"Value": worst, "Result": result(worst)}
    is_weakness = side == "lower" and column.startswith("strength")
    exact = (
        nct.ppf(0.95, n - 1, NormalDist().inv_cdf(0.95 if is_weakness else 0.9) * n**0.5) / n**0.5
    )
    tabulated = TABULATED[max(band for band in TABULATED if band <= n)][not is_weakness]
    value, by_table = (mean(values) + sign * k * stdev(values) for k in (exact, tabulated))
    known |= {"Exact k": exact, "Value": value, "Result": result(value)}
    return known | {
        "Tabulated k": tabulated,
        "Value by table": by_table,
        "Result by table": result(by_table),
    }


def test_every_figure_of_conformity_equals_a_sum_of_the_tests_own(works, report, sheets_of):
    made, shown = report("conformity"), {}
    rows = sheets_of(made)["Assessment"]
    assert [row["Limit"] for row in rows if row["Product"] == MAIN] == [
        *(42.5, 62.5, 40, 20, 18, 60, 50, 10, 10, 4.0, 4.5, 5.0, 5.0, 0.1, 0.1)
    ]
    for row in rows:
        name, column, single = row["Product"], COLUMNS[row["Property"]], "each" in row["Applies to"]
        alike = {"sample_type": "dispatch"} if name == MAIN and not single else {}
        values = works.values(name, column, *YEAR, **alike)
        expected = assessed(values, column, row["Side"], row["Limit"], single)
        assert_holds(row, expected)
        if expected["Result"] != "Not assessed":
            title = f"{name}: {'single results' if single else 'characteristic values'}"
            if title not in shown:
                shown[title] = figures_of(made, title)
            cells = shown[title].pop(0)
            assert cells["Limit"].split()[1] == f"{row['Limit']:g}"
            assert cells.pop("Result").startswith(expected["Result"])
            worst = {"Worst": expected["Value"], "Outside": expected["Results past the limit"]}
            assert_shows(cells, expected | worst)
    assert len(shown) > 12 and not any(shown.values())
    parts = (works.values(MAIN, column, *YEAR) for column in ("clinker", "gypsum"))
    shares = [100 * clinker / (100 - gypsum) for clinker, gypsum in zip(*parts, strict=True)]
    assert f"{len(shares)} samples averaged {mean(shares):.1f}%. From memory" in made.html


def test_conformity_says_what_failed_and_why_the_rest_is_not_assessed(works, report):
    made = report("conformity")
    summary = {row["Product"]: row for row in figures_of(made, "Summary")}
    assert set(summary) == set(DAYS_APART) - {"Reference"}
    for name, row in summary.items():
        assert int(row["Samples"]) == len(works.values(name, "sample_id", *YEAR))
    assert summary[MAIN]["Result"] == "Fail"
    assert re.match(r"Fails on 28-day strength.* soundness\.", summary[MAIN]["Remark"])
    assert (summary[OWN]["Result"], summary["Masonry"]["Result"]) == ("Pass", "Not assessed")
    assert summary[LONG[0]]["Result"] == "Pass where assessed"
    assert summary[LONG[3]]["Remark"] == "Fails on 28-day strength (too high)."
    assert summary[LONG[4]]["Result"] == "Pass" and "tabulated k" in summary[LONG[4]]["Remark"]
    assert "Not assessed for insoluble residue: not measured in this period." in made.html
    assert "no certificate" in made.html and "These rest on memory" in made.html
    outside = figures_of(made, f"{MAIN}: results outside their limits")
    assert [(row["Sample"], row["Value"]) for row in outside] == [("A101", "39"), ("A33", "12")]

    short = report("conformity", *MAY, (SLAG,))
    assert short.lines[0].startswith(f"{SLAG}: not assessed.")
    assert "results, and a characteristic value needs 20" in short.html
    assert "This period has 31 days." in short.html


def test_another_standard_gets_no_rule_of_en_197(report):
    html = report("conformity", products=(OPC,)).html
    assert not re.search(r"EN 197|[Cc]haracteristic|Exact k", html)
    assert "own limits for IS 269" in html


def test_what_is_left_out_is_listed_with_its_reason(report):
    rows = figures_of(report("conformity"), f"{MAIN}: results left out")
    reasons = {(row["Sample"], row["Property"][:6]): row["Reason"] for row in rows}
    assert reasons["A60", "28-day"] == "Taken for a typing slip"
    assert reasons["A50", "SO3, %"] == "Excluded: mould fell"
    assert reasons["A63", "28-day"] == reasons["A36", "2-day "] == "Withdrawn by lab: press leaked"
    assert len(rows) == 1 + 7 + 4


def test_the_months_page_lists_the_results_that_its_mean_leaves_out(report):
    rows = figures_of(report("month", *MAY), f"{MAIN}: results left out")
    assert [row["Sample"] for row in rows] == ["A63", "A62", "A60", "A50"]


def test_the_expected_mean_rests_on_no_forecast_that_read_a_withdrawn_result(works, tmp_path):
    root, tomorrow = shutil.copytree(works.root, tmp_path / "plant"), TODAY + timedelta(1)
    add_to_journal(root, Withdrawal(day=tomorrow, text="cold tank", date=JUNE[0], until=TODAY))
    day = date(2024, 7, 1)
    books = open_books(open_workspace(root, tomorrow), a_month, day, day, [MAIN])
    first, _ = (f["forecast"] for f in works.forecasts if f["sampled_at"].date() == day)
    assert month_report(books).sheets["Summary"].frame["Expected"].item() == first


def test_a_sample_whose_result_came_today_and_was_withdrawn_is_not_curing(works, tmp_path):
    root = shutil.copytree(works.root, tmp_path / "plant")
    add_to_journal(root, Withdrawal(day=TODAY, text="press leaks", date=TODAY, until=TODAY))
    books = open_books(open_workspace(root, TODAY), a_year, products=[MAIN])
    assert "28 are still curing" in next(still_curing(books))


def test_a_report_tells_of_a_named_product_with_no_sample_and_of_a_year_that_is_not_over(report):
    assert (
        "It has no sample of Masonry."
        in report("month", date(2024, 6, 2), products=(MAIN, "Masonry")).subtitle
    )
    year = date(2024, 1, 1), date(2024, 12, 31)
    assert "This period has 192 days so far." in report("conformity", *year, (SLAG,)).html


@pytest.mark.parametrize(
    ("unit", "per_mpa", "products"), [("MPa", 1, (MAIN, SLAG)), ("psi", 145.0377377, ())]
)
def test_every_figure_of_uniformity_equals_a_sum_of_the_tests_own(
    works, report, sheets_of, unit, per_mpa, products
):
    made = report("uniformity", products=products, unit=unit)
    sheets = sheets_of(made)
    assert len(sheets["Summary"]) == 2 * (len(products) or 12)
    for row in sheets["Summary"]:
        name, age = row["Product"], row["Age, days"]
        column, alike = f"strength_{age:.0f}d", {"sample_type": "dispatch"} if name == MAIN else {}
        values = [per_mpa * mpa for mpa in works.values(name, column, *YEAR, **alike)]
        gaps = [
            per_mpa * (repeat[column] - sample[column])
            for sample, repeat in works.repeats
            if sample["product"] == name and sample["sampled_at"] >= YEAR[0]
        ]
        error = sqrt(sum(gap**2 for gap in gaps) / (2 * len(gaps))) if gaps else nan
        rest = stdev(values) ** 2 - error**2
        figures = {"Mean": mean(values), "SD": stdev(values), "Testing error": error}
        figures |= {"Lowest": min(values), "Highest": max(values)}
        figures["Corrected SD"] = sqrt(rest) if rest > 0 else nan
        expected = {f"{figure}, {unit}": value for figure, value in figures.items()}
        expected |= {"Results": len(values), "Repeats": len(gaps)}
        expected["CV, %"] = 100 * stdev(values) / mean(values)
        assert_holds(row, expected)
        assert_shows(figures_of(made, f"{name}: uniformity")[age == 28], expected)
        listed = [r for r in sheets["Results"] if (r["Product"], r["Age, days"]) == (name, age)]
        moving = [nan] * 4 + [mean(values[at - 5 : at]) for at in range(5, len(values) + 1)]
        assert [r[f"Moving average, {unit}"] for r in listed] == pytest.approx(moving, nan_ok=True)
    assert len(sheets["Repeats"]) == 2 * 15
    assert "the testing error is not assessed: no sample has a repeat." in made.html


def performed(works, name, target=nan, band=(nan, nan), **alike):
    values = works.values(name, "strength_28d", *JUNE, **alike)
    days = works.values(name, "sampled_at", *JUNE, **alike)
    curing = [day for day in days if day + timedelta(28) > TODAY]
    last = {f["sampled_at"].date(): f["forecast"] for f in works.forecasts if f["product"] == name}
    ahead, middle = [last[day] for day in curing if day in last], mean(values or [nan])
    return {
        "Results": len(values),
        "Mean": middle,
        "Target": target,
        "Mean less target": middle - target,
        "Given away": 0 if middle < target else middle - target,
        "Curing": len(curing),
        "Expected": mean(values + ahead) if ahead else nan,
        "SD": stdev(values) if len(values) > 1 else nan,
        "Lowest": min(values, default=nan),
        "Highest": max(values, default=nan),
        "Below band": nan if isnan(band[0]) else sum(value < band[0] for value in values),
        "Above band": nan if isnan(band[1]) else sum(value > band[1] for value in values),
    }


def test_every_figure_of_the_month_equals_a_sum_of_the_tests_own(works, report, sheets_of):
    made, aims = report("month"), {MAIN: (49, (47, 52)), SLAG: (51,)}
    sheets = sheets_of(made)
    level = figures_of(made, "28-day strength, MPa")
    scatter = figures_of(made, "Single 28-day results in MPa, beside those of May 2024")
    for row, *shown in zip(sheets["Summary"], level, scatter, strict=True):
        name = row["Product"]
        before = works.values(name, "strength_28d", *MAY)
        expected = performed(works, name, *aims.get(name, ())) | {
            "Samples": len(works.values(name, "sample_id", *JUNE)),
            "Mean before": mean(before or [nan]),
            "SD before": stdev(before) if len(before) > 1 else nan,
        }
        if name == MAIN:
            expected["Outside limits"] = 1
        elif name == OPC:
            expected["Outside limits"] = sum(so3 > 3.3 for so3 in works.values(OPC, "so3", *JUNE))
        assert_holds(row, expected)
        assert_shows(shown[0] | shown[1], expected)
    mills = [row for row in sheets["By mill"] if row["Product"] == MAIN]
    for mill, row, cells in zip("AB", mills, figures_of(made, f"{MAIN}: by mill"), strict=True):
        assert_holds(row, expected := performed(works, MAIN, *aims[MAIN], mill=mill))
        assert_shows(cells, expected)
    assert len(level) == 11 and "The last 28-day result is due on 28 Jul 2024." in made.html


def test_the_months_forecasts_are_scored_as_they_were_issued(works, report, sheets_of):
    made = report("month", *MAY)
    actual = {s["sample_id"]: s.get("strength_28d") for s in works.samples}
    issued = [
        f for f in works.forecasts if f["sampled_at"].month == 5 and actual.get(f["sample_id"])
    ]
    shown = figures_of(made, f"{MAIN}: how good the forecasts were")
    for stages, row, cells in zip(
        [[0], [2], [0, 2]], sheets_of(made)["Forecasts"], shown, strict=True
    ):
        own = [(f, actual[f["sample_id"]]) for f in issued if f["stage"] in stages]
        errors = {"Error": "forecast", "A plain regression's error": "spreadsheet"}
        errors["Recent mean's error"] = "recent_mean"
        expected = {k: sqrt(mean((f[c] - mpa) ** 2 for f, mpa in own)) for k, c in errors.items()}
        expected |= {"Results": len(own), "Bias": mean(f["forecast"] - mpa for f, mpa in own)}
        held = mean(f["lower"] <= mpa <= f["upper"] for f, mpa in own)
        assert_holds(row, expected | {"In range": held})
        assert_shows(cells, expected | {"In range": f"{held:.0%}"})
    assert f"{held:.0%} ended in range. It takes a period of 56 days" in made.html


def test_the_month_says_first_that_the_lab_is_suspected_if_its_results_are_touched(tmp_path):
    press = Shift("press", date(2024, 6, 20), -5)
    records = simulate(190, start=date(2024, 1, 1), ages=(2, 28), drifts=[press])
    (plant := Plant(tmp_path)).pull(TODAY, as_export(records))
    workspace = open_workspace(plant.root, TODAY)
    june, april = (month_report(open_books(workspace, a_month, date(2024, m, 1))) for m in (6, 4))
    assert re.match("The lab is suspected.* 12 of the period's 12 results", june.lines[0])
    assert june.html.index("lab is suspected") < june.html.index("Strength against target")
    assert "lab is suspected" not in april.html


def test_the_months_concerns_stand_as_at_its_end_each_with_its_own_answer(report):
    rows = figures_of(report("month"), "The period's concerns, as they stood at its end")
    assert [[cell for name, cell in row.items() if name != "Concern"] for row in rows] == [
        [MAIN, "Act", "28 May 2024", "4 Jun 2024", "By lab on 28 May 2024: finer grinding."],
        [MAIN, "Act", "25 Jun 2024", "–", "No"],
        [LONG[1], "Watch", "4 Jun 2024", "–", "No"],
    ]
    assert "No concern is on record" in report("month", date(2024, 4, 1), products=(OPC,)).html


def test_the_month_tells_what_was_done_in_it_and_keeps_text_as_text(report, sheets_of):
    made = report("month")
    sheets = sheets_of(made)
    assert [row["Entry"] for row in sheets["Journal"]] == [2, 3]
    assert "press leaked (lab)" in made.html and "new sand" not in made.html
    assert HOSTILE in {row["Product"] for row in sheets["Summary"]} and "<script" not in made.html
    assert "alert" not in report("month", products=("rapid",)).html


@pytest.mark.parametrize(
    ("name", "given", "says"),
    [
        ("month", {}, "June 2024 (the last whole month), with the results known on 10 Jul 2024"),
        ("conformity", {}, "11 Jul 2023 to 10 Jul 2024 (the last 12 months)"),
        ("month", {"first": date(2024, 2, 1)}, "February 2024, with"),
        ("uniformity", {"last": date(2024, 2, 29)}, "1 Mar 2023 to 29 Feb 2024, with"),
        (
            "month",
            {"as_of": date(2024, 3, 1)},
            "February 2024 (the last whole month), with the res",
        ),
        (
            "month",
            {"as_of": date(2025, 3, 1)},
            "June 2024 (the latest with samples, as the last whole",
        ),
        ("conformity", {"as_of": date(2026, 3, 1)}, "11 Jul 2023 to 10 Jul 2024 (the latest with"),
        ("month", {"first": TODAY, "last": TODAY}, "10 Jul 2024, with"),
    ],
)
def test_a_report_says_which_period_it_took(report, name, given, says):
    assert f"Samples of {says}" in report(name, products=(MAIN,), **given).subtitle


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({"first": MAY[1], "last": MAY[0]}, "--from: 2024-05-31 is after --to, 2024-05-01"),
        ({"first": date(2025, 1, 1)}, "is after today"),
        ({"last": date(24, 1, 1)}, "Check the year"),
        ({"last": date(2020, 1, 1)}, "The records run from 6 Jun 2023 to 10 Jul 2024"),
        ({"products": ("CPN 5",)}, 'Did you mean "CPN50"'),
        ({"products": ("reference",)}, "the lab's reference cement"),
    ],
)
def test_a_wrong_period_or_product_is_refused_with_a_remedy(report, given, says):
    for name in "conformity", "month":
        with pytest.raises(InputError, match=says):
            report(name, **given)


def test_the_command_changes_no_workspace_and_replaces_only_its_own_files(works, cemcast, tmp_path):
    before = snapshot(works.root)
    given = "--workspace", works.root, "--as-of", TODAY, "--product", "Reference", "--out", tmp_path
    assert " psi and SD " in cemcast("report", "uniformity", "--unit", "PSI", *given).stdout
    assert "did not write" in cemcast("report", "conformity", *given, code=2).stderr
    Output("report uniformity", tmp_path, [], works.root).check_folder([PAGE, WORKBOOK])
    assert {path.name for path in tmp_path.glob("report.*")} == {"report.html", "report.xlsx"}
    assert snapshot(works.root) == before


@pytest.mark.parametrize(
    "rows",
    [
        "Date,Product,R28\n2024-03-04,CEM I 42.5 R,\n",
        "Date,No,Sample type,R2,R28\n2024-03-04,1,spot,20,50\n2024-03-04,2,repeat,20,50\n",
    ],
)
def test_the_first_rows_of_a_plant_make_all_three_reports(tmp_path, rows):
    plant = Plant(tmp_path, FOLDER + '[products.cement]\nsample_type = "none"\nspec.28.lower = 40')
    plant.pull(TODAY, rows)
    books = open_books(open_workspace(tmp_path, TODAY), a_year)
    for make in month_report, conformity_report, uniformity_report:
        html = make(books).files()[PAGE].partition("<main>")[2]
        assert "not assessed" in html.lower() and not re.search(r"\b(nan|NaT|inf)\b", html)


def test_a_chart_puts_each_result_where_its_axes_say():
    days = pd.to_datetime(["2024-06-01", "2024-06-30"])
    results = pd.DataFrame({"sampled_at": days, "value": [46.0, 52.0]})
    chart = Trend("A", Period(*JUNE), results, {"Target": 48})
    assert chart.ticks == {"44": 100, "46": 80, "48": 60, "50": 40, "52": 20, "54": 0}
    assert chart.dots == "M1.7,80h0M98.3,20h0"
    assert chart.days == ["1 Jun 2024", "15 Jun 2024", "30 Jun 2024"]


FLAWS = """() => {
  const flaws = [], boxes = [], width = document.documentElement.clientWidth;
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode, own = node.parentElement, range = document.createRange();
    if (!node.data.trim()) continue;
    const isLabelled = own.closest(".headers") && !matchMedia("print").matches;
    if (!own.checkVisibility() && !isLabelled) flaws.push(`hidden: ${node.data}`);
    range.selectNode(node);
    const cell = own.getBoundingClientRect();
    for (const box of range.getClientRects()) {
      if (box.left < 0 || box.right > Math.min(width, cell.right) + 1)
        flaws.push(`cut: ${node.data}`);
      const {left, right} = box;
      boxes.push({node, left, right, top: box.top + 2, bottom: box.bottom - 2});
    }
  }
  boxes.sort((a, b) => a.top - b.top).forEach((a, at) => {
    for (let next = at + 1; boxes[next]?.top < a.bottom; next++) {
      const b = boxes[next];
      if (a.node != b.node && a.left < b.right - 1 && b.left < a.right - 1)
        flaws.push(`overlap: ${a.node.data} | ${b.node.data}`);
    }
  });
  if (document.documentElement.scrollWidth > width) flaws.push("the page scrolls sideways");
  return flaws;
}"""
A4_WIDTH = round((210 - 2 * 14) / 25.4 * 96)


@pytest.mark.parametrize("name", ["month", "conformity", "uniformity"])
def test_nothing_is_cut_off_hidden_or_overlapping_on_a_phone_a_desk_or_paper(
    report, open_page, name
):
    page = open_page(
        report(name, **({"products": (), "unit": "psi"} if name == "uniformity" else {})).html
    )
    for width, media in (360, "screen"), (880, "screen"), (1280, "screen"), (A4_WIDTH, "print"):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(media=media)
        assert page.evaluate(FLAWS) == [], (width, media)
    page.evaluate("document.querySelector('h1').style.cssText = 'margin: 0 0 -25px -50px'")
    assert {flaw.partition(":")[0] for flaw in page.evaluate(FLAWS)} == {"cut", "overlap"}
    assert page.locator("h2", has_text="CEM").count() == 7
