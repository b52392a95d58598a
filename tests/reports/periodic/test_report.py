import re
import shutil
from datetime import date

import pandas as pd
import pytest
from labs import FOLDER, Plant
from plants import snapshot
from works import JUNE, MAIN, MAY, SLAG, TODAY

from cemcast import InputError
from cemcast.conformity.period import Period
from cemcast.records.simulation import Shift, as_export, simulate
from cemcast.reports.outputs import PAGE, WORKBOOK, Output
from cemcast.reports.periodic.books import a_month, a_year, open_books
from cemcast.reports.periodic.conformity import conformity_report
from cemcast.reports.periodic.month import month_report
from cemcast.reports.periodic.report import still_curing
from cemcast.reports.periodic.trend import Trend
from cemcast.reports.periodic.uniformity import uniformity_report
from cemcast.workspace.folder import open_workspace
from cemcast.workspace.kept.journal import Withdrawal, add_to_journal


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


def test_each_report_says_first_that_its_results_rest_on_a_suspected_lab(tmp_path, sheets_of):
    press = Shift("press", date(2024, 6, 20), -5)
    records = simulate(190, start=date(2024, 1, 1), ages=(2, 28), drifts=[press])
    (plant := Plant(tmp_path)).pull(TODAY, as_export(records))
    workspace = open_workspace(plant.root, TODAY)
    june, april = (month_report(open_books(workspace, a_month, date(2024, m, 1))) for m in (6, 4))
    assert re.match("The lab is suspected.* 12 of the period's 12 results", june.lines[0])
    assert june.html.index("lab is suspected") < june.html.index("Strength against target")
    assert "lab is suspected" not in april.html
    books = open_books(workspace, a_month, date(2024, 6, 1))
    for made in conformity_report(books), uniformity_report(books):
        assert re.match("The lab is suspected.* 25 of the period's 42 results", made.lines[0])
        assert made.html.index("lab is suspected") < made.html.index("<table")
        assert made.lines[0] in [row[made.title] for row in sheets_of(made)["Basis"]]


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
