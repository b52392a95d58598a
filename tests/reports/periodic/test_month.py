import shutil
from datetime import date, timedelta
from math import isnan, nan, sqrt
from statistics import mean, stdev

from works import (
    HOSTILE,
    JUNE,
    LONG,
    MAIN,
    MAY,
    OPC,
    SLAG,
    TODAY,
    assert_holds,
    assert_shows,
    figures_of,
)

from cemcast.plant.concerns.concern import Concern, Level, Topic
from cemcast.plant.concerns.record import Record, write_record
from cemcast.reports.periodic.books import a_month, open_books
from cemcast.reports.periodic.happenings import happenings
from cemcast.reports.periodic.month import month_report
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept.journal import Withdrawal, add_to_journal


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
            ground = works.values(name, "strength_28d", *JUNE, sample_type="mill")
            expected |= {"Outside limits": 1, "Given away": mean(ground) - row["Safe target"]}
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


def test_the_first_releases_weaker_regression_is_no_rival_in_a_month(report):
    errors = report("month", date(2024, 1, 1), date(2024, 1, 31)).sheets["Forecasts"].frame
    assert errors["Error"].notna().all() and len(errors) == 3
    assert errors["A plain regression's error"].isna().all()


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


def test_a_concern_kept_under_another_spelling_is_still_its_products(works, tmp_path):
    workspace = open_workspace(shutil.copytree(works.root, tmp_path / "plant"), TODAY)
    weak = Concern(Level.ACT, Topic.WEAK, "Weak", "Too weak.", MAIN.lower())
    write_record(workspace, Record().follow([weak], JUNE[0], {})[0])
    _, sheets = happenings(open_books(workspace, a_month, *JUNE, [MAIN]))
    assert sheets["Concerns"].frame["Product"].tolist() == [MAIN]
