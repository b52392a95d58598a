"""The three reports on a period, to download as a page or a workbook."""

from http import HTTPStatus
from typing import Literal

from fastapi import Response

from cemcast.errors import InputError
from cemcast.reports.outputs import PAGE, WORKBOOK
from cemcast.reports.periodic.kinds import ReportKind, report_on
from cemcast.web.queries import query_of
from cemcast.web.visits import Visit, Visiting, plant_router

router = plant_router()

_FILES = {
    "html": (PAGE, "text/html"),
    "xlsx": (WORKBOOK, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
}


@router.get("/reports")
def reports(visit: Visiting) -> Response:
    return _page(visit)


@router.get("/reports/download")
def download(
    visit: Visiting,
    report: ReportKind,
    form: Literal["html", "xlsx"] = "html",
    unit: Literal["MPa", "psi"] = "MPa",
) -> Response:
    query = query_of(visit)
    try:
        days = query.day("from", "From"), query.day("to", "To")
        products = [name] if (name := query.text("product")) else []
        made = report_on(visit.plant.workspace(), report, *days, products, unit)
    except InputError as error:
        return _page(visit, HTTPStatus.UNPROCESSABLE_CONTENT, str(error))
    file, kind = _FILES[form]
    name = "-".join(map(str, filter(None, [report, *(days if any(days) else [visit.view.as_of])])))
    saved = {"Content-Disposition": f'attachment; filename="{name}.{form}"'}
    return Response(made.files()[file], headers=saved, media_type=kind)


def _page(visit: Visit, status: int = HTTPStatus.OK, refusal: str | None = None) -> Response:
    return visit.page(
        "reports.html", status, title="Reports", given=query_of(visit), refusal=refusal
    )
