"""The three reports on a period, by name."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from cemcast.reports.periodic.books import a_month, a_year, open_books
from cemcast.reports.periodic.conformity import conformity_report
from cemcast.reports.periodic.month import month_report
from cemcast.reports.periodic.report import Report
from cemcast.reports.periodic.uniformity import uniformity_report
from cemcast.workspace.folder import Workspace

type ReportKind = Literal["month", "conformity", "uniformity"]


def report_on(
    workspace: Workspace,
    kind: ReportKind,
    first: date | None = None,
    last: date | None = None,
    products: Sequence[str] = (),
    unit: str = "MPa",
) -> Report:
    """A report on the days given, or on its usual period. Only uniformity has another `unit`."""
    books = open_books(workspace, a_month if kind == "month" else a_year, first, last, products)
    if kind == "uniformity":
        return uniformity_report(books, unit)
    return month_report(books) if kind == "month" else conformity_report(books)
